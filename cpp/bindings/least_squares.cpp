#include "least_squares.hpp"

#include "convert.hpp"

namespace wsdg {
namespace {

using namespace pybind11::literals;

template <class T>
void bind_leave_out(py::module_& module) {
  module.def(
      "leave_out",
      [](Array<T>& scores, const Array<T>& targets, const Array<double>& leverages,
         const Array<double>& shares) {
        const auto shape = matrix_view(scores);
        Eigen::Map<MatrixOf<T>> view(scores.mutable_data(), shape.rows(), shape.cols());
        leave_out<T>(view, matrix_view(targets), vector_view(leverages), vector_view(shares));
      },
      "scores"_a.noconvert(), "targets"_a, "leverages"_a, "shares"_a);
}

}  // namespace

void bind_least_squares(py::module_& module) {
  bind_leave_out<float>(module);
  bind_leave_out<double>(module);
}

}  // namespace wsdg
