#include "bags.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wsdg {
namespace {

// An item of no domain belongs to all of them equally.
Matrix normalise_rows(Matrix weights) {
  for (auto row : weights.rowwise()) {
    if (row.sum() == 0) row.setOnes();
    row /= row.sum();
  }
  return weights;
}

Matrix domain_contrasts(const Matrix& weights) {
  const Vector totals = weights.colwise().sum();
  Matrix shares(weights.rows(), (totals.array() > 0).count());
  for (Index m = 0, used = 0; m < totals.size(); ++m)
    if (totals[m] > 0) shares.col(used++) = weights.col(m) / totals[m];
  // Helmert's contrasts: each domain against the mean of those before it.
  const Index count = shares.cols();
  Matrix contrasts(weights.rows(), std::max<Index>(count - 1, 0));
  for (Index m = 1; m < count; ++m) {
    const double scale = std::sqrt(static_cast<double>(2 * count * m) / static_cast<double>(m + 1));
    contrasts.col(m - 1) = scale * (shares.col(m) - shares.leftCols(m).rowwise().mean());
  }
  return contrasts;
}

}  // namespace

Bags::Bags(const IndexVector& bag_of_item, const IndexVector& labels, Index classes,
           const Matrix& domain_weights, const Vector& item_weights)
    : classes_(classes), item_weights_(item_weights) {
  const Index n = labels.size();
  require(n > 0, "there are no items");
  require(bag_of_item.size() == n && domain_weights.rows() == n && item_weights.size() == n,
          "labels, bags, domain weights and sample weights must have one row for each item");
  require(classes >= 2, "there must be at least two classes");
  require(domain_weights.cols() >= 1, "there must be at least one domain");
  require(classes <= (Index{1} << 24) / domain_weights.cols(), "too many classes and domains");
  require(labels.minCoeff() >= 0 && labels.maxCoeff() < classes, "a label is out of range");
  require(bag_of_item.minCoeff() >= 0 && bag_of_item.maxCoeff() < n, "a bag is out of range");
  require(std::isfinite(domain_weights.sum()) && domain_weights.minCoeff() >= 0,
          "domain weights must be finite and not negative");
  require(std::isfinite(item_weights.sum()) && item_weights.minCoeff() >= 0,
          "sample weights must be finite and not negative");

  const Index count = bag_of_item.maxCoeff() + 1;
  starts_.assign(count + 1, 0);
  for (Index bag : bag_of_item) ++starts_[bag + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  members_.resize(n);
  std::vector<Index> next = starts_;
  for (Index item = 0; item < n; ++item) members_[next[bag_of_item[item]]++] = item;

  for (Index bag = 0; bag < count; ++bag) {
    require(size(bag) > 0, "a bag is empty");
    labels_.push_back(labels[members(bag).front()]);
    double total = 0;
    for (Index item : members(bag)) {
      require(labels[item] == labels_.back(), "a bag holds two labels");
      total += item_weights[item];
    }
    weights_.push_back(total / static_cast<double>(size(bag)));
  }
  probabilities_ = normalise_rows(domain_weights);
  contrasts_ = domain_contrasts(domain_weights);
}

Bags Bags::singletons() const {
  IndexVector own_bag(items()), labels(items());
  std::iota(own_bag.begin(), own_bag.end(), 0);
  for (Index bag = 0; bag < count(); ++bag)
    for (Index item : members(bag)) labels[item] = label(bag);
  return {own_bag, labels, classes_, Matrix::Ones(items(), 1), item_weights_};
}

double Bags::required_margin(Index bag, const Vector& selection) const {
  double total = 0;
  for (Index item : members(bag)) total += selection[item];
  return total / static_cast<double>(size(bag));
}

void Bags::prefetch(Index bag, const Features& features) const {
  if (bag >= count()) return;
  for (Index item : members(bag).first(std::min<Index>(size(bag), 8))) features.prefetch(item);
}

void Bags::mean(Index bag, Index domain, const Vector& selection, Combination& out) const {
  out.items.resize(size(bag));
  size_t used = 0;
  const double share = 1 / static_cast<double>(size(bag));
  for (Index item : members(bag)) {
    const double probability = domain == kAllDomains ? 1 : probabilities_(item, domain);
    const double scale = share * selection[item] * probability;
    out.items[used] = {item, scale};
    used += scale != 0;
  }
  out.items.resize(used);
}

}  // namespace wsdg
