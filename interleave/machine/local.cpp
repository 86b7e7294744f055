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

// A dead unknown is still worth keeping if the code can compute it again and must then get the same answer.
bool remembered(const Symbol& symbol, const Reachable& live) {
  const Symbol::Source source = symbol.expression.source;
  if (source == Symbol::Source::Free || source == Symbol::Source::Widened) return false;
  if (symbol.decided_at == 0 && symbol.guess()) return false;
  bool inputs_live = true;
  for_each_input(symbol.expression, [&](const Value& input) { inputs_live = inputs_live && live.has(input); });
  return inputs_live;
}

/// Serializes a Local into a compact string, with numbers as zigzag varints.
class Writer {
 public:
  void add(std::int64_t number) {
    auto rest = (static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63);
    for (; rest >= 0x80; rest >>= 7) text_ += static_cast<char>(rest | 0x80);
    text_ += static_cast<char>(rest);
  }

  void add(const Value& value) {
    if (value.header() == 0 && value.bits >= 0 && value.bits < 32) {
      add(~value.bits);
      return;
    }
    add(value.header());
    add(value.id);
    add(value.bits);
  }

  void add(const std::optional<std::uint32_t>& id) { add(id ? std::int64_t{*id} : -1); }

  void add(const Symbol::Expression::Operator& op) {
    std::visit(
        [&]<class T>(T which) {
          if constexpr (std::is_enum_v<T>) add(static_cast<std::int64_t>(which));
        },
        op);
  }

  void add(const model::Bytes& bytes) {
    count(bytes.pieces());
    for (const Piece& piece : bytes.pieces()) all(piece.offset, piece.size, piece.from, piece.value);
  }

  void all(const auto&... fields) { (add(fields), ...); }
  void count(const auto& items) { add(static_cast<std::int64_t>(items.size())); }
  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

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
      // A size comes from wherever its text does.
      if (symbol.guess() || symbol.expression.applies(model::Combination::Size))
        for_each_input(symbol.expression, [&](const Value& input) { open.push_back(input); });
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

std::string Local::key() const {
  Writer out;
  out.all(handler, strand, born_at, result, gap_noted, checks_done);
  out.count(frames);
  for (const Frame& frame : frames) {
    out.all(frame.function, frame.pc);
    for (std::int64_t index = 0; const Value& value : frame.registers) {
      if (value != Value{}) out.all(index, value);
      ++index;
    }
    out.add(-1);
  }
  out.count(objects);
  for (const PrivateObject& object : objects) out.all(object.origin, object.bytes);
  out.count(symbols);
  for (const Symbol& one : symbols) {
    const Symbol::Expression& expression = one.expression;
    out.all(static_cast<int>(expression.source), expression.op, expression.width, expression.left, expression.right,
            expression.parts);
    out.all(one.domain, one.name, one.anchor, one.decided_at, one.depth, one.guessed, one.doubtful, one.unshareable,
            one.bounds_loop);
  }
  out.count(inputs);
  for (const Value& input : inputs) out.add(input);
  out.count(pretended);
  for (const Value& mutex : pretended) out.add(mutex);
  out.count(thread_locals);
  for (const auto& [global, copy] : thread_locals) out.all(global, copy);
  for (const auto& [map, key] : keys) out.all(map, key);
  return out.take();
}

}  // namespace riffle::machine
