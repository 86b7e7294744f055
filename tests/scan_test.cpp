// What a scan covers, and its options.
#include <fmt/core.h>

#include "tests/scanned_project.hpp"

namespace riffle::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

using Scan = ScannedProject;

TEST_F(Scan, GivesEachSubjectAStandingAndEachCauseAFinding) {
  const Json artifact = scan();
  EXPECT_THAT(rows_of(artifact["subjects"], {"name", "standing"}),
              ElementsAre("Tickets faulty", "Till proved", "Vault not covered", "shop::Meter faulty"));
  EXPECT_THAT(rows_of(artifact["findings"], {"confidence", "card", "subject"}),
              ElementsAre("likely data-race-free shop::Meter", "likely serializable Tickets",
                          "possible data-race-free shop::Meter"));
}

TEST_F(Scan, FailsOnALikelyFindingAndOnMoreIfAsked) {
  scratch_.write("broken.cpp", "int x = ;");
  run("sed /peek/d src/meter.cpp > src/possible.cpp");
  EXPECT_EQ(run("riffle scan src/tickets.cpp").exit, 1);
  EXPECT_EQ(run("riffle scan src/till.cpp --require-all").exit, 0);
  for (const auto& [sources, reason] : {std::pair("src/possible.cpp", "1 possible finding is new"),
                                        std::pair("src/vault.cpp", "5 cards are inconclusive"),
                                        std::pair("src/till.cpp broken.cpp", "1 unit is skipped")}) {
    const Result lenient = run(fmt::format("riffle scan {}", sources));
    EXPECT_EQ(lenient.exit, 0) << sources;
    EXPECT_THAT(lenient.out, Not(HasSubstr("gate passes")));
    EXPECT_EQ(run(fmt::format("riffle scan {} --require-all --output scan.json", sources)).exit, 1) << sources;
    EXPECT_EQ(json("scan.json")["gate"]["reasons"], Json::array({reason}));
  }
}

TEST_F(Scan, NamesWhatIsWrongWithItsArguments) {
  scratch_.write("broken.cpp", "int x = ;");
  scratch_.write("other.json", R"({"schemaVersion": 1})");
  expect_refusal("scan", "needs sources");
  expect_refusal("scan broken.cpp", "broken.cpp:1:9");
  expect_refusal("scan absent.cpp", "absent.cpp");
  expect_refusal("scan src/till.cpp --facts absent.cpp", "absent.cpp");
  expect_refusal("scan src/till.cpp --baseline absent.json", "absent.json");
  expect_refusal("scan src/till.cpp --baseline other.json", "other.json: is not the artifact of a scan");
  expect_refusal("scan src/till.cpp --only Meter", "--only Meter: matches no subject");
  expect_refusal("scan src/till.cpp --only '['", "--only [");
  expect_refusal("scan src/till.cpp --specs broken.cpp", "--specs broken.cpp");
  expect_refusal("scan src/till.cpp --shard 3/2", "must be K/N");
  expect_refusal("scan src/till.cpp --shard mpi --output {shard}.json", "no rank");
  expect_refusal("scan src/till.cpp --output {shard}.json", "--shard, which is not given");
}

TEST_F(Scan, GoesOnPastABrokenUnit) {
  scratch_.write("src/broken.cpp", "int x = ;");
  const Json artifact = scan();
  EXPECT_THAT(rows_of(artifact["skipped"], {"path", "message"}), ElementsAre(ContainsRegex("^src/broken.cpp .*:1:9")));
  EXPECT_EQ(artifact["findings"].size(), 3);
}

TEST_F(Scan, ABaselineKnowsFindingsWhoseLinesAndFilesHaveMoved) {
  const Json before = scan("src/meter.cpp");
  run("mv scan.json base.json; (echo; echo 'int unrelated() { return 1; }'; cat src/meter.cpp) > src/gauge.cpp; "
      "rm src/meter.cpp");
  const Json moved = scan("src/gauge.cpp --baseline base.json --require-all");
  EXPECT_EQ(rows_of(moved["findings"], {"id"}), rows_of(before["findings"], {"id"}));
  EXPECT_EQ(moved["findings"][0]["at"]["line"], 6);
  EXPECT_EQ(moved["gate"]["passed"], true);

  EXPECT_EQ(run("riffle scan src/*.cpp --baseline base.json --output scan.json").exit, 1);
  EXPECT_THAT(rows_of(json("scan.json")["findings"], {"subject", "known"}),
              ElementsAre("shop::Meter true", "Tickets false", "shop::Meter true"));
}

