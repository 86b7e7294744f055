// The machine and the semantics on models that are built by hand, with no compiler.
#include "interleave/machine/machine.hpp"

#include <gtest/gtest.h>

#include "interleave/explore.hpp"
#include "interleave/model/library_words.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::machine {
namespace {

namespace payload = model::payload;
using model::Arithmetic;
using model::Bytes;
using model::Domain;
using model::Opcode;
using model::Operand;
using model::Value;

/// Writes function 0, and then runs it as handler 0.
class MachineTest : public ::testing::Test {
 protected:
  MachineTest() {
    model_.spec.handlers = {{.function = "h", .instances = 1}};
    model_.handlers = {0};
    model_.sites = {{}};
    model_.functions = {{.name = "h", .parameters = 1, .registers = model::kFirstParameter + 1}};
  }

  model::Function& code() { return model_.functions[0]; }
  std::uint32_t next_pc() { return code().code.size(); }

  Operand constant(const Value& value) {
    code().constants.push_back(value);
    return ~static_cast<Operand>(code().constants.size() - 1);
  }
  Operand number(std::int64_t bits) { return constant(Value::of(bits)); }
  model::ObjectId object(model::Object::Kind kind) {
    model_.objects.push_back({.kind = kind, .name = "object"});
    return model_.objects.size() - 1;
  }
  Operand global() { return constant(Value::shared(object(model::Object::Kind::Global))); }

  /// Each instruction gets a site and a result register of its own.
  Operand add(Opcode opcode, std::vector<Operand> operands = {}, model::Payload details = {}, int width = 64) {
    model_.sites.push_back({.in_loop = in_loop_, .criteria = model::kEverything});
    code().code.push_back({.opcode = opcode,
                           .width = static_cast<std::uint8_t>(width),
                           .results = 1,
                           .result = code().registers++,
                           .site = static_cast<model::SiteId>(model_.sites.size() - 1),
                           .payload = details,
                           .operands = std::move(operands)});
    return code().code.back().result;
  }
  Operand unknown(Domain values, model::ValueType::Kind kind = model::ValueType::Kind::Signed) {
    model_.unknowns.push_back({.name = "x", .type = {kind}, .domain = std::move(values)});
    return add(Opcode::Unknown, {}, payload::Unknown{static_cast<model::UnknownId>(model_.unknowns.size() - 1)});
  }
  Operand allocate() { return add(Opcode::Allocate, {}, payload::Allocate{object(model::Object::Kind::Made)}); }
  Operand load(Operand address) { return add(Opcode::Load, {address}, payload::Load{}); }
  void store(Operand address, Operand value) { add(Opcode::Store, {address, value}, payload::Write{}); }
  Operand compute(Arithmetic operation, Operand left, Operand right) {
    return add(Opcode::Compute, {left, right}, payload::Compute{operation});
  }
  Operand less(Operand left, Operand right) {
    return add(Opcode::Compare, {left, right}, payload::Compare{model::Relation::Less});
  }
  Operand equal(Operand left, Operand right) { return add(Opcode::Compare, {left, right}, payload::Compare{}); }
  Operand text(Operand pointer) { return add(Opcode::Text, {pointer, number(model::kUpToNull)}); }

  LocalId start(std::int64_t instance = 0) {
    if (!machine_) machine_.emplace(model_);
    return machine_->start(0, 0, std::span(&instance, 1));
  }
  template <class Kind>
  const Kind& pending(LocalId local) {
    return machine_->pending(local).as<Kind>();
  }
  LocalId answer(LocalId local, std::int64_t number = 0) { return machine_->advance(local, {number}); }
  LocalId answer_read(LocalId local, std::int64_t bits) {
    return machine_->advance(local, {0, Bytes::of(Value::of(bits), 8)});
  }
  LocalId take(LocalId local, std::size_t option) {
    return answer(local, pending<op::Choose>(local).options.at(option));
  }
  std::int64_t result(LocalId local) { return pending<op::End>(local).result.bits; }

