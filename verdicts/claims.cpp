#include "verdicts/claims.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "spec/formula.hpp"
#include "spec/names.hpp"

namespace riffle::verdicts {
namespace {

using Op = spec::Formula::Op;

constexpr std::string_view kStale = "stale-read:";

Card* card_named(Report& report, std::string_view name) {
  const auto found = std::ranges::find(report.cards, name, &Card::name);
  return found == report.cards.end() ? nullptr : &*found;
}

struct Cited {
  Report* report = nullptr;
  Card* card = nullptr;
};

/// A verdict, and the citation that decides it.
struct Value {
  Verdict verdict = Verdict::Holds;
  std::string cited;
  const Card* card = nullptr;
};

class Resolver {
 public:
  explicit Resolver(std::span<Report* const> reports) : reports_(reports) {}

  void resolve(Cited claim) {
    Card& card = *claim.card;
    if (!card.claim || !resolved_.insert(&card).second) return;
    const spec::Formula formula = spec::parse_formula(*card.claim, spec::Logic::Propositional);
    card.at = {};
    if (const std::string fault = unresolved(claim, formula); !fault.empty()) {
      card.verdict = Verdict::Inconclusive;
      card.code = model::code_of(model::Reason::UnresolvedCitation);
      card.message = fault;
      return;
    }
    const Value value = evaluate(formula, *claim.report);
    card.verdict = value.verdict;
    card.code = value.verdict == Verdict::Inconclusive ? value.card->code : "citation";
    card.message =
        fmt::format("'{}' is {}{}.", *card.claim,
                    value.verdict == Verdict::Holds      ? "true"
                    : value.verdict == Verdict::Violated ? "false"
                                                         : "open",
                    !value.card || value.verdict == Verdict::Holds
                        ? ""
                        : fmt::format(", since {} {}{}", value.cited,
                                      value.card->verdict == Verdict::Holds ? "" : "is ", word(value.card->verdict)));
  }

 private:
  Cited find(Report& home, std::string_view name) const {
    // A stale-read card is only there when it is violated, and citing its property says the same.
    const auto in = [](Report& report, std::string_view local) {
      Card* card = card_named(report, local);
      return Cited{&report,
                   card || !local.starts_with(kStale) ? card : card_named(report, local.substr(kStale.size()))};
    };
    if (const Cited own = in(home, name); own.card) return own;
    if (name.starts_with(home.spec + ".")) return in(home, name.substr(home.spec.size() + 1));
    for (Report* other : reports_) {
      if (name.starts_with(other->spec + ".")) return in(*other, name.substr(other->spec.size() + 1));
    }
    return {};
  }

  bool leads_to(Cited from, const Card* target, std::set<const Card*>& seen) const {
    if (!from.card || !from.card->claim) return false;
    if (from.card == target) return true;
    bool found = false;
    if (seen.insert(from.card).second) {
      spec::parse_formula(*from.card->claim, spec::Logic::Propositional).for_each_name([&](const spec::Formula& name) {
        found = found || leads_to(find(*from.report, name.name), target, seen);
      });
    }
    return found;
  }

  std::string unresolved(Cited claim, const spec::Formula& formula) const {
    std::string fault;
    formula.for_each_name([&](const spec::Formula& name) {
      if (!fault.empty()) return;
      const Cited cited = find(*claim.report, name.name);
      if (!cited.card) {
        fault = fmt::format(
            "There is no card '{}'.{}{}", name.name, spec::suggestion(name.name, claim.report->card_names()),
            name.name.find('.') != std::string::npos ? " Another spec's cards are known only in a suite that checks it."
                                                     : "");
      } else if (std::set<const Card*> seen; leads_to(cited, claim.card, seen)) {
        fault =
            cited.card == claim.card ? "It cites itself." : fmt::format("It cites itself by way of '{}'.", name.name);
      }
    });
    return fault;
  }

  Value cite(const std::string& name, Report& home) {
    const Cited cited = find(home, name);
    resolve(cited);
    // The claim is out of date once the cited card is.
    if (cited.report != &home) home.inputs.insert(cited.report->inputs.begin(), cited.report->inputs.end());
    const Card* stale = card_named(*cited.report, std::string(kStale) + cited.card->name);
    if (!stale) return {cited.card->verdict, name, cited.card};
    return {stale->verdict, cited.report == &home ? stale->name : cited.report->spec + "." + stale->name, stale};
  }

  static Value negated(Value value) {
    if (value.verdict != Verdict::Inconclusive)
      value.verdict = value.verdict == Verdict::Holds ? Verdict::Violated : Verdict::Holds;
    return value;
  }
  static Value both(const Value& left, const Value& right) {
    return left.verdict == Verdict::Holds || (right.verdict == Verdict::Violated && left.verdict != Verdict::Violated)
               ? right
               : left;
  }
  static Value implies(const Value& left, const Value& right) { return negated(both(left, negated(right))); }

  Value evaluate(const spec::Formula& formula, Report& home) {
    std::vector<Value> of;
    for (const spec::Formula& operand : formula.operands) of.push_back(evaluate(operand, home));
    switch (formula.op) {
      case Op::Name: return cite(formula.name, home);
      case Op::Not: return negated(of[0]);
      case Op::And: return both(of[0], of[1]);
      case Op::Or: return implies(negated(of[0]), of[1]);
      case Op::Implies: return implies(of[0], of[1]);
      case Op::Iff: return both(implies(of[0], of[1]), implies(of[1], of[0]));
      default: return {formula.op == Op::True ? Verdict::Holds : Verdict::Violated};
    }
  }

  std::span<Report* const> reports_;
  std::set<const Card*> resolved_;
};

}  // namespace

void resolve_claims(std::span<Report* const> reports, std::span<Report* const> citable) {
  Resolver resolver(citable);
  for (Report* report : reports) {
    for (Card& card : report->cards) resolver.resolve({report, &card});
  }
}

}  // namespace riffle::verdicts
