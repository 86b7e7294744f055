// A build is compiled once, and each spec links the part of it that can matter.
#include <fmt/core.h>

#include "tests/support.hpp"

namespace riffle::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Project : public ::testing::Test {
 protected:
  Project() {
    write_spec("buy");
    add("shop.cpp", "int stock = 1; int amount(); void buy() { stock -= amount(); }");
  }

  void write_spec(const std::string& handler, const std::string& more = "") const {
    scratch_.write("spec.cpp", fmt::format(R"(#include <riffle/spec.hpp>
constexpr riffle::Spec shop{{riffle::handler("{}").instances(1), {}
    riffle::invariant("p", riffle::cell<int>("stock"), [](int stock) {{ return stock >= 0; }})}};
)",
                                           handler, more));
  }

  void add(const std::string& file, const std::string& code) {
    scratch_.write(file, code);
    files_.insert(file);
    Json database;
    for (const std::string& one : files_)
      database.push_back({{"directory", "."}, {"file", one}, {"command", "clang -c " + one}});
    scratch_.write("compile_commands.json", database.dump());
  }

  Json check(const std::string& arguments = "") const {
    const Result result = scratch_.run("XDG_CACHE_HOME=$PWD/cache riffle check spec.cpp -p . --output - " + arguments);
    EXPECT_NE(result.exit, 2) << result.err;
    return Json::parse(result.out);
  }
  std::string verdict(const std::string& arguments = "") const { return verdict_of(check(arguments), "p"); }
  std::vector<std::string> assumed() const { return check()["assumptions"]; }

  /// How many of the build's units a check compiles. A unit's entry in the cache is the only one with its own text.
  int compiled_by_check(const std::string& expected) const {
    const std::string list = "grep -l marker_ cache/riffle/llvmcache-* | xargs -r stat -c '%n %i' | sort";
    scratch_.run(list + " > before");
    EXPECT_EQ(verdict(), expected);
    return std::stoi(scratch_.run(list + " | comm -13 before - | wc -l").out);
  }

  Scratch scratch_;
  std::set<std::string> files_;
};

TEST_F(Project, CompilesAUnitAgainOnlyForAnEditOrForADemand) {
  add("shop.cpp", R"(int stock = 1, marker_shop; int amount();
void buy() { stock -= amount(); }
inline void unused() { stock -= 2; }
template <int N> struct Till { void take() { stock -= N; } }; Till<2> till;)");
  add("amount.cpp", "int marker_amount; int amount() { return 1; }");
  write_spec("buy", R"(riffle::closed_world(),)");
  EXPECT_EQ(compiled_by_check("holds"), 2);
  write_spec("unused", R"(riffle::closed_world(),)");
  EXPECT_EQ(compiled_by_check("violated"), 0);
  write_spec("Till::take", R"(riffle::closed_world(),)");
  EXPECT_EQ(compiled_by_check("violated"), 1);
  add("amount.cpp", "int marker_amount; int amount() { return 2; }");
  EXPECT_EQ(compiled_by_check("violated"), 1);
}

TEST_F(Project, ANamedSourceSeesTheOtherUnitsAndWinsOverThem) {
  add("a_double.cpp", "int amount() { return 1; }");
  add("real.cpp", "int amount() { return 2; }");
  EXPECT_EQ(verdict("shop.cpp"), "holds");
  EXPECT_THAT(assumed(), Contains(HasSubstr("amount() is taken from a_double.cpp, not from real.cpp")));
  EXPECT_EQ(verdict("real.cpp"), "violated");
}

TEST_F(Project, RivalsThatPlayNoPartAreNotListed) {
  add("one.cpp", "int amount() { return 1; } int main() {}");
  add("two.cpp", "int main() {}");
  EXPECT_THAT(assumed(), IsEmpty());
  EXPECT_THAT(check()["inputs"].dump(), ::testing::Not(HasSubstr("two.cpp")));
}

