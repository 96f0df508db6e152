// Problem (9) with a squared loss, soft labels and a fixed h:
//
//     min over w, b:  Σ_i h_i ‖t_i − w'φ_i − b‖² + penalty · ‖w‖²
//
// It is solved in the eigenbasis of the centred features, where every penalty costs the same one
// pass over the spectrum and each row's leave-one-out score has a closed form. With coordinates U
// (U'HU = I) and moments m = U'H(t − mean t), the centred fit is U · diag(filter) · m, where
// each eigenvalue λ has the filter λ / (λ + penalty).
#pragma once

#include "types.hpp"

namespace wsdg {

using VectorView = Eigen::Ref<const Vector>;

// Turns the centred fit of some rows into what a fit without them would have scored, in place.
// `leverages` are h_i Σ_r U_ir² filter_r, `shares` are h_i / Σ h, and `targets` are centred. The
// mean is taken without the row too, or its label would leak back.
template <class T>
void leave_out(MutableView<T> scores, View<T> targets, VectorView leverages, VectorView shares);

}  // namespace wsdg
