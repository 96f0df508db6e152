// Whole fits of the published method.
#include "convert.hpp"
#include "fit.hpp"

namespace wsdg {
namespace {

using namespace py::literals;

template <class T>
std::span<const T> span_of(const Array<T>& array) {
  const auto view = vector_view(array);
  return {view.data(), static_cast<size_t>(view.size())};
}

// Keeps the arrays alive for as long as the features that read them.
std::shared_ptr<Features> holding(std::unique_ptr<Features> features, py::object arrays) {
  return {features.release(), [arrays](Features* finished) { delete finished; }};
}

template <class T, class I>
void bind_sparse(py::module_& module) {
  module.def(
      "sparse_features",
      [](const Array<T>& values, const Array<I>& columns, const Array<I>& starts, Index dimension) {
        return holding(
            sparse_features(span_of(values), span_of(columns), span_of(starts), dimension),
            py::make_tuple(values, columns, starts));
      },
      "values"_a.noconvert(), "columns"_a.noconvert(), "row_starts"_a.noconvert(), "dimension"_a);
}

template <class T>
void bind_features(py::module_& module) {
  module.def(
      "dense_features",
      [](const Array<T>& rows, bool is_kernel) {
        const auto view = matrix_view(rows);
        return holding(is_kernel ? kernel_features<T>(view) : dense_features<T>(view), rows);
      },
      "rows"_a.noconvert(), "is_kernel"_a);
  bind_sparse<T, std::int32_t>(module);
  bind_sparse<T, std::int64_t>(module);
}

}  // namespace

void bind_margin(py::module_& module) {
  py::class_<Features, std::shared_ptr<Features>>(module, "Features");
  bind_features<float>(module);
  bind_features<double>(module);

  py::class_<Bags>(module, "Bags")
      .def(py::init<const IndexVector&, const IndexVector&, Index, const Matrix&, const Vector&>(),
           "bags"_a, "labels"_a, "n_classes"_a, "domain_weights"_a, "sample_weight"_a);

  py::class_<Problem>(module, "Problem")
      .def(py::init([](const Features& features, const Bags& bags, const Features* privileged,
                       double C1, double C2, double C3, double C4, double privileged_penalty,
                       double tol, Index max_iter, Index max_planes) {
             return Problem(features, bags,
                            {C1, C2, C3, C4, privileged_penalty, tol, max_iter, max_planes},
                            privileged);
           }),
           "features"_a, "bags"_a, "privileged"_a, py::kw_only(), "C1"_a, "C2"_a, "C3"_a, "C4"_a,
           "privileged_penalty"_a, "tol"_a, "max_iter"_a, "max_planes"_a, py::keep_alive<1, 2>(),
           py::keep_alive<1, 3>(), py::keep_alive<1, 4>());

  py::class_<Result>(module, "Result")
      .def_readonly("selection", &Result::selection)
      .def_readonly("weights", &Result::weights)
      .def_readonly("start_scores", &Result::start_scores)
      .def_readonly("objective", &Result::objective)
      .def_readonly("duality_gap", &Result::duality_gap)
      .def_readonly("n_iter", &Result::iterations)
      .def_readonly("n_planes", &Result::planes)
      .def_readonly("converged", &Result::converged);

  module.def(
      "fit_fixed",
      [](const Problem& problem, const Vector& selection, const py::object& progress) {
        Monitor monitor = python_monitor(progress);
        const py::gil_scoped_release released;
        return fit_fixed(problem, selection, monitor);
      },
      "problem"_a, "selection"_a, "progress"_a);
  module.def(
      "fit",
      [](const Problem& problem, IndexVector quotas, Vector pins, const py::object& progress) {
        Monitor monitor = python_monitor(progress);
        const py::gil_scoped_release released;
        return fit(problem, Choices(problem.bags, std::move(quotas), std::move(pins)), monitor);
      },
      "problem"_a, "quotas"_a, "pins"_a, "progress"_a);
}

}  // namespace wsdg