TEST_F(Project, LinksWhatNoCallLeadsTo) {
  scratch_.write("policy.h", "struct Policy { virtual int amount() const { return 1; } };");
  add("shop.cpp", "#include \"policy.h\"\nint stock = 1; void buy(const Policy& p) { stock -= p.amount(); }");
  EXPECT_EQ(verdict(), "holds");
  add("other.cpp",
      "#include \"policy.h\"\nnamespace { struct Lax : Policy { int amount() const { return 2; } }; }\n"
      "Policy* make() { return new Lax; }");
  EXPECT_EQ(verdict(), "violated") << "an override";
  EXPECT_EQ(verdict("shop.cpp"), "violated") << "an override in a unit that is not named";

  add("shop.cpp", "int stock = 1; void buy(int (*amount)(char)) { stock -= amount(0) == 7 ? 2 : 0; }");
  add("other.cpp", "static int seven(char) { return 7; } auto pick() { return seven; }");
  EXPECT_EQ(verdict(), "violated") << "a function whose address is taken";
  EXPECT_THAT(check("shop.cpp")["assumptions"].dump(), HasSubstr("is defined in a source that you named"));

  add("shop.cpp", "int stock = 1, amount = 1; void buy() { stock -= amount; }");
  add("other.cpp", "extern int amount; struct Tuner { Tuner() { amount = 2; } } tuner;");
  EXPECT_EQ(verdict(), "violated") << "an initializer";
}

TEST_F(Project, ListsAnInitializerThatTheProgramMayNotLink) {
  add("shop.cpp", "int stock = 1, amount = 2; extern int fee; void buy() { stock -= amount + fee; }");
  add("fee.cpp", "int none() { return 0; } int fee = none();");
  add("test.cpp", "extern int amount;\nstruct Lenient { Lenient() { amount = 1; } } lenient;");
  EXPECT_EQ(verdict(), "holds");
  EXPECT_THAT(assumed(), ElementsAre(HasSubstr("test.cpp:2: test.cpp is linked into the program")));
  EXPECT_THAT(check("shop.cpp test.cpp")["assumptions"], IsEmpty());
}

// Each program that is inconclusive oversells if late.cpp is linked first.
TEST_F(Project, InitializersRunInEitherOrder) {
  write_spec("buy", "riffle::closed_world(),");
  const auto with = [&](const std::string& early, const std::string& late) {
    add("early.cpp", "#include \"shop.h\"\nstatic struct Early { Early() { " + early + " } } early;");
    add("late.cpp", "#include \"shop.h\"\nstatic struct Late { Late() { " + late + " } } late;");
    return check("shop.cpp early.cpp late.cpp");
  };
  scratch_.write("shop.h", R"(extern int stock, amount, fees[2];
struct Fee { int cents; Fee() : cents(0) {} };
inline Fee& fee() { static Fee one; return one; }
inline void set_fee(int* cents) { for (int& one : fees) one = *cents; })");
  add("shop.cpp",
      "#include \"shop.h\"\nint stock = 1, amount = 1, fees[2];\n"
      "void buy() { stock -= amount + fee().cents + fees[0]; }");
  for (const auto& [early, late] : {std::pair("amount += 2;", "amount /= 2;"),
                                    {"amount = 2;", "amount = 1;"},
                                    {"stock = 0;", "stock = 1;"},
                                    {"fee().cents = 1;", "fee().cents = 0;"}})
    EXPECT_EQ(verdict_of(with(early, late), "p"), "inconclusive:unsupported") << early;

  const Json sums = with("amount += 2;", "amount -= 2;");
  EXPECT_EQ(verdict_of(sums, "p"), "holds");
  EXPECT_THAT(sums["assumptions"].dump(), ::testing::Not(HasSubstr("change amount")));
  const Json table = with("int cents = 1; set_fee(&cents);", "int cents = 0; set_fee(&cents);");
  EXPECT_THAT(table["assumptions"].dump(), HasSubstr("shop.cpp:2: The initializers of several sources change fees"));
}

