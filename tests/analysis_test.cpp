// The points-to analysis and the slice, on small pieces of IR.
#include <gmock/gmock.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ValueSymbolTable.h>
#include <llvm/Support/SourceMgr.h>

#include <random>

#include "extractor/analysis/inclusion_graph.hpp"
#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

/// Analyses `@handler`. The global `@cell`, if there is one, is a declared cell.
class Analysed {
 public:
  explicit Analysed(const std::string& text, std::uint64_t budget = PointsTo::kDefaultBudget)
      : module_(parse(text)), points_to({[](llvm::Function&) {}, [](const llvm::GlobalVariable&) {}, nullptr}, budget) {
    points_to.reach(*module_->getFunction("handler"));
    points_to.solve();
  }

  const llvm::Value& value(const char* name, const char* function = "handler") const {
    return *module_->getFunction(function)->getValueSymbolTable()->lookup(name);
  }

  /// Each as "object+offset", with "/stride" if it has one.
  std::vector<std::string> targets(const char* name, const char* function = "handler") const {
    std::vector<std::string> all;
    for (const Place& place : points_to.places(value(name, function))) {
      all.push_back(points_to.origin(place.object)->getName().str() + "+" + std::to_string(place.offsets.offset) +
                    (place.offsets.stride != 0 ? "/" + std::to_string(place.offsets.stride) : ""));
    }
    return all;
  }

  const Slice& slice() {
    if (slice_) return *slice_;
    catalog_.types["int"] = {.kind = Type::Kind::Integer, .size = 4};
    spec_.cells.emplace_back().kind = spec::Cell::Kind::Variable;
    Bindings bindings;
    bindings.cells.push_back({.found = true, .homes = {{.global = "cell", .offsets = {0}}}, .type = "int"});
    program_ = std::make_unique<Program>(
        Program{*module_, catalog_, spec_, bindings, {*module_, catalog_, {}}, {*module_, catalog_, {}, false}});
    Synthesizer synthesizer(*program_);
    flow_.emplace(points_to);
    running_ = flow_->closure({module_->getFunction("handler")});
    memory_.emplace(*program_, points_to, nullptr, synthesizer);
    return slice_.emplace(points_to, *flow_, *memory_, running_, false);
  }
  model::Criteria criteria(const char* name, const char* function = "handler") {
    return slice().of(llvm::cast<llvm::Instruction>(value(name, function)));
  }
  bool decides(const char* block) { return slice().decides(llvm::cast<llvm::BasicBlock>(value(block))); }

 private:
  std::unique_ptr<llvm::Module> parse(const std::string& text) {
    llvm::SMDiagnostic error;
    std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(text, error, context_);
    if (!module) throw std::runtime_error(error.getMessage().str() + ": " + error.getLineContents().str());
    return module;
  }

  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;

 public:
  PointsTo points_to;

 private:
  Catalog catalog_;
  spec::Declarations spec_;
  std::unique_ptr<Program> program_;
  std::optional<Flow> flow_;
  Slice::Functions running_;
  std::optional<Memory> memory_;
  std::optional<Slice> slice_;
};

constexpr model::Criteria kCell = model::cell_criterion(0);

// The graphs are dense enough, and grow for long enough, that cycles are merged while elements are under way.
TEST(InclusionGraph, AgreesWithPlainIterationAndTellsEachWatcherOfEachElementOnce) {
  constexpr std::uint32_t kNodes = 60;
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    InclusionGraph graph;
    std::vector<std::set<std::uint32_t>> expected(kNodes);
    std::vector<std::multiset<std::uint32_t>> watched(kNodes);
    std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
    for (std::uint32_t node = 0; node < kNodes; ++node)
      graph.watch(graph.add_node(), [&, node](std::uint32_t element) { watched[node].insert(element); });
    for (int round = 0; round < 120; ++round) {
      const auto [from, to] = edges.emplace_back(random() % kNodes, random() % kNodes);
      graph.add_edge(from, to);
      const std::uint32_t node = random() % kNodes;
      graph.insert(node, *expected[node].insert(random() % 2000).first);
      graph.propagate(graph.work() + random() % 2000);
    }
    ASSERT_TRUE(graph.propagate(UINT64_MAX));
    for (bool grew = true; std::exchange(grew, false);) {
      for (const auto& [from, to] : edges) {
        for (const std::uint32_t element : expected[from]) grew |= expected[to].insert(element).second;
      }
    }
    for (std::uint32_t node = 0; node < kNodes; ++node) {
      ASSERT_THAT(graph.elements(node), testing::ElementsAreArray(expected[node]));
      ASSERT_THAT(watched[node], testing::ElementsAreArray(expected[node]));
    }
  }
}

