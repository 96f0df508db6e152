#include "quadratic_form.hpp"

namespace wsdg {

void ItemCoefficients::append(const ItemCoefficients& other) {
  for (size_t item = 0; item < rows.size(); ++item)
    for (auto [k, value] : other.rows[item]) rows[item].push_back({columns + k, value});
  columns += other.columns;
}

ItemCoefficients margin_coefficients(const Bags& bags, const SparseRows& alpha, double scale) {
  SparseRows rows(bags.items());
  std::vector<Entry> row;
  for (Index bag = 0; bag < bags.count(); ++bag) {
    const double share = scale / static_cast<double>(bags.size(bag));
    row.clear();
    for (auto [k, value] : alpha[bag])
      if (value != 0) row.push_back({k, -share * value});
    if (row.empty()) continue;
    const double total = -total_value(row);
    const size_t rivals = row.size();
    for (Index item : bags.members(bag)) {
      row.resize(rivals);
      for (Index m = 0; m < bags.domains(); ++m)
        if (const double probability = bags.probabilities()(item, m); probability > 0)
          row.push_back({bags.own(bag) + m, total * probability});
      rows[item] = row;
    }
  }
  return {bags.classifiers(), std::move(rows)};
}

ItemCoefficients spread_coefficients(const Bags& bags, double scale) {
  const Matrix& contrasts = bags.contrasts();
  SparseRows rows(bags.items());
  for (Index item = 0; item < bags.items(); ++item)
    for (Index m = 0; m < contrasts.cols(); ++m)
      if (const double value = scale * contrasts(item, m); value != 0)
        rows[item].push_back({m, value});
  return {contrasts.cols(), std::move(rows)};
}

QuadraticForm::QuadraticForm(const Features& features, ItemCoefficients coefficients,
                             Monitor& monitor)
    : features_(features),
      coefficients_(std::move(coefficients)),
      monitor_(monitor),
      zeros_(Vector::Zero(coefficients_.columns)) {}

void QuadraticForm::load(Index item, size_t slot) {
  monitor_.tick();
  if (slot >= loaded_.size()) loaded_.resize(slot + 1);
  loaded_[slot].items.assign(1, {item, 1});
  features_.prepare(loaded_[slot]);
}

void QuadraticForm::reset(const Vector& selection) {
  weights_ = features_.zero_weights(coefficients_.columns);
  for (Index item = 0; item < selection.size(); ++item) shift(item, selection[item]);
}

void QuadraticForm::shift(Index item, double change) {
  const Entries row = coefficients_.rows[item];
  if (change == 0 || row.empty()) return;
  monitor_.tick();
  features_.add_item(item, change, row, weights_);
}

double QuadraticForm::pull(Index item) {
  monitor_.tick();
  return features_.dot_item(item, weights_, coefficients_.rows[item]);
}

double QuadraticForm::value(const Vector& selection) {
  if (!features_.is_kernel) return weights_.squaredNorm();
  double total = 0;
  for (Index item = 0; item < selection.size(); ++item)
    if (selection[item] != 0) total += selection[item] * pull(item);
  return total;
}

void QuadraticForm::add_couplings(std::span<const Index> items, Matrix& out) {
  for (Index i = 0; i < std::ssize(items); ++i) {
    const Entries row = coefficients_.rows[items[i]];
    if (row.empty()) continue;
    load(items[i], i);
    for (auto [k, value] : row) zeros_[k] = value;
    for (Index j = 0; j <= i; ++j) {
      double overlap = 0;
      for (auto [k, value] : coefficients_.rows[items[j]]) overlap += zeros_[k] * value;
      if (overlap == 0) continue;
      out(i, j) += overlap * features_.product(loaded_[i], loaded_[j]);
      out(j, i) = out(i, j);
    }
    for (const Entry& entry : row) zeros_[entry.index] = 0;
  }
}

}  // namespace wsdg
