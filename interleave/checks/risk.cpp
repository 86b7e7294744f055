#include "interleave/checks/risk.hpp"

namespace riffle::checks {
namespace {

// It is only a warning, so it is left unsaid where finding out would take longer than a small search.
constexpr std::size_t kMaxWords = 50'000;

}  // namespace

bool never_at_risk(semantics::Semantics& semantics, int invariant) {
  const spec::Declarations& spec = semantics.model().spec;
  const auto* reached = semantics.cells().valuations(invariant);
  if (!reached) return false;
  semantics::Defaults constants(semantics.slots());
  std::size_t work = 0;
  for (const std::vector<std::int64_t>& valuation : *reached) {
    std::size_t place = 0;
    for (const int cell : spec.properties[invariant].cells) {
      const CellHistory& history = semantics.observed().histories[cell];
      const model::ValueType& type = semantics.model().cells[cell].type;
      const bool counts = type.enumerators.empty() && type.is_integer();
      const bool optional = spec.cells[cell].optional;
      if (history.overflowed) return false;
      for (int object = 0; object < std::max(spec.cells[cell].count, 1); ++object, ++place) {
        place += optional ? 1 : 0;
        std::set<std::int64_t> written;
        for (const auto& [change, legal] : history.changes) {
          const auto [from, to] = change;
          written.insert(to);
          if (counts && from != model::kAbsentWord && to != model::kAbsentWord)
            written.insert(model::compute(model::Arithmetic::Add, valuation[place],
                                          model::compute(model::Arithmetic::Subtract, to, from, 64), 64));
        }
        for (const std::int64_t value : written) {
          std::vector<std::int64_t> after = valuation;
          if (optional) after[place - 1] = value == model::kAbsentWord ? 0 : 1;
          after[place] = value;
          work += after.size();
          if (work > kMaxWords || semantics.cells().try_out(invariant, after, constants) != true) return false;
        }
      }
    }
  }
  return true;
}

}  // namespace riffle::checks
