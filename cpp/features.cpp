#include "features.hpp"

#include <algorithm>
#include <cstdint>

#include "blas.hpp"
#include "loops.hpp"

namespace wsdg {

Matrix Features::zero_weights(Index rows) const {
  return Matrix::Zero(rows, loops::padded(dimension + 1));
}

void Features::dot_all(std::span<Combination> xs, const Matrix& weights, Matrix& out) const {
  std::vector<Entry> rows(weights.rows());
  for (Index k = 0; k < weights.rows(); ++k) rows[k].index = k;
  out.resize(std::ssize(xs), weights.rows());
  for (Index i = 0; i < out.rows(); ++i) dot(xs[i], weights, rows, out.row(i).data());
}

void Features::add_item(Index item, double scale, Entries rows, Matrix& weights) const {
  single_.items.assign(1, {item, 1});
  prepare(single_);
  add(single_, scale, rows, weights);
}

namespace {

// What dense features and kernels share: a row of the matrix is what an item adds to a weight.
template <class T>
class DenseRows : public Features {
 public:
  DenseRows(View<T> rows, Kind kind)
      : Features(rows.rows(), rows.cols(), kind), data_(rows.data()), stride_(rows.outerStride()) {}

 protected:
  const T* row(Index item) const { return data_ + item * stride_; }

  void sum_rows(Combination& x, double start) const {
    if (x.dense.size() == 0) x.dense.setZero(loops::padded(dimension + 1));
    loops::combine(data_, stride_, x.items, start, x.dense.data(), dimension);
  }

  void add_sum(const Combination& x, double scale, Entries rows, Matrix& weights) const {
    for (auto [k, value] : rows)
      loops::add_scaled(scale * value, x.dense.data(), weights.row(k).data(), weights.cols());
  }

  template <class Out>
  void sum_with_bias(Entries items, Out* out) const {
    loops::combine(data_, stride_, items, 0, out, dimension);
    out[dimension] = static_cast<Out>(total_value(items));
  }

 private:
  const T* data_;
  Index stride_;
};

template <class T>
class DenseFeatures final : public DenseRows<T> {
 public:
  explicit DenseFeatures(View<T> rows) : DenseRows<T>(rows, Features::Kind::dense) {}

  void prepare(Combination& x) const override {
    this->sum_rows(x, 0);
    x.dense[this->dimension] = total_value(x.items);
  }

  double dot_item(Index item, const Matrix& weights, Entries rows) const override {
    return loops::dot_item(this->row(item), this->dimension, weights, rows);
  }

  void add_item(Index item, double scale, Entries rows, Matrix& weights) const override {
    loops::add_item(scale, this->row(item), this->dimension, rows, weights);
  }

  void sum(Entries items, float* out) const override { this->sum_with_bias(items, out); }
  void sum(Entries items, double* out) const override { this->sum_with_bias(items, out); }

  void prefetch(Index item) const override {
    loops::prefetch(this->row(item), this->dimension * Index{sizeof(T)});
  }

  double product(const Combination& x, const Combination& y) const override {
    return loops::dot(x.dense.data(), y.dense.data(), x.dense.size());
  }

  void dot(const Combination& x, const Matrix& weights, Entries rows, double* out) const override {
    loops::dot_rows(x.dense.data(), weights, rows, out);
  }

  void dot_all(std::span<Combination> xs, const Matrix& weights, Matrix& out) const override {
    Matrix block(std::ssize(xs), weights.cols());
    for (Index i = 0; i < block.rows(); ++i)
      std::copy_n(xs[i].dense.data(), block.cols(), block.row(i).data());
    out.resize(block.rows(), weights.rows());
    multiply(block, Transpose::no, weights, Transpose::yes, out);
  }

  void add(Combination& x, double scale, Entries rows, Matrix& weights) const override {
    this->add_sum(x, scale, rows, weights);
  }
};

template <class T>
class KernelFeatures final : public DenseRows<T> {
 public:
  explicit KernelFeatures(View<T> kernel) : DenseRows<T>(kernel, Features::Kind::kernel) {}

  double product(const Combination& x, const Combination& y) const override {
    double total = 0;
    for (auto [i, left] : x.items)
      for (auto [j, right] : y.items) total += left * right * (this->row(i)[j] + 1.0);
    return total;
  }

