// Conversions that the bindings share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstdint>
#include <cstring>

#include "monitor.hpp"
#include "types.hpp"

namespace wsdg {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

template <class T>
const T* aligned_data(const Array<T>& array) {
  const void* data = static_cast<const py::array&>(array).data();
  require(reinterpret_cast<std::uintptr_t>(data) % alignof(T) == 0, "expected an aligned array");
  return static_cast<const T*>(data);
}

template <class T>
Eigen::Map<const MatrixOf<T>> matrix_view(const Array<T>& array) {
  require(array.ndim() == 2, "expected a two-dimensional array");
  return {aligned_data(array), array.shape(0), array.shape(1)};
}

template <class T>
Eigen::Map<const Eigen::VectorX<T>> vector_view(const Array<T>& array) {
  require(array.ndim() == 1, "expected a one-dimensional array");
  return {aligned_data(array), array.shape(0)};
}

// Raises KeyboardInterrupt on Ctrl-C, and calls `progress` unless it is None. The monitor may be
// used without the GIL, and must not outlive `progress`.
inline Monitor python_monitor(py::handle progress) {
  return Monitor([progress](const Progress& now) {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!progress.is_none()) progress(now.iterations, now.planes, now.relative_gap);
  });
}

}  // namespace wsdg

// Vectors and row-major matrices cross to and from NumPy by copy. <pybind11/eigen.h> would do the
// same, but needs three more of Eigen's modules.
template <class T, int kColumns, int kOptions>
struct pybind11::detail::type_caster<Eigen::Matrix<T, Eigen::Dynamic, kColumns, kOptions>> {
  using Type = Eigen::Matrix<T, Eigen::Dynamic, kColumns, kOptions>;
  static constexpr bool kIsVector = kColumns == 1;
  static_assert(kIsVector || Type::IsRowMajor);
  PYBIND11_TYPE_CASTER(Type, const_name("numpy.ndarray"));

  bool load(handle source, bool /*convert*/) {
    const auto values = array_t<T, array::c_style | array::forcecast>::ensure(source);
    if (!values || values.ndim() != (kIsVector ? 1 : 2)) return false;
    value.resize(values.shape(0), kIsVector ? 1 : values.shape(1));
    // NumPy's memory need not be aligned.
    const void* bytes = static_cast<const array&>(values).data();
    if (value.size() > 0) std::memcpy(value.data(), bytes, values.nbytes());
    return true;
  }

  static handle cast(const Type& source, return_value_policy, handle) {
    if (kIsVector) return array_t<T>(source.size(), source.data()).release();
    return array_t<T>({source.rows(), source.cols()}, source.data()).release();
  }
};
