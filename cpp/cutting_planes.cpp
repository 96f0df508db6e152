#include "cutting_planes.hpp"

#include <algorithm>
#include <cmath>

#include "selection_search.hpp"

namespace wsdg {
namespace {

// The search is local. It starts from two random selections, and tries more before it reports that
// nothing is violated. The last plane makes a poor start, since it lies near a maximum that is
// spent.
constexpr int kLeastStarts = 2, kMostStarts = 12;
// A start is done once a sweep adds less than this share to its violation.
constexpr double kLeastGain = 0.2;
// While planes are being added, the mixture is solved only to this share of the last violation.
constexpr double kShareOfViolation = 0.7, kLoosestTolerance = 0.3;
// The objective has converged when this many planes together lowered it by so many tolerances.
constexpr Index kStallPlanes = 5;
constexpr double kStallTolerances = 2;

struct Candidate {
  Vector selection;
  double violation = 0;
};

Candidate most_violated(const Problem& problem, const Choices& choices, const Mixture& mixture,
                        Random& random, Monitor& monitor) {
  const Smo& smo = mixture.smo();
  const std::vector<Vector>& planes = mixture.planes();
  SelectionSearch search(problem, choices, smo.multipliers(),
                         problem.privileged ? smo.privileged_multipliers() : SparseRows(), monitor);
  const double enough = problem.settings.tolerance * mixture.status().scale;
  const double ceiling = mixture.status().ceiling;
  Candidate best;
  Vector selection(problem.bags.items());
  for (int start = 0; start < (best.violation > enough ? kLeastStarts : kMostStarts); ++start) {
    for (double& score : selection) score = static_cast<double>(random());
    selection = top_selection(problem.bags, choices, selection);
    const double violation = search.climb(selection, ceiling, kLeastGain) - ceiling;
    if (violation > best.violation &&
        std::find(planes.begin(), planes.end(), selection) == planes.end())
      best = {selection, violation};
  }
  return best;
}

// `duals` holds the dual with one plane, with two, and so on. After a loose solve it is far nearer
// the optimum than the primal is, but may fall short, so the highest of the recent ones counts. A
// plane is worth about the square of its violation: a large one says that a flat stretch was noise.
bool has_stalled(const std::vector<double>& duals, double violation, double scale,
                 double tolerance) {
  if (std::ssize(duals) <= kStallPlanes) return false;
  const double fall = *std::max_element(duals.end() - 1 - kStallPlanes, duals.end()) - duals.back();
  return fall <= kStallTolerances * tolerance * scale &&
         violation <= 2 * std::sqrt(tolerance) * scale;
}

}  // namespace

PlaneSearch cut_planes(const Problem& problem, const Choices& choices, Mixture& mixture,
                       Monitor& monitor) {
  const Settings& settings = problem.settings;
  const Mixture::Status& status = mixture.status();
  PlaneSearch result;
  Random random;
  std::vector<double> duals;
  bool finishing = false;
  double tolerance = std::max(settings.tolerance, kLoosestTolerance);
  while (mixture.solve(tolerance)) {
    duals.resize(result.planes);
    duals.back() = status.dual;
    finishing = finishing || result.planes >= settings.max_planes ||
                has_stalled(duals, result.violation, status.scale, settings.tolerance);
    const bool is_tight = status.relative_gap <= settings.tolerance;
    tolerance = settings.tolerance;
    if (finishing && !is_tight) continue;

    const Candidate candidate = most_violated(problem, choices, mixture, random, monitor);
    result.violation = candidate.violation;
    if (!finishing && candidate.violation > settings.tolerance * status.scale) {
      const double share = kShareOfViolation * candidate.violation / status.scale;
      tolerance = std::max(tolerance, std::min(share, kLoosestTolerance));
      mixture.add_plane(candidate.selection);
      ++result.planes;
    } else if (is_tight) {
      result.converged = true;
      break;
    }
  }
  return result;
}

}  // namespace wsdg
