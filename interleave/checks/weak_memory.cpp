#include "interleave/checks/weak_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

namespace riffle::checks {
namespace {

using model::Order;
using semantics::Address;
using semantics::MemoryEvent;
using semantics::ThreadId;
using Kind = machine::Operation::Kind;
using EventId = std::uint32_t;
using EventSet = std::vector<bool>;

// Past this many partial cycles, the answer is that there may be one.
constexpr std::size_t kMaxSteps = 2'000'000;

bool reads(const MemoryEvent& event) { return event.kind != Kind::Write; }
bool writes(const MemoryEvent& event) { return event.kind != Kind::Read && event.kind != Kind::Park; }
bool accesses(const MemoryEvent& event) { return event.kind <= Kind::CompareExchange || event.kind == Kind::Park; }

/// Two accesses of one thread to different locations, and what orders them on every path between.
struct Segment {
  EventId first;
  EventId last;
  bool acquires;  // at first's location
  bool releases;  // at last's
  bool fenced;    // sequentially consistent
};

/// How one thread's last access is followed by the next thread's first.
enum class Link : std::uint8_t { Synchronized, Plain, Sequential, Weak };

class CycleFinder {
 public:
  explicit CycleFinder(const semantics::Semantics& semantics)
      : semantics_(semantics), order_(semantics.program_order()), next_(order_.events.size()) {
    for (const auto& [from, to] : order_.edges) next_[from].push_back(to);
    for (EventId id = 0; id < order_.events.size(); ++id) {
      if (!accesses(event(id))) continue;
      if (event(id).kind == Kind::Write && event(id).order == Order::Relaxed && !fenced_before(id))
        unreleased_.insert(event(id).address);
      add_segments(id);
    }
  }

  std::vector<model::Gap> find() {
    for (const auto& [address, segments] : segments_) {
      for (const Segment& segment : segments) {
        ring_ = {&segment};
        extend();
      }
    }
    std::vector<model::Gap> gaps;
    for (auto& [criteria, gap] : found_) gaps.push_back(std::move(gap));
    if (steps_ > kMaxSteps) {
      gaps.push_back(
          {model::Reason::WeakMemory,
           {},
           "There are too many accesses with weak memory orders to rule out reordering. Use seq_cst, or waive this "
           "with riffle::assume_sequential_consistency()."});
    }
    return gaps;
  }

 private:
  const MemoryEvent& event(EventId id) const { return order_.events[id]; }

  /// What can follow `from` without a barrier in between.
  EventSet reach(const std::vector<EventId>& from, const std::function<bool(EventId)>& barrier) const {
    EventSet seen(next_.size());
    for (std::vector<EventId> open = from; !open.empty();) {
      const EventId at = open.back();
      open.pop_back();
      for (const EventId to : next_[at]) {
        if (!seen[to] && !barrier(to)) open.push_back(to);
        seen[to] = true;
      }
    }
    return seen;
  }

  bool is_fence(EventId id, bool (*strong)(Order)) const {
    return event(id).kind == Kind::Fence && strong(event(id).order);
  }

  bool fenced_before(EventId id) const {
    const std::vector<EventId> firsts(order_.firsts.begin(), order_.firsts.end());
    return !order_.firsts.contains(id) && !reach(firsts, [&](EventId at) { return is_fence(at, model::releases); })[id];
  }

  void add_segments(EventId first) {
    const Address& start = event(first).address;
    const auto acquiring = [&](EventId at) {
      const MemoryEvent& one = event(at);
      return is_fence(at, model::acquires) ||
             (accesses(one) && one.address == start && reads(one) && model::acquires(one.order));
    };
    const EventSet later = reach({first}, [](EventId) { return false; });
    const EventSet unacquired = reach({first}, acquiring);
    const EventSet unfenced = reach(
        {first}, [&](EventId at) { return is_fence(at, [](Order order) { return order == Order::Sequential; }); });
    std::map<Address, EventSet> unreleased;
    for (EventId last = 0; last < later.size(); ++last) {
      const MemoryEvent& end = event(last);
      if (!later[last] || !accesses(end) || end.address == start) continue;
      const auto releasing = [&](EventId at) {
        const MemoryEvent& one = event(at);
        return (is_fence(at, model::releases) && writes(end)) ||
               (accesses(one) && one.address == end.address && writes(one) && model::releases(one.order));
      };
      auto [known, added] = unreleased.try_emplace(end.address);
      if (added || end.kind == Kind::Read) known->second = reach({first}, releasing);
      segments_[start].push_back({first, last, reads(event(first)) ? acquiring(first) || !unacquired[last] : false,
                                  releasing(last) || !known->second[last], !unfenced[last]});
      if (!reads(event(first)))
        segments_[start].back().acquires =
            !reach({first}, [&](EventId at) { return event(at).kind != Kind::Fence && acquiring(at); })[last];
      if (end.kind == Kind::Read) unreleased.erase(known);
    }
  }

