#include "interleave/semantics/semantics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "interleave/machine/lifetimes.hpp"
#include "interleave/semantics/executor.hpp"
#include "interleave/semantics/lookahead.hpp"
#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics {

using machine::Operation;
using model::Value;
using Status = ThreadMoves::Status;

namespace {

// Past these a handler's invisible work is cut into several moves, so that the search can mind its budgets.
constexpr std::size_t kMaxInvisibleSteps = 2'000;
constexpr std::size_t kMaxSetupSteps = 200'000;
// A scan looks less long for other ways to set up, once it has one.
constexpr std::size_t kStepsOfMoreSetups = 20'000;

constexpr std::size_t kUsualWrites = 3;

/// Whether a thread in this state lets others run, under atomic steps.
bool ends_atomic_step(const Record& record, const machine::Machine& machine) {
  return record.phase != Record::Phase::Running ||
         machine.pending(record.local)
             .is<op::Sleep, op::Await, op::Join, op::JoinTasks, op::Exit, op::Abandon, op::Note>();
}

bool stores_differ(const Access& first, const Access& second) {
  return first.store && second.store && (first.value != second.value || first.value.is(Value::Kind::Unknown));
}

bool same_effect(const Move& a, const Move& b) {
  return a.writes == b.writes && a.events == b.events && a.subjects == b.subjects && a.spurious == b.spurious &&
         a.halts == b.halts && a.rounds == b.rounds;
}

template <class Test>
bool has_instruction(const model::Model& model, Test test) {
  return std::ranges::any_of(model.functions,
                             [&](const model::Function& function) { return std::ranges::any_of(function.code, test); });
}

bool has_opcode(const model::Model& model, model::Opcode opcode) {
  return has_instruction(model, [&](const model::Instruction& one) { return one.opcode == opcode; });
}

}  // namespace

Semantics::Semantics(machine::Machine& machine, Refinements& refinements, Rules rules)
    : machine_(machine),
      model_(machine.model()),
      refinements_(refinements),
      rules_(std::move(rules)),
      slots_(machine, refinements),
      paths_(machine, slots_, check_budget),
      cells_(machine, slots_, paths_, refinements, observed_),
      racing_fields_(machine, slots_, observed_),
      doubt_(slots_.of(SlotKey::Kind::Doubt)) {
  records_.intern({});
  queues_.intern({});
  const spec::Declarations& spec = model_.spec;
  bool any_pooled = false;
  for (int handler = 0; handler < std::ssize(spec.handlers); ++handler) {
    awaited_.insert(spec.handlers[handler].after.begin(), spec.handlers[handler].after.end());
    if (!model_.handlers[handler]) continue;
    if (handler == model_.constructors) setup_thread_ = threads();
    any_pooled = any_pooled || spec.pooled(spec.handlers[handler]);
    for (int instance = 0; instance < spec.instances(spec.handlers[handler]); ++instance) {
      identities_.push_back({handler, instance});
    }
  }
  if (any_pooled) add_requests();
  for (const model::Object& object : model_.objects) {
    for (const model::Keeper& keeper : object.keepers) awaited_.insert(keeper.handler);
  }
  weak_orders_ = !rules_.atomic_steps && machine.has_weak_orders();
  if (weak_orders_ && rules_.memory != MemoryModel::Sequential) add_weak_slot();
  constrained_ = spec.has_constraint();
  add_monitors();
}

void Semantics::add_requests() {
  const spec::Declarations& spec = model_.spec;
  ThreadSet requests;
  for (int request = 0; request < spec.pool; ++request) requests.insert(add_thread({Identity::kPooled, request}));
  if (spec.has_first_call()) add_thread({Identity::kPooled, spec.pool});
  if (!spec.scan_rules || spec.pool < 2 || spec.pool_repeats || model_.scope != model::Scope::Declared ||
      threads() == spec::kMaxThreads || !has_opcode(model_, model::Opcode::Notify))
    return;
  crowd_ = requests;
  add_thread({Identity::kPooled, spec.pool + 1});
}

void Semantics::add_weak_slot() {
  const auto has_fence = [&](auto test) {
    return has_instruction(model_, [&](const model::Instruction& instruction) {
      const auto* fence = instruction.as_if<model::payload::Fence>();
      return fence && (test(fence->order) || !rules_.orders.empty());
    });
  };
  const weak::Fences fences{has_fence(model::acquires),
                            has_fence([](model::Order order) { return order == model::Order::Sequential; })};
  std::vector<ThreadId> all(threads());
  std::iota(all.begin(), all.end(), 0);
  weak_slot_.emplace(machine_, slots_, refinements_, fences, all, rules_.memory);
  joins_tasks_ = has_opcode(model_, model::Opcode::JoinTasks);
  tries_locks_ = has_opcode(model_, model::Opcode::TryLock);
}

