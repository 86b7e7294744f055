#include "interleave/model/life.hpp"

#include <algorithm>

#include "interleave/model/model.hpp"

#include "interleave/model/hash.hpp"

namespace riffle::model {

std::int64_t owning_offset(std::int64_t offset) {
  return offset < kShadowBase ? offset : (offset - kShadowBase) / kShadowScale;
}

std::string name_in_source(const Model& model, ObjectId object, std::int64_t offset) {
  const auto [field, name] = model.field_at(object, offset);
  return field && field->part != Field::Part::Whole ? field->name : name;
}

std::optional<Fault> Life::use(std::int64_t offset, std::int64_t size, bool writes) {
  const std::int64_t begin = owning_offset(offset);
  const std::int64_t end = offset < kShadowBase ? offset + std::max<std::int64_t>(size, 1) : begin + 1;
  const auto covers = [&](const Death& death) { return death.begin < end && begin < death.end; };
  if (writes) std::erase_if(deaths_, [&](const Death& one) { return one.by == LifeEvent::Vacate && covers(one); });
  const auto death = std::ranges::find_if(deaths_, covers);
  if (death == deaths_.end()) return std::nullopt;
  return Fault{death->by == LifeEvent::Free ? Fault::Kind::Freed : Fault::Kind::Destroyed, death->at, false,
               death->end - death->begin};
}

std::optional<Fault> Life::change(LifeEvent event, std::int64_t offset, std::int64_t size, std::int64_t from,
                                  SiteId at) {
  using enum LifeEvent;
  if (event == Dying) return use(offset, 1, false);
  if (event == Invalidate || event == MayInvalidate || event == Rehash || event == Bound) {
    if (event == Bound) lender_at(offset).end = offset + from;
    if (event != Bound) invalidate(offset, size, from, event != MayInvalidate, at);
    return std::nullopt;
  }
  const std::int64_t begin = owning_offset(offset);
  const std::int64_t end = offset < kShadowBase ? offset + size : begin;
  const auto freed = std::ranges::find_if(
      deaths_, [&](const Death& one) { return one.by == Free && one.begin <= begin && begin < one.end; });
  if (freed != deaths_.end()) return Fault{Fault::Kind::Freed, freed->at};
  // A local's scope and its function may both end it. The first is its death.
  const auto ended = [&](const Death& one) { return one.by == End && one.begin == begin && one.end == end; };
  if (begin == end || (event == End && std::ranges::any_of(deaths_, ended))) return std::nullopt;
  std::erase_if(deaths_, [&](const Death& one) {
    const bool inside = begin <= one.begin && one.end <= end;
    return inside || (event == Begin && one.by == Vacate && one.begin < end && begin < one.end);
  });
  if (event == Begin) return std::nullopt;
  const Death death{begin, end, event, at};
  deaths_.insert(std::ranges::upper_bound(deaths_, death), death);
  return std::nullopt;
}

Life::Lender& Life::lender_at(std::int64_t offset) {
  const auto at = std::ranges::lower_bound(lenders_, offset, {}, &Lender::offset);
  return at != lenders_.end() && at->offset == offset ? *at : *lenders_.insert(at, {.offset = offset});
}

void Life::invalidate(std::int64_t offset, std::int64_t size, std::int64_t from, bool surely, SiteId at) {
  const std::int64_t first = from == 0 ? -kAll : offset + from;
  for (Lender& lender : lenders_) {
    if (lender.offset < offset || lender.offset >= offset + size) continue;
    for (Generation& generation : lender.generations) {
      const Generation before = generation;
      generation.doubtful_from = std::min(generation.doubtful_from, first);
      if (surely) generation.invalid_from = std::min(generation.invalid_from, first);
      if (generation != before) lender.invalidated_at = at;
    }
  }
}

std::optional<int> Life::current(std::int64_t lender) const {
  const auto found = std::ranges::find(lenders_, lender, &Lender::offset);
  if (found == lenders_.end() || found->generations.empty() || found->generations[found->current] != Generation{})
    return std::nullopt;
  return found->current;
}

int Life::lend(std::int64_t lender, int generations, bool& wrapped) {
  if (const std::optional<int> valid = current(lender)) return *valid;
  Lender& from = lender_at(lender);
  wrapped = std::ssize(from.generations) == generations;
  from.current = from.generations.empty() ? 0 : (from.current + 1) % generations;
  if (!wrapped) from.generations.emplace_back();
  from.generations[from.current] = {};
  return from.current;
}

std::optional<Fault> Life::redeem(std::int64_t lender, int generation, std::int64_t position, bool accesses) const {
  const auto found = std::ranges::find(lenders_, lender, &Lender::offset);
  if (found == lenders_.end() || generation >= std::ssize(found->generations)) return std::nullopt;
  const auto [doubtful_from, invalid_from] = found->generations[generation];
  if (position >= doubtful_from) return Fault{Fault::Kind::Invalidated, found->invalidated_at, position < invalid_from};
  const bool before_first = found->end != kAll && position < found->offset;
  if (accesses && (position >= found->end || before_first)) return Fault{Fault::Kind::PastTheEnd};
  return std::nullopt;
}

std::uint64_t Life::hash() const {
  std::uint64_t all = 0;
  for (const Death& death : deaths_) all = hash_of(all, death.begin, death.end, death.at);
  for (const Lender& lender : lenders_)
    all = hash_of(all, lender.offset, lender.end, lender.current, lender.generations, lender.invalidated_at);
  return all;
}

}  // namespace riffle::model
