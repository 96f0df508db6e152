// The items' feature vectors φ_i, each with a constant 1 appended for the bias.
//
// The rest of the core only reads and changes "weights": matrices with one vector w of the feature
// space in each row. Explicit features store w itself, with the bias after the last feature. A
// kernel stores φ_j · w for every item j. No feature is copied or changed.
#pragma once

#include <memory>

#include "types.hpp"

namespace wsdg {

// Σ value · φ_index over `items`, for one set of features. Call `prepare` after changing them.
struct Combination {
  std::vector<Entry> items;
  Vector dense;  // the sum itself, where the features work with it
};

class Features {
 public:
  enum class Kind { dense, sparse, kernel };

  Features(Index items, Index dimension, Kind kind)
      : items(items),
        dimension(dimension),
        is_dense(kind == Kind::dense),
        is_kernel(kind == Kind::kernel) {}
  virtual ~Features() = default;

  const Index items;
  const Index dimension;  // without the bias; for a kernel, the number of items
  const bool is_dense, is_kernel;

  Matrix zero_weights(Index rows) const;

  virtual void prepare(Combination&) const {}
  virtual void prefetch(Index /*item*/) const {}
  virtual double product(const Combination& x, const Combination& y) const = 0;

  // out[j] = x · weights.row(rows[j].index)
  virtual void dot(const Combination& x, const Matrix& weights, Entries rows,
                   double* out) const = 0;

  // out(i, k) = xs[i] · weights.row(k)
  virtual void dot_all(std::span<Combination> xs, const Matrix& weights, Matrix& out) const;

  // weights.row(index) += scale · value · x, for each of `rows`
  virtual void add(Combination& x, double scale, Entries rows, Matrix& weights) const = 0;

  // The same for a single item, with the products summed: Σ value · φ_item · weights.row(index)
  virtual double dot_item(Index item, const Matrix& weights, Entries rows) const = 0;
  // weights.row(index) += scale · value · φ_item
  virtual void add_item(Index item, double scale, Entries rows, Matrix& weights) const;

  // out = Σ value · φ_index over `items`, the bias included. Only for dense features.
  virtual void sum(Entries /*items*/, float* /*out*/) const {}
  virtual void sum(Entries /*items*/, double* /*out*/) const {}

 private:
  mutable Combination single_;  // scratch space
};

// T is float or double, and I is a 32-bit or 64-bit integer. The data must outlive the result.
template <class T>
std::unique_ptr<Features> dense_features(View<T> rows);
template <class T>
std::unique_ptr<Features> kernel_features(View<T> kernel);
template <class T, class I>
std::unique_ptr<Features> sparse_features(std::span<const T> values, std::span<const I> columns,
                                          std::span<const I> row_starts, Index dimension);

}  // namespace wsdg
