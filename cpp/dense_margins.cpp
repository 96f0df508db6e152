// Margins from each plane's weights v_t, as in weight_margins.cpp, for dense features in bags.
//
// A bag has few ways to be selected, so many planes agree on it: five items less one have five
// choices, however many planes there are. A step forms the bag's means once for each choice. The
// planes' weights for one classifier lie side by side, and are read or changed in one pass.
#include <algorithm>
#include <cmath>
#include <limits>

#include "loops.hpp"
#include "margins.hpp"

namespace wsdg {
namespace {

// The means of this many bags stay in the cache while every classifier scores them.
constexpr Index kBagsPerBlock = 16;

// How the planes select from one bag.
struct BagChoices {
  struct Choice {
    Curvature curvature;
    Index planes = 0;  // how many make it
  };

  std::vector<int> of_plane;
  std::vector<Choice> choices;
  // The items of each choice's means in turn: ν_1 … ν_M, then μ.
  std::vector<Entry> items;
  std::vector<size_t> starts = {0};

  Entries mean(Index at) const {
    return {items.data() + starts[at], items.data() + starts[at + 1]};
  }
};

// T is the type in which the weights are kept.
template <class T>
class DenseMargins final : public Margins {
 public:
  DenseMargins(const Features& features, const Bags& bags, Monitor& monitor)
      : features_(features),
        bags_(bags),
        monitor_(monitor),
        domains_(bags.domains()),
        width_(loops::padded<T>(features.dimension + 1)),
        choices_(bags.count()),
        weights_(bags.classifiers(), 0),
        means_(MatrixOf<T>::Zero(1, (domains_ + 1) * width_)) {}

  void add_plane(const Vector& selection, const SparseRows& alpha) override {
    const Index plane = planes_++;
    weights_.conservativeResize(Eigen::NoChange, planes_ * width_);
    weights_.rightCols(width_).setZero();
    for (Index bag = 0; bag < bags_.count(); ++bag) {
      monitor_.tick();
      if (bag + 1 < bags_.count()) prefetch(bag + 1);
      record_choice(bag, selection);
      add(bag, alpha[bag], plane);
    }
    loaded_ = -1;
  }

  void remove_plane(Index plane) override {
    for (BagChoices& bag : choices_) {
      --bag.choices[bag.of_plane[plane]].planes;
      bag.of_plane.erase(bag.of_plane.begin() + plane);
    }
    for (Index k = 0; k < weights_.rows(); ++k)
      std::copy(row(k, plane + 1), row(k, planes_), row(k, plane));
    weights_.conservativeResize(Eigen::NoChange, --planes_ * width_);
  }

  void mix(const Vector& plane_weights, const SparseRows&) override { mixture_ = plane_weights; }

  Vector squared_norms(const SparseRows&) override {
    Vector norms = Vector::Zero(planes_);
    for (Index k = 0; k < weights_.rows(); ++k)
      for (Index t = 0; t < planes_; ++t) norms[t] += loops::dot(row(k, t), row(k, t), width_);
    return norms;
  }

  Curvature curvature(Index bag) const override {
    const BagChoices& made = choices_[bag];
    Curvature mixed;
    for (Index t = 0; t < planes_; ++t) {
      const Curvature& part = made.choices[made.of_plane[t]].curvature;
      mixed.shared += mixture_[t] * part.shared;
      mixed.separate += mixture_[t] * part.separate;
    }
    return mixed;
  }

  void read(Index bag, Entries rivals, double* out) override {
    const double own = own_score(bag);
    for (const Entry& rival : rivals) *out++ += own - score(bag, domains_, rival.index);
  }

  void read_all(Index first, Matrix& out) override {
    block_.resize(kBagsPerBlock * means_.rows(), width_);
    std::vector<loops::Picked<T>> wholes;
    Matrix scores;
    for (Index start = 0; start < out.rows(); start += kBagsPerBlock) {
      monitor_.poll();
      const Index count = std::min(kBagsPerBlock, out.rows() - start);
      wholes.clear();
      T* free = block_.data();
      for (Index bag = first + start; bag < first + start + count; ++bag) {
        if (bag + 1 < bags_.count()) prefetch(bag + 1);
        out.row(bag - first).array() += own_score(bag);
        wholes.push_back({free, width_, choices_[bag].of_plane});
        for (Index choice = 0; choice < std::ssize(choices_[bag].choices); ++choice)
          free = std::copy_n(mean(choice, domains_), width_, free);
      }
      scores.resize(count, out.cols());
      loops::dot_all<T>(wholes, weights_, mixture_.data(), scores);
      out.middleRows(start, count) -= scores;
    }
  }

  void move(Index bag, Entries changes) override {
    load(bag);
    add(bag, changes, 0);
  }