// They are told of each event in this order. Rows come before those that look at what is written, since a row may
// supply that value.
void Semantics::add_monitors() {
  monitors_.push_back(monitors::objects());
  if (model_.checks_memory()) {
    monitors_.push_back(monitors::data_races());
  } else {
    monitors_.push_back(model_.checks_outcomes() ? monitors::writes() : monitors::rows());
    if (looks_for_races()) monitors_.push_back(monitors::races());
    monitors_.push_back(monitors::properties());
  }
  // A program's own `main` says how long its threads go on.
  const auto is_main = [](const spec::Handler& handler) { return handler.function == "main"; };
  if (model_.spec.scan_rules && std::ranges::none_of(model_.spec.handlers, is_main))
    monitors_.push_back(monitors::rounds());
  if (constrained_) monitors_.push_back(monitors::constraints());
  if (weak_slot_ && looks_for_races()) monitors_.push_back(monitors::happens_before());
  monitors_.push_back(monitors::coverage());
  if (rules_.atomic_steps) monitors_.push_back(monitors::atomic_steps());
  if (weak_orders_ && !weak_slot_) monitors_.push_back(monitors::program_order(order_));
}

bool Semantics::ends_solitude(const Record& record) const {
  const Operation& pending = machine_.pending(record.local);
  if (const auto* spawn = pending.as_if<op::Spawn>()) return !machine_.pending(spawn->child).is<op::End>();
  return record.has_company && pending.is<op::Enqueue, op::Park, op::Await, op::Join, op::JoinTasks>();
}

// Whether the thread's next operation commutes with all that others do, so that it can join the move before it.
bool Semantics::next_is_invisible(ThreadId thread, Reader& state) {
  const Record& record = this->record(thread, state);
  if (record.phase != Record::Phase::Running) return false;
  if (record.alone) return !ends_solitude(record);
  const Operation& pending = machine_.pending(record.local);
  // An object that nothing has changed or killed looks the same to all.
  const auto* touch = pending.as_if<op::Touch>();
  if (touch && touch->target.order != model::Order::Plain && weak_slot_) return false;
  // One with no checks is there only for its memory order.
  if (touch && touch->target.order != model::Order::Plain && !model_.sites[pending.site].checks.any()) return true;
  if (model_.sites[pending.site].checks.any() && (touch || pending.is<op::Read>())) {
    const machine::Use use = *machine::use_of(pending.request);
    if (use.writes() || slots_.read_is_visible(slots_.life_of(use.address.id), pending.site)) return false;
    if (touch) return true;
  }
  if (const auto* read = pending.as_if<op::Read>()) {
    const machine::Target& target = read->target;
    try {
      return std::ranges::none_of(slots_.covering(target.address.id, target.address.bits, target.size),
                                  [&](SlotId slot) { return slots_.read_is_visible(slot, pending.site); });
    } catch (const Restart&) {
      learn_boundaries_ahead(*this, record.local, state);
      throw;
    }
  }
  // These get a move of their own: they end the thread's run, or are there to let the search check its budget.
  const auto* note = pending.as_if<op::Note>();
  return !pending.visible() && !pending.is<op::Abandon, op::Pause>() && !(note && note->gap.stops);
}

// Each outcome of the thread's next operation.
std::vector<WorkingState> Semantics::perform(WorkingState from, ThreadId thread, ThreadMoves& thread_moves,
                                             bool narrate) {
  // Set-up's state grows with all that it writes. Its reads and writes have one outcome, which then needs no copy.
  const Record& mover = record(thread, from);
  const bool in_place = mover.alone && machine_.pending(mover.local).is<op::Read, op::Write>();
  std::vector<WorkingState> outcomes;
  Choices choices;
  do {
    WorkingState working =
        in_place ? std::move(from) : from;  // NOLINT(bugprone-use-after-move): there is no second round then
    working.move.writes.reserve(kUsualWrites);
    Action action(*this, working, thread, thread_moves, choices, narrate);
    if (Executor(action).perform()) outcomes.push_back(std::move(working));
  } while (choices.advance());
  return outcomes;
}

