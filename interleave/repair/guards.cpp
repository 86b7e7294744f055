#include "interleave/repair/guards.hpp"

#include <algorithm>

namespace riffle::repair {
namespace {

using Kind = Remedy::Kind;

/// The one that most sides hold, or else the one that the field's other accesses do. Empty if there is none.
std::string usual_mutex(const std::vector<const Race*>& races) {
  std::map<std::string, std::pair<int, int>> votes;
  for (const Race* race : races) {
    for (const Race::Side& side : race->sides) {
      for (const Race::Mutex& mutex : side.held) ++votes[mutex.name].first;
      if (!side.missing_guard.empty()) ++votes[side.missing_guard].second;
    }
  }
  const auto most = std::ranges::max_element(votes, {}, [](const auto& one) { return one.second; });
  return most == votes.end() ? "" : most->first;
}

const Race::Mutex* held_by(const Race::Side& side, const std::string& name) {
  const auto found = std::ranges::find(side.held, name, &Race::Mutex::name);
  return found == side.held.end() ? nullptr : &*found;
}

void guard_field(const std::string& field, const std::vector<const Race*>& races, Guards& guards) {
  const std::string name = usual_mutex(races);
  // Mutexes of several objects can have one name.
  std::map<model::ObjectId, semantics::Address> addresses;
  for (const Race* race : races) {
    for (const Race::Side& side : race->sides) {
      const Race::Mutex* held = held_by(side, name);
      if (held && addresses.emplace(race->object, held->address).first->second != held->address)
        guards.complete = false;
    }
  }
  for (const Race* race : races) {
    for (const Race::Side& side : race->sides) {
      const Race::Mutex* held = held_by(side, name);
      if (held && !(held->shared && side.writes)) continue;
      const Kind kind = held ? Kind::LockForWrite : Kind::TakeLock;
      const auto same = [&](const Remedy& other) {
        return other.kind == kind && other.mutex == name && line_of(other.from) == line_of(side.at);
      };
      if (std::ranges::any_of(guards.plan.remedies, same)) continue;
      guards.plan.remedies.push_back({.kind = kind, .from = side.at, .to = side.at, .mutex = name, .subject = field});
      if (!held && addresses.contains(race->object))
        guards.plan.patches.push_back({.kind = kind, .line = line_of(side.at), .mutex = addresses[race->object]});
    }
  }
}

}  // namespace

Guards guards_for(const std::set<Race>& races) {
  Guards guards;
  std::map<std::string, std::vector<const Race*>> by_field;
  for (const Race& race : races) {
    if (std::ranges::any_of(race.sides, &Race::Side::dies)) {
      guards.complete = false;
    } else {
      by_field[race.field].push_back(&race);
    }
  }
  for (const auto& [field, all] : by_field) guard_field(field, all, guards);
  return guards;
}

}  // namespace riffle::repair
