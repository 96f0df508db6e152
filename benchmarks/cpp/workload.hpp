// Seeded data for the benchmarks: unit rows around class and domain centres, a fifth mislabelled.
#pragma once

#include <benchmark/benchmark.h>

#include "monitor.hpp"
#include "problem.hpp"

namespace wsdg {

class Workload {
 public:
  // Takes the benchmark's arguments, which `shapes` names.
  explicit Workload(const benchmark::State& state);

  Problem problem() const { return {*features_, *bags_}; }
  // Four in five items of each bag.
  Choices choices() const;
  Vector first_selection() const;

  Monitor monitor;

 private:
  MatrixOf<float> values_;  // the features or their Gram matrix
  std::unique_ptr<Features> features_;
  std::unique_ptr<Bags> bags_;
};

// The paper's size on the kernel path, and larger problems on the linear path.
inline constexpr auto shapes = [](auto* benchmark) {
  benchmark->ArgNames({"items", "features", "classes", "bag", "domains", "kernel"})
      ->Args({600, 4096, 30, 5, 2, true})
      ->Args({5000, 128, 10, 5, 2, false})
      ->Args({5000, 384, 10, 5, 2, false})
      ->Args({20000, 384, 10, 5, 2, false})
      ->Unit(benchmark::kMillisecond);
};

// Adds a large plain SVM, which has no selection to search for.
inline constexpr auto shapes_and_svm = [](auto* benchmark) {
  shapes(benchmark);
  benchmark->Args({20000, 384, 20, 1, 1, false});
};

}  // namespace wsdg