// Performs invisible operations until each thread that the move has touched stands at a visible one. Merging them into
// one move loses no interleaving, since they commute with every other thread's (Lipton's reduction, 1975).
//
// Choices make this a search of its own. It is depth first, so that a state which is met again on the current path is a
// loop, which ends the move, and one that is met again elsewhere is a duplicate, which is dropped.
std::vector<WorkingState> Semantics::run_invisible(std::vector<WorkingState> pending_states, bool narrate,
                                                   LoopCuts* cuts) {
  const auto stands_still = [&](WorkingState& working) {
    while (!working.to_advance.empty() && !next_is_invisible(working.to_advance.back(), working))
      working.to_advance.pop_back();
    return working.to_advance.empty();
  };
  if (pending_states.size() == 1 && stands_still(pending_states[0])) return pending_states;
  std::vector<WorkingState> finished;
  std::vector<std::pair<WorkingState, std::size_t>> open;
  for (auto working = pending_states.rbegin(); working != pending_states.rend(); ++working)
    open.emplace_back(std::move(*working), 0);
  std::set<std::tuple<Assignments, std::size_t, bool, Rounds>> seen;
  using Visit = std::pair<const void*, model::SiteId>;  // an entry of `seen`, and the loop that it is a test of
  std::vector<Visit> path;
  for (std::size_t steps = 0; !open.empty(); ++steps) {
    auto [working, depth] = std::move(open.back());
    open.pop_back();
    path.resize(depth);
    const bool setting_up = !stands_still(working) && record(working.to_advance.back(), working).alone;
    const bool has_enough = model_.spec.scan_rules && !finished.empty();
    if (working.to_advance.empty() || working.move.halts ||
        steps > (!setting_up  ? kMaxInvisibleSteps
                 : has_enough ? kStepsOfMoreSetups
                              : kMaxSetupSteps)) {
      finished.push_back(std::move(working));
      continue;
    }
    const ThreadId thread = working.to_advance.back();
    const Operation& pending = machine_.pending(record(thread, working).local);
    const auto* choice = pending.as_if<op::Choose>();
    if (pending.is<op::Pause>()) steps += kMaxSetupSteps / 100;
    if (choice || (pending.in_loop && !setting_up)) {
      const auto [entry, added] =
          seen.emplace(working.move.writes, working.move.events.size(), working.move.spurious, working.move.rounds);
      if (!added) {
        if (!setting_up && std::ranges::count(path, &*entry, &Visit::first) != 0)
          finished.push_back(std::move(working));
        continue;
      }
      const bool counts =
          cuts && choice && choice->tests_count && (!cuts->only_those || cuts->loops.contains(pending.at));
      if (counts && std::ranges::count(path, pending.at, &Visit::second) > cuts->rounds) {
        cuts->loops.insert(pending.at);
        continue;
      }
      path.emplace_back(&*entry, counts ? pending.at : 0);
    }
    if (check_budget) check_budget();
    ThreadMoves unseen;
    std::vector<WorkingState> outcomes = perform(std::move(working), thread, unseen, narrate);
    for (auto next = outcomes.rbegin(); next != outcomes.rend(); ++next)
      open.emplace_back(std::move(*next), path.size());
  }
  return finished;
}

ThreadMoves Semantics::moves_of(ThreadId thread, Reader& state, bool narrate) {
  const Record& current = record(thread, state);
  ThreadMoves thread_moves{.mid_update = current.mid_update};
  // Threads that have ended are cut too, so that the state is no end.
  if (constrained_ && monitors::is_held_back(*this, state))
    return {.mid_update = current.mid_update, .status = Status::Cut, .progress = true, .held_back = true};
  if (current.phase == Record::Phase::Absent) return thread_moves;
  const SlotId turn = slots_.of(SlotKey::Kind::Turn);
  if (rules_.atomic_steps || !rules_.stretches.empty() || !rules_.patches.empty()) {
    if (Turn::unpack(slots_.value(state.get(turn))).holder.value_or(thread) != thread)
      return {.mid_update = current.mid_update, .status = Status::Held, .progress = true};
  }
  thread_moves.status = Status::Ready;
  WorkingState start(state);
  start.to_advance.push_back(thread);
  std::vector<WorkingState> performed = perform(std::move(start), thread, thread_moves, narrate);
  state.after_operation();
  for (WorkingState& working : run_invisible(std::move(performed), narrate)) {
    if (rules_.atomic_steps && ends_atomic_step(record(thread, working), machine_)) working.set(turn, 0);
    if (!rules_.stretches.empty()) pass_turn(thread, current, working);
    note_arguments(thread, working);
    Move& move = working.move;
    thread_moves.progress = thread_moves.progress || (move.progress && !move.spurious);
    thread_moves.eventful = thread_moves.eventful || !move.events.empty();
    if (std::ranges::none_of(thread_moves.moves, [&](const Move& other) { return same_effect(move, other); })) {
      thread_moves.moves.push_back(std::move(move));
    }
  }
  // A ready thread has no move only if each of its choices contradicts what is known of a shared unknown.
  if (thread_moves.moves.empty() && thread_moves.status == Status::Ready) thread_moves.status = Status::Cut;
  thread_moves.progress = thread_moves.progress || thread_moves.status == Status::Cut;
  thread_moves.may_idle = thread_moves.may_idle || (identities_[thread].parent == setup_thread_);
  if (!rules_.atomic_steps) fill_race_masks(thread_moves);
  return thread_moves;
}

