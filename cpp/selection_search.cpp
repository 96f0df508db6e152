#include "selection_search.hpp"

#include <algorithm>
#include <cmath>

#include "subset_search.hpp"

namespace wsdg {
namespace {

// A bag with more free items than this is searched in groups of this size.
constexpr size_t kGroupSize = 64;
// The value rises with every change, so only rounding could keep a search going for this long.
constexpr int kMaxSweeps = 1000;

// Highest value first. The order is total, so it is the same on every platform.
void rank(std::vector<Entry>& entries) {
  for (Entry& entry : entries) require(!std::isnan(entry.value), kOverflow);
  std::sort(entries.begin(), entries.end(), [](Entry a, Entry b) {
    return a.value != b.value ? a.value > b.value : a.index < b.index;
  });
}

}  // namespace

Vector top_selection(const Bags& bags, const Choices& choices, const Vector& scores) {
  Vector selection = Vector::Zero(bags.items());
  std::vector<Entry> free;
  for (Index bag = 0; bag < bags.count(); ++bag) {
    Index room = choices.quotas[bag];
    free.clear();
    for (Index item : bags.members(bag)) {
      if (std::isnan(choices.pins[item])) {
        free.push_back({item, scores[item]});
      } else if (choices.pins[item] != 0) {
        selection[item] = 1;
        --room;
      }
    }
    rank(free);
    for (Index j = 0; j < std::min(room, std::ssize(free)); ++j) selection[free[j].index] = 1;
  }
  return selection;
}

SelectionSearch::SelectionSearch(const Problem& problem, const Choices& choices,
                                 const SparseRows& alpha, const SparseRows& privileged_alpha,
                                 Monitor& monitor)
    : features_(problem.features),
      bags_(problem.bags),
      choices_(choices),
      couplings_(bags_.count()) {
  const Settings& settings = problem.settings;
  ItemCoefficients coefficients = margin_coefficients(bags_, alpha, std::sqrt(0.5));
  coefficients.append(spread_coefficients(bags_, std::sqrt(settings.spread_weight)));
  terms_.emplace_back(problem.features, std::move(coefficients), monitor);
  if (problem.privileged) {
    const double scale = std::sqrt(0.5 / settings.privileged_penalty);
    terms_.emplace_back(*problem.privileged, margin_coefficients(bags_, privileged_alpha, scale),
                        monitor);
  }
}

double SelectionSearch::climb(Vector& selection, double ceiling, double least_gain) {
  for (QuadraticForm& term : terms_) term.reset(selection);
  // Bags are taken in a circle, until a whole turn passes with no change.
  const Index count = bags_.count();
  double before = -HUGE_VAL;
  for (Index step = 0, quiet = 0; quiet < count && step < kMaxSweeps * count; ++step) {
    bags_.prefetch((step + 1) % count, features_);
    quiet = improve_bag(step % count, selection) ? 0 : quiet + 1;
    if (least_gain == 0 || step % count < count - 1) continue;
    const double now = value(selection);
    if (now - std::exchange(before, now) < least_gain * (now - ceiling)) return now;
  }
  return value(selection);
}

double SelectionSearch::value(const Vector& selection) {
  double total = 0;
  for (QuadraticForm& term : terms_) total += term.value(selection);
  return total;
}

double SelectionSearch::pull(Index item) {
  double total = 0;
  for (QuadraticForm& term : terms_) total += term.pull(item);
  return total;
}

bool SelectionSearch::improve_bag(Index bag, Vector& selection) {
  free_.clear();
  for (Index item : bags_.members(bag))
    if (std::isnan(choices_.pins[item])) free_.push_back(item);
  if (free_.size() <= kGroupSize) return improve_group(free_, couplings_[bag], selection);

  // The weakest selected items meet the strongest of the others, for as long as that helps.
  std::vector<Entry> inside, outside;
  for (Index item : free_) {
    if (selection[item] != 0) {
      inside.push_back({item, -pull(item)});
    } else {
      outside.push_back({item, pull(item)});
    }
  }
  rank(inside);
  rank(outside);
  for (size_t first = 0;; first += kGroupSize / 2) {
    free_.clear();
    for (const auto* side : {&inside, &outside})
      for (size_t j = first; j < std::min(first + kGroupSize / 2, side->size()); ++j)
        free_.push_back((*side)[j].index);
    Matrix couplings;
    if (!improve_group(free_, couplings, selection)) return first > 0;
  }
}

// Fills `couplings` unless an earlier call for the same items did.
bool SelectionSearch::improve_group(std::span<const Index> items, Matrix& couplings,
                                    Vector& selection) {
  const Index size = std::ssize(items);
  Subset before = 0;
  for (Index j = 0; j < size; ++j) before |= Subset{selection[items[j]] != 0} << j;
  if (before == 0 || std::popcount(before) == size) return false;

  pulls_.resize(size);
  for (Index j = 0; j < size; ++j) pulls_[j] = pull(items[j]);
  if (couplings.size() == 0) {
    couplings.setZero(size, size);
    for (QuadraticForm& term : terms_) term.add_couplings(items, couplings);
  }
  const Subset after = best_subset(before, pulls_, couplings);
  for (Index j = 0; j < size; ++j) {
    const double chosen = contains(after, j), change = chosen - selection[items[j]];
    for (QuadraticForm& term : terms_) term.shift(items[j], change);
    selection[items[j]] = chosen;
  }
  return after != before;
}

}  // namespace wsdg