TEST_F(Project, ARegistryThatOtherCodeMayChangeStillLeadsToItsObjects) {
  add("shop.cpp", R"(#include <map>
int stock = 0;
struct Seller { virtual void sell() = 0; };
struct Rash : Seller { void sell() override { --stock; } };
std::map<int, Seller*> sellers;
void buy() { sellers.at(1)->sell(); })");
  add("plugin.cpp",
      "#include <map>\nstruct Seller; extern std::map<int, Seller*> sellers;\n"
      "void plug(Seller* one) { sellers[1] = one; }");
  EXPECT_EQ(verdict(), "violated");
}

// Each part has two constructors, so making all of them would give millions of starting states.
TEST_F(Project, ObjectsThatOnlyPointBackToTheHandlersAreNotConstructed) {
  std::string header = "struct Shop; struct Base { Shop* shop; virtual ~Base(); };";
  std::string members;
  std::string parts = "#include \"shop.h\"\nBase::~Base() {}";
  for (int part = 0; part < 24; ++part) {
    header += fmt::format("struct Part{0} : Base {{ int n; Part{0}(Shop*); Part{0}(Shop*, int); }};", part);
    members += fmt::format("Part{0}* part{0};", part);
    parts += fmt::format(
        "Part{0}::Part{0}(Shop* s) : n(1) {{ shop = s; }}"
        "Part{0}::Part{0}(Shop* s, int) : n(2) {{ shop = s; }}",
        part);
  }
  scratch_.write("shop.h", header + "struct Shop { int stock = 1; void buy();" + members + "};");
  add("parts.cpp", parts);
  add("shop.cpp", "#include \"shop.h\"\nvoid Shop::buy() { --stock; }");
  EXPECT_EQ(verdict("--timeout 30"), "holds");
}

TEST_F(Project, ACallbackWithTooManyTargetsIsAGapOnlyWhereItIsCalled) {
  add("shop.cpp", R"(#include <functional>
static int stock = 1;
std::function<void()> hook;
void buy_loudly() { --stock; hook(); }
void buy_quietly() { --stock; if (stock > 0) hook(); })");
  // The first target reads 5,000 times through a pointer that may lead to as many variables.
  std::string variables;
  std::string addresses;
  std::string reads;
  for (int index = 0; index < 5000; ++index) {
    variables += fmt::format("int v{};\n", index);
    addresses += fmt::format("&v{},\n", index);
    reads += "sum += *p;\n";
  }
  std::string hooks = "hook = [] { int* p = all[which]; int sum = 0;" + reads + "which = sum; };";
  for (int index = 0; index < 7; ++index) hooks += "hook = [] {};";
  add("hooks.cpp", fmt::format("#include <functional>\nextern std::function<void()> hook; int which; {}"
                               "int* all[] = {{{}}}; void install() {{ {} }}",
                               variables, addresses, hooks));
  write_spec("buy_quietly", R"(riffle::ignore("buy_loudly"),)");
  EXPECT_EQ(verdict(), "holds");
  write_spec("buy_loudly", R"(riffle::ignore("buy_quietly"),)");
  EXPECT_THAT(check()["cards"][0]["reason"]["message"], HasSubstr("any of 8 functions"));
}

TEST_F(Project, AConstructorThatDoesNotFinishIsShown) {
  add("shop.cpp", R"(#include <atomic>
struct Shop {
  int stock;
  std::atomic<bool> ready{false};
  Shop() {
    for (stock = 0; !ready; stock = 1) {}
  }
  void buy() { --stock; }
};)");
  const Json reason = check()["cards"][0]["reason"];
  EXPECT_THAT(reason["message"], HasSubstr("do not finish"));
  EXPECT_EQ(reason["at"]["file"], "shop.cpp");
  EXPECT_EQ(reason["at"]["line"], 6);
}

