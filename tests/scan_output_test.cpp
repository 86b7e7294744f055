// What a scan writes, and the subcommands that read it.
#include "tests/scanned_project.hpp"
#include "verdicts/artifact_reader.hpp"
#include "verdicts/markdown.hpp"
#include "verdicts/sarif.hpp"

namespace riffle::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

using ScanOutput = ScannedProject;

TEST_F(ScanOutput, HasLikelyFindingsFirstAndThenALineForEachSubject) {
  scratch_.write("src/broken.cpp", "int x = ;");
  const std::string out = run("riffle scan src/*.cpp").out;
  EXPECT_THAT(out, ContainsRegex("^likely +data-race-free  shop::Meter  src/meter.cpp:4:23  [0-9a-f]{16}\n"
                                 "    \\| int peek.*peek\\[.\\]  src/meter.cpp:4  read ticks_\n.*Hint \\(checked.*"
                                 "\nlikely +serializable.*\npossible .*Only possible: "));
  EXPECT_THAT(out, ContainsRegex("\nproved +Till  1 entry[^\n]*\nfaulty +Tickets[^\n]*\n"
                                 "faulty +shop::Meter  violates data-race-free \\(1 likely, 1 possible\\)\n"
                                 "not covered +Vault [^\n]*riffle::ignore\\(\"audit\"\\).\n"
                                 "skipped +src/broken.cpp [^\n]*expected expression\n\n"));
  scratch_.write("plain.cpp", "int one() { return 1; }");
  EXPECT_THAT(run("riffle scan plain.cpp").out, AllOf(HasSubstr("No class or globals"), Not(HasSubstr("gate passes"))));
}

TEST_F(ScanOutput, SarifHasAResultForEachFinding) {
  run("riffle scan src/tickets.cpp --output base.json");
  const Json findings = scan("src/*.cpp --baseline base.json --sarif scan.sarif")["findings"];
  const Json sarif = json("scan.sarif")["runs"][0];
  const Json& results = sarif["results"];
  EXPECT_THAT(rows_of(results, {"ruleId", "level", "baselineState"}),
              ElementsAre("scan/data-race-free error new", "scan/data-race-free warning new",
                          "scan/serializable error unchanged"));
  for (const Json& result : results)
    EXPECT_EQ(sarif["tool"]["driver"]["rules"][result["ruleIndex"].get<int>()]["id"], result["ruleId"]);
  EXPECT_EQ(results[0]["partialFingerprints"]["primaryLocationLineHash"], findings[0]["id"].get<std::string>() + ":1");
  EXPECT_EQ(results[0]["locations"][0]["physicalLocation"]["region"]["startLine"], 4);
  EXPECT_EQ(results[0]["codeFlows"][0]["threadFlows"].size(), 2);
  EXPECT_THAT(sarif["invocations"].dump(), HasSubstr("Vault is not covered"));
}

TEST_F(ScanOutput, MarkdownKeepsUsersTextAsText) {
  run("mv src/meter.cpp 'src/<b>|@me.cpp'");
  const Result result = run("riffle scan src/*.cpp --format markdown");
  EXPECT_EQ(result.exit, 1);
  EXPECT_THAT(result.out,
              AllOf(::testing::StartsWith("### riffle: the scan fails the gate\n"),
                    HasSubstr("#### likely: `serializable` in `Tickets`"),
                    HasSubstr("| `read shop::Meter::ticks_` | `src/<b>\\|@me.cpp:4:23` |"),
                    HasSubstr("the read at src/\\<b\\>\\|\\@&#8203;me.cpp"), HasSubstr("| proved | `Till` |")));
}