  model::Model model_;
  std::optional<Machine> machine_;
  bool in_loop_ = false;
};

TEST_F(MachineTest, ComputesOnPrivateMemoryWithoutAnOperation) {
  const Operand local = allocate();
  store(local, compute(Arithmetic::Multiply, model::kFirstParameter, number(7)));
  add(Opcode::Return, {load(local)});
  EXPECT_EQ(result(start(6)), 42);
}

TEST_F(MachineTest, StopsAtEachSharedAccessWithItsOrder) {
  const Operand shared = global();
  const Operand old = add(Opcode::Load, {shared}, payload::Load{model::Order::Acquire});
  add(Opcode::Store, {shared, compute(Arithmetic::Add, old, number(1))}, payload::Write{model::Order::Release});
  add(Opcode::Return);
  const LocalId reading = start();
  EXPECT_EQ(pending<op::Read>(reading).target.order, model::Order::Acquire);
  const op::Write& write = pending<op::Write>(answer_read(reading, 41));
  EXPECT_EQ(write.target.order, model::Order::Release);
  EXPECT_EQ(write.data.whole(8), Value::of(42));
}

TEST_F(MachineTest, ThreadsThatDifferOnlyInDeadValuesAreOne) {
  const Operand shared = global();
  store(allocate(), load(shared));
  const Operand kept = load(shared);
  store(shared, kept);
  add(Opcode::Return);
  const LocalId first = start();
  EXPECT_EQ(answer_read(first, 1), answer_read(first, 2));
  EXPECT_NE(answer_read(answer_read(first, 1), 1), answer_read(answer_read(first, 1), 2));
}

TEST_F(MachineTest, BranchesOnOneUnknownAgree) {
  const Operand x = unknown(Domain::of_width(64));
  less(x, number(10));
  add(Opcode::Return, {less(x, number(20))});
  const LocalId split = start();
  EXPECT_FALSE(pending<op::Choose>(split).doubtful);
  EXPECT_EQ(result(take(split, 0)), 1);
  const op::Choose& second = pending<op::Choose>(take(split, 1));
  EXPECT_EQ(machine_->domains()[second.options[0]], Domain::between(10, 19));
  EXPECT_FALSE(second.doubtful);
}

TEST_F(MachineTest, ASecondGuessAboutOneUnknownIsDoubtful) {
  const Operand x = unknown(Domain::of_width(64));
  less(compute(Arithmetic::Multiply, x, number(3)), number(10));
  add(Opcode::Return, {less(compute(Arithmetic::Multiply, x, number(5)), number(10))});
  const LocalId first = start();
  EXPECT_FALSE(pending<op::Choose>(first).doubtful);
  EXPECT_TRUE(pending<op::Choose>(take(first, 0)).doubtful);
}

TEST_F(MachineTest, AProductThatCanWrapMayEqualAnything) {
  const Operand bounded =
      equal(compute(Arithmetic::Multiply, unknown(Domain::between(0, 1000)), number(-3)), number(1));
  const Operand any = equal(compute(Arithmetic::Multiply, unknown(Domain::of_width(64)), number(-3)), number(1));
  add(Opcode::Return, {compute(Arithmetic::Add, bounded, any)});
  std::set<std::int64_t> results;
  for (std::vector<LocalId> open{start()}; !open.empty();) {
    const LocalId local = open.back();
    open.pop_back();
    if (machine_->pending(local).is<op::Choose>()) {
      open.insert(open.end(), {take(local, 0), take(local, 1)});
    } else {
      results.insert(result(local));
    }
  }
  EXPECT_EQ(results, (std::set<std::int64_t>{0, 1}));
}

TEST_F(MachineTest, PublishesAllThatAStoredPointerReaches) {
  const Operand outer = allocate();
  store(outer, allocate());
  store(global(), outer);
  add(Opcode::Return);
  const LocalId publishing = start();
  ASSERT_EQ(pending<op::Publish>(publishing).objects.size(), 2);
  Answer pointers;
  for (const int index : {0, 1}) {
    const model::ObjectId origin = pending<op::Publish>(publishing).objects[index].origin;
    pointers.data.write(std::int64_t{8} * index, 8, Bytes::of(Value::shared(machine_->shared_id(origin, 0, 0)), 8));
  }
  EXPECT_EQ(pending<op::Write>(machine_->advance(publishing, pointers)).data.whole(8), pointers.data.pieces()[0].value);
}

TEST_F(MachineTest, AnUnknownGetsAnAnchorBeforeItIsShared) {
  store(global(), unknown(Domain::between(0, 1000)));
  add(Opcode::Return);
  const LocalId sharing = start();
  EXPECT_EQ(pending<op::Share>(sharing).name, 0);
  const model::Anchor anchor = pending<op::Write>(answer(sharing, 5)).data.pieces().at(0).value.as_anchor();
  EXPECT_EQ(anchor.term, 5);
  EXPECT_EQ(anchor.name, 0);
  EXPECT_EQ(machine_->domains()[anchor.domain], Domain::between(0, 1000));
}

TEST_F(MachineTest, APrivateMutexIsSharedOnlyToDeadlockOnIt) {
  const Operand mutex = allocate();
  const Operand exclusive = number(static_cast<int>(model::LockMode::Exclusive));
  add(Opcode::Lock, {mutex, exclusive});
  add(Opcode::Unlock, {mutex, exclusive});
  add(Opcode::Lock, {mutex, exclusive});
  add(Opcode::Lock, {mutex, exclusive});
  const model::SiteId again = code().code.back().site;
  add(Opcode::Return);
  const LocalId stuck = start();
  EXPECT_EQ(machine_->pending(stuck).site, again);
  EXPECT_EQ(pending<op::Publish>(stuck).objects.at(0).bytes.pieces().at(0).value.as_held_lock().depth, 1);
}

TEST_F(MachineTest, DivisionByZeroFails) {
  add(Opcode::Return, {compute(Arithmetic::Divide, number(6), model::kFirstParameter)});
  EXPECT_EQ(result(start(2)), 3);
  EXPECT_EQ(pending<op::Fail>(start(0)).message, "division by zero");
}

TEST_F(MachineTest, AKeyIsNumberedByTheAnswerAlone) {
  const Operand store_use = number(static_cast<int>(model::KeyUse::InStore));
  add(Opcode::Return, {add(Opcode::Key, {global(), global(), model::kFirstParameter, store_use})});
  const LocalId first = start(11);
  EXPECT_EQ(result(answer(first, 0)), 0);
  // What another thread did with another key has left no trace.
  const LocalId second = start(22);
  EXPECT_EQ(pending<op::SelectKey>(second).key, Value::of(22));
  EXPECT_EQ(result(answer(second, 0)), 0);
}

TEST_F(MachineTest, OutsideTextIsTheSameTwiceIfNothingWritesIt) {
  const Operand buffer = unknown(Domain::of_width(64), model::ValueType::Kind::Pointer);
  add(Opcode::Return, {equal(text(buffer), text(buffer))});
  EXPECT_EQ(result(start()), 1);
}

TEST_F(MachineTest, OutsideTextMayDifferIfSomethingWritesIt) {
  model_.outside_text = model::OutsideText::Changing;
  const Operand buffer = unknown(Domain::of_width(64), model::ValueType::Kind::Pointer);
  add(Opcode::Return, {equal(text(buffer), text(buffer))});
  const LocalId split = start();
  EXPECT_TRUE(pending<op::Choose>(split).doubtful);
  EXPECT_NE(result(take(split, 0)), result(take(split, 1)));
}

TEST_F(MachineTest, ALoopOverASharedBufferRestartsTheSearchOnce) {
  constexpr std::int64_t kSize = 256;
  const Operand buffer = global();
  add(Opcode::Fill, {buffer, number(1), number(kSize)}, payload::Write{});
  const Operand index = add(Opcode::Move, {number(0)});
  in_loop_ = true;
  const std::uint32_t loop = next_pc();
  add(Opcode::Store, {compute(Arithmetic::Add, buffer, index), number(0)}, payload::Write{}, 8);
  compute(Arithmetic::Add, index, number(1));
  code().code.back().result = index;
  add(Opcode::Switch, {index, number(kSize)});
  code().code.back().targets = {loop, next_pc()};
  in_loop_ = false;
  add(Opcode::Return);
  model_.setup = 0;
  model_.handlers = {std::nullopt};
  Machine machine(model_);
  semantics::Refinements refinements;
  EXPECT_THROW(semantics::Semantics(machine, refinements, {}).initial_states(), semantics::Restart);
  EXPECT_EQ(semantics::Semantics(machine, refinements, {}).initial_states().size(), 1);
}

TEST_F(MachineTest, TwoUnlockedIncrementsRaceOnTheirCell) {
  const Operand count = global();
  model_.objects[0].cells = {{}};
  model_.spec.cells = {{.name = "count", .size = 8}};
  model_.cells = {{}};
  model_.spec.handlers[0].instances = 2;
  store(count, compute(Arithmetic::Add, load(count), number(1)));
  add(Opcode::Return);
  const Findings findings = explore(model_, {});
  EXPECT_TRUE(findings.capture.witnesses.contains({Concern::Kind::Race, 0}));
  EXPECT_FALSE(findings.capture.witnesses.contains({Concern::Kind::Deadlock}));
  ASSERT_FALSE(findings.observed.gaps.empty());
  EXPECT_EQ(findings.observed.gaps.begin()->subject, model::GapSubject::cell("count"));
}

TEST(Value, KeepsEachKindsPayloadApart) {
  const Value pointer = Value::shared(3, 8).with_path(7);
  EXPECT_EQ(pointer.path(), 7);
  EXPECT_EQ(pointer.thrown_type(), std::nullopt);
  EXPECT_EQ(pointer.thrown_as(0).thrown_type(), 0);
  EXPECT_EQ(pointer.thrown_as(7).path(), 0);
  const Value anchor = Value::of(model::Anchor{.term = 1, .domain = 2, .name = 9, .from_pointer = true});
  EXPECT_FALSE(anchor.offset_unknown());
  EXPECT_EQ(anchor.path(), 0);
  for (const Value& value : {pointer.thrown_as(0xfffe), anchor, Value::chosen_null(), Value::weakly_updated()})
    EXPECT_EQ(Value::from_header(value.header(), value.id, value.bits), value);
}

TEST(IntegerRange, HoldsExactlyTheValuesOfItsType) {
  const spec::IntegerRange int32{31, true};
  const spec::IntegerRange uint32{32, false};
  EXPECT_TRUE(int32.holds(-0x80000000LL, true));
  EXPECT_FALSE(int32.holds(-0x80000001LL, true));
  EXPECT_TRUE(int32.holds(0x7fffffff, false));
  EXPECT_FALSE(int32.holds(0x80000000, false));
  EXPECT_TRUE(uint32.holds(0xffffffff, true));
  EXPECT_FALSE(uint32.holds(-1, true));
  EXPECT_FALSE((spec::IntegerRange{63, true}.holds(-1, false)));
  EXPECT_TRUE((spec::IntegerRange{64, false}.holds(-1, false)));
}

}  // namespace
}  // namespace riffle::machine