TEST_F(Project, AUnitThatDoesNotCompileIsAGapOnlyIfItMayMatter) {
  add("amount.cpp", "int amount() { return 1; }");
  for (const std::string fault : {"#include <generated.h>\n", "#pragma clang __debug crash\n"}) {
    add("broken.cpp", fault + "void elsewhere() {}");
    EXPECT_EQ(verdict(), "holds") << fault;
    EXPECT_THAT(assumed(), Contains(HasSubstr("broken.cpp plays no part")));
    add("broken.cpp", fault + "extern int stock; void steal() { --stock; }");
    EXPECT_EQ(verdict(), "inconclusive:unknown-call") << fault;
  }
  add("broken.cpp", "");
  add("amount.cpp", "#include <generated.h>\nint amount() { return 1; }");
  EXPECT_THAT(check()["cards"].dump(), HasSubstr("'generated.h' file not found"));
}

TEST_F(Project, AnErrorInTheSpecIsNotCachedAsAUnits) {
  add("amount.cpp", "int amount() { return 1; }");
  write_spec("buy", "mistake,");
  EXPECT_EQ(scratch_.run("XDG_CACHE_HOME=$PWD/cache riffle check spec.cpp -p . --jobs 3").exit, 2);
  write_spec("buy");
  EXPECT_EQ(verdict(), "holds");
}

TEST_F(Project, EachCFileHasItsOwnStructOfOneName) {
  add("a.c", "struct state { char flag; }; int first(struct state* s) { return s->flag; }");
  files_.erase("shop.cpp");
  add("shop.c",
      "struct state { long pad; int wanted; }; int stock = 1;\n"
      "void buy(struct state* s) { if (s->wanted == 7) stock = -1; }");
  EXPECT_EQ(verdict(), "violated");
  EXPECT_THAT(assumed(), ::testing::Not(Contains(HasSubstr("laid out"))));
}

TEST_F(Project, TheUsersMacrosDoNotReachTheModels) {
  add("shop.cpp",
      "#include <mutex>\nstd::mutex m; int stock = 1;\nvoid buy() { std::lock_guard l(m); --stock; }\n"
      "#define run 1\n#define Result 2\n#pragma pack(1)\n");
  EXPECT_EQ(verdict(), "holds");
}

TEST_F(Project, AReplacedNewInAnotherUnitSeesAThreadStart) {
  add("shop.cpp", "#include <thread>\nint stock = 0; void buy() { std::thread([] {}).join(); }");
  add("new.cpp",
      "#include <cstdlib>\nextern int stock;\n"
      "void* operator new(std::size_t size) { --stock; return std::malloc(size); }");
  write_spec("buy", "riffle::closed_world(),");
  // How often the library allocates is up to it.
  EXPECT_EQ(verdict(), "inconclusive:unknown-call");
}

TEST_F(Project, TakesASpecOfAThousandItems) {
  std::string items;
  for (int index = 0; index < 1000; ++index) items += fmt::format("riffle::ignore(\"log{}\"),", index);
  write_spec("buy", items);
  add("amount.cpp", "int amount() { return 2; }");
  EXPECT_EQ(verdict(), "violated");
}

TEST_F(Project, TheBudgetsBoundCompilingToo) {
  scratch_.run("mkfifo never.h");
  add("slow.cpp", "#include \"never.h\"\n");
  const Json stopped = check("--timeout 0");
  EXPECT_EQ(verdict_of(stopped, "p"), "inconclusive:budget");
  EXPECT_THAT(stopped["cards"].dump(), HasSubstr("Extraction ran out of time while compiling"));
  scratch_.write("stopped.json", stopped.dump());
  EXPECT_EQ(scratch_.run("riffle verify stopped.json --require-all").exit, 1);
  for (const std::string command : {"extract spec.cpp slow.cpp", "init slow.cpp"}) {
    const Result result = scratch_.run("riffle " + command + " --timeout 0");
    EXPECT_EQ(result.exit, 2);
    EXPECT_THAT(result.err, HasSubstr("ran out of time"));
  }
}

}  // namespace
}  // namespace riffle::testing
