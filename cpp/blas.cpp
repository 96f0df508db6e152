// A row-major matrix is its own transpose to Fortran, so operands and triangles swap here.
#include "blas.hpp"

#include <algorithm>
#include <limits>

namespace wsdg {
namespace {

constexpr Index kLargestInt = std::numeric_limits<int>::max();

int narrow(Index value) {
  require(value <= kLargestInt, "a matrix has a side too long for 32-bit BLAS");
  return static_cast<int>(value);
}

int stride(const auto& matrix) { return narrow(std::max<Index>(matrix.outerStride(), 1)); }

// Some BLAS builds compute offsets in 32 bits, so such an operand is taken in halves.
bool too_large(const auto& matrix) {
  return matrix.rows() > 1 && matrix.rows() * matrix.outerStride() > kLargestInt;
}

Index rows_of(const auto& matrix, Transpose transpose) {
  return transpose == Transpose::yes ? matrix.cols() : matrix.rows();
}

Index cols_of(const auto& matrix, Transpose transpose) {
  return transpose == Transpose::yes ? matrix.rows() : matrix.cols();
}

Transpose flipped(Transpose transpose) {
  return transpose == Transpose::yes ? Transpose::no : Transpose::yes;
}

// Rows [first, first + count) of op(matrix), still untransposed.
View<double> slice(const View<double>& matrix, Transpose transpose, Index first, Index count) {
  if (transpose == Transpose::yes) return matrix.middleCols(first, count);
  return matrix.middleRows(first, count);
}

const char* flag(Transpose transpose) { return transpose == Transpose::yes ? "T" : "N"; }

}  // namespace

void multiply(View<double> a, Transpose transpose_a, View<double> b, Transpose transpose_b,
              MutableView<double> out, double scale, double keep) {
  const Index rows = out.rows(), cols = out.cols(), depth = cols_of(a, transpose_a);
  require(rows_of(a, transpose_a) == rows && rows_of(b, transpose_b) == depth &&
              cols_of(b, transpose_b) == cols,
          "the shapes in a matrix product do not match");
  if (out.size() == 0) return;
  if (too_large(out) || (too_large(a) && transpose_a == Transpose::no)) {
    for (auto [first, count] : {std::pair{Index{0}, rows / 2}, {rows / 2, rows - rows / 2}})
      multiply(slice(a, transpose_a, first, count), transpose_a, b, transpose_b,
               out.middleRows(first, count), scale, keep);
  } else if (too_large(b) && transpose_b == Transpose::yes) {
    for (auto [first, count] : {std::pair{Index{0}, cols / 2}, {cols / 2, cols - cols / 2}})
      multiply(a, transpose_a, b.middleRows(first, count), transpose_b,
               out.middleCols(first, count), scale, keep);
  } else if (too_large(a) || too_large(b)) {
    for (auto [first, count] : {std::pair{Index{0}, depth / 2}, {depth / 2, depth - depth / 2}})
      multiply(slice(a, flipped(transpose_a), first, count), transpose_a,
               slice(b, transpose_b, first, count), transpose_b, out, scale, first == 0 ? keep : 1);
  } else {
    const int m = narrow(cols), n = narrow(rows), k = narrow(depth);
    const int lda = stride(a), ldb = stride(b), ldc = stride(out);
    blas_routines().gemm(flag(transpose_b), flag(transpose_a), &m, &n, &k, &scale, b.data(), &ldb,
                         a.data(), &lda, &keep, out.data(), &ldc);
  }
}

void multiply_self(View<double> a, Transpose transpose, MutableView<double> out, double scale,
                   double keep) {
  const Index size = rows_of(a, transpose), depth = cols_of(a, transpose);
  require(out.rows() == size && out.cols() == size, "the shapes in a matrix product do not match");
  if (size == 0) return;
  if (too_large(out) || (too_large(a) && transpose == Transpose::no)) {
    const Index half = size / 2, rest = size - half;
    const View<double> top = slice(a, transpose, 0, half), bottom = slice(a, transpose, half, rest);
    multiply_self(top, transpose, out.topLeftCorner(half, half), scale, keep);
    multiply_self(bottom, transpose, out.bottomRightCorner(rest, rest), scale, keep);
    multiply(bottom, transpose, top, flipped(transpose), out.bottomLeftCorner(rest, half), scale,
             keep);
  } else if (too_large(a)) {
    multiply_self(a.topRows(depth / 2), transpose, out, scale, keep);
    multiply_self(a.bottomRows(depth - depth / 2), transpose, out, scale, 1);
  } else {
    const int n = narrow(size), k = narrow(depth), lda = stride(a), ldc = stride(out);
    blas_routines().syrk("U", flag(flipped(transpose)), &n, &k, &scale, a.data(), &lda, &keep,
                         out.data(), &ldc);
  }
}

}  // namespace wsdg