  void prefetch(Index bag) const override {
    bags_.prefetch(bag, features_);
    const auto prefetch_all = [](const auto& values) {
      loops::prefetch(values.data(), static_cast<Index>(values.size() * sizeof(values[0])));
    };
    prefetch_all(choices_[bag].of_plane);
    prefetch_all(choices_[bag].choices);
    prefetch_all(choices_[bag].items);
    prefetch_all(choices_[bag].starts);
  }

 private:
  T* row(Index k, Index plane) { return weights_.data() + k * weights_.cols() + plane * width_; }
  T* mean(Index choice, Index q) { return &means_(choice, q * width_); }

  // The loaded bag's mean q under each plane from `first` on.
  loops::Picked<T> plane_means(Index bag, Index q, Index first = 0) {
    return {mean(0, q), means_.cols(), std::span(choices_[bag].of_plane).subspan(first)};
  }

  void form_means(const BagChoices& made, Index choice) {
    for (Index q = 0; q <= domains_; ++q)
      features_.sum(made.mean(choice * (domains_ + 1) + q), mean(choice, q));
  }

  // Notes the choice that a new plane makes in a bag, and forms that choice's means.
  void record_choice(Index bag, const Vector& selection) {
    BagChoices& made = choices_[bag];
    bags_.mean(bag, Bags::kAllDomains, selection, scratch_);
    int choice = 0;
    while (choice < std::ssize(made.choices) &&
           !std::ranges::equal(made.mean(choice * (domains_ + 1) + domains_), scratch_.items))
      ++choice;
    const bool is_new = choice == std::ssize(made.choices);
    if (is_new) {
      for (Index q = 0; q <= domains_; ++q) {
        bags_.mean(bag, q < domains_ ? q : Bags::kAllDomains, selection, scratch_);
        made.items.insert(made.items.end(), scratch_.items.begin(), scratch_.items.end());
        made.starts.push_back(made.items.size());
      }
      if (choice == means_.rows()) means_.setZero(choice + 1, means_.cols());
    }
    form_means(made, choice);
    if (is_new) {
      const T *parts = mean(choice, 0), *whole = mean(choice, domains_);
      made.choices.push_back({{.shared = loops::dot(parts, parts, domains_ * width_),
                               .separate = loops::dot(whole, whole, width_)}});
    }
    made.of_plane.push_back(choice);
    ++made.choices[choice].planes;
  }

  void load(Index bag) {
    if (std::exchange(loaded_, bag) == bag) return;
    const BagChoices& made = choices_[bag];
    for (Index choice = 0; choice < std::ssize(made.choices); ++choice)
      if (made.choices[choice].planes > 0) form_means(made, choice);
  }

  // Σ_t d_t (the loaded bag's mean q) · v_t,k
  double score(Index bag, Index q, Index k) {
    return loops::dot_each(plane_means(bag, q), row(k, 0), mixture_.data(), width_);
  }

  double own_score(Index bag) {
    load(bag);
    double total = 0;
    for (Index q = 0; q < domains_; ++q) total += score(bag, q, bags_.own(bag) + q);
    return total;
  }

  // Adds the loaded bag's part to the weights of the planes from `first` on.
  void add(Index bag, Entries alpha, Index first) {
    const auto add_mean = [&](double scale, Index q, Index k) {
      if (scale != 0) loops::add_each(scale, plane_means(bag, q, first), row(k, first), width_);
    };
    for (auto [k, value] : alpha) add_mean(-value, domains_, k);
    const double total = total_value(alpha);
    for (Index q = 0; q < domains_; ++q) add_mean(total, q, bags_.own(bag) + q);
  }

  const Features& features_;
  const Bags& bags_;
  Monitor& monitor_;
  const Index domains_, width_;
  Index planes_ = 0, loaded_ = -1;
  std::vector<BagChoices> choices_;
  MatrixOf<T> weights_;  // a row for each classifier, and `width_` columns for each plane
  MatrixOf<T> means_;    // a row for each choice in the loaded bag, holding its M + 1 means
  MatrixOf<T> block_;    // the μ of every choice in a block of bags
  Vector mixture_;
  Combination scratch_;
};

double longest_row(const Features& features) {
  double largest = 0;
  Combination x;
  for (Index item = 0; item < features.items; ++item) {
    x.items.assign(1, {item, 1});
    features.prepare(x);
    largest = std::max(largest, features.product(x, x));
  }
  return std::sqrt(largest);
}

}  // namespace

std::unique_ptr<Margins> dense_margins(const Features& features, const Bags& bags, double rounding,
                                       Monitor& monitor) {
  if (std::numeric_limits<float>::epsilon() * longest_row(features) < rounding)
    return std::make_unique<DenseMargins<float>>(features, bags, monitor);
  return std::make_unique<DenseMargins<double>>(features, bags, monitor);
}

}  // namespace wsdg