  void dot(const Combination& x, const Matrix& weights, Entries rows, double* out) const override {
    for (const Entry& k : rows) {
      double total = 0;
      for (auto [item, value] : x.items) total += value * weights(k.index, item);
      *out++ = total;
    }
  }

  double dot_item(Index item, const Matrix& weights, Entries rows) const override {
    double total = 0;
    for (auto [k, value] : rows) total += value * weights(k, item);
    return total;
  }

  void add(Combination& x, double scale, Entries rows, Matrix& weights) const override {
    this->sum_rows(x, total_value(x.items));
    this->add_sum(x, scale, rows, weights);
  }
};

template <class T, class I>
class SparseFeatures final : public Features {
 public:
  SparseFeatures(const T* values, const I* columns, std::span<const I> starts, Index dimension)
      : Features(std::ssize(starts) - 1, dimension, Kind::sparse),
        values_(values),
        columns_(columns),
        starts_(starts),
        zeros_(Vector::Zero(dimension + 1)) {}

  double product(const Combination& x, const Combination& y) const override {
    double total = 0;
    for_each(x.items, [&](Index column, double value) { zeros_[column] += value; });
    for_each(y.items, [&](Index column, double value) { total += zeros_[column] * value; });
    for_each(x.items, [&](Index column, double) { zeros_[column] = 0; });
    return total;
  }

  void dot(const Combination& x, const Matrix& weights, Entries rows, double* out) const override {
    for (const Entry& k : rows) *out++ = dot(x.items, weights.row(k.index).data());
  }

  double dot_item(Index item, const Matrix& weights, Entries rows) const override {
    const Entry only{item, 1};
    double total = 0;
    for (const Entry& k : rows) total += k.value * dot({&only, 1}, weights.row(k.index).data());
    return total;
  }

  void add(Combination& x, double scale, Entries rows, Matrix& weights) const override {
    for (const Entry& k : rows) {
      double* w = weights.row(k.index).data();
      const double step = scale * k.value;
      for_each(x.items, [&](Index column, double value) { w[column] += step * value; });
    }
  }

 private:
  double dot(Entries items, const double* w) const {
    double total = 0;
    for_each(items, [&](Index column, double value) { total += w[column] * value; });
    return total;
  }

  void for_each(Entries items, auto visit) const {
    for (auto [item, scale] : items) {
      for (I at = starts_[item]; at < starts_[item + 1]; ++at)
        visit(columns_[at], scale * values_[at]);
      visit(dimension, scale);
    }
  }

  const T* values_;
  const I* columns_;
  std::span<const I> starts_;
  mutable Vector zeros_;  // scratch space, all zero between calls
};

}  // namespace

template <class T>
std::unique_ptr<Features> dense_features(View<T> rows) {
  return std::make_unique<DenseFeatures<T>>(rows);
}

template <class T>
std::unique_ptr<Features> kernel_features(View<T> kernel) {
  require(kernel.rows() == kernel.cols(), "a kernel matrix must be square");
  return std::make_unique<KernelFeatures<T>>(kernel);
}

template <class T, class I>
std::unique_ptr<Features> sparse_features(std::span<const T> values, std::span<const I> columns,
                                          std::span<const I> row_starts, Index dimension) {
  const auto inside = [&](I column) { return column >= 0 && column < dimension; };
  require(dimension >= 0 && dimension < Index{1} << 40 && !row_starts.empty() &&
              row_starts.front() == 0 && std::is_sorted(row_starts.begin(), row_starts.end()) &&
              row_starts.back() <= std::min(std::ssize(values), std::ssize(columns)) &&
              std::all_of(columns.begin(), columns.begin() + row_starts.back(), inside),
          "the sparse matrix has indices outside its shape");
  return std::make_unique<SparseFeatures<T, I>>(values.data(), columns.data(), row_starts,
                                                dimension);
}

#define WSDG_INSTANTIATE_SPARSE(T, I)                                                        \
  template std::unique_ptr<Features> sparse_features(std::span<const T>, std::span<const I>, \
                                                     std::span<const I>, Index);
#define WSDG_INSTANTIATE(T)                                       \
  template std::unique_ptr<Features> dense_features<T>(View<T>);  \
  template std::unique_ptr<Features> kernel_features<T>(View<T>); \
  WSDG_INSTANTIATE_SPARSE(T, std::int32_t)                        \
  WSDG_INSTANTIATE_SPARSE(T, std::int64_t)
WSDG_INSTANTIATE(float)
WSDG_INSTANTIATE(double)

}  // namespace wsdg
