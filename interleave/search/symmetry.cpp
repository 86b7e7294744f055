#include "interleave/search/symmetry.hpp"

#include <algorithm>
#include <array>

namespace riffle::search {

using semantics::bit;
using semantics::ThreadId;
using semantics::ThreadSet;
using Kind = semantics::SlotKey::Kind;

namespace {

bool takes_its_number(const spec::Handler& handler) {
  return handler.arguments &&
         std::ranges::count(*handler.arguments, spec::Argument::Kind::InstanceIndex, &spec::Argument::kind) != 0;
}

bool asks_who_it_is(const model::Function& function) {
  return std::ranges::count(function.code, model::Opcode::Self, &model::Instruction::opcode) != 0;
}

}  // namespace

std::vector<Group> like_threads(semantics::Semantics& semantics, std::span<const semantics::Assignments> initial) {
  const spec::Declarations& spec = semantics.model().spec;
  if (std::ranges::any_of(semantics.model().functions, asks_who_it_is)) return {};
  const bool pool_is_numbered = std::ranges::any_of(
      spec.handlers, [&](const spec::Handler& handler) { return spec.pooled(handler) && takes_its_number(handler); });
  std::map<std::pair<int, std::vector<semantics::Content>>, Group> by_start;
  for (ThreadId thread = 0; thread < semantics.threads(); ++thread) {
    const semantics::Identity& who = semantics.identity(thread);
    if (who.parent >= 0) continue;
    if (who.handler == semantics::Identity::kPooled ? pool_is_numbered : takes_its_number(spec.handlers[who.handler]))
      continue;
    const semantics::SlotId slot = semantics.slots().of(Kind::Thread, thread);
    std::vector<semantics::Content> records;
    for (const semantics::Assignments& state : initial)
      records.push_back(std::ranges::find(state, slot, &semantics::Assignments::value_type::first)->second);
    by_start[{who.handler, std::move(records)}].push_back(thread);
  }
  // What a thread's start has made or shared bears its number, just as after a step.
  for (semantics::SlotId slot = 0; slot < semantics.slots().size(); ++slot) {
    const semantics::SlotKey& key = semantics.slots()[slot].key;
    if ((key.kind == Kind::Made || key.kind == Kind::Anchors) && key.first != semantics::Semantics::kSetupThread)
      return {};
  }
  std::vector<Group> groups;
  for (auto& [start, group] : by_start) {
    if (group.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

Symmetry::Symmetry(semantics::Semantics& semantics, PackedSpace& space, const std::vector<Group>& groups)
    : slots_(semantics.slots()), layout_(space.layout()) {
  for (const Group& group : groups) {
    groups_.emplace_back();
    for (const ThreadId thread : group) {
      groups_.back().push_back({thread, {}});
      members_ |= bit(thread);
    }
  }
}

bool Symmetry::admit(const PackedSpace::Leaf& leaf) {
  if (members_ == 0) return true;
  for (const semantics::Move& move : leaf.moves) {
    for (const auto& [slot, content] : move.writes) {
      switch (slots_[slot].key.kind) {
        case Kind::Lock:
        case Kind::Strand:
        case Kind::Fresh:
          if (std::ranges::count(namings_, slot, &Naming::slot) == 0) namings_.push_back({slot, {}, {}});
          break;
        case Kind::Line:
        case Kind::Queue:
        case Kind::Life:
        case Kind::Anchors:
        case Kind::Made:
        case Kind::Turn:
          groups_.clear();
          namings_.clear();
          members_ = 0;
          return false;
        case Kind::Data:
        case Kind::Live:
        case Kind::Thread:
        case Kind::Anchor:
        case Kind::Ops:
        case Kind::Doubt: break;
      }
    }
  }
  return true;
}

void Symmetry::refresh() {
  for (std::vector<Member>& group : groups_) {
    for (Member& member : group) member.field = layout_.field(slots_.of(Kind::Thread, member.thread));
  }
  for (Naming& naming : namings_) {
    naming.field = layout_.field(naming.slot);
    for (const semantics::Content content : layout_.contents(naming.slot).subspan(naming.by_code.size())) {
      // One holder, counted from 1, or else a set.
      const model::Value& value = slots_.value(content);
      naming.by_code.push_back(value.id == 0                   ? static_cast<ThreadSet>(value.bits)
                               : value.id <= spec::kMaxThreads ? bit(static_cast<int>(value.id) - 1)
                                                               : 0);
    }
  }
}

ThreadSet Symmetry::named(const Word* state) const {
  ThreadSet threads = 0;
  for (const Naming& naming : namings_) threads |= naming.by_code[naming.field.of(state)];
  return threads;
}

void Symmetry::sort(Word* state, std::map<ThreadId, ThreadId>* origins) const {
  constexpr int kThreadBits = 8;
  const ThreadSet fixed = named(state);
  for (const std::vector<Member>& group : groups_) {
    std::array<const Member*, spec::kMaxThreads> places;
    std::array<Word, spec::kMaxThreads> records;  // each with its thread in the low bits
    std::size_t count = 0;
    bool moved = false;
    for (const Member& member : group) {
      if ((fixed & bit(member.thread)) != 0) continue;
      const Word record = Word{member.field.of(state)} << kThreadBits | member.thread;
      std::size_t at = count;
      for (; at > 0 && records[at - 1] > record; --at) records[at] = records[at - 1];
      moved = moved || at != count;
      records[at] = record;
      places[count++] = &member;
    }
    for (std::size_t at = 0; moved && at < count; ++at) {
      places[at]->field.set(state, records[at] >> kThreadBits);
      if (origins) (*origins)[places[at]->thread] = static_cast<ThreadId>(records[at] % (1 << kThreadBits));
    }
  }
}

ThreadSet Symmetry::twins(const Word* state) const {
  const ThreadSet fixed = named(state);
  ThreadSet found = 0;
  for (const std::vector<Member>& group : groups_) {
    const Member* last = nullptr;
    for (const Member& member : group) {
      if ((fixed & bit(member.thread)) != 0) continue;
      if (last && last->field.of(state) == member.field.of(state)) found |= bit(member.thread);
      last = &member;
    }
  }
  return found;
}

}  // namespace riffle::search
