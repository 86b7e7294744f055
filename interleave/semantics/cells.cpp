#include "interleave/semantics/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "interleave/model/approximation.hpp"
#include "interleave/semantics/multiples.hpp"
#include "interleave/semantics/slot_bytes.hpp"

namespace riffle::semantics {

using model::Arithmetic;
using model::Conversion;
using model::Domain;
using model::Value;
using Kind = spec::Property::Kind;

namespace {

constexpr std::int64_t kMaxLength = 0x7fffffff;
constexpr std::size_t kMaxChanges = 4096;
constexpr std::size_t kMaxValuations = 1000;
const model::Narrower kSubjects{
    "Temporal properties", model::Reason::Unsupported,
    "The temporal properties apply to more than {limit} combinations of objects. Model fewer objects.", 64};

const model::Narrower kStartOutOfRange{"Cells", model::Reason::UnknownCell,
                                       "The type that {cell} has in the sources cannot hold {range}. Narrow that."};
const model::Narrower kNarrowType{
    "Cells", model::Reason::Unsupported,
    "{cell} takes a value that its type in the spec cannot hold, so predicates see another. Give it the type that it "
    "has in the sources."};

/// Whether predicates and rows, which take the cell's type in the spec, see the value as it is.
bool fits(std::int64_t word, const model::Cell& cell, const spec::Cell& declared) {
  if (cell.type.kind != model::ValueType::Kind::Real)
    return declared.range.holds(word, cell.type.kind == model::ValueType::Kind::Signed);
  const auto real = std::bit_cast<double>(word);
  return declared.size >= cell.type.size || std::isnan(real) || static_cast<float>(real) == real;
}

std::int64_t span_of(const model::Cell& cell) {
  return cell.bit_width != 0 ? (cell.bit_offset + cell.bit_width + 7) / 8 : cell.type.size;
}

/// Whether predicates get the values of several objects at once. The values of an entry are those of one map's keys.
bool spans_objects(const spec::Cell& cell) { return cell.count > 1 && cell.kind != spec::Cell::Kind::Entry; }

int width_of(const model::Cell& cell) { return cell.bit_width != 0 ? cell.bit_width : model::bits_in(cell.type.size); }

/// The words that a type holds.
Domain words_in(const spec::IntegerRange& range, bool of_signed_type) {
  if (range.digits >= 64)
    return of_signed_type ? Domain::between(0, Domain::of_width(64).high()) : Domain::of_width(64);
  const auto high = static_cast<std::int64_t>(model::as_unsigned(-1, range.digits));
  return Domain::between(range.is_signed && of_signed_type ? ~high : 0, high);
}

model::Bytes bytes_of(const Instance& instance, const Slots& slots, Reader& state) {
  model::Bytes bytes;
  for (const SlotId slot : instance.slots) {
    const Slot& data = slots[slot];
    bytes.write(data.key.second - instance.site.offset, data.size,
                model::Bytes::of(slots.value(state.get(slot)), data.size));
  }
  return bytes;
}

}  // namespace

Cells::Cells(machine::Machine& machine, Slots& slots, PathConditions& paths, const Refinements& refinements,
             Observations& observed)
    : machine_(machine),
      model_(machine.model()),
      slots_(slots),
      terms_(machine.terms()),
      paths_(paths),
      observed_(observed),
      predicates_(machine, slots, paths, observed),
      valuations_(model_.spec.properties.size(), Valuations()),
      has_history_(model_.cells.size()),
      together_(model_.cells.size()) {
  if (model_.constructors) set_up_ = slots.of(SlotKey::Kind::Finished, *model_.constructors);
  for (model::ObjectId object = 0; object < model_.objects.size(); ++object) {
    if (model_.objects[object].is_static()) add_instances(object, false);
  }
  for (const model::ObjectId object : refinements.cell_objects) add_instances(object, true);
  // Set-up makes every object that a handler might be given. Those that none ever touches do not count.
  for (Instance& instance : instances_) {
    const auto rival = [&](const Instance& other) {
      return other.cell == instance.cell && other.object != instance.object;
    };
    const auto used_rival = [&](const Instance& other) {
      return rival(other) && refinements.used.contains(other.object);
    };
    instance.contested = model_.spec.cells[instance.cell].count == 0 && std::ranges::any_of(instances_, rival);
    instance.counts = !instance.contested || refinements.used.contains(instance.object) ||
                      std::ranges::none_of(instances_, used_rival);
  }
  const Multiples multiples(machine, instances_);
  multiples.number(instances_);
  for (std::size_t cell = 0; cell < model_.cells.size(); ++cell)
    has_history_[cell] = !model_.cells[cell].type.enumerators.empty();
  for (int index = 0; const spec::Property& property : model_.spec.properties) {
    if (const std::optional<model::Gap> gap = multiples.mismatch_in(property)) observed_.unjudged.emplace(index, *gap);
    tuples_.push_back(observed_.unjudged.contains(index) ? std::vector<Tuple>() : tuples_of(property));
    if (property.temporal()) add_subjects(index);
    for (const int cell : property.cells) has_history_[cell] = has_history_[cell] || property.kind == Kind::Invariant;
    const bool several =
        property.cells.size() > 1 || (!property.cells.empty() && model_.spec.cells[property.cells[0]].count > 1);
    const bool locked =
        std::ranges::none_of(property.cells, [&](int cell) { return refinements.unlocked.contains(cell); });
    if (property.kind == Kind::Invariant && several && locked) {
      for (const int cell : property.cells) together_[cell] |= bit(index);
    }
    ++index;
  }
}

void Cells::add_subjects(int property) {
  for (const Tuple& tuple : tuples_[property]) {
    if (std::ssize(subjects_) == kSubjects.limit) {
      observed_.gaps.insert(kSubjects.gap_at(model_.spec.properties[property].at, model::kEverything));
      return;
    }
    for (const int instance : tuple) instances_[instance].subjects |= bit(static_cast<int>(subjects_.size()));
    subjects_.push_back({property, tuple});
  }
}

void Cells::add_instances(model::ObjectId object, bool made) {
  for (const model::CellSite& site : model_.objects[machine_.origin(object)].cells) {
    const model::Cell& cell = model_.cells[site.cell];
    if (cell.counter && site.holder) continue;
    const spec::Cell& declared = model_.spec.cells[site.cell];
    const int index = static_cast<int>(instances_.size());
    Instance instance{.cell = site.cell, .object = object, .site = site, .name = declared.name};
    if (declared.count > 0)
      instance.name += fmt::format("[{}]", std::ranges::count(instances_, site.cell, &Instance::cell));
    if (made) instance.live = slots_.of(SlotKey::Kind::Published, object);
    if (cell.has_value) instance.slots = slots_.covering(object, site.offset, span_of(cell));
    for (const SlotId slot : instance.slots) slots_[slot].instances.push_back(index);
    if (site.presence) {
      instance.presence = slots_.covering(object, *site.presence, 1).front();
      slots_[*instance.presence].instances.push_back(index);
    }
    instances_.push_back(std::move(instance));
  }
}

// A property applies to every combination of objects, with fields of one class taken from one object.
std::vector<Cells::Tuple> Cells::tuples_of(const spec::Property& property) const {
  std::vector<Tuple> tuples{{}};
  for (const int cell : property.cells) {
    std::vector<int> all;
    for (int index = 0; index < std::ssize(instances_); ++index) {
      if (instances_[index].cell == cell) all.push_back(index);
    }
    const auto count = static_cast<std::size_t>(std::max(model_.spec.cells[cell].count, 1));
    const auto clashes = [&](const Instance& mine, const Instance& other) {
      const std::string& owner = model_.cells[cell].owner;
      return !spans_objects(model_.spec.cells[cell]) && !spans_objects(model_.spec.cells[other.cell]) &&
             !owner.empty() && owner == model_.cells[other.cell].owner &&
             (mine.object != other.object || mine.site.host != other.site.host);
    };
    std::vector<Tuple> longer;
    for (const Tuple& tuple : tuples) {
      for (std::size_t first = 0; first + count <= all.size(); first += count) {
        if (std::ranges::any_of(tuple, [&](int other) { return clashes(instances_[all[first]], instances_[other]); }))
          continue;
        longer.push_back(tuple);
        std::ranges::copy(std::span(all).subspan(first, count), std::back_inserter(longer.back()));
      }
    }
    tuples = std::move(longer);
  }
  return tuples;
}

Value Cells::word_of(int cell, const Value& bits) const {
  const model::Cell& described = model_.cells[cell];
  const int width = width_of(described);
  switch (described.type.kind) {
    case model::ValueType::Kind::Real: return terms_.convert(Conversion::RealToReal, bits, width, 64);
    case model::ValueType::Kind::Signed:
      return terms_.convert(Conversion::SignExtend, terms_.convert(Conversion::Truncate, bits, 64, width), width, 64);
    default: return terms_.convert(Conversion::ZeroExtend, bits, width, 64);
  }
}

Value Cells::bits_of(const Instance& instance, const Reading& reading) const {
  const model::ValueType& type = model_.cells[instance.cell].type;
  const bool real = type.kind == model::ValueType::Kind::Real;
  return terms_.convert(real ? Conversion::RealToReal : Conversion::Truncate, reading.word, 64,
                        model::bits_in(type.size));
}

Reading Cells::read(const Instance& instance, Reader& state) const {
  const model::Cell& cell = model_.cells[instance.cell];
  if (instance.presence) {
    const Value present = slots_.value(state.get(*instance.presence));
    if (!present.known()) return {};
    if (present.bits == 0) return {false, {}};
  }
  if (!cell.has_value) return {true, Value::of(1)};
  Value value = slots_.value(state.get(instance.slots[0]));
  if (instance.slots.size() > 1 || !value.known())
    value = terms_.join(bytes_of(instance, slots_, state), span_of(cell));
  if (!value.known() && !(value.is(Value::Kind::Anchor) && machine_.exact())) return {};
  if (cell.absent_as_word && value.same(Value::of(model::kAbsentWord))) return {false, {}};
  return {true, word_of(instance.cell, terms_.compute(Arithmetic::ShiftRight, value, Value::of(cell.bit_offset), 64))};
}

void Cells::write(const Instance& instance, WorkingState& state, const Reading& reading) {
  const model::Cell& cell = model_.cells[instance.cell];
  if (instance.presence) state.set(*instance.presence, slots_.content(Value::of(reading.present ? 1 : 0)));
  const std::int64_t size = span_of(cell);
  Value bits = cell.absent_as_word && !reading.present ? Value::of(model::kAbsentWord) : bits_of(instance, reading);
  if (cell.bit_width != 0) {
    const Value around = bytes_of(instance, slots_, state).whole(size).value_or(Value{});
    const auto mask = static_cast<std::int64_t>(model::as_unsigned(-1, cell.bit_width) << cell.bit_offset);
    bits = terms_.compute(Arithmetic::ShiftLeft, terms_.convert(Conversion::ZeroExtend, bits, cell.bit_width, 64),
                          Value::of(cell.bit_offset), 64);
    bits = terms_.compute(Arithmetic::Add, bits, Value::of((around.known() ? around.bits : 0) & ~mask), 64);
  }
  for (const SlotId slot : instance.slots) {
    const Slot& data = slots_[slot];
    const model::Bytes part = model::Bytes::of(bits, 8).slice(data.key.second - instance.site.offset, data.size);
    state.set(slot, slots_.content(value_for(data, part, terms_)));
  }
}

// A store is as wide as a word, whatever its type.
Domain Cells::values_in(int cell, const spec::Range& range) const {
  const model::Cell& described = model_.cells[cell];
  const spec::Cell& declared = model_.spec.cells[cell];
  const Domain values = described.type.values_in(range, width_of(described));
  if (declared.kind == spec::Cell::Kind::Size) return values.intersect(Domain::between(0, kMaxLength));
  if (declared.kind != spec::Cell::Kind::Store || declared.floating) return values;
  const Domain own = values.intersect(words_in(declared.range, declared.range.is_signed));
  return described.absent_as_word ? own.without(Domain::only(model::kAbsentWord)) : own;
}

std::vector<Reading> Cells::starts_of(int instance) {
  const int cell = instances_[instance].cell;
  const model::Cell& described = model_.cells[cell];
  const spec::Cell& declared = model_.spec.cells[cell];
  std::vector<Reading> starts;
  for (std::int64_t index = 0; const spec::Constant& constant : declared.initially) {
    const auto* range = std::get_if<spec::Range>(&constant);
    if (std::holds_alternative<std::monostate>(constant) || (range && range->is_any && declared.optional))
      starts.push_back({false, {}});
    if (const auto* real = std::get_if<double>(&constant)) {
      starts.push_back({true, Value::of(std::bit_cast<std::int64_t>(*real))});
    } else if (const auto* integer = std::get_if<std::int64_t>(&constant); integer || (range && !described.has_value)) {
      starts.push_back({true, Value::of(described.has_value ? *integer : 1)});
    } else if (const Domain values = range ? values_in(cell, *range) : Domain(); range && values.empty()) {
      observed_.gaps.insert(kStartOutOfRange.gap_at(declared.at, model::kEverything, declared.name, range->str()));
      starts.push_back({});
    } else if (values.few(described.type.is_label() ? Domain::kFew : Domain::kVeryFew)) {
      for (const std::int64_t value : values.values()) starts.push_back({true, word_of(cell, Value::of(value))});
    } else {
      const solver::Variable any{solver::Variable::kCell, instance, index++,
                                 terms_.intern(values),   {},       model::Provenance::Start};
      const Value bits = terms_.variable(any);
      // Only a term can be extended, but `write` takes no more than the low bytes in any case.
      starts.push_back({true, machine_.exact() || declared.floating ? word_of(cell, bits) : bits});
    }
  }
  return starts;
}

std::string Cells::show(const Instance& instance, const Reading& reading) const {
  const model::Cell& cell = model_.cells[instance.cell];
  const Value bits = paths_.shown(bits_of(instance, reading));
  if (!bits.known()) return "unknown";
  if (!reading.present) return "absent";
  return cell.has_value ? cell.type.show(bits.bits) : "present";
}

void Cells::check_range(int cell, const Value& word, Reader& state) const {
  const spec::Cell& declared = model_.spec.cells[cell];
  const model::ValueType& type = model_.cells[cell].type;
  bool fitting = declared.size >= type.size;
  if (word.known()) {
    fitting = fits(word.bits, model_.cells[cell], declared);
  } else if (type.kind != model::ValueType::Kind::Real) {
    const Domain held = words_in(declared.range, type.kind == model::ValueType::Kind::Signed);
    fitting = !paths_.case_of(terms_.within(word, held), false, state);
  }
  if (!fitting) observed_.gaps.insert(kNarrowType.gap_at(declared.at, model::cell_criterion(cell), declared.name));
}

bool Cells::add_words(const Instance& instance, Reader& state, std::vector<Value>& words) const {
  const Reading value = read(instance, state);
  if (!value.usable() || (!value.word.known() && distrusted_.contains(instance.cell))) return false;
  check_range(instance.cell, value.word, state);
  if (model_.spec.cells[instance.cell].optional) words.push_back(Value::of(value.present ? 1 : 0));
  words.push_back(value.word.known() ? Value::of(value.word.bits) : value.word);
  return true;
}

bool Cells::gather(const Tuple& tuple, Reader& state, std::vector<Value>& words) const {
  return std::ranges::all_of(
      tuple, [&](int index) { return live(instances_[index], state) && add_words(instances_[index], state, words); });
}

std::optional<Case> Cells::case_of(int callable, std::span<const Value> words, bool answer, Reader& state) {
  const std::optional<Value> result = predicates_.evaluate(callable, words, state);
  return result ? paths_.case_of(*result, answer, state) : std::nullopt;
}

std::optional<Case> Cells::any(int property, Reader& state, bool answer, std::string* values) {
  std::optional<Case> firmest;
  for (const Tuple& tuple : tuples_[property]) {
    std::vector<Value> words;
    if (!gather(tuple, state, words)) continue;
    observed_.tested.insert(property);
    if (model_.spec.properties[property].kind == Kind::Invariant) note_valuation(property, words);
    std::optional<Case> found = case_of(model_.spec.properties[property].code, words, answer, state);
    if (!found || (firmest && found->doubt)) continue;
    firmest = std::move(found);
    if (values) {
      values->clear();
      for (const int index : tuple) {
        const Instance& instance = instances_[index];
        *values += fmt::format("{}{} is {}", values->empty() ? "" : ", ", instance.name,
                               show(instance, read(instance, state)));
      }
    }
    if (!firmest->doubt) break;
  }
  return firmest;
}

std::optional<bool> Cells::any_in_stages(int property, StagedReader& state, bool answer) {
  enum Stage : std::uint8_t { Live, Usable, Calculating };
  valuations_[property].reset();
  for (std::uint32_t number = 0; const Tuple& tuple : tuples_[property]) {
    ++number;
    state.begin_stage([&] { return machine::Situation{number, Live}; });
    if (!std::ranges::all_of(tuple, [&](int index) { return live(instances_[index], state); })) continue;
    std::vector<Value> words;
    std::vector<int> sources;  // the instance of each word
    bool usable = true;
    for (std::uint32_t place = 0; usable && place < tuple.size(); ++place) {
      state.begin_stage([&] { return machine::Situation{place, number, Usable}; });
      usable = add_words(instances_[tuple[place]], state, words);
      if (usable && !words.back().known()) return std::nullopt;
      sources.resize(words.size(), tuple[place]);
    }
    if (!usable) continue;
    observed_.tested.insert(property);
    const machine::InputObserver observer = [&](const machine::LazySituation& inner,
                                                std::span<const std::uint32_t> inputs) {
      state.begin_stage([&] {
        machine::Situation situation = inner();
        situation.insert(situation.end(), {number, Calculating});
        return situation;
      });
      for (const std::uint32_t input : inputs) read(instances_[sources[input]], state);
    };
    const std::optional<std::int64_t> result =
        predicates_.calculate(model_.spec.properties[property].code, words, &observer);
    if (!result) return std::nullopt;
    if ((*result != 0) == answer) return true;
  }
  return false;
}

std::vector<model::Anchor> Cells::open_answers(Reader& state) {
  std::vector<model::Anchor> open;
  const auto ask = [&](int predicate, std::optional<std::int64_t> argument) {
    for (const Tuple& tuple : tuples_[predicate]) {
      std::vector<Value> words;
      if (!gather(tuple, state, words)) continue;
      if (argument) words.push_back(Value::of(*argument));
      const std::optional<Value> answer = predicates_.evaluate(model_.spec.properties[predicate].code, words, state);
      if (answer && !answer->known()) open.push_back(answer->as_anchor());
    }
  };
  for (int index = 0; machine_.exact() && index < std::ssize(tuples_); ++index) {
    const spec::Property& property = model_.spec.properties[index];
    if (property.kind == Kind::Terminal || property.kind == Kind::Constraint) ask(index, std::nullopt);
    for (const spec::Atom& atom : property.atoms) ask(atom.predicate, atom.argument);
  }
  return open;
}

std::optional<PropertySet> Cells::letter(int subject, Reader& state) {
  const auto& [property, instances] = subjects_[subject];
  if (std::vector<Value> words; !gather(instances, state, words)) return std::nullopt;
  observed_.tested.insert(property);
  PropertySet found = 0;
  for (int place = 0; const spec::Atom& atom : model_.spec.properties[property].atoms) {
    const spec::Property& predicate = model_.spec.properties[atom.predicate];
    Tuple own;
    for (const int cell : predicate.cells)
      std::ranges::copy_if(instances, std::back_inserter(own),
                           [&](int index) { return instances_[index].cell == cell; });
    std::vector<Value> words;
    gather(own, state, words);
    if (atom.argument) words.push_back(Value::of(*atom.argument));
    if (case_of(predicate.code, words, true, state)) found |= bit(place);
    ++place;
  }
  return found;
}

void Cells::note_valuation(int invariant, std::span<const Value> words) {
  if (!std::ranges::all_of(words, &Value::known)) valuations_[invariant].reset();
  if (!valuations(invariant)) return;
  std::vector<std::int64_t> bits(words.size());
  std::ranges::transform(words, bits.begin(), &Value::bits);
  valuations_[invariant]->insert(std::move(bits));
}

const Cells::Valuations* Cells::valuations(int invariant) const {
  const std::optional<Valuations>& all = valuations_[invariant];
  return all && all->size() < kMaxValuations ? &*all : nullptr;
}

std::optional<bool> Cells::try_out(int property, std::span<const std::int64_t> words, Reader& state) {
  const int callable = model_.spec.properties[property].code;
  if (observed_.broken.contains(callable)) return std::nullopt;
  std::vector<Value> values(words.size());
  std::ranges::transform(words, values.begin(), [](std::int64_t word) { return Value::of(word); });
  const std::optional<Value> result = predicates_.evaluate(callable, values, state);
  observed_.broken.erase(callable);
  return result && result->known() ? std::optional(result->bits != 0) : std::nullopt;
}

std::optional<std::int64_t> Cells::remembered_word(const Instance& instance, Reader& state) const {
  if (!has_history_[instance.cell] || !live(instance, state)) return std::nullopt;
  const Reading value = read(instance, state);
  if (value.word.is(Value::Kind::Anchor)) observed_.histories[instance.cell].overflowed = true;
  if (!value.word.known()) return std::nullopt;
  return value.present ? value.word.bits : model::kAbsentWord;
}

void Cells::note_starting_value(const Instance& instance, Reader& state) {
  if (const auto word = remembered_word(instance, state)) observed_.histories[instance.cell].initial.insert(*word);
}

void Cells::judge_write(std::span<const int> written, Reader& before, WorkingState& after) {
  const bool legal = !breaks_a_step(written, before, after);
  for (const int index : written) {
    const Instance& instance = instances_[index];
    after.move.subjects |= instance.subjects;
    const std::optional<std::int64_t> from = remembered_word(instance, before);
    const std::optional<std::int64_t> to = remembered_word(instance, after);
    if (!from || !to) continue;
    CellHistory& history = observed_.histories[instance.cell];
    history.overflowed = history.overflowed || history.changes.size() == kMaxChanges;
    if (!history.overflowed) history.changes.try_emplace({*from, *to}, true).first->second &= legal;
  }
}

bool Cells::breaks_a_step(std::span<const int> written, Reader& before, WorkingState& after) {
  const std::size_t events = after.move.events.size();
  for (int property = 0; property < std::ssize(tuples_); ++property) {
    if (model_.spec.properties[property].kind != Kind::Step) continue;
    for (const Tuple& tuple : tuples_[property]) {
      const auto changed = std::ranges::find_first_of(tuple, written);
      std::vector<Value> words;
      if (changed == tuple.end() || !gather(tuple, before, words) || !gather(tuple, after, words)) continue;
      observed_.tested.insert(property);
      const std::optional<Case> broken = case_of(model_.spec.properties[property].code, words, false, after);
      if (!broken) continue;
      const Instance& instance = instances_[*changed];
      after.move.events.push_back(
          {{Concern::Kind::Property, property},
           fmt::format("{} goes from {} to {}.", instance.name, show(instance, read(instance, before)),
                       show(instance, read(instance, after))),
           *broken});
      if (!broken->doubt) break;
    }
  }
  return after.move.events.size() != events;
}

Reading Cells::apply_row(const spec::Row& row, const Value& from, Reader& state) {
  if (model_.spec.cells[row.cell].optional) {
    observed_.broken.emplace(row.code, "is for an optional value, which rows do not support");
  }
  check_range(row.cell, from, state);
  return {true, predicates_.evaluate(row.code, std::span(&from, 1), state).value_or(Value::unknown())};
}

}  // namespace riffle::semantics
