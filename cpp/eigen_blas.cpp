// The BLAS routines of a build without Python. Only the upper triangle is ever asked for.
#include "blas.hpp"

namespace wsdg {
namespace {

using ColumnMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic>;

auto map(const double* data, int rows, int cols, int stride) {
  return Eigen::Map<const ColumnMajor, 0, Eigen::OuterStride<>>(data, rows, cols, stride);
}

auto map(double* data, int rows, int cols, int stride) {
  return Eigen::Map<ColumnMajor, 0, Eigen::OuterStride<>>(data, rows, cols, stride);
}

// Calls `use` with op(data), which has the given shape.
void with_operand(char transpose, const double* data, int rows, int cols, int stride, auto use) {
  if (transpose == 'N') return use(map(data, rows, cols, stride));
  use(map(data, cols, rows, stride).transpose());
}

void gemm(const char* transa, const char* transb, const int* m, const int* n, const int* k,
          const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
          const double* beta, double* c, const int* ldc) {
  auto out = map(c, *m, *n, *ldc);
  if (*beta == 0) out.setZero();
  out *= *beta;
  with_operand(*transa, a, *m, *k, *lda, [&](const auto& left) {
    with_operand(*transb, b, *k, *n, *ldb,
                 [&](const auto& right) { out.noalias() += *alpha * left * right; });
  });
}

void syrk(const char*, const char* trans, const int* n, const int* k, const double* alpha,
          const double* a, const int* lda, const double* beta, double* c, const int* ldc) {
  auto out = map(c, *n, *n, *ldc);
  if (*beta == 0) out.triangularView<Eigen::Upper>().setZero();
  out.triangularView<Eigen::Upper>() *= *beta;
  with_operand(*trans, a, *n, *k, *lda, [&](const auto& left) {
    out.selfadjointView<Eigen::Upper>().rankUpdate(left, *alpha);
  });
}

}  // namespace

const BlasRoutines& blas_routines() {
  static constexpr BlasRoutines routines{gemm, syrk};
  return routines;
}

}  // namespace wsdg
