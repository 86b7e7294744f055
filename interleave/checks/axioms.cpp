// A trace gives each value, but not which write a lagging access has it from. So each choice of that is tried, until
// one makes a consistent execution graph. The names of the relations are those of the RC11 paper.
#include "interleave/checks/axioms.hpp"

#include <algorithm>
#include <bitset>
#include <map>

namespace riffle::checks {
namespace {

using model::Order;

constexpr std::size_t kMaxEvents = 320;
constexpr int kMaxGraphs = 2'000;

class Relation {
 public:
  explicit Relation(std::size_t events) : rows_(events) {}
  template <class Test>
  Relation(std::size_t events, Test relates) : rows_(events) {
    for (std::size_t from = 0; from < events; ++from) {
      for (std::size_t to = 0; to < events; ++to) rows_[from][to] = relates(from, to);
    }
  }

  void add(std::size_t from, std::size_t to) { rows_[from][to] = true; }
  bool has(std::size_t from, std::size_t to) const { return rows_[from][to]; }
  bool is_irreflexive() const {
    for (std::size_t event = 0; event < rows_.size(); ++event) {
      if (has(event, event)) return false;
    }
    return true;
  }

  friend Relation operator|(Relation one, const Relation& other) {
    for (std::size_t event = 0; event < one.rows_.size(); ++event) one.rows_[event] |= other.rows_[event];
    return one;
  }
  friend Relation operator&(Relation one, const Relation& other) {
    for (std::size_t event = 0; event < one.rows_.size(); ++event) one.rows_[event] &= other.rows_[event];
    return one;
  }
  /// Composition.
  friend Relation operator*(const Relation& first, const Relation& second) {
    Relation both(first.rows_.size());
    for (std::size_t from = 0; from < both.rows_.size(); ++from) {
      for (std::size_t via = 0; via < both.rows_.size(); ++via) {
        if (first.has(from, via)) both.rows_[from] |= second.rows_[via];
      }
    }
    return both;
  }
  Relation closure() const {
    Relation all = *this;
    for (std::size_t via = 0; via < rows_.size(); ++via) {
      for (auto& row : all.rows_) {
        if (row[via]) row |= all.rows_[via];
      }
    }
    return all;
  }

 private:
  std::vector<std::bitset<kMaxEvents>> rows_;
};

bool is_access(const Step& step) {
  return !step.before.empty() && (step.primitive == Primitive::Read || step.writes());
}
bool reads(const Step& step) { return is_access(step) && step.primitive != Primitive::Write; }
bool writes(const Step& step) { return is_access(step) && step.writes(); }

class Graphs {
 public:
  explicit Graphs(std::vector<Step> events) : events_(std::move(events)), sources_(events_.size()) {}

  std::optional<bool> has_consistent_one() {
    const bool found = extend(0);
    return found || tried_ <= kMaxGraphs ? std::optional(found) : std::nullopt;
  }

 private:
  static constexpr std::size_t kInitial = kMaxEvents;

  // An access that does not lag is always consistent with what came before it.
  bool extend(std::size_t next) {
    if (next == events_.size()) return true;
    const Step& step = events_[next];
    if (!is_access(step)) return extend(next + 1);
    std::vector<std::size_t>& order = orders_.try_emplace(step.location, 1, kInitial).first->second;
    const std::string& initial = initial_.try_emplace(step.location, step.before).first->second;
    for (std::size_t place = 0; place < order.size(); ++place) {
      const bool is_latest = place + 1 == order.size();
      if (is_latest == step.lags) continue;
      // A store does not say what it follows.
      if (reads(step) && step.lags && (place == 0 ? initial : events_[order[place]].after) != step.before) continue;
      if (writes(step) && !is_latest && reads(events_[order[place + 1]])) continue;
      sources_[next] = order[place];
      if (writes(step)) order.insert(order.begin() + static_cast<std::ptrdiff_t>(place) + 1, next);
      if ((!step.lags || (++tried_ <= kMaxGraphs && is_consistent(next + 1))) && extend(next + 1)) return true;
      std::erase(order, next);
    }
    return false;
  }