Content Semantics::continuation(Content content) {
  const Record& record = records_[content];
  if (record.phase != Record::Phase::Running || machine_.continuation(record.local) == record.local) return content;
  Record first = record;
  first.local = machine_.continuation(record.local);
  return records_.intern(first);
}

std::optional<Content> Semantics::bare_operation(Content content) {
  // Each of these looks at the thread's next operation while it performs the one before.
  if (constrained_ || weak_orders_ || !rules_.stretches.empty() || !rules_.patches.empty()) return std::nullopt;
  const Record& record = records_[content];
  if (record.phase != Record::Phase::Running || record.alone || !machine_.is_separable(record.local))
    return std::nullopt;
  Record bare = record;
  bare.local = machine_.bare_operation(record.local);
  return records_.intern(bare);
}

bool Semantics::truncates(Reader& state) {
  return rules_.max_ops && slots_.value(state.get(slots_.of(SlotKey::Kind::Ops))).bits >= *rules_.max_ops;
}

// Gives the thread the turn for as long as it is inside a stretch. Operations inside libraries have the number 0, and
// never end one.
void Semantics::pass_turn(ThreadId thread, const Record& before, WorkingState& after) {
  const auto point = [&](const Record& of) {
    if (of.phase != Record::Phase::Running) return AtomicStretch::Point();
    const Operation& pending = machine_.pending(of.local);
    return AtomicStretch::Point(model_.sites[pending.site].op, model_.sites[pending.at].at);
  };
  const SlotId turn = slots_.of(SlotKey::Kind::Turn);
  const std::uint32_t inside = Turn::unpack(slots_.value(after.get(turn))).stretch;
  const Record& next = record(thread, after);
  after.set(turn, 0);
  for (std::uint32_t number = 1; const AtomicStretch& stretch : rules_.stretches) {
    const bool begun = point(before) == stretch.first || (inside == number && point(before) != stretch.last);
    const bool goes_on = point(next).first == 0 || stretch.later.contains(point(next));
    if (begun && goes_on && !ends_atomic_step(next, machine_))
      after.set(turn, slots_.content(Turn{thread, number}.pack()));
    ++number;
  }
}

