// Every large dense product goes through here.
#pragma once

#include "types.hpp"

namespace wsdg {

enum class Transpose : bool { no, yes };

// out = scale · op(a) op(b) + keep · out
void multiply(View<double> a, Transpose transpose_a, View<double> b, Transpose transpose_b,
              MutableView<double> out, double scale = 1, double keep = 0);

// The lower triangle of out = scale · op(a) op(a)' + keep · out
void multiply_self(View<double> a, Transpose transpose, MutableView<double> out, double scale = 1,
                   double keep = 0);

// The column-major Fortran routines behind the functions above.
struct BlasRoutines {
  void (*gemm)(const char* transa, const char* transb, const int* m, const int* n, const int* k,
               const double* alpha, const double* a, const int* lda, const double* b,
               const int* ldb, const double* beta, double* c, const int* ldc);
  void (*syrk)(const char* uplo, const char* trans, const int* n, const int* k, const double* alpha,
               const double* a, const int* lda, const double* beta, double* c, const int* ldc);
};

// Chosen when linking: bindings/scipy_blas.cpp in the Python module, eigen_blas.cpp elsewhere.
const BlasRoutines& blas_routines();

}  // namespace wsdg
