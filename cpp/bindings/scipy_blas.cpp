// Gives the core the BLAS that SciPy ships, so that the wheel bundles none.
#include <string>

#include "blas.hpp"
#include "convert.hpp"

namespace wsdg {
namespace {

BlasRoutines routines;

template <class Function>
void load(const std::string& name, Function*& function) {
  const py::capsule capsule =
      py::module_::import("scipy.linalg.cython_blas").attr("__pyx_capi__")[name.c_str()];
  // A capsule is named by its function's C signature.
  if (std::string(capsule.name()).find(", int *") == std::string::npos)
    throw py::import_error("wsdg needs a SciPy whose BLAS takes 32-bit integers");
  function = reinterpret_cast<Function*>(capsule.get_pointer());
}

}  // namespace

void load_scipy_blas() {
  load("dgemm", routines.gemm);
  load("dsyrk", routines.syrk);
}

const BlasRoutines& blas_routines() { return routines; }

}  // namespace wsdg
