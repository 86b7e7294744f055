#include "verdicts/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace riffle::verdicts {
namespace {

template <std::size_t Count, class Enum>
std::string_view pick(const std::array<std::string_view, Count>& words, Enum value) {
  return words.at(static_cast<std::size_t>(value));
}

}  // namespace

std::string_view word(Verdict verdict) { return pick<3>({"holds", "violated", "inconclusive"}, verdict); }

std::string_view word(Bound bound) {
  return pick<8>({"none", "constraint", "max-ops", "max-states", "memory", "time", "violation", "interrupt"}, bound);
}

std::string_view word(Primitive primitive) {
  return pick<26>({"start",
                   "read",
                   "write",
                   "read-modify-write",
                   "compare-exchange",
                   "call",
                   "fence",
                   "lock",
                   "unlock",
                   "wait",
                   "wake",
                   "notify",
                   "await",
                   "enter",
                   "suspend",
                   "spawn",
                   "join",
                   "detach",
                   "choose",
                   "blocked",
                   "free",
                   "destroy",
                   "invalidate",
                   "fail",
                   "exit",
                   "end"},
                  primitive);
}

const Card* Report::card(std::string_view name) const {
  const auto found = std::ranges::find(cards, name, &Card::name);
  return found == cards.end() ? nullptr : &*found;
}

std::vector<std::string> Report::card_names() const {
  std::vector<std::string> names;
  for (const Card& one : cards) names.push_back(one.name);
  return names;
}

std::string_view Report::outcome() const {
  const auto any = [&](const auto& test) { return std::ranges::any_of(cards, test); };
  if (any([](const Card& card) { return card.gates && card.verdict == Verdict::Violated; })) return "counterexample";
  if (is_budget(exploration.bounded_by) || any([](const Card& card) {
        return card.code == model::code_of(model::Reason::Budget) && (!card.gates || card.must_be_decided());
      }))
    return "timed-out";
  if (std::ranges::none_of(cards, &Card::declared)) return "exploration-only";
  const auto open = [](const Card& card) { return card.must_be_decided() && card.verdict == Verdict::Inconclusive; };
  return any(open) ? "inconclusive" : "clean";
}

std::string Report::label(const Step& step) const {
  return fmt::format("{}[{}]{}{}", handlers[step.handler], step.instance, step.task.empty() ? "" : " ", step.task);
}

}  // namespace riffle::verdicts