void Semantics::note_arguments(ThreadId thread, WorkingState& working) {
  if (working.arguments.empty()) return;
  const Record& after = record(thread, working);
  if (after.phase == Record::Phase::Running && machine_.pending(after.local).is<op::Abandon>()) return;
  for (const auto& [unknown, left] : working.arguments) {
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

OperationKey Semantics::operation_of(ThreadId thread, const Record& record, const ThreadMoves& thread_moves) const {
  if (record.phase != Record::Phase::Running) return {identities_[thread].handler};
  const Operation& pending = machine_.pending(record.local);
  OperationKey key{record.handler, pending.site, pending.at};
  for (const Access& access : thread_moves.accesses) {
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

std::vector<SlotId> Semantics::locks_guarding(const Record& record, bool atomic) const {
  std::vector<SlotId> locks = record.locks;
  if (atomic) std::erase_if(locks, [&](SlotId lock) { return slots_[lock].key.kind == SlotKey::Kind::Data; });
  return locks;
}

std::optional<Hold> Semantics::awaited(const Record& record) {
  if (record.phase != Record::Phase::Running) return std::nullopt;
  const auto* lock = machine_.pending(record.local).as_if<op::Lock>();
  if (!lock) return std::nullopt;
  const SlotKey::Kind kind = lock->mode == model::LockMode::Strand ? SlotKey::Kind::Strand : SlotKey::Kind::Lock;
  return Hold{slots_.of(kind, lock->mutex.id, lock->mutex.bits), lock->mode == model::LockMode::Shared};
}

// Whether the slot belongs to a cell whose `race-free:` card is still open.
bool Semantics::has_open_race_card(const Slot& slot) const {
  return !model_.checks_outcomes() && std::ranges::any_of(slot.instances, [&](int instance) {
    return !refinements_.raced.contains(cells_.instances()[instance].cell);
  });
}

void Semantics::fill_race_masks(ThreadMoves& thread_moves) {
  constexpr int kBuckets = 12;
  enum Class : std::uint8_t { Any, Write, Plain, PlainWrite, Store };
  for (const Access& access : thread_moves.accesses) {
    const Slot& slot = slots_[access.slot];
    const bool has_open_race_card = this->has_open_race_card(slot);
    if (!has_open_race_card && model_.spec.sequential) continue;
    const auto bucket = static_cast<int>((slot.instances.empty() ? access.slot : slot.instances[0]) % kBuckets);
    const auto mask = [&](Class kind, bool applies) { return applies ? bit(kind * kBuckets + bucket) : 0; };
    const std::uint64_t store = mask(Store, access.store && has_open_race_card);
    thread_moves.access_mask |= store | mask(Any, true) | mask(Write, access.writes) | mask(Plain, !access.atomic) |
                                mask(PlainWrite, access.writes && !access.atomic);
    thread_moves.conflict_mask |=
        store | mask(access.atomic ? (access.writes ? Plain : PlainWrite) : (access.writes ? Any : Write), true);
  }
}

std::string Semantics::name_of(const Address& address) const {
  return model_.field_at(machine_.origin(address.first), address.second).second;
}

bool Semantics::is_benign(const Slot& slot) const {
  const auto [object, offset] = slot.address();
  return std::ranges::any_of(model_.objects[machine_.origin(object)].ranges, [&](const model::NamedRange& range) {
    return range.cell == model::NamedRange::kBenign && range.holds(offset);
  });
}

bool Semantics::may_race(const Access& first, const Access& second) const {
  if (model_.checks_memory()) return racing_fields_.is_news(first, second);
  if (first.slot != second.slot || !(first.writes || second.writes) || is_benign(slots_[first.slot])) return false;
  if (first.atomic && second.atomic) return stores_differ(first, second) && has_open_race_card(slots_[first.slot]);
  return has_open_race_card(slots_[first.slot]) ||
         !(model_.spec.sequential || data_races_.contains({first.slot, first.site, first.at, second.site, second.at}));
}

std::vector<Event> Semantics::race(const Access& first, const Access& second, bool doubtful) {
  if (model_.checks_memory())
    return racing_fields_.conflict(first, second) ? racing_fields_.note(first, second, doubtful) : std::vector<Event>();
  if (!may_race(first, second)) return {};
  const Slot& slot = slots_[first.slot];
  const bool data_race = !first.atomic || !second.atomic;
  const auto [one, other] = std::minmax(model_.sites[first.at].at, model_.sites[second.at].at);
  const std::string places = fmt::format("{} and {}", one.str(), other.str());
  if (data_race && !model_.spec.sequential) {
    data_races_.insert({first.slot, first.site, first.at, second.site, second.at});
    const std::string name =
        slot.instances.empty() ? name_of(slot.address()) : cells_.instances()[slot.instances[0]].name;
    model::Gap race =
        gap_of_race(name, one, other, model_.sites[first.site].criteria | model_.sites[second.site].criteria);
    if (!slot.instances.empty()) race.subject = cells_.subject_of(cells_.instances()[slot.instances[0]]);
    observed_.gaps.insert(std::move(race));
  }
  for (const int index : slot.instances) {
    const Instance& instance = cells_.instances()[index];
    if (refinements_.raced.contains(instance.cell) || model_.checks_outcomes()) continue;
    return {Event{{Concern::Kind::Race, instance.cell},
                  data_race
                      ? fmt::format("Data race: the accesses to {} at {} are unordered, and one is a write.",
                                    instance.name, places)
                      : fmt::format("Write order: the stores to {} at {} are unordered and write different values.",
                                    instance.name, places)}};
  }
  return {};
}

bool Semantics::may_overlap(ThreadId first, ThreadId second) const {
  const auto follows = [&](const auto& self, int later, int earlier) -> bool {
    return later >= 0 && std::ranges::any_of(model_.spec.handlers[later].after, [&](int before) {
             const bool is_request = earlier == Identity::kPooled && model_.spec.pooled(model_.spec.handlers[before]);
             return before == earlier || is_request || self(self, before, earlier);
           });
  };
  const Identity& a = identities_[first];
  const Identity& b = identities_[second];
  const auto precedes = [&](ThreadId one, const Identity& other) {
    return makes_first_call(one) && other.parent < 0 && other.handler == Identity::kPooled;
  };
  return first != second && !precedes(first, b) && !precedes(second, a) &&
         !(b.parent < 0 && follows(follows, a.handler, b.handler)) &&
         !(a.parent < 0 && follows(follows, b.handler, a.handler));
}

}  // namespace riffle::semantics
