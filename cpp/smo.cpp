#include "smo.hpp"

#include <algorithm>
#include <cmath>

#include "bag_solver.hpp"
#include "loops.hpp"

namespace wsdg {
namespace {

constexpr Index kBagsPerProduct = 128;
// A bag takes on at most this many new rivals at a check, or doubles those it has.
constexpr size_t kNewRivals = 8;
// Between two checks a solver takes at most as many steps as this many sweeps over every bag.
constexpr size_t kSweepsPerCheck = 10;
constexpr size_t kLeastStepsPerCheck = 10000;
// Any step length below 2 raises the dual. Long steps cross its narrow valleys sooner, and a few
// short ones at the end calm the margins, whose noise is most of the gap.
constexpr double kLongStep = 1.6, kShortStep = 0.5;
constexpr double kInterleavedStep = 1.2;
constexpr int kExactSweeps = 2, kCalmingSweeps = 2;

bool is_zero(const Entry& entry) { return entry.value == 0; }

// Rounding may move a margin by a tenth of the tolerance. Since w = 0 costs at most C1 for each
// bag, ‖w‖² is at most about twice their sum.
double allowed_rounding(const Problem& problem) {
  double total = 0;
  for (Index bag = 0; bag < problem.bags.count(); ++bag) total += problem.bags.weight(bag);
  const double length = std::sqrt(std::max(2 * problem.settings.loss_weight * total, 1.0));
  return std::min(problem.settings.tolerance, 1e-2) / (10 * length);
}

}  // namespace

Smo::Smo(const Problem& problem, const Vector& selection, Monitor& monitor)
    : problem_(problem),
      monitor_(monitor),
      required_(problem.bags.count()),
      margins_(make_margins(problem.features, problem.bags, monitor, allowed_rounding(problem))) {
  const Bags& bags = problem.bags;
  for (Index bag = 0; bag < bags.count(); ++bag)
    required_[bag] = bags.required_margin(bag, selection);
  blocks_.push_back({problem.settings.loss_weight, {margins_.get()}, SparseRows(bags.count())});
  if (problem.privileged) {
    privileged_margins_ = make_margins(*problem.privileged, bags, monitor);
    blocks_.front().margins.push_back(privileged_margins_.get());
    blocks_.push_back({problem.settings.privileged_loss_weight,
                       {privileged_margins_.get()},
                       SparseRows(bags.count())});
  }
  add_plane(selection);
  mix(Vector::Ones(1));
}

void Smo::add_plane(const Vector& selection) {
  margins_->add_plane(selection, multipliers());
  if (privileged_margins_) privileged_margins_->add_plane(selection, privileged_multipliers());
}

void Smo::remove_plane(Index plane) {
  for (Margins* margins : blocks_.front().margins) margins->remove_plane(plane);
}

void Smo::mix(const Vector& plane_weights) {
  margins_->mix(plane_weights, multipliers());
  if (privileged_margins_)
    privileged_margins_->mix(plane_weights / problem_.settings.privileged_penalty,
                             privileged_multipliers());
}

Vector Smo::plane_norms() {
  Vector norms = margins_->squared_norms(multipliers());
  if (privileged_margins_)
    norms += privileged_margins_->squared_norms(privileged_multipliers()) /
             problem_.settings.privileged_penalty;
  return norms.cwiseMax(0) / 2;
}

SparseRows Smo::privileged_multipliers() const {
  const Bags& bags = problem_.bags;
  SparseRows result(bags.count());
  for (Index bag = 0; bag < bags.count(); ++bag) {
    std::vector<Entry>& row = result[bag];
    row.resize(bags.classifiers());
    for (Index k = 0; k < bags.classifiers(); ++k)
      row[k] = {k, -problem_.settings.slack_weight * bags.weight(bag)};
    for (const Block& block : blocks_)
      for (auto [k, value] : block.multipliers[bag]) row[k].value += value;
    std::erase_if(row, [&](Entry k) { return is_zero(k) || !bags.is_rival(bag, k.index); });
  }
  return result;
}

Smo::Check Smo::check() {
  const Bags& bags = problem_.bags;
  Check result;
  active_.clear();
  Matrix margins;
  for (Index first = 0; first < bags.count(); first += kBagsPerProduct) {
    monitor_.poll();
    margins.setZero(std::min(kBagsPerProduct, bags.count() - first), bags.classifiers());
    // ν's constraints hold s, and α's hold s + u: each block adds one margin to the next one's.
    for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
      block->margins.front()->read_all(first, margins);
      for (Index l = 0; l < margins.rows(); ++l)
        check_bag(*block, first + l, {margins.row(l).data(), size_t(margins.cols())}, result);
    }
  }
  return result;
}