const char* const kFields = R"(
  @a = global i32 0
  @b = global i32 0
  declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
  define void @handler(i64 %index) {
    %pair = alloca {ptr, ptr}
    %copy = alloca {ptr, ptr}
    %array = alloca [4 x {ptr, ptr}]
    %second = getelementptr {ptr, ptr}, ptr %pair, i32 0, i32 1
    %early = load ptr, ptr %second
    store ptr @a, ptr %pair
    store ptr @b, ptr %second
    call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %pair, i64 16, i1 false)
    %copied = load ptr, ptr %copy
    %element = getelementptr [4 x {ptr, ptr}], ptr %array, i64 0, i64 %index, i32 1
    store ptr @b, ptr %element
    %first = load ptr, ptr %array
    %last = getelementptr [4 x {ptr, ptr}], ptr %array, i64 0, i64 3, i32 1
    %from_last = load ptr, ptr %last
    ret void
  })";

TEST(PointsTo, KeepsFieldsApartButNotTheOrderOfStores) {
  const Analysed code(kFields);
  EXPECT_THAT(code.targets("early"), ElementsAre("b+0"));
  EXPECT_THAT(code.targets("copied"), ElementsAre("a+0"));
}

TEST(PointsTo, AnUnknownIndexReachesOneFieldOfEveryElement) {
  const Analysed code(kFields);
  EXPECT_THAT(code.targets("element"), ElementsAre("array+8/16"));
  EXPECT_THAT(code.targets("from_last"), ElementsAre("b+0"));
  EXPECT_THAT(code.targets("first"), IsEmpty());
}

TEST(PointsTo, SaysWhenItsBudgetHasRunOut) {
  EXPECT_FALSE(Analysed(kFields).points_to.exhausted());
  EXPECT_TRUE(Analysed(kFields, 10).points_to.exhausted());
}

TEST(PointsTo, WidensAPointerThatALoopSteps) {
  const Analysed code(R"(
    @buffer = global [100 x i32] zeroinitializer
    define void @handler() {
    entry:
      br label %loop
    loop:
      %cursor = phi ptr [@buffer, %entry], [%next, %loop]
      %next = getelementptr i32, ptr %cursor, i64 1
      br label %loop
    })");
  EXPECT_THAT(code.targets("next"), ElementsAre("buffer+0/4"));
}

TEST(PointsTo, FollowsATaggedPointer) {
  const Analysed code(R"(
    define void @handler() {
      %node = alloca i64
      %number = ptrtoint ptr %node to i64
      %tagged = or i64 %number, 1
      %plain = and i64 %tagged, -2
      ret void
    })");
  EXPECT_THAT(code.targets("tagged"), ElementsAre("node+1"));
  EXPECT_THAT(code.targets("plain"), ElementsAre("node+0"));
}

TEST(PointsTo, FollowsAPointerThroughAWideInteger) {
  const Analysed code(R"(
    @target = global i32 0
    @from = global {ptr, i64} {ptr @target, i64 1}
    @to = global {ptr, i64} zeroinitializer
    define void @handler() {
      %both = load atomic i128, ptr @from seq_cst, align 16
      store i128 %both, ptr @to
      %pointer = load ptr, ptr @to
      ret void
    })");
  EXPECT_THAT(code.targets("pointer"), ElementsAre("target+0"));
}

TEST(PointsTo, GivesEachOverrideOnlyItsOwnReceivers) {
  const Analysed code(R"(
    @cats = constant [2 x ptr] [ptr @never, ptr @meow]
    @dogs = constant [2 x ptr] [ptr @never, ptr @bark]
    @cat = global ptr @cats
    @dog = global ptr @dogs
    define void @never(ptr %this) { ret void }
    define void @meow(ptr %this) { ret void }
    define void @bark(ptr %this) { ret void }
    define void @handler(i1 %which) {
      %pet = select i1 %which, ptr @cat, ptr @dog
      %table = load ptr, ptr %pet
      %slot = getelementptr inbounds ptr, ptr %table, i64 1
      %method = load ptr, ptr %slot
      call void %method(ptr %pet) "riffle.virtual"
      ret void
    })");
  EXPECT_THAT(code.targets("this", "meow"), ElementsAre("cat+0"));
  EXPECT_THAT(code.targets("this", "bark"), ElementsAre("dog+0"));
  std::vector<std::string> reached;
  for (const llvm::Function* function : code.points_to.functions()) reached.push_back(function->getName().str());
  EXPECT_THAT(reached, UnorderedElementsAre("handler", "meow", "bark"));
}