  // Whether `id` comes before the spawn of `other` or after its join, on every path.
  bool apart(EventId id, ThreadId other) {
    const auto [known, added] = beside_.try_emplace({event(id).thread, other});
    if (added) {
      std::vector<EventId> spawns;
      for (const auto& [spawn, child] : order_.spawns) {
        if (child == other && event(spawn).thread == event(id).thread) spawns.push_back(spawn);
      }
      known->second = spawns.empty() ? EventSet(next_.size(), true)
                                     : reach(spawns, [&](EventId at) { return order_.joins.contains({at, other}); });
    }
    return !known->second[id];
  }

  std::optional<Link> link(const Segment& from, const Segment& to) {
    const MemoryEvent& a = event(from.last);
    const MemoryEvent& b = event(to.first);
    if (a.address != b.address || !(writes(a) || writes(b)) || !semantics_.may_overlap(a.thread, b.thread))
      return std::nullopt;
    const bool excluded = std::ranges::find_first_of(a.locks, b.locks) != a.locks.end();
    if (apart(from.last, b.thread) || apart(to.first, a.thread)) return std::nullopt;
    if (excluded && std::ranges::none_of(a.locks, [&](auto lock) { return spinlock(lock); })) return Link::Synchronized;
    if (a.order == Order::Plain || b.order == Order::Plain) return Link::Plain;
    if (from.releases && to.acquires && !unreleased_.contains(a.address)) return Link::Synchronized;
    const bool sequential =
        (a.order == Order::Sequential || from.fenced) && (b.order == Order::Sequential || to.fenced);
    return sequential ? Link::Sequential : Link::Weak;
  }

  bool spinlock(semantics::SlotId lock) const {
    return semantics_.slots()[lock].key.kind == semantics::SlotKey::Kind::Data;
  }

  void extend() {
    if (++steps_ > kMaxSteps) return;
    if (const std::optional<Link> closing = ring_.size() > 1 ? link(*ring_.back(), *ring_.front()) : std::nullopt) {
      links_.push_back(*closing);
      judge();
      links_.pop_back();
    }
    const auto candidates = segments_.find(event(ring_.back()->last).address);
    if (candidates == segments_.end()) return;
    for (const Segment& segment : candidates->second) {
      const bool repeats = std::ranges::any_of(ring_, [&](const Segment* earlier) {
        return event(earlier->first).thread == event(segment.first).thread ||
               event(earlier->first).address == candidates->first;
      });
      // Each ring is looked for from its first thread only.
      if (repeats || event(segment.first).thread < event(ring_.front()->first).thread) continue;
      const std::optional<Link> joint = link(*ring_.back(), segment);
      if (!joint) continue;
      ring_.push_back(&segment);
      links_.push_back(*joint);
      extend();
      links_.pop_back();
      ring_.pop_back();
    }
  }

  // Happens-before with one more edge is acyclic by coherence, and seq_cst edges among themselves are too.
  void judge() {
    if (std::ranges::count(links_, Link::Weak) == 0 ||
        std::ssize(links_) - std::ranges::count(links_, Link::Synchronized) < 2)
      return;
    const model::Model& model = semantics_.model();
    model::Criteria seen = 0;
    model::Criteria twice = 0;
    std::set<Location> places;
    for (std::size_t index = 0; index < ring_.size(); ++index) {
      const MemoryEvent& a = event(ring_[index]->last);
      const MemoryEvent& b = event(ring_[(index + 1) % ring_.size()]->first);
      const model::Criteria location = model.sites[a.site].criteria | model.sites[b.site].criteria;
      twice |= seen & location;
      seen |= location;
      places.insert({model.sites[a.at].at, model.sites[b.at].at});
    }
    std::vector<std::string> lines;
    std::ranges::transform(places, std::back_inserter(lines), &Location::str);
    // A card that depends on one of the locations alone sees only its modification order, which all threads agree on.
    const auto& properties = model.spec.properties;
    for (const spec::Property& property : properties) {
      model::Criteria cells = 0;
      for (const int cell : property.cells) cells |= model::cell_criterion(cell);
      if (std::popcount(cells & seen) > 1) twice |= cells & seen;
    }
    if ((seen & model::kScheduling) != 0) twice |= seen & ~(twice & model::kScheduling ? 0 : model::kScheduling);
    found_.try_emplace(
        twice,
        model::Gap{model::Reason::WeakMemory, *places.begin(),
                   fmt::format("The memory orders at {} allow outcomes that no interleaving has. Strengthen them to "
                               "seq_cst, or waive this with riffle::assume_sequential_consistency().",
                               fmt::join(lines, ", ")),
                   twice});
  }

  const semantics::Semantics& semantics_;
  const semantics::ProgramOrder& order_;
  std::vector<std::vector<EventId>> next_;
  std::map<Address, std::vector<Segment>> segments_;  // by where they begin
  std::set<Address> unreleased_;                      // where a relaxed store ends release sequences
  std::map<std::pair<ThreadId, ThreadId>, EventSet> beside_;
  std::vector<const Segment*> ring_;
  std::vector<Link> links_;
  std::map<model::Criteria, model::Gap> found_;
  std::size_t steps_ = 0;
};

}  // namespace

std::vector<model::Gap> find_weak_cycles(const semantics::Semantics& semantics) {
  return CycleFinder(semantics).find();
}

}  // namespace riffle::checks
