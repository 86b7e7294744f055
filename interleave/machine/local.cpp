#include "interleave/machine/local.hpp"

#include <algorithm>

namespace riffle::machine {

using model::Piece;
using model::Value;

namespace {

template <class Expression, class Visit>
void for_each_input(Expression& expression, Visit visit) {
  visit(expression.left);
  visit(expression.right);
  for (auto& part : expression.parts.pieces()) visit(part.value);
}

// A size comes from wherever its text does. The parts of a text or a tuple say what it can equal, but a loop must not
// pile them up.
bool needs_inputs(const Symbol& symbol) {
  using enum model::Combination;
  const Symbol::Expression& made = symbol.expression;
  const bool is_built =
      made.applies(Concatenation) || made.applies(Letter) || made.applies(Decimal) || made.applies(Tuple);
  return symbol.guess() || made.applies(Size) || (is_built && symbol.depth > 0 && symbol.depth <= Symbol::kMaxDepth);
}

// A dead unknown is still worth keeping if the code can compute it again and must then get the same answer.
bool remembered(const Symbol& symbol, const Reachable& live) {
  const Symbol::Source source = symbol.expression.source;
  if (source == Symbol::Source::Free || source == Symbol::Source::Widened) return false;
  if (symbol.decided_at == 0 && symbol.guess()) return false;
  bool inputs_live = true;
  for_each_input(symbol.expression, [&](const Value& input) { inputs_live = inputs_live && live.has(input); });
  return inputs_live;
}

}  // namespace

Reachable::Reachable(const Local& local)
    : local_(local), object_places_(local.objects.size(), -1), symbol_places_(local.symbols.size(), -1) {}

bool Reachable::has(const Value& value) const {
  if (value.is(Value::Kind::Private)) return object_places_[value.id] >= 0;
  return !value.is(Value::Kind::Symbol) || symbol_places_[value.id] >= 0;
}

void Reachable::add(const Value& value) {
  if (has(value)) return;
  std::vector<Value> open{value};
  while (!open.empty()) {
    const Value next = open.back();
    open.pop_back();
    if (has(next)) continue;
    if (next.is(Value::Kind::Private)) {
      object_places_[next.id] = static_cast<std::int32_t>(objects_.size());
      objects_.push_back(next.id);
      for (const Piece& piece : local_.objects[next.id].bytes.pieces()) open.push_back(piece.value);
    } else {
      symbol_places_[next.id] = static_cast<std::int32_t>(symbols_.size());
      symbols_.push_back(next.id);
      const Symbol& symbol = local_.symbols[next.id];
      if (needs_inputs(symbol)) for_each_input(symbol.expression, [&](const Value& input) { open.push_back(input); });
    }
  }
}

void Reachable::renumber(Value& value) const {
  if (value.is(Value::Kind::Private)) value.id = object_places_[value.id];
  if (value.is(Value::Kind::Symbol)) value.id = symbol_places_[value.id];
}

void Local::collect() {
  if (objects.empty() && symbols.empty()) return;
  Reachable live(*this);
  for_each_root([&](const Value& value) { live.add(value); });
  for (std::size_t known = 0; known != live.symbols().size();) {
    known = live.symbols().size();
    for (std::uint32_t id = 0; id < symbols.size(); ++id) {
      if (remembered(symbols[id], live)) live.add(Value::symbol(id));
    }
  }
  const auto renumber = [&](Value& value) { live.renumber(value); };
  for_each_root(renumber);
  std::vector<PrivateObject> kept_objects;
  for (const std::uint32_t id : live.objects()) {
    for (Piece& piece : objects[id].bytes.pieces()) renumber(piece.value);
    kept_objects.push_back(std::move(objects[id]));
  }
  std::vector<Symbol> kept_symbols;
  for (const std::uint32_t id : live.symbols()) {
    Symbol& symbol = symbols[id];
    if (!live.has(symbol.expression.left) || !live.has(symbol.expression.right)) symbol.expression = {};
    for_each_input(symbol.expression, renumber);
    kept_symbols.push_back(std::move(symbol));
  }
  objects = std::move(kept_objects);
  symbols = std::move(kept_symbols);
}

}  // namespace riffle::machine