  /// Program order, and with `synchronized` the edges that locks, spawns and joins add.
  Relation ordered(std::size_t count, bool synchronized) const {
    Relation edges(count);
    std::map<int, std::size_t> last;
    std::map<int, std::size_t> spawns;
    std::map<std::pair<int, std::int64_t>, bool> shares;
    std::multimap<std::int64_t, std::pair<std::size_t, bool>> unlocks;
    for (std::size_t event = 0; event < count; ++event) {
      const Step& step = events_[event];
      if (last.contains(step.thread)) edges.add(last[step.thread], event);
      last[step.thread] = event;
      if (step.primitive == Primitive::Spawn) last.erase(step.peer);
      if (!synchronized) continue;
      if (const auto spawn = spawns.extract(step.thread)) edges.add(spawn.mapped(), event);
      if (step.primitive == Primitive::Spawn) spawns[step.peer] = event;
      if (step.primitive == Primitive::Join && last.contains(step.peer)) edges.add(last[step.peer], event);
      if (step.primitive == Primitive::Unlock)
        unlocks.emplace(step.location, std::pair(event, shares[{step.thread, step.location}]));
      if (step.primitive != Primitive::Lock) continue;
      shares[{step.thread, step.location}] = step.shared;
      for (auto [unlock, end] = unlocks.equal_range(step.location); unlock != end; ++unlock) {
        if (!step.shared || !unlock->second.second) edges.add(unlock->second.first, event);
      }
    }
    return edges.closure();
  }

  bool is_consistent(std::size_t count) const {
    const auto only = [&](auto test) {
      return Relation(count, [&](std::size_t a, std::size_t b) { return a == b && test(events_[a]); });
    };
    const auto is_fence = [](const Step& step) { return step.primitive == Primitive::Fence; };
    const Relation same(count, std::equal_to());
    const Relation loc(count, [&](std::size_t a, std::size_t b) {
      return is_access(events_[a]) && is_access(events_[b]) && events_[a].location == events_[b].location;
    });
    // The place in modification order of what an event writes, or else of what it reads.
    std::vector<std::ptrdiff_t> places(count);
    for (std::size_t event = 0; event < count; ++event) {
      if (!is_access(events_[event])) continue;
      const std::vector<std::size_t>& order = orders_.at(events_[event].location);
      places[event] = std::ranges::find(order, writes(events_[event]) ? event : sources_[event]) - order.begin();
    }
    const Relation sb = ordered(count, false);
    const Relation rf(count, [&](std::size_t a, std::size_t b) { return reads(events_[b]) && sources_[b] == a; });
    const Relation mo_or_rb(count, [&](std::size_t a, std::size_t b) {
      return loc.has(a, b) && writes(events_[b]) && places[a] < places[b];
    });
    const Relation eco = (rf | mo_or_rb).closure();

    const Relation atomic = only([](const Step& step) { return step.order != Order::Plain; });
    const Relation sw = only([](const Step& step) { return model::releases(step.order); }) *
                        (same | only(is_fence) * sb) * atomic * rf.closure() * atomic * (same | sb * only(is_fence)) *
                        only([](const Step& step) { return model::acquires(step.order); });
    const Relation hb = (ordered(count, true) | sw).closure();
    if (!(hb * eco).is_irreflexive()) return false;

    const Relation sb_elsewhere(count, [&](std::size_t a, std::size_t b) { return sb.has(a, b) && !loc.has(a, b); });
    const Relation scb = sb | sb_elsewhere * hb * sb_elsewhere | (hb & loc) | mo_or_rb;
    const Relation sc = only([](const Step& step) { return step.order == Order::Sequential; });
    const Relation fences = sc & only(is_fence);
    const Relation psc = (sc | fences * hb) * scb * (sc | hb * fences) | fences * (hb | hb * eco * hb) * fences;
    return psc.closure().is_irreflexive();
  }

  std::vector<Step> events_;
  std::vector<std::size_t> sources_;
  std::map<std::int64_t, std::vector<std::size_t>> orders_;  // of modification, by location
  std::map<std::int64_t, std::string> initial_;
  int tried_ = 0;
};

}  // namespace

std::optional<bool> satisfies_axioms(std::span<const Step> steps) {
  std::set<std::int64_t> atomics;
  for (const Step& step : steps) {
    if (step.atomic) atomics.insert(step.location);
  }
  std::vector<Step> events;
  std::ranges::copy_if(steps, std::back_inserter(events), [&](const Step& step) {
    using enum Primitive;
    if (is_access(step)) return atomics.contains(step.location);
    return std::ranges::count(std::array{Fence, Lock, Unlock, Spawn, Join, End}, step.primitive) != 0;
  });
  while (!events.empty() && !events.back().lags) events.pop_back();
  return events.size() > kMaxEvents ? std::nullopt : Graphs(std::move(events)).has_consistent_one();
}

}  // namespace riffle::checks
