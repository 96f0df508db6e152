// The matrix Q = Σ_t d_t Q^{h_t} of a mixture of selections, which is never formed.
//
// A solver needs only the margins u = Qα and Q's diagonal blocks. An object of this class keeps the
// margins current while α changes a bag at a time. α has a sparse row for each bag, indexed by
// classifier, and starts at zero.
#pragma once

#include "bags.hpp"
#include "monitor.hpp"

namespace wsdg {

// A bag's own block of Q is a·11' + b·I.
struct Curvature {
  double shared = 0;    // a = Σ_q ‖ν_lq‖²
  double separate = 0;  // b = ‖μ_l‖²
};

class Margins {
 public:
  virtual ~Margins() = default;

  // Adding or removing a plane must be followed by `mix`. `alpha` is always the current α.
  virtual void add_plane(const Vector& selection, const SparseRows& alpha) = 0;
  virtual void remove_plane(Index plane) = 0;
  virtual void mix(const Vector& plane_weights, const SparseRows& alpha) = 0;

  // α'Q^{h_t}α for each plane.
  virtual Vector squared_norms(const SparseRows& alpha) = 0;

  virtual Curvature curvature(Index bag) const = 0;

  // out[j] += the bag's margin over rivals[j]
  virtual void read(Index bag, Entries rivals, double* out) = 0;

  // out(l, k) += the margin of bag first + l over classifier k. Only rivals' columns mean anything.
  virtual void read_all(Index first, Matrix& out) = 0;

  // Records that the bag's row of α grew by `changes`.
  virtual void move(Index bag, Entries changes) = 0;

  // How many sweeps over the bags to make for each call of `squared_norms` and `mix`.
  virtual int sweeps_per_mix() const { return 1; }

  virtual void prefetch(Index /*bag*/) const {}
};

// Keeps each plane's weights, and sums a bag's means for each. Time and memory are linear in the
// number of explicit features.
std::unique_ptr<Margins> weight_margins(const Features& features, const Bags& bags,
                                        Monitor& monitor);

// The same for dense features, with a bag's means shared among the planes that agree on it. The
// weights are in single precision where `rounding` allows.
std::unique_ptr<Margins> dense_margins(const Features& features, const Bags& bags, double rounding,
                                       Monitor& monitor);

// Keeps each plane's Gram matrix of the L·M bag means, so a step's cost is free of the number of
// planes. The features must be a kernel.
std::unique_ptr<Margins> gram_margins(const Features& kernel, const Bags& bags, Monitor& monitor);

// `rounding` is the error that a margin may have, for each unit of length of the weights.
inline std::unique_ptr<Margins> make_margins(const Features& features, const Bags& bags,
                                             Monitor& monitor, double rounding = 0) {
  if (features.is_kernel && bags.count() * bags.domains() < bags.items())
    return gram_margins(features, bags, monitor);
  if (features.is_dense && bags.count() < bags.items())
    return dense_margins(features, bags, rounding, monitor);
  return weight_margins(features, bags, monitor);
}

}  // namespace wsdg
