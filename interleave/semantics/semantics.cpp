#include "interleave/semantics/semantics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "interleave/semantics/action.hpp"

namespace riffle::semantics {

using machine::Operation;
using model::Reason;
using model::Value;
using Kind = Operation::Kind;
using Status = Outlook::Status;

namespace {

// Past these a handler's unseen work is cut into several moves, so that the search can mind its budgets.
constexpr std::size_t kMaxUnseenSteps = 2'000;
constexpr std::size_t kMaxSetupSteps = 200'000;

bool weak(const model::Instruction& instruction) {
  const auto weak_order = [](model::Order order) {
    return order != model::Order::Plain && order != model::Order::Sequential;
  };
  return instruction.opcode != model::Opcode::Fence &&
         (weak_order(instruction.order) || weak_order(instruction.failure_order));
}

bool stores_differ(const Access& first, const Access& second) {
  return first.store && second.store && (first.value != second.value || first.value.is(Value::Kind::Unknown));
}

bool same_effect(const Move& a, const Move& b) {
  return a.writes == b.writes && a.events == b.events && a.subjects == b.subjects && a.spurious == b.spurious &&
         a.halts == b.halts && a.rounds == b.rounds;
}

}  // namespace

Semantics::Semantics(machine::Machine& machine, Lessons& lessons, Rules rules)
    : machine_(machine),
      model_(machine.model()),
      lessons_(lessons),
      rules_(std::move(rules)),
      slots_(machine, lessons),
      cells_(machine, slots_, lessons, observed_),
      doubt_(slots_.of(SlotKey::Kind::Doubt)) {
  records_.intern({});
  lines_.intern({});
  const spec::Declarations& spec = model_.spec;
  bool any_pooled = false;
  for (int handler = 0; handler < std::ssize(spec.handlers); ++handler) {
    if (!model_.handlers[handler]) continue;
    any_pooled = any_pooled || spec.pooled(spec.handlers[handler]);
    for (int instance = 0; instance < spec.instances(spec.handlers[handler]); ++instance) {
      identities_.push_back({handler, instance});
    }
  }
  for (int request = 0; any_pooled && request < spec.pool; ++request)
    identities_.push_back({Identity::kPooled, request});
  weak_orders_ = !spec.sequential && !rules_.atomic_steps &&
                 std::ranges::any_of(model_.functions,
                                     [](const auto& function) { return std::ranges::any_of(function.code, weak); });
}

bool Semantics::silent(ThreadId thread, const Record& record) {
  if (record.phase != Record::Phase::Running) return false;
  if (thread == kSetupThread) return true;
  const Operation& pending = machine_.pending(record.local);
  if (pending.kind == Kind::Read) {
    return std::ranges::none_of(slots_.covering(pending.address.id, pending.address.bits, pending.size),
                                [&](SlotId slot) { return slots_.read_is_visible(slot, pending.site); });
  }
  return pending.kind >= Kind::Self && pending.kind != Kind::Pause && !(pending.kind == Kind::Gap && pending.gap.stops);
}

std::vector<Draft> Semantics::perform(const Draft& from, ThreadId thread, Outlook& outlook, bool narrate) {
  std::vector<Draft> outcomes;
  Choices choices;
  do {
    Draft draft = from;
    if (Action(*this, draft, thread, choices, outlook, narrate).perform()) outcomes.push_back(std::move(draft));
  } while (choices.advance());
  return outcomes;
}

// Depth first, so that meeting a draft again on the current path tells a loop from two ways to one place.
std::vector<Draft> Semantics::settle(std::vector<Draft> drafts, bool narrate, LoopCuts* cuts) {
  std::vector<Draft> settled;
  std::vector<std::pair<Draft, std::size_t>> open;
  for (auto draft = drafts.rbegin(); draft != drafts.rend(); ++draft) open.emplace_back(std::move(*draft), 0);
  std::set<std::tuple<Assignments, std::size_t, bool, Rounds>> seen;
  using Visit = std::pair<const void*, model::SiteId>;  // an entry of `seen`, and the loop that it is a test of
  std::vector<Visit> path;
  for (std::size_t steps = 0; !open.empty(); ++steps) {
    auto [draft, depth] = std::move(open.back());
    open.pop_back();
    path.resize(depth);
    while (!draft.unsettled.empty() && !silent(draft.unsettled.back(), record(draft.unsettled.back(), draft))) {
      draft.unsettled.pop_back();
    }
    const bool setting_up = !draft.unsettled.empty() && draft.unsettled.back() == kSetupThread;
    if (draft.unsettled.empty() || draft.move.halts || steps > (setting_up ? kMaxSetupSteps : kMaxUnseenSteps)) {
      settled.push_back(std::move(draft));
      continue;
    }
    const ThreadId thread = draft.unsettled.back();
    const Operation& pending = machine_.pending(record(thread, draft).local);
    if (pending.kind == Kind::Pause) steps += kMaxSetupSteps / 100;
    if (pending.kind == Kind::Choose || (pending.in_loop && !setting_up)) {
      const auto [entry, added] =
          seen.emplace(draft.move.writes, draft.move.events.size(), draft.move.spurious, draft.move.rounds);
      if (!added) {
        if (!setting_up && std::ranges::count(path, &*entry, &Visit::first) != 0) settled.push_back(std::move(draft));
        continue;
      }
      const bool counts = cuts && pending.tests_count && (!cuts->only_those || cuts->loops.contains(pending.at));
      if (counts && std::ranges::count(path, pending.at, &Visit::second) > cuts->rounds) {
        cuts->loops.insert(pending.at);
        continue;
      }
      path.emplace_back(&*entry, counts ? pending.at : 0);
    }
    if (mind_budget) mind_budget();
    Outlook unseen;
    std::vector<Draft> outcomes = perform(draft, thread, unseen, narrate);
    for (auto next = outcomes.rbegin(); next != outcomes.rend(); ++next)
      open.emplace_back(std::move(*next), path.size());
  }
  return settled;
}

Outlook Semantics::look(ThreadId thread, Reader& state, bool narrate) {
  const Record& current = record(thread, state);
  Outlook outlook{.mid_update = current.mid_update};
  if (current.phase == Record::Phase::Absent) return outlook;
  const SlotId turn = slots_.of(SlotKey::Kind::Turn);
  if (rules_.atomic_steps || !rules_.stretches.empty()) {
    const std::int64_t holder = slots_.value(state.get(turn)).bits;
    if (holder != 0 && holder != thread + 1)
      return {.mid_update = current.mid_update, .status = Status::Held, .progress = true};
  }
  outlook.status = Status::Ready;
  Draft start(state);
  start.unsettled.push_back(thread);
  for (Draft& draft : settle(perform(start, thread, outlook, narrate), narrate)) {
    if (rules_.atomic_steps && ends_atomic_step(record(thread, draft), machine_)) draft.set(turn, 0);
    if (!rules_.stretches.empty()) pass_turn(thread, current, draft);
    note_arguments(thread, draft);
    Move& move = draft.move;
    outlook.progress = outlook.progress || (move.progress && !move.spurious);
    outlook.eventful = outlook.eventful || !move.events.empty();
    if (std::ranges::none_of(outlook.moves, [&](const Move& other) { return same_effect(move, other); })) {
      outlook.moves.push_back(std::move(move));
    }
  }
  // Every way on contradicts what is known of a shared unknown.
  if (outlook.moves.empty() && outlook.status == Status::Ready) outlook.status = Status::Cut;
  outlook.progress = outlook.progress || outlook.status == Status::Cut;
  if (!rules_.atomic_steps) fill_race_masks(outlook);
  return outlook;
}

bool Semantics::truncates(Reader& state) {
  return rules_.max_ops && slots_.value(state.get(slots_.of(SlotKey::Kind::Ops))).bits >= *rules_.max_ops;
}

// The Turn slot's id is the stretch that its holder is in, from 1. A library's own operations have no number.
void Semantics::pass_turn(ThreadId thread, const Record& before, Draft& after) {
  const auto point = [&](const Record& of) {
    if (of.phase != Record::Phase::Running) return AtomicStretch::Point();
    const Operation& pending = machine_.pending(of.local);
    return AtomicStretch::Point(model_.sites[pending.site].op, model_.sites[pending.at].at);
  };
  const SlotId turn = slots_.of(SlotKey::Kind::Turn);
  const std::uint32_t inside = slots_.value(after.get(turn)).id;
  const Record& next = record(thread, after);
  after.set(turn, 0);
  for (std::uint32_t number = 1; const AtomicStretch& stretch : rules_.stretches) {
    const bool begun = point(before) == stretch.first || (inside == number && point(before) != stretch.last);
    const bool goes_on = point(next).first == 0 || stretch.later.contains(point(next));
    if (begun && goes_on && !ends_atomic_step(next, machine_))
      after.set(turn, slots_.content({.id = number, .bits = thread + 1}));
    ++number;
  }
}

void Semantics::note_arguments(ThreadId thread, Draft& draft) {
  if (draft.arguments.empty()) return;
  const Record& after = record(thread, draft);
  if (after.phase == Record::Phase::Running && machine_.pending(after.local).kind == Kind::Abandon) return;
  for (const auto& [unknown, left] : draft.arguments) {
    const model::Domain values = model_.unknowns[unknown].domain.intersect(machine_.domains()[left]);
    for (const std::int64_t value : values.few() ? values.values() : std::vector<std::int64_t>())
      observed_.arguments[unknown].insert(value);
  }
}

bool Semantics::fair(ThreadId thread, const Record& record) const {
  const spec::Declarations& spec = model_.spec;
  const int handler = record.phase == Record::Phase::Running ? record.handler : identities_[thread].handler;
  if (handler != Identity::kPooled) return !spec.handlers[handler].unfair;
  return std::ranges::any_of(spec.handlers, [&](const spec::Handler& one) { return spec.pooled(one) && !one.unfair; });
}

OperationKey Semantics::operation_of(ThreadId thread, const Record& record, const Outlook& outlook) const {
  if (record.phase != Record::Phase::Running) return {identities_[thread].handler};
  const Operation& pending = machine_.pending(record.local);
  OperationKey key{record.handler, pending.site, pending.at};
  for (const Access& access : outlook.accesses) {
    if (!access.writes) continue;
    for (const int instance : slots_[access.slot].instances) {
      for (int index = 0; const spec::Property& property : model_.spec.properties)
        key.properties |= PropertySet{std::ranges::count(property.cells, cells_.instances()[instance].cell) != 0}
                          << index++;
    }
  }
  return key;
}

std::vector<Hold> Semantics::held(const Record& record) const {
  std::vector<Hold> holds;
  for (const SlotId lock : record.locks) {
    if (slots_[lock].key.kind != SlotKey::Kind::Data)
      holds.push_back({lock, std::ranges::count(record.shared, lock) != 0});
  }
  return holds;
}

std::optional<Hold> Semantics::awaited(const Record& record) {
  if (record.phase != Record::Phase::Running) return std::nullopt;
  const Operation& pending = machine_.pending(record.local);
  if (pending.kind != Kind::Lock) return std::nullopt;
  const auto mode = static_cast<model::LockMode>(pending.variant);
  const SlotKey::Kind kind = mode == model::LockMode::Strand ? SlotKey::Kind::Strand : SlotKey::Kind::Lock;
  return Hold{slots_.of(kind, pending.address.id, pending.address.bits), mode == model::LockMode::Shared};
}

bool Semantics::carded(const Slot& slot) const {
  return std::ranges::any_of(slot.instances,
                             [&](int instance) { return !lessons_.raced.contains(cells_.instances()[instance].cell); });
}

void Semantics::fill_race_masks(Outlook& outlook) {
  constexpr int kBuckets = 12;
  enum Class : std::uint8_t { Any, Write, Plain, PlainWrite, Store };
  for (const Access& access : outlook.accesses) {
    const Slot& slot = slots_[access.slot];
    const bool carded = this->carded(slot);
    if (slot.ordinal < 0 ? slot.instances.empty() : !carded && model_.spec.sequential) continue;
    // A declared cell may be read before anyone knows that it is written, so its bucket is fixed otherwise.
    const int bucket =
        (slot.instances.empty() ? slot.ordinal + static_cast<int>(cells_.instances().size()) : slot.instances[0]) %
        kBuckets;
    const auto mask = [&](Class kind, bool applies) { return applies ? bit(kind * kBuckets + bucket) : 0; };
    const std::uint64_t store = mask(Store, access.store && carded);
    outlook.does |= store | mask(Any, true) | mask(Write, access.writes) | mask(Plain, !access.atomic) |
                    mask(PlainWrite, access.writes && !access.atomic);
    outlook.fears |=
        store | mask(access.atomic ? (access.writes ? Plain : PlainWrite) : (access.writes ? Any : Write), true);
  }
}

std::string Semantics::name_of(const Address& address) const {
  return model_.field_at(machine_.origin(address.first), address.second).second;
}

bool Semantics::may_race(const Access& first, const Access& second) const {
  if (first.slot != second.slot || !(first.writes || second.writes)) return false;
  if (first.atomic && second.atomic) return stores_differ(first, second) && carded(slots_[first.slot]);
  return carded(slots_[first.slot]) ||
         !(model_.spec.sequential || data_races_.contains({first.slot, first.site, first.at, second.site, second.at}));
}

std::optional<Event> Semantics::race(const Access& first, const Access& second) {
  if (!may_race(first, second)) return std::nullopt;
  const Slot& slot = slots_[first.slot];
  const bool data_race = !first.atomic || !second.atomic;
  const auto [one, other] = std::minmax(model_.sites[first.at].at, model_.sites[second.at].at);
  const std::string places = fmt::format("{} and {}", one.str(), other.str());
  if (data_race && !model_.spec.sequential) {
    data_races_.insert({first.slot, first.site, first.at, second.site, second.at});
    const std::string name =
        slot.instances.empty() ? name_of(slot.address()) : cells_.instances()[slot.instances[0]].name;
    observed_.gaps.insert(
        {Reason::DataRace, one,
         fmt::format("The accesses to {} at {} are a data race, so the compiler need not keep their order. "
                     "Guard them with one mutex or make it atomic; "
                     "riffle::assume_sequential_consistency() waives this.",
                     name, places),
         model_.sites[first.site].criteria | model_.sites[second.site].criteria});
  }
  for (const int index : slot.instances) {
    const Instance& instance = cells_.instances()[index];
    if (lessons_.raced.contains(instance.cell)) continue;
    return Event{{Concern::Kind::Race, instance.cell},
                 data_race
                     ? fmt::format("Data race: the accesses to {} at {} are unordered, and one is a write.",
                                   instance.name, places)
                     : fmt::format("Write order: the stores to {} at {} are unordered and write different values.",
                                   instance.name, places)};
  }
  return std::nullopt;
}

bool Semantics::may_overlap(ThreadId first, ThreadId second) const {
  const auto follows = [&](const auto& self, int later, int earlier) -> bool {
    return later >= 0 && std::ranges::any_of(model_.spec.handlers[later].after, [&](int before) {
             return before == earlier || self(self, before, earlier);
           });
  };
  const Identity& a = identities_[first];
  const Identity& b = identities_[second];
  return first != second && !(b.parent < 0 && follows(follows, a.handler, b.handler)) &&
         !(a.parent < 0 && follows(follows, b.handler, a.handler));
}

}  // namespace riffle::semantics
