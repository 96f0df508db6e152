// No Eigen expression may be evaluated in these functions: Eigen is built for one width only.
#include "loops.hpp"

#include <algorithm>

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__has_attribute)
#if __has_attribute(target_clones)
#define WSDG_DISPATCH __attribute__((target_clones("avx512f", "fma", "default")))
#endif
#endif
#ifndef WSDG_DISPATCH
#define WSDG_DISPATCH
#endif

// GCC would unroll a loop over the lanes before it looks for vectors, and then miss them. With this
// limit it unrolls the loop only afterwards.
#if defined(__GNUC__) && !defined(__clang__)
#define WSDG_VECTOR_LOOP _Pragma("GCC unroll 4")
#else
#define WSDG_VECTOR_LOOP
#endif

namespace wsdg::loops {
namespace {

// One running sum for each vector lane lets a compiler vectorise without reordering additions.
template <class T>
struct Sums {
  T lanes[kLanes<T>] = {};

  EIGEN_ALWAYS_INLINE void add_product(const T* x, const T* y) {
    WSDG_VECTOR_LOOP
    for (int lane = 0; lane < kLanes<T>; ++lane) lanes[lane] += x[lane] * y[lane];
  }

  EIGEN_ALWAYS_INLINE void add_product(T scale, const T* x, const T* y) {
    WSDG_VECTOR_LOOP
    for (int lane = 0; lane < kLanes<T>; ++lane) lanes[lane] += scale * x[lane] * y[lane];
  }

  EIGEN_ALWAYS_INLINE void add(const Sums& other) {
    WSDG_VECTOR_LOOP
    for (int lane = 0; lane < kLanes<T>; ++lane) lanes[lane] += other.lanes[lane];
  }

