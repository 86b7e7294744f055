#include "verdicts/hints.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace riffle::verdicts {
namespace {

std::string advice(const Stretch& stretch) {
  const Step& from = stretch.from;
  const Step& to = stretch.to;
  if (from.primitive == Primitive::Lock) {
    return fmt::format("Take {} at {} and {} at {} in one step, as std::scoped_lock does.", from.cell, from.at.str(),
                       to.cell, to.at.str());
  }
  const auto access = [](const Step& step) {
    return step.primitive == Primitive::Call ? "call" : step.writes() ? "write" : "read";
  };
  const char* use = access(to);
  if (stretch.suspends_at.known()) {
    return fmt::format(
        "Test {} again after the co_await at {}: what was read at {} may have changed before the {} at {}.", from.cell,
        stretch.suspends_at.str(), from.at.str(), use, to.at.str());
  }
  return fmt::format("Make the {} at {} and the {} at {} {}one critical section.", access(from), from.at.str(), use,
                     to.at.str(), from.location == to.location && from.atomic ? "one compare-exchange, or " : "");
}

// The search that checks a hint lets no other thread run during a stretch. The nearest to that in real code is one
// mutex for all of the stretches.
std::string mutex_advice(const std::vector<Stretch>& stretches) {
  std::set<std::string> cells;
  std::set<std::string> locks;
  for (const Stretch& stretch : stretches) {
    if (stretch.suspends_at.known()) continue;
    cells.insert(stretch.from.cell);
    locks.insert(stretch.locks.begin(), stretch.locks.end());
  }
  if (cells.empty()) return {};
  return fmt::format(
      " All writers of {} must take one and the same mutex{}.", fmt::join(cells, " and "),
      locks.empty() ? ""
                    : fmt::format(": {0}, or a new one that is always taken before {0}", fmt::join(locks, " or ")));
}

std::string places_of(const std::vector<const Remedy*>& remedies) {
  constexpr std::size_t kMaxPlaces = 6;
  std::set<Location> sorted;
  for (const Remedy* remedy : remedies) sorted.insert(remedy->to);
  std::vector<std::string> places;
  for (const Location& at : sorted) places.push_back(at.str());
  if (places.size() > kMaxPlaces) {
    places.resize(kMaxPlaces);
    places.back() = fmt::format("{} more lines", sorted.size() - kMaxPlaces + 1);
  }
  const std::string last = places.back();
  places.pop_back();
  return places.empty() ? last : fmt::format("{} and {}", fmt::join(places, ", "), last);
}

/// For remedies that differ only in `to`.
std::string advice(const std::vector<const Remedy*>& alike) {
  const auto& [kind, from, to, mutex, subject] = *alike[0];
  const std::string places = places_of(alike);
  switch (kind) {
    case Remedy::Kind::KeepLock:
      return fmt::format("Hold {}, which is released at {}, until after the use at {}.", mutex, from.str(), places);
    case Remedy::Kind::CopyOwner:
      return fmt::format("Or copy the shared_ptr before the unlock at {}, and keep the copy until after the use at {}.",
                         from.str(), places);
    case Remedy::Kind::TakeLock:
      return mutex.empty() ? fmt::format("Take one and the same mutex at {}.", places)
                           : fmt::format("Take {} at {}, as other accesses to {} do.", mutex, places, subject);
    case Remedy::Kind::LockForWrite:
      return fmt::format("Hold {} exclusively at {}, since that writes {}.", mutex, places, subject);
    case Remedy::Kind::OneSection:
      return fmt::format(
          "Make the read at {} and the use at {} one critical section. All writers of {} must take the same mutex.",
          from.str(), places, subject);
    case Remedy::Kind::JoinEarlier:
    case Remedy::Kind::Join: break;
  }
  return fmt::format(
      "Wait for the end of the task that starts at {} before {} dies at {}.{}", from.str(), subject, places,
      kind == Remedy::Kind::Join ? ""
                                 : " If a member joins it, declare that member last: members die in reverse order.");
}

Hint hint_for(const std::vector<Remedy>& remedies, bool checked) {
  Hint hint{.checked = checked};
  std::map<std::tuple<Remedy::Kind, std::string, Location>, std::vector<const Remedy*>> groups;
  for (const Remedy& remedy : remedies) {
    const bool at_access = remedy.kind == Remedy::Kind::TakeLock || remedy.kind == Remedy::Kind::LockForWrite;
    groups[{remedy.kind, remedy.mutex, at_access ? Location{} : remedy.from}].push_back(&remedy);
    if (std::ranges::count(hint.stretches, std::pair(remedy.from, remedy.to)) == 0)
      hint.stretches.emplace_back(remedy.from, remedy.to);
  }
  std::vector<std::string> sentences;
  for (const auto& [key, alike] : groups) sentences.push_back(advice(alike));
  hint.message = fmt::to_string(fmt::join(sentences, " "));
  return hint;
}

std::string advice(const StrongerOrder& change) {
  constexpr std::array kOrders{"", "relaxed", "acquire", "release", "acq_rel", "seq_cst"};
  constexpr std::array kAccesses{"the load of ", "the store to ", "the read-modify-write of ",
                                 "the failure of the compare-exchange of ", "the fence"};
  return fmt::format("{} for {}{} at {}", kOrders[static_cast<std::size_t>(change.order)],
                     kAccesses[static_cast<std::size_t>(change.where.kind)], change.cell, change.where.at.str());
}

Hint hint_for(const std::vector<StrongerOrder>& orders, bool checked) {
  Hint hint{.checked = checked};
  std::vector<std::string> changes;
  for (const StrongerOrder& change : orders) {
    changes.push_back(advice(change));
    hint.stretches.emplace_back(change.where.at, change.where.at);
  }
  hint.message = fmt::format("{}{}.", kUseOrder, fmt::join(changes, ", and memory_order_"));
  return hint;
}

}  // namespace

Hint hint_for(const Repair& repair) {
  if (!repair.orders.empty()) return hint_for(repair.orders, repair.checked);
  if (!repair.remedies.empty()) return hint_for(repair.remedies, repair.checked);
  Hint hint{.checked = repair.checked};
  std::vector<std::string> sentences;
  for (const Stretch& stretch : repair.stretches) {
    if (std::ranges::count(sentences, advice(stretch)) != 0) continue;
    sentences.push_back(advice(stretch));
    hint.stretches.emplace_back(stretch.from.at, stretch.to.at);
  }
  const bool crossed = repair.stretches[0].from.primitive == Primitive::Lock;
  hint.message = fmt::format("{}{}", fmt::join(sentences, " "),
                             crossed ? " Or take them in one order everywhere." : mutex_advice(repair.stretches));
  return hint;
}

}  // namespace riffle::verdicts
