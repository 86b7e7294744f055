// Every cap, fallback and guess is one of three kinds, and is declared as a constant in the file that makes it:
//
//   const model::Narrower kCallDepth{"Recursion", Reason::Unsupported, "Calls nest deeper than {limit} here.", 256};
//   if (depth >= kCallDepth.limit) return gap(kCallDepth.gap());
//
// The sentence is what the user reads, and `riffle limits` prints all of them as docs/limits.md. In it, `{limit}` is
// the limit and each other `{word}` takes the next argument. The first `{function}`, `{cell}` or `{class}` is also the
// gap's subject. A Narrower may also have the line that settles it in a spec, with the same words in braces. Library
// models have their own forms, in models/base.hpp.
#pragma once

#include <fmt/core.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "interleave/model/model.hpp"

namespace riffle::model {

struct SpecLine {
  std::string_view text;
};

class Approximation {
 public:
  Approximation(const Approximation&) = delete;
  Approximation& operator=(const Approximation&) = delete;

  /// All that the program declares.
  static const std::vector<const Approximation*>& all();

  template <class... Arguments>
  std::string sentence(const Arguments&... arguments) const {
    return gap(arguments...).message;
  }

  /// For Interpreter::gap, Action::note or Model::standing_gaps; each of them acts on it as its effect says.
  template <class... Arguments>
  Gap gap(const Arguments&... arguments) const {
    return filled({}, kEverything, {fmt::format("{}", arguments)...});
  }
  template <class... Arguments>
  Gap gap_at(const Location& at, Criteria criteria, const Arguments&... arguments) const {
    return filled(at, criteria, {fmt::format("{}", arguments)...});
  }

  /// The reverse of `sentence`. Empty if that cannot have given the text.
  std::optional<std::vector<std::string_view>> arguments_in(std::string_view sentence) const;

  const Gap::Effect effect;
  const Reason reason;
  const std::string_view topic;  // its heading in docs/limits.md
  const std::int64_t limit;

 protected:
  Approximation(Gap::Effect effect, Reason reason, std::string_view topic, std::string_view text, std::int64_t limit,
                SpecLine line = {});

 private:
  /// Words that have no argument stay as they are.
  Gap filled(const Location& at, Criteria criteria, std::initializer_list<std::string> arguments) const;

  std::string_view text_;
  SpecLine line_;
};

/// May allow what the code cannot do. `holds` stands, and a counterexample that passes here is inconclusive.
struct Wider : Approximation {
  Wider(std::string_view topic, std::string_view text, std::int64_t limit = 0, Reason reason = Reason::UnknownValue)
      : Approximation(Gap::Effect::Doubts, reason, topic, text, limit) {}
};

/// May miss what the code can do, so the cards that depend on it are inconclusive. The text ends with the way out.
struct Narrower : Approximation {
  Narrower(std::string_view topic, Reason reason, std::string_view text, std::int64_t limit = 0)
      : Approximation(Gap::Effect::Spoils, reason, topic, text, limit) {}
  Narrower(std::string_view topic, Reason reason, std::string_view text, SpecLine line, std::int64_t limit = 0)
      : Approximation(Gap::Effect::Spoils, reason, topic, text, limit, line) {}
};

/// Narrower too, but part of the bound or the user's own word: the output lists it, and cards may hold.
struct Assumed : Approximation {
  Assumed(std::string_view topic, std::string_view text, std::int64_t limit = 0)
      : Approximation(Gap::Effect::Assumes, Reason::Vacuous, topic, text, limit) {}
};

inline constexpr SpecLine kIgnoreFunction{R"(riffle::ignore("{function}"),)"};

/// How the output lists an assumption: with its line, if it has one.
std::string listed(const Gap& assumption);

}  // namespace riffle::model