// A bag's share of the duality gap is limit · max(0, g) − α'g, where g = ζ − u is the gradient.
void Smo::check_bag(Block& block, Index bag, std::span<double> margins, Check& result) {
  const Bags& bags = problem_.bags;
  std::vector<Entry>& alpha = block.multipliers[bag];
  std::erase_if(alpha, is_zero);
  gradient_.resize(margins.size());
  for (size_t k = 0; k < margins.size(); ++k) gradient_[k] = required_[bag] - margins[k];
  std::fill_n(gradient_.begin() + bags.own(bag), bags.domains(), -HUGE_VAL);

  const double limit = block.limit * bags.weight(bag), total = total_value(alpha);
  const double loss = limit * std::max(0.0, *std::max_element(gradient_.begin(), gradient_.end()));
  double gap = loss, level = total < limit * (1 - 1e-9) ? 0 : HUGE_VAL;
  for (auto [k, value] : alpha) {
    gap -= value * gradient_[k];
    level = std::min(level, std::exchange(gradient_[k], -HUGE_VAL));
  }
  result.gap += gap;
  result.loss += loss;
  result.reward += required_[bag] * total;
  if (gap > 0 || alpha.size() > 1) active_.push_back({&block, bag});
  if (cold_) return;

  // A rival violates the KKT conditions if it beats one that holds weight, or an unspent limit.
  entries_.clear();
  for (Index k = 0; k < std::ssize(gradient_); ++k)
    if (gradient_[k] > level) entries_.push_back({k, gradient_[k]});
  const size_t room = std::max(kNewRivals, alpha.size());
  if (entries_.size() > room) {
    std::nth_element(entries_.begin(), entries_.begin() + room, entries_.end(),
                     [](Entry a, Entry b) { return a.value > b.value; });
    entries_.resize(room);
  }
  for (const Entry& rival : entries_) alpha.push_back({rival.index, 0});
}

// Solves one working set, exactly if `length` is 1, and returns the gap that it had.
double Smo::step(Block& block, Index bag, double length) {
  std::vector<Entry>& alpha = block.multipliers[bag];
  const double limit = block.limit * problem_.bags.weight(bag);
  gradient_.assign(alpha.size(), 0);
  for (Margins* margins : block.margins) margins->read(bag, alpha, gradient_.data());
  double worst = 0, paid = 0;
  for (size_t j = 0; j < alpha.size(); ++j) {
    gradient_[j] = (1 + surplus_) * required_[bag] - gradient_[j];
    worst = std::max(worst, gradient_[j]);
    paid += alpha[j].value * gradient_[j];
  }
  const double gap = limit * worst - paid;
  if (!(gap > 0)) return 0;

  Curvature curvature;
  for (const Margins* margins : block.margins) {
    const Curvature part = margins->curvature(bag);
    curvature.shared += part.shared / length;
    curvature.separate += part.separate / length;
  }
  solve_bag(alpha, curvature, limit, gradient_);
  assign(block, bag, gradient_);
  return gap;
}

