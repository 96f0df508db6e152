// Sequential minimal optimisation of the dual, for a fixed mixture of selections:
//
//   max over α, ν ≥ 0:  ζ'(α + ν) − ½α'Qα − r'Q̃r/(2γ),   r = α + ν − C4
//   s.t.  Σ_k α_lk ≤ C1  and  Σ_k ν_lk ≤ C3  for each bag l
//
// Without privileged features there is no ν and no Q̃. A working set is one bag's α or ν. The
// multipliers persist, so every call starts from the last one's answer.
#pragma once

#include "margins.hpp"
#include "problem.hpp"
#include "random.hpp"

namespace wsdg {

class Smo {
 public:
  struct Check {
    double gap = 0;     // primal minus dual
    double loss = 0;    // C1 Σξ + C3 Σε
    double reward = 0;  // ζ'(α + ν)
  };

  // Starts with one plane. Later ones must have the same ζ.
  Smo(const Problem& problem, const Vector& selection, Monitor& monitor);

  // Adding or removing a plane must be followed by `mix`.
  void add_plane(const Vector& selection);
  void remove_plane(Index plane);
  void mix(const Vector& plane_weights);

  // Reads every margin, and shrinks the problem to the bags and rivals that are not settled.
  Check check();

  // Moves the multipliers on by `momentum` times their change since the last call, staying
  // feasible. Unlike `improve`, this may lower the dual.
  void extrapolate(double momentum);

  // Works until the shrunk problem's gap seems to be below `gap`, or for a bounded time.
  // It aims for margins of (1 + surplus)ζ, which adds at most surplus · ζ'α to the true gap.
  void improve(double gap, double surplus);

  // The same, for only as long as an update of d takes. Returns the gap that its last sweep met.
  double advance(double surplus);

  // ½α'Qα + r'Q̃r/(2γ) under each plane alone.
  Vector plane_norms();

  const SparseRows& multipliers() const { return blocks_.front().multipliers; }  // α
  SparseRows privileged_multipliers() const;                                     // r

 private:
  // α or ν. A row holds the bag's positive multipliers, and zeros for rivals that may become so.
  struct Block {
    double limit;
    std::vector<Margins*> margins;  // those that its constraints add up
    SparseRows multipliers;
    SparseRows earlier = {};  // the multipliers at the last extrapolation
  };
  struct WorkingSet {
    Block* block;
    Index bag;
  };

  void check_bag(Block& block, Index bag, std::span<double> margins, Check& result);
  double step(Block& block, Index bag, double length);
  void assign(Block& block, Index bag, std::span<const double> values);
  void first_sweep();
  double sweep(double length, bool shrinking = true);

  const Problem& problem_;
  Monitor& monitor_;
  Vector required_;  // ζ
  std::unique_ptr<Margins> margins_, privileged_margins_;
  std::vector<Block> blocks_;
  std::vector<WorkingSet> active_;
  bool cold_ = true;
  double surplus_ = 0;
  Random random_;
  std::vector<double> gradient_;
  std::vector<Entry> entries_;
};

}  // namespace wsdg