  EIGEN_ALWAYS_INLINE double total() const {
    const T* s = lanes;
    double sum = 0;
    for (; s < lanes + kLanes<T>; s += 8)
      sum += ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
    return sum;
  }
};

template <class T>
EIGEN_ALWAYS_INLINE double total(Sums<T>& a, const Sums<T>& b, Sums<T>& c, const Sums<T>& d) {
  a.add(b);
  c.add(d);
  a.add(c);
  return a.total();
}

// Four sums run side by side, since each addition has to wait for the one before it.
template <class T>
WSDG_DISPATCH double dot_loop(const T* x, const T* y, Index length) {
  constexpr int kStep = kLanes<T>;
  Sums<T> a, b, c, d;
  Index i = 0;
  for (; i + 4 * kStep <= length; i += 4 * kStep) {
    a.add_product(x + i, y + i);
    b.add_product(x + i + kStep, y + i + kStep);
    c.add_product(x + i + 2 * kStep, y + i + 2 * kStep);
    d.add_product(x + i + 3 * kStep, y + i + 3 * kStep);
  }
  for (; i < length; i += kStep) a.add_product(x + i, y + i);
  return total(a, b, c, d);
}

WSDG_DISPATCH void add_scaled_loop(double scale, const double* __restrict x, double* __restrict y,
                                   Index length) {
  for (Index i = 0; i < length; ++i) y[i] += scale * x[i];
}

template <class T>
WSDG_DISPATCH double dot_each_loop(const Picked<T>& x, const T* y, const double* scales,
                                   Index length) {
  const Index count = std::ssize(x.rows);
  Sums<T> a, b, c, d;
  Index t = 0;
  for (; t + 4 <= count; t += 4, y += 4 * length) {
    const T *xa = x[t], *xb = x[t + 1], *xc = x[t + 2], *xd = x[t + 3];
    const T sa = T(scales[t]), sb = T(scales[t + 1]), sc = T(scales[t + 2]), sd = T(scales[t + 3]);
    for (Index i = 0; i < length; i += kLanes<T>) {
      a.add_product(sa, xa + i, y + i);
      b.add_product(sb, xb + i, y + length + i);
      c.add_product(sc, xc + i, y + 2 * length + i);
      d.add_product(sd, xd + i, y + 3 * length + i);
    }
  }
  for (; t < count; ++t, y += length)
    for (Index i = 0; i < length; i += kLanes<T>) a.add_product(T(scales[t]), x[t] + i, y + i);
  return total(a, b, c, d);
}

template <class T>
EIGEN_ALWAYS_INLINE void add_padded(T scale, const T* __restrict x, T* __restrict y, Index length) {
  for (Index i = 0; i < length; i += kLanes<T>) {
    WSDG_VECTOR_LOOP
    for (int lane = 0; lane < kLanes<T>; ++lane) y[i + lane] += scale * x[i + lane];
  }
}

template <class T>
WSDG_DISPATCH void add_each_loop(T scale, const Picked<T>& x, T* y, Index length) {
  for (Index t = 0; t < std::ssize(x.rows); ++t) add_padded(scale, x[t], y + t * length, length);
}

// The rows w_j are summed first, so x is read and widened once for each kRows of them.
template <int kRows, class T>
EIGEN_ALWAYS_INLINE double dot_item_rows(const T* x, Index length, const double* data, Index stride,
                                         const Entry* rows) {
  constexpr int kStep = kLanes<float>;
  const double* w[kRows];
  double scales[kRows];
  for (int j = 0; j < kRows; ++j) {
    w[j] = data + rows[j].index * stride;
    scales[j] = rows[j].value;
  }
  const auto mixed = [&](Index i) {
    double sum = scales[0] * w[0][i];
    for (int j = 1; j < kRows; ++j) sum += scales[j] * w[j][i];
    return sum;
  };
  double sums[kStep] = {}, rest = mixed(length);
  Index i = 0;
  for (; i + kStep <= length; i += kStep) {
    WSDG_VECTOR_LOOP
    for (int lane = 0; lane < kStep; ++lane) sums[lane] += mixed(i + lane) * x[i + lane];
  }
  for (; i < length; ++i) rest += mixed(i) * x[i];
  Sums<double> folded;
  WSDG_VECTOR_LOOP
  for (int lane = 0; lane < kStep / 2; ++lane)
    folded.lanes[lane] = sums[lane] + sums[lane + kStep / 2];
  return folded.total() + rest;
}

template <class T>
WSDG_DISPATCH double dot_item_loop(const T* x, Index length, const double* data, Index stride,
                                   Entries rows) {
  const size_t odd = rows.size() % 4;
  double total = 0;
  if (odd == 1) total = dot_item_rows<1>(x, length, data, stride, rows.data());
  if (odd == 2) total = dot_item_rows<2>(x, length, data, stride, rows.data());
  if (odd == 3) total = dot_item_rows<3>(x, length, data, stride, rows.data());
  for (size_t at = odd; at < rows.size(); at += 4)
    total += dot_item_rows<4>(x, length, data, stride, &rows[at]);
  return total;
}

template <class T>
WSDG_DISPATCH void add_item_loop(double scale, const T* __restrict x, Index length, Entries rows,
                                 double* __restrict data, Index stride) {
  for (auto [k, value] : rows) {
    double* w = data + k * stride;
    const double step = scale * value;
    for (Index i = 0; i < length; ++i) w[i] += step * x[i];
    w[length] += step;
  }
}

// Two xs meet four ys at a time. A tile that overhangs repeats the last x or y.
template <class T>
WSDG_DISPATCH void dot_all_loop(std::span<const Picked<T>> xs, const T* ys, Index rows,
                                const double* scales, Index length, double* out) {
  const Index count = std::ssize(xs), planes = std::ssize(xs.front().rows);
  for (Index k = 0; k < rows; k += 4) {
    const auto y = [&](Index j) { return ys + std::min(k + j, rows - 1) * planes * length; };
    const T *a = y(0), *b = y(1), *c = y(2), *d = y(3);
    for (Index i = 0; i < count; i += 2) {
      Sums<T> ua, ub, uc, ud, va, vb, vc, vd;
      for (Index t = 0, at = 0; t < planes; ++t) {
        const T *u = xs[i][t], *v = xs[std::min(i + 1, count - 1)][t], scale = T(scales[t]);
        for (Index j = 0; j < length; j += kLanes<T>, at += kLanes<T>) {
          WSDG_VECTOR_LOOP
          for (int lane = 0; lane < kLanes<T>; ++lane) {
            const T first = scale * u[j + lane], second = scale * v[j + lane];
            ua.lanes[lane] += first * a[at + lane], va.lanes[lane] += second * a[at + lane];
            ub.lanes[lane] += first * b[at + lane], vb.lanes[lane] += second * b[at + lane];
            uc.lanes[lane] += first * c[at + lane], vc.lanes[lane] += second * c[at + lane];
            ud.lanes[lane] += first * d[at + lane], vd.lanes[lane] += second * d[at + lane];
          }
        }
      }
      const double tile[2][4] = {{ua.total(), ub.total(), uc.total(), ud.total()},
                                 {va.total(), vb.total(), vc.total(), vd.total()}};
      for (Index l = 0; l < std::min<Index>(2, count - i); ++l)
        std::copy_n(tile[l], std::min<Index>(4, rows - k), out + (i + l) * rows + k);
    }
  }
}

// Adds kRows rows to y in one pass, or to `start` if they are the first.
template <int kRows, class T, class Out>
EIGEN_ALWAYS_INLINE void add_rows(const T* data, Index stride, const Entry* rows, bool first,
                                  Out start, Out* __restrict y, Index length) {
  const T* x[kRows];
  Out scales[kRows];
  for (int j = 0; j < kRows; ++j) {
    x[j] = data + rows[j].index * stride;
    scales[j] = static_cast<Out>(rows[j].value);
  }
  for (Index i = 0; i < length; ++i) {
    Out sum = first ? start : y[i];
    for (int j = 0; j < kRows; ++j) sum += scales[j] * static_cast<Out>(x[j][i]);
    y[i] = sum;
  }
}

template <class T, class Out>
WSDG_DISPATCH void combine_loop(const T* data, Index stride, Entries rows, Out start, Out* y,
                                Index length) {
  const size_t odd = rows.size() % 4;
  if (rows.empty()) std::fill_n(y, length, start);
  if (odd == 1) add_rows<1>(data, stride, rows.data(), true, start, y, length);
  if (odd == 2) add_rows<2>(data, stride, rows.data(), true, start, y, length);
  if (odd == 3) add_rows<3>(data, stride, rows.data(), true, start, y, length);
  for (size_t at = odd; at < rows.size(); at += 4)
    add_rows<4>(data, stride, &rows[at], at == 0, start, y, length);
}

}  // namespace

template <class T>
double dot(const T* x, const T* y, Index length) {
  return dot_loop(x, y, length);
}

void dot_rows(const double* x, const Matrix& matrix, Entries rows, double* out) {
  const Index length = matrix.cols();
  for (const Entry& row : rows) *out++ = dot_loop(x, matrix.data() + row.index * length, length);
}

void add_scaled(double scale, const double* x, double* y, Index length) {
  add_scaled_loop(scale, x, y, length);
}

template <class T>
double dot_each(const Picked<T>& x, const T* y, const double* scales, Index length) {
  return dot_each_loop(x, y, scales, length);
}

template <class T>
void add_each(double scale, const Picked<T>& x, T* y, Index length) {
  add_each_loop(static_cast<T>(scale), x, y, length);
}

template <class T>
double dot_item(const T* x, Index length, const Matrix& matrix, Entries rows) {
  return dot_item_loop(x, length, matrix.data(), matrix.cols(), rows);
}

template <class T>
void add_item(double scale, const T* x, Index length, Entries rows, Matrix& matrix) {
  add_item_loop(scale, x, length, rows, matrix.data(), matrix.cols());
}

template <class T>
void dot_all(std::span<const Picked<T>> xs, const MatrixOf<T>& ys, const double* scales,
             Matrix& out) {
  const Index length = ys.cols() / std::ssize(xs.front().rows);
  dot_all_loop(xs, ys.data(), ys.rows(), scales, length, out.data());
}

template <class T, class Out>
void combine(const T* data, Index stride, Entries rows, double start, Out* y, Index length) {
  combine_loop(data, stride, rows, static_cast<Out>(start), y, length);
}

#define WSDG_INSTANTIATE(T)                                                                      \
  template double dot(const T*, const T*, Index);                                                \
  template double dot_each(const Picked<T>&, const T*, const double*, Index);                    \
  template void add_each(double, const Picked<T>&, T*, Index);                                   \
  template double dot_item(const T*, Index, const Matrix&, Entries);                             \
  template void add_item(double, const T*, Index, Entries, Matrix&);                             \
  template void dot_all(std::span<const Picked<T>>, const MatrixOf<T>&, const double*, Matrix&); \
  template void combine(const T*, Index, Entries, double, float*, Index);                        \
  template void combine(const T*, Index, Entries, double, double*, Index);
WSDG_INSTANTIATE(float)
WSDG_INSTANTIATE(double)

void prefetch([[maybe_unused]] const void* data, [[maybe_unused]] Index bytes) {
#ifdef __GNUC__
  // The processor follows a longer run by itself.
  for (Index i = 0; i < std::min<Index>(bytes, 2048); i += 64)
    __builtin_prefetch(static_cast<const char*>(data) + i, 0, 2);
#endif
}

}  // namespace wsdg::loops
