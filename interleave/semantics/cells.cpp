#include "interleave/semantics/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "interleave/machine/calculator.hpp"
#include "interleave/model/approximation.hpp"
#include "interleave/semantics/multiples.hpp"

namespace riffle::semantics {

namespace op = machine::op;
using machine::Operation;
using model::Value;
using Kind = spec::Property::Kind;

namespace {

// Each pause is 100,000 instructions.
constexpr int kMaxPauses = 100;
constexpr std::size_t kFewWords = 8;
constexpr std::size_t kMaxChanges = 4096;
constexpr std::size_t kMaxValuations = 1000;
const model::Narrower kSubjects{
    "Temporal properties", model::Reason::Unsupported,
    "The temporal properties apply to more than {limit} combinations of objects. Model fewer objects.", 64};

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

std::int64_t to_bits(const model::Cell& cell, std::int64_t word) {
  const bool real = cell.type.kind == model::ValueType::Kind::Real;
  return real ? model::real_bits(std::bit_cast<double>(word), width_of(cell)) : word;
}

/// What is wrong with a predicate or a row that asks for this.
std::string fault_of(const Operation& operation) {
  if (const auto* failure = operation.as_if<op::Fail>()) return "crashes: " + failure->message;
  if (operation.is<op::Note, op::Exit, op::Abandon>()) return "crashes or cannot be followed";
  if (operation.is<op::Choose>()) return "is not pure: it depends on an unknown value";
  if (operation.is<op::SelectKey>()) return "is not pure: it reads state that handlers write";
  return "is not pure: it writes or synchronizes";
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

Cells::Cells(machine::Machine& machine, Slots& slots, const Refinements& refinements, Observations& observed)
    : machine_(machine),
      model_(machine.model()),
      slots_(slots),
      observed_(observed),
      valuations_(model_.spec.properties.size()),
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

Reading Cells::read(const Instance& instance, Reader& state) const {
  const model::Cell& cell = model_.cells[instance.cell];
  if (instance.presence) {
    const Value present = slots_.value(state.get(*instance.presence));
    if (!present.known()) return {};
    if (present.bits == 0) return {false, 0};
  }
  if (!cell.has_value) return {true, 1};
  const std::optional<Value> value = instance.slots.size() == 1
                                         ? slots_.value(state.get(instance.slots[0]))
                                         : bytes_of(instance, slots_, state).whole(span_of(cell));
  if (!value || !value->known()) return {};
  if (cell.absent_as_word && value->bits == model::kAbsentWord) return {false, 0};
  const std::int64_t bits = value->bits >> cell.bit_offset;
  const int width = width_of(cell);
  switch (cell.type.kind) {
    case model::ValueType::Kind::Real: return {true, std::bit_cast<std::int64_t>(model::as_real(bits, width))};
    case model::ValueType::Kind::Signed: return {true, bits << (64 - width) >> (64 - width)};
    default: return {true, static_cast<std::int64_t>(model::as_unsigned(bits, width))};
  }
}

void Cells::write(const Instance& instance, WorkingState& state, const Reading& reading) {
  const model::Cell& cell = model_.cells[instance.cell];
  if (instance.presence) state.set(*instance.presence, slots_.content(Value::of(reading.present ? 1 : 0)));
  const std::int64_t size = span_of(cell);
  std::int64_t bits =
      cell.absent_as_word && !reading.present ? model::kAbsentWord : to_bits(cell, reading.word.value_or(0));
  if (cell.bit_width != 0) {
    const Value around = bytes_of(instance, slots_, state).whole(size).value_or(Value{});
    const auto mask = static_cast<std::int64_t>(model::as_unsigned(-1, cell.bit_width) << cell.bit_offset);
    bits = ((around.known() ? around.bits : 0) & ~mask) | (bits << cell.bit_offset & mask);
  }
  for (const SlotId slot : instance.slots) {
    const Slot& data = slots_[slot];
    const std::int64_t part = bits >> 8 * (data.key.second - instance.site.offset);
    state.set(slot, slots_.content(Value::of(model::wrap(part, model::bits_in(data.size)))));
  }
}

Reading Cells::reading(int cell, const spec::Constant& constant) const {
  if (const auto* real = std::get_if<double>(&constant)) return {true, std::bit_cast<std::int64_t>(*real)};
  if (const auto* integer = std::get_if<std::int64_t>(&constant))
    return {true, model_.cells[cell].has_value ? *integer : 1};
  return {false, 0};
}

std::string Cells::show(const Instance& instance, const Reading& reading) const {
  const model::Cell& cell = model_.cells[instance.cell];
  if (!reading.word) return "unknown";
  if (!reading.present) return "absent";
  return cell.has_value ? cell.type.show(to_bits(cell, *reading.word)) : "present";
}

void Cells::check_range(int cell, std::int64_t word) const {
  const spec::Cell& declared = model_.spec.cells[cell];
  if (!fits(word, model_.cells[cell], declared))
    observed_.gaps.insert(kNarrowType.gap_at(declared.at, model::cell_criterion(cell), declared.name));
}

bool Cells::gather(const Tuple& tuple, Reader& state, std::vector<std::int64_t>& words) const {
  for (const int index : tuple) {
    const Instance& instance = instances_[index];
    if (!live(instance, state)) return false;
    const Reading value = read(instance, state);
    if (!value.word) return false;
    check_range(instance.cell, *value.word);
    if (model_.spec.cells[instance.cell].optional) words.push_back(value.present ? 1 : 0);
    words.push_back(*value.word);
  }
  return true;
}

std::optional<std::int64_t> Cells::evaluate(int callable, std::span<const std::int64_t> words, Reader& state) {
  if (observed_.broken.contains(callable)) return std::nullopt;
  if (words.size() > kFewWords) {
    if (const auto result = machine::calculate(model_, model_.callables[callable], words)) return result;
  }
  const auto give_up = [&](const Operation& at, const std::string& why) {
    const Location& place = model_.sites[at.at].at;
    observed_.broken.emplace(callable, place.known() ? fmt::format("{} at {}", why, place.str()) : why);
    return std::nullopt;
  };
  machine::LocalId local = machine_.call(model_.callables[callable], words);
  for (int pauses = 0;;) {
    const Operation& pending = machine_.pending(local);
    machine::Answer answer;
    if (const auto* end = pending.as_if<op::End>()) {
      if (end->result.known()) return end->result.bits;
      return give_up(pending, "throws, or gives a value that is not known");
    }
    if (const auto* read = pending.as_if<op::Read>()) {
      const machine::Target& target = read->target;
      for (const SlotId slot : slots_.covering(target.address.id, target.address.bits, target.size)) {
        if (slots_.read_is_visible(slot, pending.site))
          return give_up(pending, "is not pure: it reads state that handlers write");
        const Slot& data = slots_[slot];
        answer.data.write(data.key.second - target.address.bits, data.size,
                          model::Bytes::of(slots_.value(state.get(slot)), data.size));
      }
    } else if (!pending.is<op::Pause>()) {
      return give_up(pending, fault_of(pending));
    } else if (++pauses == kMaxPauses) {
      return give_up(pending, "does not return: it loops");
    }
    local = machine_.advance(local, answer);
  }
}

bool Cells::any(int property, Reader& state, bool answer, std::string* values) {
  for (const Tuple& tuple : tuples_[property]) {
    std::vector<std::int64_t> words;
    if (!gather(tuple, state, words)) continue;
    observed_.tested.insert(property);
    if (model_.spec.properties[property].kind == Kind::Invariant && valuations(property))
      valuations_[property].insert(words);
    const std::optional<std::int64_t> result = evaluate(model_.spec.properties[property].code, words, state);
    if (!result || (*result != 0) != answer) continue;
    if (values) {
      for (const int index : tuple) {
        const Instance& instance = instances_[index];
        *values += fmt::format("{}{} is {}", values->empty() ? "" : ", ", instance.name,
                               show(instance, read(instance, state)));
      }
    }
    return true;
  }
  return false;
}

std::optional<PropertySet> Cells::letter(int subject, Reader& state) {
  const auto& [property, instances] = subjects_[subject];
  if (std::vector<std::int64_t> words; !gather(instances, state, words)) return std::nullopt;
  observed_.tested.insert(property);
  PropertySet found = 0;
  for (int place = 0; const spec::Atom& atom : model_.spec.properties[property].atoms) {
    const spec::Property& predicate = model_.spec.properties[atom.predicate];
    Tuple own;
    for (const int cell : predicate.cells)
      std::ranges::copy_if(instances, std::back_inserter(own),
                           [&](int index) { return instances_[index].cell == cell; });
    std::vector<std::int64_t> words;
    gather(own, state, words);
    if (atom.argument) words.push_back(*atom.argument);
    if (evaluate(predicate.code, words, state).value_or(0) != 0) found |= bit(place);
    ++place;
  }
  return found;
}

const Cells::Valuations* Cells::valuations(int invariant) const {
  return valuations_[invariant].size() < kMaxValuations ? &valuations_[invariant] : nullptr;
}

std::optional<bool> Cells::try_out(int property, std::span<const std::int64_t> words, Reader& state) {
  const int callable = model_.spec.properties[property].code;
  if (observed_.broken.contains(callable)) return std::nullopt;
  const std::optional<std::int64_t> result = evaluate(callable, words, state);
  observed_.broken.erase(callable);
  return result ? std::optional(*result != 0) : std::nullopt;
}

std::optional<std::int64_t> Cells::remembered_word(const Instance& instance, Reader& state) const {
  if (!has_history_[instance.cell] || !live(instance, state)) return std::nullopt;
  const Reading value = read(instance, state);
  return value.present ? value.word : model::kAbsentWord;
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
    history.overflowed = history.changes.size() == kMaxChanges;
    if (!history.overflowed) history.changes.try_emplace({*from, *to}, true).first->second &= legal;
  }
}

bool Cells::breaks_a_step(std::span<const int> written, Reader& before, WorkingState& after) {
  const std::size_t events = after.move.events.size();
  for (int property = 0; property < std::ssize(tuples_); ++property) {
    if (model_.spec.properties[property].kind != Kind::Step) continue;
    for (const Tuple& tuple : tuples_[property]) {
      const auto changed = std::ranges::find_first_of(tuple, written);
      std::vector<std::int64_t> words;
      if (changed == tuple.end() || !gather(tuple, before, words) || !gather(tuple, after, words)) continue;
      observed_.tested.insert(property);
      if (evaluate(model_.spec.properties[property].code, words, after) != 0) continue;
      const Instance& instance = instances_[*changed];
      after.move.events.push_back(
          {{Concern::Kind::Property, property},
           fmt::format("{} goes from {} to {}.", instance.name, show(instance, read(instance, before)),
                       show(instance, read(instance, after)))});
      break;
    }
  }
  return after.move.events.size() != events;
}

std::optional<std::int64_t> Cells::apply_row(const spec::Row& row, std::int64_t from, Reader& state) {
  if (model_.spec.cells[row.cell].optional) {
    observed_.broken.emplace(row.code, "is for an optional value, which rows do not support");
  }
  check_range(row.cell, from);
  return evaluate(row.code, std::span(&from, 1), state);
}

}  // namespace riffle::semantics