void Smo::assign(Block& block, Index bag, std::span<const double> values) {
  std::vector<Entry>& alpha = block.multipliers[bag];
  entries_.clear();
  for (size_t j = 0; j < alpha.size(); ++j) {
    const double change = values[j] - std::exchange(alpha[j].value, values[j]);
    if (change != 0) entries_.push_back({alpha[j].index, change});
  }
  if (entries_.empty()) return;
  for (Margins* margins : block.margins) margins->move(bag, entries_);
}

void Smo::extrapolate(double momentum) {
  const Bags& bags = problem_.bags;
  Vector earlier = Vector::Zero(bags.classifiers());
  for (Block& block : blocks_) {
    block.earlier.resize(bags.count());
    for (Index bag = 0; bag < bags.count(); ++bag) {
      monitor_.tick();
      const std::vector<Entry>& alpha = block.multipliers[bag];
      for (auto [k, value] : block.earlier[bag]) earlier[k] = value;
      gradient_.clear();
      for (auto [k, value] : alpha) gradient_.push_back(momentum * (value - earlier[k]));
      for (const Entry& entry : block.earlier[bag]) earlier[entry.index] = 0;
      block.earlier[bag] = alpha;
      if (std::all_of(gradient_.begin(), gradient_.end(), [](double x) { return x == 0; }))
        continue;
      // With the identity as its Hessian, a bag's step is the projection onto its constraints.
      solve_bag(alpha, {.separate = 1}, block.limit * bags.weight(bag), gradient_);
      assign(block, bag, gradient_);
    }
  }
}

// One step for each active working set, in random order. If `shrinking`, those that had settled
// drop out.
double Smo::sweep(double length, bool shrinking) {
  shuffle(active_, random_);
  double total = 0;
  size_t kept = 0;
  for (size_t at = 0; at < active_.size(); ++at) {
    monitor_.tick();
    if (at + 2 < active_.size()) {
      const auto [block, bag] = active_[at + 2];
      loops::prefetch(block->multipliers[bag].data(), 128);
      loops::prefetch(&required_[bag], 1);
      margins_->prefetch(bag);
    }
    const auto [block, bag] = active_[at];
    const double gap = step(*block, bag, length);
    total += gap;
    if (gap > 0 || !shrinking) active_[kept++] = active_[at];
  }
  active_.resize(kept);
  return total;
}

// At zero all rivals tie, so a check cannot choose among them: each bag's first step sees them all.
void Smo::first_sweep() {
  const Bags& bags = problem_.bags;
  shuffle(active_, random_);
  for (const auto [block, bag] : active_) {
    monitor_.tick();
    std::vector<Entry>& alpha = block->multipliers[bag];
    alpha.reserve(bags.classifiers());
    for (Index k = 0; k < bags.classifiers(); ++k)
      if (bags.is_rival(bag, k)) alpha.push_back({k, 0});
    step(*block, bag, 1);
    std::erase_if(alpha, is_zero);
    alpha.shrink_to_fit();
  }
}

// d is about to move again, so a working set that has settled stays.
double Smo::advance(double surplus) {
  surplus_ = surplus;
  if (std::exchange(cold_, false)) first_sweep();
  double gap = 0;
  for (int done = 0; done < margins_->sweeps_per_mix(); ++done)
    gap = sweep(kInterleavedStep, /*shrinking=*/false);
  return gap;
}

void Smo::improve(double gap, double surplus) {
  surplus_ = surplus;
  if (std::exchange(cold_, false)) return first_sweep();
  const size_t budget =
      std::max(kSweepsPerCheck * problem_.bags.count() * blocks_.size(), kLeastStepsPerCheck);
  int sweeps = 0;
  for (size_t steps = 0; steps < budget && !active_.empty();) {
    steps += active_.size();
    if (sweep(++sweeps <= kExactSweeps ? 1 : kLongStep) <= gap) break;
  }
  if (sweeps > 3 * kCalmingSweeps)
    for (int calm = 0; calm < kCalmingSweeps; ++calm) sweep(kShortStep);
}

}  // namespace wsdg
