#include "fit.hpp"

#include <algorithm>

#include "cutting_planes.hpp"
#include "selection_search.hpp"

namespace wsdg {
namespace {

// The first SVM only has to rank the items of a bag.
constexpr double kStartTolerance = 1e-2;
constexpr Index kStartIterations = 50;

// w = Σ α ψ(h̄)
Matrix final_weights(const Problem& problem, const SparseRows& alpha, const Vector& selection,
                     Monitor& monitor) {
  ItemCoefficients coefficients = margin_coefficients(problem.bags, alpha);
  const Index bias = problem.features.dimension;
  if (!problem.features.is_kernel) {
    QuadraticForm form(problem.features, std::move(coefficients), monitor);
    form.reset(selection);
    return form.weights().leftCols(bias + 1);
  }
  Matrix weights = Matrix::Zero(coefficients.columns, bias + 1);
  for (Index item = 0; item < selection.size(); ++item)
    for (auto [k, value] : coefficients.rows[item])
      weights(k, bias) += weights(k, item) = selection[item] * value;
  return weights;
}

Result summarise(const Problem& problem, const Mixture& mixture, const PlaneSearch& search,
                 Monitor& monitor) {
  Result result;
  result.selection = mixture.mean_selection();
  result.weights = final_weights(problem, mixture.smo().multipliers(), result.selection, monitor);
  result.objective = mixture.status().objective;
  result.duality_gap = mixture.status().gap + search.violation;
  result.iterations = mixture.status().iterations;
  result.planes = search.planes;
  result.converged = search.converged;
  return result;
}

Vector plain_svm_scores(const Problem& problem, Monitor& monitor) {
  const Bags items = problem.bags.singletons();
  const Problem plain(
      problem.features, items,
      {.loss_weight = problem.settings.loss_weight,
       .max_iterations = std::min(kStartIterations, problem.settings.max_iterations)});
  const Vector everything = Vector::Ones(items.count());
  Mixture svm(plain, everything, monitor);
  svm.solve(kStartTolerance);
  monitor.progress = {};

  QuadraticForm form(plain.features, margin_coefficients(items, svm.smo().multipliers()), monitor);
  form.reset(everything);
  Vector scores(items.count());
  for (Index item = 0; item < items.count(); ++item) {
    monitor.tick();
    const Entry own{items.label(item), 1};
    scores[item] = plain.features.dot_item(item, form.weights(), {&own, 1});
  }
  return scores;
}

}  // namespace

Result fit_fixed(const Problem& problem, const Vector& selection, Monitor& monitor) {
  require(selection.size() == problem.bags.items() &&
              (selection.array() >= 0 && selection.array() <= 1).all(),
          "the selection must give each item a weight from 0 to 1");
  Mixture mixture(problem, selection, monitor);
  const bool converged = mixture.solve(problem.settings.tolerance);
  return summarise(problem, mixture, {.converged = converged}, monitor);
}

Result fit(const Problem& problem, const Choices& choices, Monitor& monitor) {
  const Bags& bags = problem.bags;
  // If the first and the last items of every bag make the same selection, there is no other.
  const Vector order = Vector::LinSpaced(bags.items(), 0, 1);
  const Vector only = top_selection(bags, choices, order);
  if (only == top_selection(bags, choices, -order)) return fit_fixed(problem, only, monitor);

  const Vector scores = plain_svm_scores(problem, monitor);
  const Vector first = top_selection(bags, choices, scores);
  Result result;
  if (problem.settings.max_planes <= 1) {
    result = fit_fixed(problem, first, monitor);
  } else {
    Mixture mixture(problem, first, monitor);
    result = summarise(problem, mixture, cut_planes(problem, choices, mixture, monitor), monitor);
  }
  result.start_scores = scores;
  return result;
}

}  // namespace wsdg
