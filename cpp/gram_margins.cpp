// Margins from the Gram matrix G of the bag means ν_lq, whose rows are numbered l·M + q.
//
// Each classifier is w_k = Σ W_k,lq ν_lq, with W_k,lq = Σα_l if k = (Y_l, q) and −α_lk otherwise.
// So the scores w_k · ν_lq are WG, and α'Qα = ⟨G, W'W⟩. A mixture has G = Σ d_t G_t.
#include <algorithm>

#include "blas.hpp"
#include "loops.hpp"
#include "margins.hpp"

namespace wsdg {
namespace {

// Where row i starts in a lower triangle that is packed by rows.
Index packed(Index i) { return i * (i + 1) / 2; }

class GramMargins final : public Margins {
 public:
  GramMargins(const Features& kernel, const Bags& bags, Monitor& monitor)
      : kernel_(kernel),
        bags_(bags),
        monitor_(monitor),
        domains_(bags.domains()),
        size_(bags.count() * domains_),
        gram_(Matrix::Zero(size_, loops::padded(size_))),
        scores_(Matrix::Zero(bags.classifiers(), gram_.cols())),
        mean_(gram_.cols()) {}

  void add_plane(const Vector& selection, const SparseRows&) override {
    std::vector<Combination> means(size_);
    for (Index i = 0; i < size_; ++i) bags_.mean(i / domains_, i % domains_, selection, means[i]);
    Vector& triangle = planes_.emplace_back(zero_triangle());
    Matrix products = kernel_.zero_weights(1), row;
    const Entry only{0, 1};
    for (Index i = 0; i < size_; ++i) {
      monitor_.tick();
      if (means[i].items.empty()) continue;
      Combination mean = means[i];
      products.setZero();
      kernel_.add(mean, 1, {&only, 1}, products);
      kernel_.dot_all(std::span(means).first(i + 1), products, row);
      triangle.segment(packed(i), i + 1) = row.col(0);
    }
  }

  void remove_plane(Index plane) override { planes_.erase(planes_.begin() + plane); }

  void mix(const Vector& plane_weights, const SparseRows& alpha) override {
    for (Index i = 0; i < size_; ++i) {
      monitor_.tick();
      double* row = gram_.row(i).data();
      std::fill_n(row, i + 1, 0.0);
      for (Index t = 0; t < plane_weights.size(); ++t)
        loops::add_scaled(plane_weights[t], planes_[t].data() + packed(i), row, i + 1);
      for (Index j = 0; j < i; ++j) gram_(j, i) = row[j];
    }
    multiply(expansion(alpha), Transpose::no, gram_, Transpose::no, scores_);
  }

  Vector squared_norms(const SparseRows& alpha) override {
    const Matrix coefficients = expansion(alpha);
    Matrix square(size_, size_);
    multiply_self(coefficients, Transpose::yes, square, 2);
    Vector triangle = zero_triangle();
    for (Index i = 0; i < size_; ++i) {
      square(i, i) /= 2;
      std::copy_n(square.row(i).data(), i + 1, triangle.data() + packed(i));
    }
    Vector norms(std::ssize(planes_));
    for (Index t = 0; t < norms.size(); ++t)
      norms[t] = loops::dot(planes_[t].data(), triangle.data(), triangle.size());
    return norms;
  }

  Curvature curvature(Index bag) const override {
    const auto block = gram_.block(bag * domains_, bag * domains_, domains_, domains_);
    return {.shared = block.trace(), .separate = block.sum()};
  }

  void read(Index bag, Entries rivals, double* out) override {
    const double own = own_score(bag);
    for (const Entry& rival : rivals) *out++ += own - score(bag, rival.index);
  }

  void read_all(Index first, Matrix& out) override {
    for (Index l = 0; l < out.rows(); ++l) {
      const double own = own_score(first + l);
      for (Index k = 0; k < out.cols(); ++k) out(l, k) += own - score(first + l, k);
    }
  }

  void move(Index bag, Entries changes) override {
    const Index length = gram_.cols();
    const double total = total_value(changes);
    mean_.setZero();
    for (Index q = 0; q < domains_; ++q) {
      const double* row = gram_.row(bag * domains_ + q).data();
      loops::add_scaled(1, row, mean_.data(), length);
      loops::add_scaled(total, row, scores_.row(bags_.own(bag) + q).data(), length);
    }
    for (auto [k, change] : changes)
      loops::add_scaled(-change, mean_.data(), scores_.row(k).data(), length);
  }

  // Mixing reads every plane's G, and a sweep reads only their sum.
  int sweeps_per_mix() const override { return 3; }

 private:
  Vector zero_triangle() const { return Vector::Zero(loops::padded(packed(size_))); }

  // W
  Matrix expansion(const SparseRows& alpha) const {
    Matrix result = Matrix::Zero(bags_.classifiers(), size_);
    for (Index bag = 0; bag < bags_.count(); ++bag) {
      const double total = total_value(alpha[bag]);
      for (Index q = 0; q < domains_; ++q) {
        result(bags_.own(bag) + q, bag * domains_ + q) = total;
        for (auto [k, value] : alpha[bag]) result(k, bag * domains_ + q) = -value;
      }
    }
    return result;
  }

  double own_score(Index bag) const {
    return scores_.block(bags_.own(bag), bag * domains_, domains_, domains_).trace();
  }

  double score(Index bag, Index k) const {
    double total = 0;
    for (Index q = 0; q < domains_; ++q) total += scores_(k, bag * domains_ + q);
    return total;
  }

  const Features& kernel_;
  const Bags& bags_;
  Monitor& monitor_;
  const Index domains_, size_;
  std::vector<Vector> planes_;  // each G_t, packed
  Matrix gram_, scores_;
  Vector mean_;  // μ_l · ν, for the bag that is moving
};

}  // namespace

std::unique_ptr<Margins> gram_margins(const Features& kernel, const Bags& bags, Monitor& monitor) {
  return std::make_unique<GramMargins>(kernel, bags, monitor);
}

}  // namespace wsdg
