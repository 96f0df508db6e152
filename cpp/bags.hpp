// The training items' bags, labels and latent domains: everything about them but their features.
//
// The classifier of class c and domain m has the index c·M + m. A bag's "rivals" are the
// classifiers of every class but its own.
#pragma once

#include "features.hpp"

namespace wsdg {

class Bags {
 public:
  // All four have one row for each item. `domain_weights` is B or β̂. A bag's weight is the mean of
  // its items' weights.
  Bags(const IndexVector& bag_of_item, const IndexVector& labels, Index classes,
       const Matrix& domain_weights, const Vector& item_weights);

  // The same items in bags of one and a single domain, which is a plain multi-class SVM.
  Bags singletons() const;

  Index count() const { return std::ssize(labels_); }
  Index items() const { return std::ssize(members_); }
  Index classes() const { return classes_; }
  Index domains() const { return probabilities_.cols(); }
  Index classifiers() const { return classes() * domains(); }

  std::span<const Index> members(Index bag) const {
    return {members_.data() + starts_[bag], members_.data() + starts_[bag + 1]};
  }
  Index size(Index bag) const { return starts_[bag + 1] - starts_[bag]; }
  Index label(Index bag) const { return labels_[bag]; }
  double weight(Index bag) const { return weights_[bag]; }

  // The first of the M classifiers of the bag's own class.
  Index own(Index bag) const { return labels_[bag] * domains(); }
  bool is_rival(Index bag, Index k) const { return k < own(bag) || k >= own(bag) + domains(); }

  // β̂, whose rows sum to 1.
  const Matrix& probabilities() const { return probabilities_; }
  // E, with P = K∘EE'. It has one column fewer than there are domains with items.
  const Matrix& contrasts() const { return contrasts_; }

  // ζ_l = Σ h_i / |B_l|
  double required_margin(Index bag, const Vector& selection) const;

  // ν_lq = Σ h_i β̂_iq φ_i / |B_l|, or μ_l = Σ_q ν_lq for kAllDomains. `out` is left unprepared.
  static constexpr Index kAllDomains = -1;
  void mean(Index bag, Index domain, const Vector& selection, Combination& out) const;

  // Starts loading the features of a bag's first items. A bag past the last one is ignored.
  void prefetch(Index bag, const Features& features) const;

 private:
  Index classes_;
  std::vector<Index> starts_, members_, labels_;
  std::vector<double> weights_;
  Vector item_weights_;
  Matrix probabilities_, contrasts_;
};

}  // namespace wsdg
