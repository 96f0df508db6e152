// The published method's single steps, so that each can be checked against an outside solver.
// Multipliers cross as dense matrices with a row for each bag and a column for each classifier.
#include "convert.hpp"
#include "mixture.hpp"
#include "plane_weights.hpp"
#include "selection_search.hpp"

namespace wsdg {
namespace {

using namespace py::literals;

SparseRows to_sparse(const Bags& bags, const Matrix& dense) {
  require(dense.rows() == bags.count() && dense.cols() == bags.classifiers(),
          "expected a row for each bag and a column for each classifier");
  SparseRows rows(bags.count());
  for (Index bag = 0; bag < bags.count(); ++bag)
    for (Index k = 0; k < bags.classifiers(); ++k)
      if (bags.is_rival(bag, k)) rows[bag].push_back({k, dense(bag, k)});
  return rows;
}

Matrix to_dense(const Bags& bags, const SparseRows& rows) {
  Matrix dense = Matrix::Zero(bags.count(), bags.classifiers());
  for (Index bag = 0; bag < bags.count(); ++bag)
    for (auto [k, value] : rows[bag]) dense(bag, k) = value;
  return dense;
}

void check_planes(const Bags& bags, const Matrix& planes) {
  require(planes.rows() > 0 && planes.cols() == bags.items(), "expected a selection in each row");
}

py::tuple apply_hessian(const Problem& problem, const Matrix& planes, const Vector& weights,
                        const Matrix& alpha) {
  const Bags& bags = problem.bags;
  check_planes(bags, planes);
  require(weights.size() == planes.rows(), "expected a weight for each plane");
  const SparseRows rows = to_sparse(bags, alpha), half = to_sparse(bags, alpha / 2);
  Monitor monitor = python_monitor(py::none());
  const auto margins = make_margins(problem.features, bags, monitor);
  // Half of α is there from the start and half arrives in steps, as both happen in a fit.
  for (const auto plane : planes.rowwise()) margins->add_plane(plane, half);
  margins->mix(weights, half);
  Matrix product = Matrix::Zero(alpha.rows(), alpha.cols()), curvatures(bags.count(), 2);
  for (Index bag = 0; bag < bags.count(); ++bag) {
    margins->move(bag, half[bag]);
    curvatures.row(bag) << margins->curvature(bag).shared, margins->curvature(bag).separate;
  }
  margins->read_all(0, product);
  return py::make_tuple(product, curvatures, margins->squared_norms(rows));
}

// Solves for the first plane alone, and from there for all of them.
py::dict solve_planes(const Problem& problem, const Matrix& planes) {
  check_planes(problem.bags, planes);
  Monitor monitor = python_monitor(py::none());
  Mixture mixture(problem, planes.row(0), monitor);
  mixture.solve(problem.settings.tolerance);
  const Index cold_iterations = mixture.status().iterations;
  for (Index t = 1; t < planes.rows(); ++t) mixture.add_plane(planes.row(t));
  mixture.solve(problem.settings.tolerance);
  return py::dict("alpha"_a = to_dense(problem.bags, mixture.smo().multipliers()),
                  "objective"_a = mixture.status().objective, "gap"_a = mixture.status().gap,
                  "iterations"_a = py::make_tuple(cold_iterations, mixture.status().iterations));
}

py::tuple search_selection(const Problem& problem, const IndexVector& quotas, const Vector& pins,
                           const Matrix& alpha, const Matrix& privileged_alpha,
                           const Vector& start_scores) {
  const Bags& bags = problem.bags;
  require(start_scores.size() == bags.items(), "expected a score for each item");
  const Choices choices(bags, quotas, pins);
  Monitor monitor = python_monitor(py::none());
  SelectionSearch search(problem, choices, to_sparse(bags, alpha),
                         to_sparse(bags, privileged_alpha), monitor);
  Vector selection = top_selection(bags, choices, start_scores);
  const double value = search.climb(selection);
  return py::make_tuple(selection, value);
}

}  // namespace

void bind_steps(py::module_& module) {
  module.def("apply_hessian", apply_hessian, "problem"_a, "planes"_a, "weights"_a, "alpha"_a);
  module.def("solve_planes", solve_planes, "problem"_a, "planes"_a);
  module.def("best_plane_weights", best_plane_weights, "norms"_a, "spreads"_a);
  module.def("search_selection", search_selection, "problem"_a, "quotas"_a, "pins"_a, "alpha"_a,
             "privileged_alpha"_a, "start_scores"_a);
}

}  // namespace wsdg
