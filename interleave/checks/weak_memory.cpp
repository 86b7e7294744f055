// A robustness check: whether the memory orders as written allow a run that sequential consistency does not. A shortest
// such run has one of two forms, and both are a ring: segments of program order in distinct threads, each linked to the
// next by a pair of related events.
//
// - A critical cycle among atomics (Shasha and Snir, 1988). Coherence forbids it if all links but one are
//   happens-before, and the total order of seq_cst forbids it if the other links are all in that order.
// - A data race that no interleaving shows, because one access leads to the other through reads of written values. It
//   is a race if any of those reads does not synchronize.
//
// The search for rings all but ignores values and branches. So it may find a ring where there is no such run, which
// costs a needless second search, but it misses none.
#include "interleave/checks/weak_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "interleave/checks/event_graph.hpp"

namespace riffle::checks {
namespace {

using model::Criteria;
using model::Order;
using semantics::MemoryEvent;
using Role = MemoryEvent::Role;

// Past this, every card is suspected.
constexpr std::int64_t kMaxSteps = 30'000'000;

/// How one thread's last event is followed by the next thread's first.
enum class Link : std::uint8_t { None, Synchronized, Sequential, Weak };

/// What matters of a partial ring to how it can go on.
struct Progress {
  ThreadSet threads;
  bool unsynchronized = false;  // at some link
  Criteria once = 0;            // what depends on the location of at least one such link
  Criteria twice = 0;           // and of at least two

  auto operator<=>(const Progress&) const = default;
};

class RingFinder {
 public:
  explicit RingFinder(const semantics::Semantics& semantics) : model_(semantics.model()), graph_(semantics) {}

  std::vector<Suspicion> find(bool races) {
    for (EventId first = 0; first < graph_.size(); ++first) {
      const auto any_partner = [&](const auto& test) { return std::ranges::any_of(graph_.partners(first), test); };
      if (races && any_partner([&](EventId other) { return may_race(first, other); })) search(Ring::Race, first);
      if (is_atomic(graph_[first]) && writes(graph_[first]) && !graph_.is_sequential_at(first) &&
          graph_.ends_before_reuse(first))
        suspect_reuse(first);
      // Every cycle that counts has a weak link, so it is looked for from there.
      if (any_partner([&](EventId other) { return may_be_weak(first, other); })) search(Ring::Cycle, first);
    }
    std::vector<Suspicion> all;
    for (auto& [kind, suspicion] : found_) all.push_back(std::move(suspicion));
    if (steps_ > kMaxSteps) all.push_back({.at = model_.spec.at, .where = "of these handlers"});
    return all;
  }

 private:
  bool may_race(EventId one, EventId other) const {
    return graph_[one].accesses_memory() && !(is_atomic(graph_[one]) && is_atomic(graph_[other])) &&
           !graph_.excluded(one, other);
  }

  bool may_be_weak(EventId one, EventId other) const {
    return is_atomic(graph_[one]) && is_atomic(graph_[other]) && !graph_.excluded(one, other) &&
           (graph_[one].order != Order::Sequential || graph_[other].order != Order::Sequential ||
            graph_.has_weak_write(one));
  }

  Link link(const Segment& from, const Segment& to) {
    const MemoryEvent& a = graph_[from.last];
    const MemoryEvent& b = graph_[to.first];
    if (ring_ == Ring::Race && to.acquires && reads(b) && from.releases) return Link::Synchronized;
    if (graph_.excluded(from.last, to.first)) return Link::Synchronized;
    // What is read after a store of the thread's own is outside the release sequence, unless it is a release itself.
    const bool carried = reads(b) || to.acquires || !graph_.others_write(from.last, to.first, /*plainly=*/true);
    if (from.releases && to.acquires_later && carried && graph_.sequence_is_unbroken(from.last, b.thread))
      return Link::Synchronized;
    // Only two fences put a read into the order of seq_cst by way of a write that is not in it.
    const bool is_bypassed =
        !writes(b) && !(from.fenced && to.fenced) && is_atomic(b) && graph_.has_weak_write(to.first);
    const bool sequential =
        (a.order == Order::Sequential || from.fenced) && (b.order == Order::Sequential || to.fenced) && !is_bypassed;
    return sequential && ring_ == Ring::Cycle ? Link::Sequential : Link::Weak;
  }

  // Plain accesses that do not race are ordered by way of other links.
  bool can_link(EventId from, EventId to) const {
    const MemoryEvent& a = graph_[from];
    const MemoryEvent& b = graph_[to];
    if (!a.accesses_memory()) return true;
    if (!is_atomic(a) || !is_atomic(b) || !a.moves_data || !b.moves_data) return false;
    return ring_ == Ring::Race ? writes(a) && reads(b) : a.address != graph_[opening_->first].address;
  }