TEST_F(ScanOutput, StaysWithinGitHubsLimits) {
  scan("src/meter.cpp");
  verdicts::Scan large = verdicts::read_scan(scratch_.path() / "scan.json");
  verdicts::Scan::Finding known = large.findings.at(0);
  known.known = true;
  known.card.trace->clear();
  large.findings.insert(large.findings.begin(), 5000, known);
  const verdicts::Json sarif = verdicts::sarif(large);
  const verdicts::Json& run = sarif["runs"][0];
  EXPECT_EQ(run["results"].size(), 5000);
  EXPECT_EQ(run["results"][1]["baselineState"], "new");
  EXPECT_THAT(run["invocations"].dump(), HasSubstr("Only 5000 of 5002 findings"));
  const std::string comment = verdicts::render_markdown(large);
  EXPECT_LT(comment.size(), 65'536);
  EXPECT_THAT(comment, AllOf(HasSubstr("#### possible"), HasSubstr("The rest does not fit")));
}

TEST_F(ScanOutput, NeverReplacesAnInput) {
  scratch_.write("uses.cpp", "#include \"part.def\"\n#include <table.json>\n#include \"src/till.cpp\"\n");
  scratch_.write("part.def", "// mine\n");
  scratch_.write("system/table.json", "// mine\n");
  scratch_.write("flags", "@more");
  scratch_.write("more", "-isystem system");
  run("for k in 1 2; do riffle scan uses.cpp --shard $k/2 --output $k.json -- @flags; done; ln -s 1.json link");
  const std::string files = run("find . -type f | sort | xargs md5sum").out;
  ASSERT_THAT(files, HasSubstr("2.json"));
  for (const std::string command :
       {"scan src/till.cpp --baseline 1.json --output 1.json", "scan src/till.cpp --baseline=link --sarif ./1.json",
        "scan src/till.cpp --baseline 1.json --shard 1/2 --output {shard}.json", "merge 1.json 2.json --output 1.json",
        "merge 1.json 2.json --output part.def", "scan uses.cpp --output part.def -- @flags",
        "scan uses.cpp --sarif system/table.json -- @flags", "scan uses.cpp --output more -- @flags",
        "scan --output src/till.cpp src/meter.cpp"}) {
    expect_refusal(command, "an input");
    ASSERT_EQ(run("find . -type f | sort | xargs md5sum").out, files) << command;
  }
}

TEST_F(ScanOutput, AFailedRunLeavesNoOlderResult) {
  run("riffle scan src/till.cpp --shard 1/1 --output shard.json");
  for (const std::string command :
       {"scan src/till.cpp --output one-1 --sarif two-1", "merge shard.json --output one-1 --sarif two-1",
        "scan src/till.cpp --shard 1/2 --output one-{shard} --sarif=two-{shard}"}) {
    run("riffle " + command);
    ASSERT_TRUE(exists("one-1") && exists("two-1")) << command;
    expect_refusal(command + " --frobnicate", "--frobnicate");
    EXPECT_FALSE(exists("one-1") || exists("two-1")) << command;
  }
  expect_refusal("scan src/till.cpp --output - --sarif -", "cannot both be");
}

using SavedScan = ScannedProject;

TEST_F(SavedScan, ExplainTellsWhatIsNamed) {
  const std::vector<std::string> ids = rows_of(scan()["findings"], {"id"});
  ASSERT_EQ(ids.size(), 3);
  const auto told = [&](const std::string& name) {
    const std::string out = run("riffle explain scan.json " + name).out;
    std::string marks;
    for (const std::string& id : ids) marks += out.find("Finding " + id) == std::string::npos ? '-' : '+';
    return marks;
  };
  EXPECT_EQ(told(""), "++-");
  EXPECT_EQ(told(ids[2].substr(0, 8)), "--+");
  EXPECT_EQ(told("Meter"), "+-+");
  EXPECT_EQ(told("serializable"), "-+-");
  EXPECT_THAT(run("riffle explain scan.json Tickets").out, HasSubstr("reads Tickets::left_ and sees 1"));
  EXPECT_THAT(run("riffle explain scan.json Vault").out, ContainsRegex("^Vault is not covered.*audit has no body"));
  expect_refusal("explain scan.json Til", "Did you mean 'Till'?");
  expect_refusal("explain scan.json 'Ti*'", "It fits Tickets, Till.");
  expect_refusal("explain scan.json ''", "is ambiguous");
}

TEST_F(SavedScan, ReplayFollowsAFindingThroughTodaysSources) {
  scratch_.write("src/broken.cpp", "int x = ;");
  scan();
  const Result all = run("riffle replay scan.json");
  EXPECT_EQ(all.exit, 0) << all.err;
  EXPECT_THAT(all.out, ContainsRegex("of shop::Meter [^\n]* still reproduces.*of Tickets [^\n]* still reproduces"));
  expect_refusal("replay scan.json Till", "Till has no finding to replay");
  run(R"(sed 's/"primitive": "write"/"primitive": "read"/' scan.json > edited.json)");
  expect_refusal("replay edited.json", "has been changed since riffle wrote it");

  run("sed -i 's/if (left() == 0)/Held held(mutex_); if (left_ == 0)/; s/Held held(mutex_); --/--/' src/tickets.cpp");
  const Result mended = run("riffle replay scan.json Tickets");
  EXPECT_EQ(mended.exit, 1) << mended.err;
  EXPECT_THAT(mended.out, HasSubstr("does not reproduce"));
}

TEST_F(SavedScan, ReplayRunsARaceOnTheRealCode) {
  scan("src/meter.cpp src/tickets.cpp");
  const Result result = run("riffle replay scan.json --run");
  EXPECT_EQ(result.exit, 2) << result.err;
  EXPECT_THAT(result.out, AllOf(ContainsRegex("of shop::Meter [^\n]* is confirmed"),
                                ContainsRegex("of Tickets [^\n]* cannot be run"), Not(HasSubstr("Not compared"))));
}

TEST_F(SavedScan, VerifyAppliesTheGateAndWatchesTheSources) {
  scan("src/till.cpp src/vault.cpp");
  EXPECT_EQ(run("riffle verify scan.json").exit, 0);
  EXPECT_EQ(run("riffle verify scan.json --require-all").exit, 1);
  EXPECT_THAT(run("riffle verify scan.json --require-holds memory-safe | xargs").out,
              HasSubstr("memory-safe of Vault is inconclusive"));
  expect_refusal("verify scan.json --require-holds memory-save", "Did you mean 'memory-safe'?");
  expect_refusal("verify scan.json --strict-coverage", "a scan has no coverage");
  const Result changed = run("set -o pipefail; echo >> src/lock.hpp; riffle verify scan.json | xargs");
  EXPECT_EQ(changed.exit, 1);
  EXPECT_THAT(changed.out, HasSubstr("src/lock.hpp has changed"));

  scan("src/tickets.cpp");
  EXPECT_EQ(run("riffle verify scan.json").exit, 1);
  run(R"(sed -i 's/"known": false/"known": true/' scan.json)");
  expect_refusal("verify scan.json", "gate does not agree with the findings");
}

}  // namespace
}  // namespace riffle::testing
