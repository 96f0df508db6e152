#include "mixture.hpp"

#include <algorithm>
#include <cmath>

#include "plane_weights.hpp"

namespace wsdg {
namespace {

// Each round of SMO aims to cut the gap to this share.
constexpr double kGapReduction = 0.2;
// A plane lighter than this share of the tolerance is dropped. The search can find it again.
constexpr double kNegligible = 1e-2;
// A solve that lasts this many iterations is ill-conditioned, and α gets momentum.
constexpr Index kSlowIterations = 10;
// Until then, an iteration updates d between its sweeps, this many times at most.
constexpr int kRoundsPerCheck = 10;
// Most of a sweep's gap is noise in the margins, which the planes' brackets average out. So d moves
// as long as its own gap is this share of α's.
constexpr double kShareOfSweepGap = 0.1;
// α lags behind d by a few sweeps, and at full momentum the two would chase each other.
constexpr double kInterleavedInertia = 0.5;

// Nesterov's schedule, for the given number of steps since a restart.
double momentum(Index streak) {
  return static_cast<double>(streak) / static_cast<double>(streak + 3);
}

double share(double part, double whole) { return part > 0 ? part / whole : 0; }

void append(Vector& values, double value) {
  values.conservativeResize(values.size() + 1);
  values[values.size() - 1] = value;
}

void erase(Vector& values, Index at) {
  std::copy(values.begin() + at + 1, values.end(), values.begin() + at);
  values.conservativeResize(values.size() - 1);
}

}  // namespace

Mixture::Mixture(const Problem& problem, const Vector& selection, Monitor& monitor)
    : problem_(problem),
      monitor_(monitor),
      smo_(problem, selection, monitor),
      spread_(problem.features,
              spread_coefficients(problem.bags, std::sqrt(problem.settings.spread_weight)),
              monitor) {
  record_plane(selection);
}

// A weight of zero would stay zero, so a new plane starts with an equal share.
void Mixture::record_plane(const Vector& selection) {
  planes_.push_back(selection);
  spread_.reset(selection);
  append(spreads_, spread_.value(selection));
  const double equal = 1 / static_cast<double>(planes_.size());
  weights_ *= 1 - equal;
  append(weights_, equal);
  velocity_.setZero(weights_.size());
  streak_ = 0;
  pace_ = std::clamp(pace_, 1.0, 3.0);
  ++monitor_.progress.planes;
}

void Mixture::add_plane(const Vector& selection) {
  record_plane(selection);
  smo_.add_plane(selection);
  smo_.mix(weights_);
}

bool Mixture::solve(double tolerance) {
  // A margin that falls just short costs C1 times the shortfall, and one just over only α times.
  // So SMO aims high, by as much as a quarter of the tolerance allows.
  double surplus = std::min(tolerance, 0.1) / 4;
  const auto dual = [&](const Gaps& gaps) {
    return (1 + surplus) * gaps.reward - weights_.dot(norms_);
  };
  double last_dual = 0;
  top_pace_ = 16;
  for (Index iteration = 0, rises = 0;; ++iteration) {
    const Gaps gaps = measure();
    if (status_.relative_gap <= tolerance) return true;
    if (status_.iterations >= problem_.settings.max_iterations) return false;
    ++status_.iterations;
    if (dual(gaps) < last_dual) rises = 0;
    if (gaps.reward > 0) surplus = std::min(surplus, tolerance / 4 * gaps.smo_scale / gaps.reward);

    if (planes_.size() > 1 && iteration < kSlowIterations) {
      interleave(tolerance * gaps.smo_scale, surplus);
      continue;
    }
    // The step for d takes α to be optimal, so it waits while α is the further from it.
    if (gaps.planes > gaps.smo) reweigh(1);
    last_dual = dual(gaps);
    if (iteration >= kSlowIterations) smo_.extrapolate(momentum(rises++));
    // A light plane can dominate d's gap, and α must not lag behind d on its account.
    const double reducible = std::max(gaps.smo - surplus * gaps.reward, gaps.smo / 100);
    smo_.improve(kGapReduction * (reducible + gaps.imbalance / 10), surplus);
  }
}

// Sweeps and steps in d take turns, until the two gaps seem to add up to less than `gap`.
void Mixture::interleave(double gap, double surplus) {
  for (int round = 0; round < kRoundsPerCheck; ++round) {
    const double sweep_gap = smo_.advance(surplus);
    norms_ = smo_.plane_norms();
    require(std::isfinite(sweep_gap + norms_.sum()), kOverflow);
    if (sweep_gap + plane_gap() <= gap) return;
    if (plane_gap() > kShareOfSweepGap * sweep_gap) reweigh(kInterleavedInertia);
  }
}

// Each plane's term in (19), less the largest spread, which may dwarf the norms.
Eigen::ArrayXd Mixture::brackets() const {
  return norms_.array() + (spreads_.array() - spreads_.maxCoeff());
}

double Mixture::plane_gap() const {
  const Eigen::ArrayXd terms = brackets();
  return weights_.dot((terms.maxCoeff() - terms).matrix());
}

Mixture::Gaps Mixture::measure() {
  const Smo::Check check = smo_.check();
  norms_ = smo_.plane_norms();
  const Eigen::ArrayXd terms = brackets();
  status_.ceiling = terms.maxCoeff() + spreads_.maxCoeff();
  status_.dual = check.reward - weights_.dot(norms_ + spreads_);
  status_.objective = status_.dual + check.gap;
  // C2 h'Ph must not put the tolerance out of reach by cancelling the other terms, nor leave the
  // classifier unsolved by dwarfing them.
  const double costs = check.loss + weights_.dot(norms_);
  status_.scale = std::max(std::abs(status_.objective), costs / 100);
  const Gaps gaps{.smo = std::max(check.gap, 0.0),
                  .smo_scale = std::min(costs, status_.scale),
                  .planes = plane_gap(),
                  .imbalance = weights_.dot((terms - weights_.dot(terms.matrix())).abs().matrix()),
                  .reward = check.reward};
  status_.gap = gaps.smo + gaps.planes;
  require(std::isfinite(status_.objective + status_.gap + costs), kOverflow);
  status_.relative_gap = share(gaps.smo, gaps.smo_scale) + share(gaps.planes, status_.scale);
  monitor_.progress.iterations = status_.iterations;
  monitor_.progress.relative_gap = status_.relative_gap;
  return gaps;
}

// Equation (23) creeps when planes are alike, and overshoots when α is far from solved. So its step
// in log d grows and gains momentum while it keeps one direction, and shrinks at every turn.
void Mixture::reweigh(double inertia) {
  const Eigen::ArrayXd before = weights_;
  const Vector target = best_plane_weights(before * (2 * norms_.array()).sqrt(), spreads_);
  const Eigen::ArrayXd step = (target.array().max(1e-100) / before).log();
  const bool turned = (before * step * velocity_.array()).sum() < 0;
  streak_ = turned ? 0 : streak_ + 1;
  if (turned) top_pace_ = std::max(0.8 * top_pace_, 0.02);
  pace_ = std::clamp(pace_ * (turned ? 0.5 : 1.2), 0.01, top_pace_);
  const Eigen::ArrayXd carried = inertia * momentum(streak_) * velocity_.array();
  weights_ = before * (pace_ * step + carried).max(-2).min(2).exp();
  weights_ /= weights_.sum();
  velocity_ = (weights_.array() / before).log();

  const double negligible = kNegligible * std::clamp(problem_.settings.tolerance, 1e-12, 1e-3);
  for (Index t = weights_.size() - 1; t >= 0; --t) {
    if (weights_[t] > negligible || weights_[t] > before[t]) continue;
    planes_.erase(planes_.begin() + t);
    for (Vector* values : {&weights_, &norms_, &spreads_, &velocity_}) erase(*values, t);
    smo_.remove_plane(t);
  }
  weights_ /= weights_.sum();
  smo_.mix(weights_);
}

Vector Mixture::mean_selection() const {
  Vector mean = Vector::Zero(problem_.bags.items());
  for (Index t = 0; t < weights_.size(); ++t) mean += weights_[t] * planes_[t];
  return mean.cwiseMin(1);
}

}  // namespace wsdg