  // Two links in a row at one location are as good as one, unless the thread between them ends a release sequence.
  bool can_pass(EventId before, const Segment& segment) {
    const MemoryEvent& first = graph_[segment.first];
    const MemoryEvent& last = graph_[segment.last];
    if (!is_atomic(first) || !is_atomic(last) || first.address != last.address) return true;
    return ring_ == Ring::Race && (last.role == Role::Store || !graph_.sequence_is_unbroken(before, first.thread));
  }

  Progress across(Progress progress, EventId from, EventId to) const {
    const Criteria location = model_.sites[graph_[from].site].criteria | model_.sites[graph_[to].site].criteria;
    progress.unsynchronized = true;
    progress.twice |= progress.once & location;
    progress.once |= location;
    return progress;
  }

  // The graph takes threads that have one number to be one thread, so it has no ring through two of them.
  void suspect_reuse(EventId write) {
    const Location& at = model_.sites[graph_[write].at].at;
    found_.try_emplace({Ring::Cycle, model::kEverything},
                       Suspicion{Ring::Cycle, model::kEverything, at, "at " + at.str()});
  }

  void search(Ring ring, EventId first) {
    ring_ = ring;
    // The closing link looks at how the first segment begins, so only segments that begin alike share their work.
    std::map<std::tuple<bool, bool, bool>, std::set<Visit>> visits;
    for (const Segment& segment : graph_.segments_from(first)) {
      opening_ = &segment;
      visited_ = &visits[{segment.acquires, segment.acquires_later, segment.fenced}];
      if (ring == Ring::Race || can_pass(first, segment)) extend(segment, {ThreadSet::of(graph_[first].thread)});
    }
  }

  void extend(const Segment& segment, const Progress& progress) {
    if (steps_ > kMaxSteps || !visited_->emplace(segment.last, segment.releases, segment.fenced, progress).second)
      return;
    if (progress.unsynchronized) close(segment, progress);
    for (const EventId next : graph_.partners(segment.last)) {
      if (progress.threads.contains(graph_[next].thread) || !can_link(segment.last, next)) continue;
      for (const Segment& following : graph_.segments_from(next)) {
        ++steps_;
        if (!can_pass(segment.last, following)) continue;
        const bool ordered = !graph_[next].accesses_memory() || link(segment, following) == Link::Synchronized;
        Progress further = ordered ? progress : across(progress, segment.last, next);
        further.threads.insert(graph_[next].thread);
        if (!ordered) blamed_.insert(blamed_.end(), {segment.last, next});
        extend(following, further);
        if (!ordered) blamed_.resize(blamed_.size() - 2);
      }
    }
  }

  void close(const Segment& segment, const Progress& progress) {
    const EventId first = opening_->first;
    if (std::ranges::count(graph_.partners(segment.last), first) == 0) return;
    const bool closes = ring_ == Ring::Race ? may_race(first, segment.last)
                                            : is_atomic(graph_[segment.last]) && link(segment, *opening_) == Link::Weak;
    if (!closes) return;
    const Criteria spoiled = spoiled_by(across(progress, segment.last, first));
    if ((spoiled & ~model::kKept) == 0 || found_.contains({ring_, spoiled})) return;
    std::set<Location> places{model_.sites[graph_[first].at].at, model_.sites[graph_[segment.last].at].at};
    for (const EventId event : blamed_) places.insert(model_.sites[graph_[event].at].at);
    std::vector<std::string> lines;
    std::ranges::transform(places, std::back_inserter(lines), &Location::str);
    found_[{ring_, spoiled}] = {ring_, spoiled, *places.begin(), fmt::format("at {}", fmt::join(lines, ", "))};
  }

  // A card that depends on one of the locations alone sees only its modification order, which all threads agree on.
  Criteria spoiled_by(const Progress& ring) const {
    if (model_.checks_memory() && ring_ == Ring::Race) return model::kRaces | ring.twice;
    Criteria twice = ring.twice;
    for (const spec::Property& property : model_.spec.properties) {
      Criteria cells = 0;
      for (const int cell : property.cells) cells |= model::cell_criterion(cell);
      if (std::popcount(cells & ring.once) > 1) twice |= cells & ring.once;
    }
    // Every card depends on who runs.
    if ((ring.once & model::kScheduling) != 0) twice |= ring.once & ~model::kScheduling;
    return twice;
  }

  using Visit = std::tuple<EventId, bool, bool, Progress>;

  const model::Model& model_;
  EventGraph graph_;
  Ring ring_ = Ring::Cycle;
  const Segment* opening_ = nullptr;
  std::set<Visit>* visited_ = nullptr;
  std::vector<EventId> blamed_;
  std::map<std::pair<Ring, Criteria>, Suspicion> found_;
  std::int64_t steps_ = 0;
};

}  // namespace

std::vector<Suspicion> find_weak_rings(const semantics::Semantics& semantics) {
  return RingFinder(semantics).find(semantics.looks_for_races());
}

}  // namespace riffle::checks