TEST_F(Scan, OnlyTakesANameOrAFile) {
  EXPECT_THAT(rows_of(scan("src/*.cpp --only 'Ti*'")["subjects"], {"name"}), ElementsAre("Tickets", "Till"));
  EXPECT_THAT(rows_of(scan("src/*.cpp --only '*/meter.cpp'")["subjects"], {"name"}), ElementsAre("shop::Meter"));
}

TEST_F(Scan, TakesAHeader) {
  run("mv src/tickets.cpp src/tickets.hpp");
  EXPECT_THAT(rows_of(scan("src/tickets.hpp")["findings"], {"card"}), ElementsAre("serializable"));
  EXPECT_EQ(run("riffle replay scan.json").exit, 0);
}

TEST_F(Scan, FindsNoSubjectsInTestsOrVendoredCodeUnlessAsked) {
  run("mkdir tests third_party build; mv src/meter.cpp tests; mv src/tickets.cpp third_party; mv src/vault.cpp build");
  Json database;
  for (const std::string file : {"src/till.cpp", "tests/meter.cpp", "third_party/tickets.cpp", "build/vault.cpp"})
    database.push_back({{"directory", scratch_.path()}, {"file", file}, {"command", "c++ -Isrc -c " + file}});
  scratch_.write("build/compile_commands.json", database.dump());
  EXPECT_THAT(rows_of(scan("-p build")["subjects"], {"name"}), ElementsAre("Till"));
  EXPECT_THAT(rows_of(scan("-p build tests/meter.cpp")["subjects"], {"name"}), ElementsAre("shop::Meter"));
  EXPECT_EQ(scan("-p build --all-code")["subjects"].size(), 4);
  EXPECT_EQ(run("riffle replay scan.json Tickets").exit, 0);
}

constexpr const char* kFacts = R"(#include <riffle/spec.hpp>
#include <pthread.h>
void audit(pthread_mutex_t*) {}
constexpr riffle::Spec facts{riffle::benign("Meter::name_")};
)";

TEST_F(Scan, TakesAProjectsOwnHeadersForItsOwnUnderIsystem) {
  run(R"(mkdir -p include/shop; mv src/lock.hpp include
(echo '#include <lock.hpp>'; echo 'class Dial { public: Dial(int); void turn(); int at() { return at_; } MUTEX; int at_; };') > include/shop/dial.hpp
(echo '#include <shop/dial.hpp>'; echo 'Dial::Dial(int at) : at_(at) {} void Dial::turn() { Held held(mutex_); ++at_; }') > src/dial.cpp
echo '[{"directory": ".", "file": "src/dial.cpp", "command": "c++ -isystem include -c src/dial.cpp"}]' > compile_commands.json)");
  EXPECT_THAT(scan("-p .")["findings"].dump(), HasSubstr("Data race on Dial::at_"));
}

TEST_F(Scan, GivesNoArgumentsToThePackOfARealClass) {
  run(R"(cat > src/shelf.cpp <<END
#include "lock.hpp"
template <class T, class... A> T made(A... arguments) { return T(arguments...); }
struct Jar { Jar() {} };
class Shelf { public: template <class... A> void add(A... arguments) { Held held(mutex_); jar_ = made<Jar>(arguments...); ++jars_; }
  int count() { Held held(mutex_); return jars_; }
 private: MUTEX; Jar jar_; int jars_ = 0; };
END
)");
  EXPECT_THAT(run("riffle scan src/shelf.cpp").out, HasSubstr("1 proved"));
}

TEST_F(Scan, FactsApplyToEverySubject) {
  scratch_.write("facts.cpp", kFacts);
  const Json artifact = scan("src/*.cpp --facts facts.cpp");
  EXPECT_THAT(rows_of(artifact["subjects"], {"name", "standing"}), ::testing::Contains("Vault proved"));
  EXPECT_THAT(rows_of(artifact["findings"], {"confidence"}), ElementsAre("likely", "likely"));
  EXPECT_EQ(run("riffle replay scan.json").exit, 0);
}

TEST_F(Scan, WritesSpecsOnWhichACheckGivesTheSameCards) {
  scratch_.write("facts.cpp", kFacts);
  for (const std::string facts : {"", " --facts $PWD/facts.cpp"}) {
    run("rm -rf kept");
    const Json subjects = scan("src/*.cpp --specs kept/specs" + facts)["subjects"];
    ASSERT_EQ(subjects.size(), 4);
    for (const Json& subject : subjects) {
      const std::string spec = subject["spec"]["name"];
      const Result checked = run("riffle check kept/specs/" + spec + ".cpp src/*.cpp --output -");
      ASSERT_LE(checked.exit, 1) << checked.err;
      EXPECT_EQ(verdicts_of(Json::parse(checked.out)), verdicts_of(subject)) << spec << facts;
    }
  }
}

