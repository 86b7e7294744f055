// `.over` and `.for_each`, beyond the fixtures.
#include "support/error.hpp"
#include "tests/snippet.hpp"

namespace riffle::testing {
namespace {

using ::testing::HasSubstr;

/// The stage goes from 0 to 1 to 2, and stays there.
Json stages(const std::string& items) {
  return artifact_of(model_of("static int stage; void h() { stage = 1; stage = 2; }", R"(once("h"),
      predicate("at", cell<int>("stage"), [](int stage, int one) { return stage == one; }).over(-1, 0, 1, 2),
      predicate("done", cell<int>("stage"), [](int stage) { return stage == 2; }), )" + items));
}

std::string message_of(const Json& artifact, const char* card) {
  return find_card(artifact, card)->at("reason")["message"].get<std::string>();
}

TEST(Families, NameTheValueThatDecidesACard) {
  const Json artifact = stages(R"x(ltl("one", "<> at( 1 ) && [] !at(-1)"),
      ltl("each", "<> at(i)").for_each("i", 0, 1, 2),
      ltl("leaves", "<> !at(i) && [] (at(i) -> <> !at(i))").for_each("i", 0, 2, 1),
      leads_to("idle", "at(i)", "done").for_each("i", 0, -1),
      leads_to("needed", "at(i)", "done").for_each("i", 0, -1).require_trigger(),
      leads_to("met", "at(i)", "done").require_trigger().for_each("i", 0, 1),
      claim("cited", "each && !leaves"))x");
  for (const char* card : {"one", "each", "idle", "met", "cited"})
    EXPECT_EQ(verdict_of(artifact, card), "holds") << card;
  EXPECT_EQ(verdict_of(artifact, "leaves"), "violated");
  EXPECT_THAT(message_of(artifact, "leaves"), HasSubstr("for i = 2"));
  EXPECT_EQ(verdict_of(artifact, "needed"), "violated");
  EXPECT_THAT(message_of(artifact, "needed"), HasSubstr("for i = -1"));
  EXPECT_EQ(artifact["coverage"]["vacuous"], Json({"idle"}));
  EXPECT_THAT(artifact["coverage"]["warnings"].dump(), HasSubstr("is never true for i = -1"));
}

TEST(Families, GoByTheNamesOfEnumeratorsAndBools) {
  const Scratch scratch;
  scratch.write("spec.cpp", R"x(#include <riffle/spec.hpp>
using namespace riffle;
enum class Light : unsigned char { Red, Green = 200, Amber };
static Light light;
void h() { light = Light::Green; }
constexpr Spec s{handler("h").instances(1),
    predicate("is", cell<Light>("light"), [](Light now, Light one) { return now == one; })
        .over(Light::Red, Light::Green, Light::Amber),
    predicate("goes", cell<Light>("light"), [](Light now, bool go) { return (now == Light::Green) == go; }).over(false, true),
    ltl("named", "is(Red) && goes(false) && <> (is(Light::Green) && goes(true))"),
    ltl("all", "<> is(colour)").for_each("colour", Light::Red, Light::Green, Light::Amber)};)x");
  const Json artifact = Json::parse(scratch.run("riffle check spec.cpp --output -").out);
  EXPECT_EQ(verdict_of(artifact, "named"), "holds");
  EXPECT_THAT(message_of(artifact, "all"), HasSubstr("for colour = Light::Amber"));
}

TEST(Families, ThatAreMisusedAreAnInvalidSpec) {
  const std::pair<const char*, const char*> faults[] = {
      {R"x(ltl("p", "<> at(3)"))x", "column 4: 3 is outside the family 'at', which is over -1, 0, 1, 2"},
      {R"x(ltl("p", "<> at(i)").for_each("i", 2, 3))x", "i = 3 is outside the family 'at'"},
      {R"x(ltl("p", "<> at"))x", "'at' is a family"},
      {R"x(ltl("p", "<> done(1)"))x", "'done' takes no value"},
      {R"x(ltl("p", "<> at(i + 1)").for_each("i", 0))x", "a family takes one value"},
      {R"x(ltl("p", "<> at(0)").for_each("i", 0, 1))x", "hands i to no family"},
      {R"x(predicate("q", cell<int>("stage"), [](int, int) { return true; }))x", "list that one's values with .over"}};
  for (const auto& fault : faults)
    EXPECT_THAT([&] { stages(fault.first); }, ::testing::ThrowsMessage<InputError>(HasSubstr(fault.second)));
}

}  // namespace
}  // namespace riffle::testing
