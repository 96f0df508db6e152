// The innermost loops. Where the platform allows, each is compiled for several vector widths and
// the widest that the processor has is chosen when the module loads. T and Out are float or double.
#pragma once

#include "types.hpp"

namespace wsdg::loops {

// The values in a cache line.
template <class T>
constexpr int kLanes = 64 / sizeof(T);

// Dense vectors are padded with zeros to whole cache lines.
template <class T = double>
constexpr Index padded(Index length) {
  return (length + kLanes<T> - 1) / kLanes<T> * kLanes<T>;
}

// x · y, for a padded length.
template <class T>
double dot(const T* x, const T* y, Index length);

// out[j] = x · matrix.row(rows[j].index), for a padded row length.
void dot_rows(const double* x, const Matrix& matrix, Entries rows, double* out);

// y += scale · x
void add_scaled(double scale, const double* x, double* y, Index length);

// The vectors x_t = row rows[t] of the matrix at `data`.
template <class T>
struct Picked {
  const T* data;
  Index stride;
  std::span<const int> rows;

  EIGEN_ALWAYS_INLINE const T* operator[](Index t) const { return data + rows[t] * stride; }
};

// In the next two, y holds a vector y_t of a padded length for each x_t, end to end.
// Σ_t scales[t] · x_t · y_t
template <class T>
double dot_each(const Picked<T>& x, const T* y, const double* scales, Index length);
// y_t += scale · x_t
template <class T>
void add_each(double scale, const Picked<T>& x, T* y, Index length);

// out(i, k) = dot_each(xs[i], ys.row(k), scales). Unlike BLAS it needs no copy of the xs, and its
// rounding does not depend on a number of threads.
template <class T>
void dot_all(std::span<const Picked<T>> xs, const MatrixOf<T>& ys, const double* scales,
             Matrix& out);

// In the next two, x has a 1 after its `length` values, and w_j is matrix.row(rows[j].index).
// Σ_j rows[j].value · x · w_j
template <class T>
double dot_item(const T* x, Index length, const Matrix& matrix, Entries rows);
// w_j += scale · rows[j].value · x
template <class T>
void add_item(double scale, const T* x, Index length, Entries rows, Matrix& matrix);

// y = start + Σ value · (row `index` of the matrix at `data`), over `rows`
template <class T, class Out>
void combine(const T* data, Index stride, Entries rows, double start, Out* y, Index length);

// Starts loading memory that is about to be read.
void prefetch(const void* data, Index bytes);

}  // namespace wsdg::loops