TEST_F(Scan, KeepsASpecThatHasBeenEdited) {
  EXPECT_EQ(run("for turn in 1 2; do riffle scan src/till.cpp --specs specs; done").exit, 0);
  scratch_.write("specs/scan_Till.cpp", "// mine");
  expect_refusal("scan src/till.cpp --specs specs", "scan_Till.cpp is there already");
  EXPECT_EQ(text("specs/scan_Till.cpp"), "// mine");
}

TEST_F(Scan, GivesTheSameBytesFromTheCacheAndSeesAnEdit) {
  const auto bytes = [&](const std::string& options) { return run("riffle scan src/*.cpp --output - " + options).out; };
  const std::string first = bytes("--no-cache --jobs 1");
  ASSERT_THAT(first, HasSubstr("\"card\": \"serializable\""));
  EXPECT_EQ(bytes("--jobs 3"), first);
  EXPECT_EQ(bytes("--jobs 3"), first);
  run("sed -i 's/if (left() == 0) return false;//' src/tickets.cpp");
  const std::string edited = bytes("");
  EXPECT_THAT(edited, Not(HasSubstr("\"card\": \"serializable\"")));
  EXPECT_EQ(edited, bytes("--no-cache"));
}

using Shards = ScannedProject;

TEST_F(Shards, MergeToTheBytesOfOneWholeScan) {
  scratch_.write("src/broken.cpp", "int x = ;");
  run("riffle scan src/meter.cpp --output base.json");
  const std::string scan = "riffle scan src/*.cpp --baseline base.json";
  const Result whole = run(scan + " --output whole.json --sarif whole.sarif");
  for (const int count : {1, 3, 5}) {
    const Result merged =
        run(fmt::format("for k in $(seq {1}); do {0} --shard $k/{1} --output {1}-{{shard}}.json > /dev/null; done\n"
                        "riffle merge $(ls -r {1}-?.json) --output merged.json --sarif merged.sarif",
                        scan, count));
    EXPECT_EQ(merged.exit, 1) << merged.err;
    EXPECT_EQ(merged.out, whole.out);
    EXPECT_EQ(text("merged.json"), text("whole.json"));
    EXPECT_EQ(text("merged.sarif"), text("whole.sarif"));
  }
  EXPECT_THAT(json("5-5.json")["subjects"], IsEmpty());
  EXPECT_EQ(schema_faults(json("3-1.json")), "");
}

TEST_F(Shards, MustBeAllOfOneScan) {
  run(R"(scan() { riffle scan src/till.cpp "$@"; }
    scan --output whole.json; scan --shard 1/2 --output 1.json; scan --shard 2/2 --output 2.json
    scan --shard 2/3 --output third.json; scan --shard 2/2 --require-all --output strict.json
    sed 's/"index": 2/"index": 3/' 2.json > damaged.json
    echo >> src/till.cpp; scan --shard 2/2 --output edited.json)");
  expect_refusal("merge 1.json", "shard 2 of 2 is missing");
  expect_refusal("merge 1.json 2.json 1.json", "shard 1 is given twice");
  expect_refusal("merge 1.json whole.json", "whole.json: is a whole scan");
  expect_refusal("merge 1.json third.json", "another number of shards");
  expect_refusal("merge 1.json strict.json", "other options");
  expect_refusal("merge 1.json edited.json", "other sources");
  expect_refusal("merge 1.json 2.json damaged.json", "shard.index must be from 1");
}

TEST_F(Shards, ComeFromTheRanksOfMpirun) {
  const Result ranks =
      run("mpirun --allow-run-as-root --host localhost:2 --bind-to none "
          "riffle scan src/*.cpp --shard mpi --output rank-{shard}.json");
  ASSERT_EQ(ranks.exit, 0) << ranks.out << ranks.err;
  EXPECT_THAT(ranks.out, HasSubstr("Shard 2 of 2 is written, with 2 subjects."));
  EXPECT_EQ(run("riffle merge rank-1.json rank-2.json --output merged.json").exit, 1);
  scan();
  EXPECT_EQ(text("merged.json"), text("scan.json"));

  const std::string rank = "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2 riffle scan src/till.cpp --shard mpi";
  EXPECT_THAT(run(rank + " --output one.json").err, HasSubstr("Put {shard} in the name"));
  EXPECT_THAT(run(rank).err, HasSubstr("needs an artifact"));
}

}  // namespace
}  // namespace riffle::testing
