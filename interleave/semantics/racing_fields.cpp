#include "interleave/semantics/racing_fields.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace riffle::semantics {
namespace {

// A death takes with it what a library model keeps in the object's shadow.
bool reaches(const Access& access, std::int64_t offset) {
  const std::int64_t at = access.dies ? model::owning_offset(offset) : offset;
  return access.begin <= at && at < access.end;
}

}  // namespace

model::Gap gap_of_race(const std::string& name, const Location& one, const Location& other, model::Criteria criteria) {
  return {.reason = model::Reason::DataRace,
          .at = one,
          .message = fmt::format("The accesses to {} at {} and {} are a data race, so the compiler need not keep their "
                                 "order. Guard them with one mutex or make it atomic; riffle::benign waives this.",
                                 name, one.str(), other.str()),
          .criteria = criteria};
}

std::int64_t RacingFields::meeting(const Access& first, const Access& second) {
  return reaches(first, second.begin) ? second.begin : first.begin;
}

bool RacingFields::conflict(const Access& first, const Access& second) const {
  if (first.slot != second.slot || !(first.writes || second.writes) || (first.atomic && second.atomic) ||
      !(reaches(first, second.begin) || reaches(second, first.begin)))
    return false;
  return std::ranges::none_of(model_.objects[origin_of(first)].ranges, [&](const model::NamedRange& range) {
    return range.cell == model::NamedRange::kBenign && range.holds(meeting(first, second));
  });
}

std::vector<Concern> RacingFields::concerns(const Access& first, const Access& second) const {
  std::vector<Concern> all{{Concern::Kind::DataRace}};
  for (const model::NamedRange& range : model_.objects[origin_of(first)].ranges) {
    if (range.holds(meeting(first, second))) all.push_back({Concern::Kind::Race, range.cell});
  }
  return all;
}

bool RacingFields::is_news(const Access& first, const Access& second) const {
  return conflict(first, second) &&
         (!noted_.contains({first.slot, meeting(first, second), whence(first), whence(second)}) ||
          (!model_.spec.scan_rules &&
           std::ranges::any_of(concerns(first, second), [&](const Concern& one) { return !traced_.contains(one); })));
}

std::vector<std::string> RacingFields::names_of_locks(const Access& access) const {
  std::vector<std::string> names;
  const auto& [held, shared] = locks_[access.locks];
  for (const SlotId lock : held) {
    const auto [object, offset] = slots_[lock].address();
    names.push_back(model_.field_at(machine_.origin(object), offset).second +
                    (std::ranges::count(shared, lock) != 0 ? " (shared)" : ""));
  }
  return names;
}

Race::Side RacingFields::side_of(const Access& access) const {
  Race::Side side{model_.sites[access.at].at, access.writes, access.dies, {}, model_.sites[access.site].missing_guard};
  const auto& [held, shared] = locks_[access.locks];
  side.is_locked = !held.empty();
  for (const SlotId lock : held) {
    const Address address = slots_[lock].address();
    if (slots_[lock].key.kind != SlotKey::Kind::Lock) continue;
    side.held.push_back({model_.field_at(machine_.origin(address.first), address.second).second, address,
                         std::ranges::count(shared, lock) != 0});
  }
  return side;
}

std::string RacingFields::describe(const Access& access) const {
  const std::vector<std::string> locks = names_of_locks(access);
  return fmt::format("the {} at {}, under {}",
                     access.dies     ? "destruction"
                     : access.writes ? "write"
                                     : "read",
                     model_.sites[access.at].at.str(),
                     locks.empty() ? "no lock" : fmt::to_string(fmt::join(locks, " and ")));
}

// The access with fewer locks is to blame. Of the other, it only matters what kind of code makes it.
std::string RacingFields::cause_of(const std::string& field, const Access& first, const Access& second) const {
  const auto innocence = [&](const Access& one) {
    const auto& [held, shared] = locks_[one.locks];
    return std::tuple(!one.dies, held.size() - shared.size(), held.size(), !one.writes, model_.sites[one.at].at);
  };
  const auto [culprit, other] = std::ranges::minmax(first, second, {}, innocence);
  return fmt::format("{} {} {} {} {} {}", field, model_.sites[culprit.at].at.str(), culprit.caller, other.caller < 0,
                     other.caller == culprit.caller, locks_[other.locks].first.empty());
}

std::vector<Event> RacingFields::note(const Access& first, const Access& second, bool doubtful) {
  const std::int64_t offset = meeting(first, second);
  const std::string name = first.dies && second.dies && offset == 0
                               ? model_.objects[origin_of(first)].name
                               : model::name_in_source(model_, origin_of(first), offset);
  const auto [one, other] = std::minmax(model_.sites[first.at].at, model_.sites[second.at].at);
  if (!doubtful) {
    noted_.emplace(first.slot, offset, whence(first), whence(second));
    observed_.racing.insert(name);
  }
  const auto [low, high] = std::minmax({side_of(first), side_of(second)});
  observed_.races.insert({name, slots_[first.slot].address().first, {low, high}});
  observed_.gaps.insert(
      gap_of_race(name, one, other, (model_.sites[first.site].criteria | model_.sites[second.site].criteria)));
  std::vector<Event> events;
  for (Concern concern : concerns(first, second)) {
    // An access that the code may not make is the cause of no finding.
    if (model_.spec.scan_rules && concern.kind == Concern::Kind::DataRace && !first.doubtful && !second.doubtful)
      concern.cause = cause_of(name, first, second);
    events.push_back(
        {concern,
         fmt::format("Data race on {}: {}, and {}, are unordered.", name, describe(first), describe(second)),
         {},
         {name}});
  }
  return events;
}

}  // namespace riffle::semantics
