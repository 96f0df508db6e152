// The array types that the whole core shares. Matrices are row-major, as NumPy's are.
#pragma once

#include <Eigen/Core>
#include <span>
#include <stdexcept>
#include <vector>

namespace wsdg {

using Index = Eigen::Index;

template <class T>
using MatrixOf = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class T>
using View = Eigen::Ref<const MatrixOf<T>>;
template <class T>
using MutableView = Eigen::Ref<MatrixOf<T>>;

using Matrix = MatrixOf<double>;
using Vector = Eigen::VectorXd;
using IndexVector = Eigen::Matrix<Index, Eigen::Dynamic, 1>;

// One stored element of a sparse vector.
struct Entry {
  Index index;
  double value;

  bool operator==(const Entry&) const = default;
};
using Entries = std::span<const Entry>;
using SparseRows = std::vector<std::vector<Entry>>;

inline double total_value(Entries entries) {
  double total = 0;
  for (const Entry& entry : entries) total += entry.value;
  return total;
}

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace wsdg
