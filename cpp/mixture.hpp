// The relaxed problem (19) over a fixed set of selections h_t, the "planes":
//
//   min over d on the simplex, max over α:  ζ'α − Σ d_t ( ½α'Q^{h_t}α + C2 h_t'Ph_t )
//
// It alternates sweeps of SMO on α with the closed form for d, and stops on the duality gap.
#pragma once

#include "quadratic_form.hpp"
#include "smo.hpp"

namespace wsdg {

class Mixture {
 public:
  // The state at the last iteration of `solve`.
  struct Status {
    double objective = 0;  // primal
    double dual = 0;       // at the current α and d
    double gap = 0;        // to the dual over these planes
    double scale = 0;      // what the tolerance is a share of: |objective|, as a rule
    double relative_gap = 0;
    double ceiling = 0;    // τ: the largest bracket above. A plane that exceeds it is violated.
    Index iterations = 0;  // over all calls
  };

  Mixture(const Problem& problem, const Vector& selection, Monitor& monitor);

  void add_plane(const Vector& selection);

  // False if the iterations ran out before relative_gap ≤ tolerance.
  bool solve(double tolerance);

  const Status& status() const { return status_; }
  const Smo& smo() const { return smo_; }
  const std::vector<Vector>& planes() const { return planes_; }
  const Vector& plane_weights() const { return weights_; }
  Vector mean_selection() const;  // h̄

 private:
  struct Gaps {
    double smo, smo_scale;  // the part of the gap that is due to α, and what it is a share of
    double planes;          // the part that is due to d
    double imbalance;       // the mean distance of the planes' brackets from their mean
    double reward;          // ζ'α
  };

  void record_plane(const Vector& selection);
  Gaps measure();
  Eigen::ArrayXd brackets() const;
  double plane_gap() const;
  void interleave(double gap, double surplus);
  void reweigh(double inertia);

  const Problem& problem_;
  Monitor& monitor_;
  Smo smo_;
  QuadraticForm spread_;
  std::vector<Vector> planes_;
  Vector weights_, norms_, spreads_;  // d_t, ½α'Q^{h_t}α and C2 h_t'Ph_t
  Vector velocity_;                   // the last change in log d
  double pace_ = 3;      // the length of a step in log d, as a multiple of equation (23)'s
  double top_pace_ = 0;  // falls at every turn within a solve, so that no cycle lasts
  Index streak_ = 0;     // updates of d since the velocity was last reset
  Status status_;
};

}  // namespace wsdg
