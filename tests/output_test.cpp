// No run loses a file of the user's, or leaves something behind that could pass for its result.
#include "tests/support.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

class Output : public ::testing::Test {
 protected:
  Output() {
    scratch_.write("spec.cpp", R"(#include <riffle/spec.hpp>
constexpr riffle::Spec shop{riffle::handler("buy"),
                            riffle::invariant("p", riffle::cell<int>("stock"), [](int stock) { return stock >= 0; })};
)");
    scratch_.write("shop.cpp", "static int stock = 2; void buy() { __sync_fetch_and_sub(&stock, 1); }\n");
    scratch_.write("endless.cpp",
                   "static unsigned stock; static long n; "
                   "void buy() { for (;;) __atomic_store_n(&stock, __sync_add_and_fetch(&n, 1) < 0, 5); }\n");
    write_suite("suite.json", "shop.cpp");
  }

  void write_suite(const std::string& path, const std::string& source) const {
    const std::string up = fs::path(path).has_parent_path() ? "../" : "";
    const Json spec{
        {"name", "shop"}, {"file", up + "spec.cpp"}, {"cases", {{{"name", "suite"}, {"sources", {up + source}}}}}};
    scratch_.write(path, Json{{"schemaVersion", 1}, {"specs", {spec}}}.dump());
  }

  bool exists(const std::string& name) const { return fs::exists(scratch_.path() / name); }
  Json json(const std::string& name) const { return Json::parse(read_file(scratch_.path() / name)); }

  Scratch scratch_;
};

TEST_F(Output, NeverReplacesAnInputWhateverItsName) {
  scratch_.write("uses.cpp", "#include \"part.def\"\n#include <table.json>\n#include \"shop.cpp\"\n");
  scratch_.write("part.def", "// mine\n");
  scratch_.write("system/table.json", "// mine\n");
  scratch_.write("flags", "@more");
  scratch_.write("more", "-isystem system");
  scratch_.write("db.json", R"([{"directory": ".", "file": "shop.cpp", "command": "g++ -c shop.cpp"}])");
  write_suite("shop/suite.json", "shop.cpp");
  scratch_.run("ln -s part.def link; ln part.def hard");
  const std::string files = scratch_.run("find . -type f | sort | xargs md5sum").out;
  for (const std::string command :
       {"check spec.cpp uses.cpp --output part.def -- @flags", "check spec.cpp uses.cpp --sarif link -- @flags",
        "check spec.cpp uses.cpp --output hard -- @flags", "check spec.cpp uses.cpp --output more -- @flags",
        "check spec.cpp uses.cpp --output system/table.json -- @flags", "check spec.cpp absent.cpp --output part.def",
        "check spec.cpp -p db.json --output ./db.json", "check absent.cpp -pdb.json --output=db.json",
        "suite shop/suite.json --artifacts .", "suite suite.json --junit part.def"}) {
    EXPECT_EQ(scratch_.run("riffle " + command).exit, 2) << command;
    ASSERT_EQ(scratch_.run("find . -type f | sort | xargs md5sum").out, files) << command;
  }
}

TEST_F(Output, WritesThroughALink) {
  scratch_.run("ln -s real link; ln -s /proc/self/fd/1 stdout");
  EXPECT_EQ(scratch_.run("riffle check spec.cpp shop.cpp --output link").exit, 0);
  EXPECT_EQ(json("real")["outcome"], "clean");
  EXPECT_EQ(scratch_.run("riffle check spec.cpp shop.cpp --output link --sarif ./real").exit, 2);
  EXPECT_FALSE(exists("real"));
  EXPECT_EQ(Json::parse(scratch_.run("riffle check spec.cpp shop.cpp --sarif stdout").out)["version"], "2.1.0");
  EXPECT_EQ(scratch_.run("test -L link && test -L stdout").exit, 0);
}

