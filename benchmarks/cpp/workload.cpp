#include "workload.hpp"

#include <cmath>

#include "blas.hpp"
#include "random.hpp"
#include "selection_search.hpp"

namespace wsdg {

Workload::Workload(const benchmark::State& state) {
  const Index items = state.range(0), dimension = state.range(1), classes = state.range(2);
  const Index bag_size = state.range(3), domains = state.range(4);
  Random random;
  std::normal_distribution<float> normal;
  const auto draw = [&](Index rows) {
    MatrixOf<float> result(rows, dimension);
    for (Index j = 0; j < dimension; ++j)
      for (float& value : result.col(j)) value = normal(random) * std::pow(j + 1.0f, -0.4f);
    return result;
  };
  const MatrixOf<float> centres = draw(classes), shifts = draw(domains);
  values_ = draw(items);
  IndexVector bags(items), labels(items);
  Matrix memberships = Matrix::Zero(items, domains);
  for (Index i = 0; i < items; ++i) {
    bags[i] = i / bag_size;
    labels[i] = bags[i] % classes;
    const Index truth = random() % 5 == 0 ? Index(random() % classes) : labels[i];
    const Index domain = random() % domains;
    memberships(i, domain) = 1;
    values_.row(i) += 0.25f * centres.row(truth) + 0.3f * shifts.row(domain);
    values_.row(i).normalize();
  }
  bags_ = std::make_unique<Bags>(bags, labels, classes, memberships, Vector::Ones(items));
  if (state.range(5) != 0) {
    const Matrix rows = values_.cast<double>();
    Matrix gram(items, items);
    multiply(rows, Transpose::no, rows, Transpose::yes, gram);
    values_ = gram.cast<float>();
    features_ = kernel_features<float>(values_);
  } else {
    features_ = dense_features<float>(values_);
  }
}

Choices Workload::choices() const {
  IndexVector quotas(bags_->count());
  for (Index bag = 0; bag < quotas.size(); ++bag)
    quotas[bag] = bags_->size(bag) - bags_->size(bag) / 5;
  return {*bags_, quotas, Vector::Constant(bags_->items(), NAN)};
}

Vector Workload::first_selection() const {
  return top_selection(*bags_, choices(), Vector::Zero(bags_->items()));
}

}  // namespace wsdg
