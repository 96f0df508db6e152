// A function of the selection, h'(K∘AA')h = ‖Σ h_i A_i ⊗ φ_i‖², that is cheap to follow as h
// changes.
#pragma once

#include "bags.hpp"
#include "monitor.hpp"

namespace wsdg {

// The sparse N × `columns` matrix A.
struct ItemCoefficients {
  Index columns;
  SparseRows rows;

  // Puts another matrix's columns after these, which adds its form to this one.
  void append(const ItemCoefficients& other);
};

// `scale` times the A for which h'(K∘AA')h = α'Q^hα:
// A_i,(c,m) = Σα_l · β̂_im / |B_l| if c = Y_l, and −α_lcm / |B_l| otherwise.
ItemCoefficients margin_coefficients(const Bags& bags, const SparseRows& alpha, double scale = 1);

// `scale` times the A for which K∘AA' = P.
ItemCoefficients spread_coefficients(const Bags& bags, double scale = 1);

class QuadraticForm {
 public:
  QuadraticForm(const Features& features, ItemCoefficients coefficients, Monitor& monitor);

  // Sets h.
  void reset(const Vector& selection);
  // h_item += change
  void shift(Index item, double change);

  // Row `item` of (K∘AA')h.
  double pull(Index item);
  // h'(K∘AA')h, given the current h.
  double value(const Vector& selection);
  // Adds the rows and columns `items` of K∘AA' to `out`.
  void add_couplings(std::span<const Index> items, Matrix& out);

  // Σ h_i A_i ⊗ φ_i, in the form that the features keep weights.
  const Matrix& weights() const { return weights_; }

 private:
  void load(Index item, size_t slot);

  const Features& features_;
  ItemCoefficients coefficients_;
  Monitor& monitor_;
  Matrix weights_;
  std::vector<Combination> loaded_;
  Vector zeros_;
};

}  // namespace wsdg
