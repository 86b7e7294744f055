#include "interleave/search/symmetry.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <utility>

#include "interleave/semantics/slot_contents.hpp"

namespace riffle::search {

using Kind = semantics::SlotKey::Kind;

namespace {

bool takes_its_number(const spec::Handler& handler) {
  return handler.arguments &&
         std::ranges::count(*handler.arguments, spec::Argument::Kind::InstanceIndex, &spec::Argument::kind) != 0;
}

bool asks_for_own_id(const model::Function& function) {
  return std::ranges::count(function.code, model::Opcode::Self, &model::Instruction::opcode) != 0;
}

}  // namespace

std::vector<Group> symmetric_threads(semantics::Semantics& semantics, std::span<const semantics::Assignments> initial) {
  const spec::Declarations& spec = semantics.model().spec;
  if (semantics.records_calls() || std::ranges::any_of(semantics.model().functions, asks_for_own_id)) return {};
  const bool pool_is_numbered = std::ranges::any_of(
      spec.handlers, [&](const spec::Handler& handler) { return spec.pooled(handler) && takes_its_number(handler); });
  std::map<std::pair<int, std::vector<semantics::Content>>, Group> by_start;
  for (ThreadId thread = 0; thread < std::min(semantics.threads(), FewThreads::kCapacity); ++thread) {
    const semantics::Identity& who = semantics.identity(thread);
    if (who.parent >= 0 || who.handler == semantics.model().constructors || semantics.makes_first_call(thread))
      continue;
    if (who.handler == semantics::Identity::kPooled ? pool_is_numbered : takes_its_number(spec.handlers[who.handler]))
      continue;
    const semantics::SlotId slot = semantics.slots().of(Kind::Thread, thread);
    std::vector<semantics::Content> records;
    for (const semantics::Assignments& state : initial)
      records.push_back(std::ranges::find(state, slot, &semantics::Assignments::value_type::first)->second);
    by_start[{who.handler, std::move(records)}].push_back(thread);
  }
  // Objects and unknowns that a thread shared at its start are named after it, so it cannot be renamed.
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

Renaming no_renaming() {
  Renaming renaming;
  std::iota(renaming.begin(), renaming.end(), 0);
  return renaming;
}

Symmetry::Symmetry(semantics::Semantics& semantics, Layout& layout, const std::vector<Group>& groups)
    : slots_(semantics.slots()), layout_(layout), groups_(groups) {
  for (const Group& group : groups) {
    for (std::size_t index = 1; index < group.size(); ++index) {
      neighbours_[group[index]].before = group[index - 1];
      neighbours_[group[index - 1]].after = group[index];
    }
    for (const ThreadId thread : group) {
      record_slots_[thread] = slots_.of(Kind::Thread, thread);
      members_.insert(thread);
    }
  }
}

ThreadSet Symmetry::peers(ThreadId thread) const {
  ThreadSet all = ThreadSet::of(thread);
  for (const Group& group : groups_) {
    if (std::ranges::count(group, thread) == 0) continue;
    for (const ThreadId peer : group) all.insert(peer);
  }
  return all;
}

bool Symmetry::admit(const MemoEntry& memo) {
  if (!members_.contains(memo.thread)) return true;
  for (const semantics::Move& move : memo.moves) {
    for (const auto& [slot, content] : move.writes) {
      switch (slots_[slot].key.kind) {
        case Kind::Lock:
        case Kind::Strand:
        case Kind::Waiters:
        case Kind::CurrentReads:
          if (std::ranges::count(namings_, slot, &Naming::slot) == 0) namings_.push_back({.slot = slot});
          break;
        case Kind::StrandQueue:
        case Kind::ThreadStatus:
        case Kind::Anchors:
        case Kind::Made:
        case Kind::Changes:
        case Kind::Turn:
        case Kind::WeakMemory:
        case Kind::Call:
        case Kind::Wrote:
        case Kind::Crowded:
          if (slots_[slot].key.kind == Kind::StrandQueue && content == 0) break;
          members_ &= ~FewThreads(peers(memo.thread));
          std::erase_if(groups_, [&](const Group& group) { return std::ranges::count(group, memo.thread) != 0; });
          return false;
        case Kind::Data:
        case Kind::Published:
        case Kind::Thread:
        case Kind::Finished:
        case Kind::Started:
        case Kind::Anchor:
        case Kind::Clock:
        case Kind::Ops:
        case Kind::HeldBack:
        case Kind::Doubt: break;
      }
    }
  }
  return true;
}

void Symmetry::refresh() {
  for (const Group& group : groups_) {
    for (const ThreadId thread : group) records_[thread] = layout_.field(record_slots_[thread]);
  }
  named_at_first_.clear();
  naming_bits_.assign(layout_.words(), 0);
  naming_at_.resize(64 * layout_.words());
  for (std::uint32_t index = 0; Naming & naming : namings_) {
    naming.field = layout_.field(naming.slot);
    for (const semantics::Content content : layout_.contents(naming.slot).subspan(naming.by_code.size())) {
      // A set of threads is stored as a lock with only readers is.
      const auto lock = semantics::LockState::unpack(slots_.value(content), slots_);
      const Mention mention{FewThreads(lock.holders()),
                            lock.owner ? lock.depth : -std::int64_t{slots_.value(content).id}};
      naming.codes.emplace(mention, naming.by_code.size());
      naming.by_code.push_back(mention);
    }
    if (naming.by_code[0].first.empty()) {
      naming_bits_[naming.field.word] |= naming.field.bits();
      std::fill_n(&naming_at_[std::size_t{64} * naming.field.word + naming.field.shift],
                  std::popcount(naming.field.mask), index);
    } else {
      named_at_first_.push_back(index);
    }
    ++index;
  }
}

std::span<const std::uint32_t> Symmetry::mentions_in(const Word* state) const {
  thread_local std::vector<std::uint32_t> storage;
  if (storage.size() < namings_.size()) storage.resize(namings_.size());
  std::uint32_t* const found = storage.data();
  std::size_t count = 0;
  for (const std::uint32_t index : named_at_first_) found[count++] = index;
  for (std::size_t word = 0; word < naming_bits_.size(); ++word) {
    for (Word rest = state[word] & naming_bits_[word]; rest != 0; rest &= ~namings_[found[count++]].field.bits())
      found[count] = naming_at_[64 * word + std::countr_zero(rest)];
  }
  return {found, count};
}

// Sets the renaming of members only. False if it moves none.
bool Symmetry::order(const Word* state, std::span<const std::uint32_t> mentions, Renaming& renaming) const {
  // A key is a thread's record, then a bit for each slot that names it, then its number.
  constexpr int kThreadBits = 6;
  constexpr int kNamingBits = 27;
  std::array<Word, FewThreads::kCapacity> keys;  // Set before use
  for (const Group& group : groups_) {
    for (const ThreadId thread : group)
      keys[thread] = Word{records_[thread].of(state)} << (kThreadBits + kNamingBits) | thread;
  }
  for (const std::uint32_t index : mentions) {
    const Naming& naming = namings_[index];
    for (const ThreadId thread : naming.by_code[naming.field.of(state)].first& members_)
      keys[thread] ^= Word{1} << (kThreadBits + index % kNamingBits);
  }
  bool moved = false;
  for (const Group& group : groups_) {
    if (std::ranges::is_sorted(group, {}, [&](ThreadId thread) { return keys[thread]; })) {
      for (const ThreadId thread : group) renaming[thread] = static_cast<std::uint8_t>(thread);
      continue;
    }
    moved = true;
    for (const ThreadId thread : group) {
      std::size_t rank = 0;
      for (const ThreadId other : group) rank += keys[other] < keys[thread] ? 1 : 0;
      renaming[thread] = static_cast<std::uint8_t>(group[rank]);
    }
  }
  return moved;
}

bool Symmetry::sort(Word* state, ThreadId mover) const {
  if (const auto mentions = namings_.empty() ? std::span<const std::uint32_t>() : mentions_in(state);
      !mentions.empty()) {
    Renaming renaming;  // Set before use
    return !order(state, mentions, renaming) || try_rename(state, mentions, renaming);
  }
  if (!members_.contains(mover)) return true;
  // Only its own record can be out of place.
  const Word record = records_[mover].of(state);
  const auto shift = [&](int Neighbours::* side, auto misplaced) {
    for (int next = neighbours_[mover].*side; next >= 0 && misplaced(records_[next].of(state), record);
         next = neighbours_[next].*side)
      records_[std::exchange(mover, next)].set(state, records_[next].of(state));
  };
  shift(&Neighbours::after, std::less());
  shift(&Neighbours::before, std::greater());
  records_[mover].set(state, record);
  return true;
}

Renaming Symmetry::sorting(const Word* state) const {
  Renaming renaming = no_renaming();
  order(state, mentions_in(state), renaming);
  return renaming;
}

Symmetry::Mention Symmetry::renamed(Mention mention, const Renaming& renaming) const {
  FewThreads threads = mention.first & ~members_;
  for (const ThreadId thread : mention.first& members_) threads.insert(renaming[thread]);
  return {threads, mention.second};
}

bool Symmetry::try_rename(Word* state, std::span<const std::uint32_t> mentions, const Renaming& renaming) const {
  // All codes are found before any is set, since a failure must leave the state as it is.
  thread_local std::vector<std::pair<const BitField*, Word>> changes;
  changes.clear();
  for (const std::uint32_t index : mentions) {
    const Naming& naming = namings_[index];
    const Mention& before = naming.by_code[naming.field.of(state)];
    const Mention after = renamed(before, renaming);
    if (after == before) continue;
    const auto code = naming.codes.find(after);
    if (code == naming.codes.end()) return false;
    changes.emplace_back(&naming.field, code->second);
  }
  for (const auto& [field, code] : changes) field->set(state, code);
  std::array<Word, FewThreads::kCapacity> records;  // Set before use
  for (const Group& group : groups_) {
    for (const ThreadId thread : group) records[renaming[thread]] = records_[thread].of(state);
    for (const ThreadId thread : group) records_[thread].set(state, records[thread]);
  }
  return true;
}

bool Symmetry::rename(Word* state, const Renaming& renaming) {
  for (const Naming& naming : namings_) {
    auto lock = semantics::LockState::unpack(slots_.value(layout_.content(naming.slot, state)), slots_);
    const auto name = [&](ThreadId thread) { return members_.contains(thread) ? renaming[thread] : thread; };
    if (lock.owner) lock.owner = name(*lock.owner);
    for (const ThreadId reader : std::exchange(lock.readers, {})) lock.readers.insert(name(reader));
    layout_.code(naming.slot, slots_.content(lock.pack(slots_)));
  }
  refresh();
  return !layout_.overflowed() && try_rename(state, mentions_in(state), renaming);
}

FewThreads Symmetry::twins(const Word* state) const {
  FewThreads found;
  for (const Group& group : groups_) {
    for (std::size_t index = 1; index < group.size(); ++index) {
      const ThreadId one = group[index - 1];
      const ThreadId other = group[index];
      const auto names_both_or_neither = [&](const Naming& naming) {
        const FewThreads named = naming.by_code[naming.field.of(state)].first;
        return named.contains(one) == named.contains(other);
      };
      if (records_[one].of(state) == records_[other].of(state) && std::ranges::all_of(namings_, names_both_or_neither))
        found.insert(other);
    }
  }
  return found;
}

}  // namespace riffle::search