TEST(PointsTo, ALocalIsSharedOnlyIfAGlobalLeadsToIt) {
  Analysed code(R"(
    @root = global ptr null
    define void @handler() {
      %outer = alloca ptr
      %inner = alloca i32
      %own = alloca ptr
      store ptr %inner, ptr %outer
      store ptr %outer, ptr @root
      store ptr @root, ptr %own
      ret void
    })");
  const std::vector<bool> shared = code.points_to.shared_objects();
  EXPECT_TRUE(shared.at(code.points_to.object(code.value("inner"))));
  EXPECT_FALSE(shared.at(code.points_to.object(code.value("own"))));
}

TEST(Slice, KeepsWhatDecidesACellThroughBranchesCallsAndMemory) {
  Analysed code(R"(
    @cell = global i32 0
    @flag = global i32 0
    @statistic = global i32 0
    define void @set(i32 %wanted, i32 %unused) {
      %raised = add i32 %wanted, 1
      store i32 %raised, ptr @flag
      store i32 %unused, ptr @statistic
      ret void
    }
    define void @handler(i32 %input) {
    entry:
      %passed = mul i32 %input, 2
      %counted = mul i32 %input, 3
      call void @set(i32 %passed, i32 %counted)
      br label %test
    test:
      %seen = load i32, ptr @flag
      %open = icmp ne i32 %seen, 0
      br i1 %open, label %write, label %log
    write:
      store i32 1, ptr @cell
      br label %log
    log:
      br i1 %open, label %count, label %end
    count:
      store i32 1, ptr @statistic
      br label %end
    end:
      ret void
    })");
  EXPECT_EQ(code.criteria("raised", "set"), kCell);
  EXPECT_EQ(code.criteria("passed"), kCell);
  EXPECT_EQ(code.criteria("counted"), 0);
  EXPECT_TRUE(code.decides("test"));
  EXPECT_FALSE(code.decides("log"));
}

/// A handler that calls `@check` and then writes the cell. `@check` runs `failure` for some arguments.
std::string with_check(const std::string& failure, const std::string& attribute = "") {
  return R"(
    @cell = global i32 0
    declare void @__riffle_assertion(ptr)
    declare void @__riffle_rethrow(ptr)
    define void @check(i32 %number) {
      %bad = icmp slt i32 %number, 0
      br i1 %bad, label %fail, label %pass
    fail:
      call void @__riffle_)" +
         failure + R"((ptr null)
      unreachable
    pass:
      ret void
    }
    define void @handler(i32 %input) {
      %argument = add i32 %input, 1
      call void @check(i32 %argument) )" +
         attribute + R"(
      br label %write
    write:
      store i32 1, ptr @cell
      ret void
    })";
}

TEST(Slice, AnExceptionDecidesTheCodeAfterItButAFailedAssertionDoesNot) {
  EXPECT_EQ(Analysed(with_check("rethrow")).criteria("bad", "check"), kCell);
  EXPECT_EQ(Analysed(with_check("assertion")).criteria("bad", "check"), model::kAssertions);
}

TEST(Slice, StopsAtASummarizedCallAndSaysWhatNeededIt) {
  Analysed code(with_check("assertion", R"("riffle.summarized")"));
  EXPECT_EQ(code.criteria("argument"), 0);
  EXPECT_THAT(code.slice().needed_summaries(), ElementsAre(testing::Pair(testing::_, model::kAssertions)));
}

TEST(Slice, KeepsAWaitAndListsALoopThatItOnlyTakesToEnd) {
  Analysed code(R"(
    @ready = global i32 0
    define void @handler(i32 %input) {
    entry:
      br label %counting
    counting:
      %index = phi i32 [0, %entry], [%next, %counting]
      %next = add i32 %index, 1
      %more = icmp slt i32 %next, %input
      br i1 %more, label %counting, label %halving
    halving:
      %rest = phi i32 [%input, %counting], [%half, %halving]
      %half = ashr i32 %rest, 1
      %some = icmp ne i32 %half, 0
      br i1 %some, label %halving, label %waiting
    waiting:
      %seen = load i32, ptr @ready
      %unset = icmp eq i32 %seen, 0
      br i1 %unset, label %waiting, label %end
    end:
      store i32 1, ptr @ready
      ret void
    })");
  EXPECT_FALSE(code.decides("counting"));
  EXPECT_FALSE(code.decides("halving"));
  EXPECT_TRUE(code.decides("waiting"));
  EXPECT_THAT(code.slice().taken_to_end(), ElementsAre(&code.value("halving")));
}

}  // namespace
}  // namespace riffle::extractor
