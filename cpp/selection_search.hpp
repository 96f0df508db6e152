// The search for the most violated selection, equation (26):
//
//   max over h:  ½α'Q^hα + r'Q̃^h r/(2γ) + C2 h'Ph
//
// Each term is a quadratic form in h. The search goes bag by bag until h stops changing, so its
// answer is a local maximum. It tries every choice in a small bag, and best swaps in a large one.
#pragma once

#include "problem.hpp"
#include "quadratic_form.hpp"

namespace wsdg {

// The allowed selection that keeps each bag's highest scores.
Vector top_selection(const Bags& bags, const Choices& choices, const Vector& scores);

class SelectionSearch {
 public:
  // `privileged_alpha` is r, and is read only if the problem has privileged features.
  SelectionSearch(const Problem& problem, const Choices& choices, const SparseRows& alpha,
                  const SparseRows& privileged_alpha, Monitor& monitor);

  // Moves an allowed selection to a local maximum, and returns the value there. It stops short once
  // a sweep over the bags gains less than `least_gain` times the value's excess over `ceiling`.
  double climb(Vector& selection, double ceiling = 0, double least_gain = 0);

 private:
  double value(const Vector& selection);
  double pull(Index item);
  bool improve_bag(Index bag, Vector& selection);
  bool improve_group(std::span<const Index> items, Matrix& couplings, Vector& selection);

  const Features& features_;
  const Bags& bags_;
  const Choices& choices_;
  std::vector<QuadraticForm> terms_;
  std::vector<Index> free_;
  std::vector<Matrix> couplings_;  // among the free items of each small bag
  Vector pulls_;
};

}  // namespace wsdg