TEST_F(Output, AFailedRunLeavesNoOlderResult) {
  for (const std::string fault : {"--max-memory 2", "-- @absent", "--frobnicate"}) {
    scratch_.run("riffle check spec.cpp shop.cpp --output one --sarif two");
    ASSERT_TRUE(exists("one") && exists("two"));
    EXPECT_EQ(scratch_.run("riffle check spec.cpp shop.cpp --output one --sarif two " + fault).exit, 2) << fault;
    EXPECT_FALSE(exists("one") || exists("two")) << fault;
  }
  scratch_.run("riffle check spec.cpp shop.cpp --output one; riffle check spec.cpp --sarif nowhere/x --output one");
  EXPECT_FALSE(exists("one"));

  const std::string suite = "riffle suite suite.json --artifacts all --junit report";
  ASSERT_EQ(scratch_.run(suite + " && " + suite).exit, 0);
  scratch_.write("all/shop/notes.json", "{}");
  EXPECT_EQ(scratch_.run("rm shop.cpp; " + suite).exit, 2);
  EXPECT_FALSE(exists("report"));
  EXPECT_EQ(scratch_.run("ls all/shop").out, "notes.json\n");
}

TEST_F(Output, RecordsTheGate) {
  scratch_.run("riffle check spec.cpp shop.cpp --output v.json");
  EXPECT_EQ(json("v.json")["gate"], Json({{"passed", true}, {"reasons", Json::array()}}));
  const std::string cut = "riffle check spec.cpp endless.cpp --max-states 9 --output v.json";
  const Result open = scratch_.run(cut);
  EXPECT_EQ(open.exit, 0);
  EXPECT_THAT(open.out, HasSubstr("Nothing failed, but 5 inconclusive cards prove nothing."));
  EXPECT_THAT(scratch_.run(cut + " --format markdown --require-holds p").out, HasSubstr("fails the gate"));
  EXPECT_EQ(json("v.json")["gate"], Json({{"passed", false}, {"reasons", {"p is inconclusive"}}}));
}

// Prints how the command ended, once it has been sent the signal in the middle of its work.
constexpr const char* kInterrupt = R"(interrupt() { python3 -c '
import subprocess, sys, time
process = subprocess.Popen(sys.argv[2:], stdout=open("out", "w"))
time.sleep(1.5)
process.send_signal(int(sys.argv[1]))
print(process.wait())' "$@"; }
riffle check spec.cpp endless.cpp --max-states 1 > /dev/null
)";

TEST_F(Output, AnInterruptedCheckWritesItsArtifactAndDiesOfTheSignal) {
  for (const std::string signal : {"2", "15"}) {
    const Result result = scratch_.run(kInterrupt + ("interrupt " + signal) +
                                       " riffle check spec.cpp endless.cpp --jobs 1 --output v.json");
    EXPECT_EQ(result.out, "-" + signal + "\n");
    EXPECT_EQ(json("v.json")["gate"]["reasons"], Json::array({"the search was interrupted"}));
    EXPECT_EQ(scratch_.run("riffle verify v.json").exit, 1);
  }
}

TEST_F(Output, AnInterruptedSuiteLeavesNoProcessAndNoFolder) {
  write_suite("suite.json", "endless.cpp");
  const Result result = scratch_.run(kInterrupt + std::string(R"(mkdir tmp
    TMPDIR=tmp interrupt 15 riffle suite suite.json --jobs 1; ls tmp; sleep 0.5
    find /proc/[0-9]*/fd/1 -lname "$PWD/tmp/*" 2> /dev/null)"));
  EXPECT_EQ(result.out, "-15\n");
}

TEST_F(Output, KeepsAFileNameThatIsNotUtf8) {
  const Result result = scratch_.run(R"(name=$'caf\xe9\xee\xbe\x80.cpp'; sed s/2/1/ shop.cpp > $name
    riffle check spec.cpp $name --output v.json > /dev/null; riffle replay v.json && riffle verify v.json)");
  EXPECT_THAT(result.out, ::testing::EndsWith("The gate fails: p is violated.\n")) << result.err;
}

TEST_F(Output, ASuiteDropsNothingInSilence) {
  EXPECT_THAT(scratch_.run("riffle suite suite.json -- -DX").err, HasSubstr("suite takes no compiler flags"));
  EXPECT_THAT(scratch_.run(R"(sed -i 's/"cases"/"cases":[],&/' suite.json; riffle suite suite.json)").err,
              HasSubstr("\"cases\" twice"));
}

}  // namespace
}  // namespace riffle::testing
