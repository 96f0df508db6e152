#include "least_squares.hpp"

#include <algorithm>

namespace wsdg {
namespace {

constexpr double least_divisor = 1e-4;

}  // namespace

template <class T>
void leave_out(MutableView<T> scores, View<T> targets, VectorView leverages, VectorView shares) {
  require(scores.rows() == targets.rows() && scores.cols() == targets.cols() &&
              scores.rows() == leverages.size() && scores.rows() == shares.size(),
          "expected a target, a leverage and a share for each row of scores");
  for (Index i = 0; i < scores.rows(); ++i) {
    const double gain = 1 / std::max(1 - leverages[i] - shares[i], least_divisor);
    const double pull = gain - 1 / std::max(1 - shares[i], least_divisor);
    scores.row(i) = static_cast<T>(gain) * scores.row(i) - static_cast<T>(pull) * targets.row(i);
  }
}

template void leave_out<float>(MutableView<float>, View<float>, VectorView, VectorView);
template void leave_out<double>(MutableView<double>, View<double>, VectorView, VectorView);

}  // namespace wsdg
