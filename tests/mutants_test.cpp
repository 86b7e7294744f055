// `--mutate`, on fixtures/mutants, whose lines say what the gate makes of their loss.
#include <llvm/ADT/StringExtras.h>

#include "tests/support.hpp"
#include "verdicts/artifact.hpp"
#include "verdicts/artifact_reader.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Standings = std::map<std::string, std::string>;  // by file:line

std::string standing_of(const Json& mutant) {
  return mutant.contains("undecided") ? "undecided" : mutant["caught"] ? "caught" : "not caught";
}

Standings standings_in(const Json& artifact) {
  Standings found;
  for (const Json& one : artifact.at("mutants"))
    found[one["at"]["file"].get<std::string>() + ":" + one["at"]["line"].dump()] += standing_of(one);
  return found;
}

Standings standings_in_comments(const fs::path& folder) {
  Standings found;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const std::string text = read_file(file.path());
    for (int number = 1; const llvm::StringRef line : llvm::split(text, '\n')) {
      if (line.ends_with(" caught"))
        found[file.path().filename().string() + ":" + std::to_string(number)] = line.split("// ").second;
      ++number;
    }
  }
  return found;
}

TEST(Mutants, EachSafeguardIsFoundAtItsLineAndNoneOfTheLibrarysOwn) {
  const fs::path folder = source_root() / "fixtures/mutants";
  const Scratch cache;
  Standings found;
  for (const std::string spec :
       {"counter", "entries", "moves", "rates", "hits", "misses", "mailbox", "door", "threads", "turnstile", "cache"}) {
    const Result result = run(folder, "XDG_CACHE_HOME=" + shell_word(cache.path().string()) +
                                          " riffle check spec.cpp --mutate --output - --spec " + spec);
    ASSERT_EQ(result.exit, 0) << spec << result.err;
    found.merge(standings_in(Json::parse(result.out)));
  }
  EXPECT_EQ(found, standings_in_comments(folder));
}

class Mutate : public ::testing::Test {
 protected:
  Mutate() {
    scratch_.write("spec.cpp", R"(#include <riffle/spec.hpp>
constexpr auto stock = riffle::cell<int>("stock");
constexpr riffle::Spec shop{riffle::handler("buy"), riffle::at_end("p", stock, [](int left) { return left == 0; })};
)");
    scratch_.write("shop.c", R"(static int stock = START, visits;
void buy(void) {
  __sync_fetch_and_sub(&stock, 1);
  __sync_fetch_and_add(&visits, 1);
})");
  }

  Result check(const std::string& options, int start = 2) const {
    return scratch_.run("riffle check spec.cpp shop.c --output v.json " + options +
                        " -- -DSTART=" + std::to_string(start));
  }
  Json saved() const { return Json::parse(read_file(scratch_.path() / "v.json")); }

  Scratch scratch_;
};

TEST_F(Mutate, ListsWhatIsNotCaughtAndChangesNothingElse) {
  EXPECT_THAT(check("").out, Not(HasSubstr("safeguard")));
  const Json plain = saved();
  const Result result = check("--mutate --require-all");
  EXPECT_EQ(result.exit, 0);
  EXPECT_THAT(result.out, HasSubstr("not caught    without the atomicity of the update of visits\n"
                                    "      shop.c:4:3  __sync_fetch_and_add(&visits, 1);\n"
                                    "This gate catches 1 of 2 broken safeguards.\n"));
  Json mutated = saved();
  EXPECT_EQ(schema_faults(mutated), "");
  EXPECT_EQ(mutated["mutants"][0]["by"], Json::array({"stale-read:p"}));
  const verdicts::Report read = verdicts::read_artifact(scratch_.path() / "v.json");
  EXPECT_EQ(Json::parse(verdicts::dump(verdicts::artifact(read)))["mutants"], mutated["mutants"]);
  mutated.erase("mutants");
  EXPECT_EQ(mutated, plain);
  EXPECT_THAT(check("--mutate --format markdown").out,
              HasSubstr("| not caught | without the atomicity of the update of visits | `shop.c:4:3` |"));
}

TEST_F(Mutate, CountsNoneAsCaughtThatIsNotDecided) {
  const Standings undecided{{"shop.c:3", "undecided"}, {"shop.c:4", "undecided"}};
  EXPECT_THAT(check("--mutate --max-states 1").out, HasSubstr("catches 0 of 2 broken safeguards. 2 are undecided"));
  EXPECT_EQ(standings_in(saved()), undecided);
  EXPECT_EQ(schema_faults(saved()), "");
  // The property is violated with or without them.
  EXPECT_EQ(check("--mutate", 3).exit, 1);
  EXPECT_EQ(standings_in(saved()), undecided);
}

TEST_F(Mutate, ReachesTheSearchesOfOutcomesAndOfLargerModels) {
  scratch_.write("bank.cpp", R"(#include <pthread.h>
#include <riffle/spec.hpp>
pthread_mutex_t mutex;
struct Account { int cents = 5; };
void pay(Account& from, Account& to) {
  pthread_mutex_lock(&mutex);
  if (from.cents >= 5) from.cents -= 5, to.cents += 5;
  pthread_mutex_unlock(&mutex);
}
constexpr riffle::Spec bank{riffle::handler("pay"), riffle::serializable(), riffle::assume_sequential_consistency(),
    riffle::invariant("p", riffle::cell<int>("Account::cents"), [](int cents) { return cents >= 0; })};
)");
  EXPECT_EQ(scratch_.run("riffle check bank.cpp --mutate --require-all --output v.json").exit, 0);
  EXPECT_EQ(saved()["bound"]["raised"]["objects"]["Account"], 2);
  EXPECT_EQ(saved()["mutants"][0]["by"], Json::array({"stale-read:p", "serializable"}));
}

}  // namespace
}  // namespace riffle::testing
