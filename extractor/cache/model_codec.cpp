#include "extractor/cache/model_codec.hpp"

#include "extractor/cache/spec_codec.hpp"

namespace cereal {

namespace model = riffle::model;

RIFFLE_MEMBERS(model::Piece, offset, size, from, value)
RIFFLE_MEMBERS(model::Domain::Interval, low, high)
RIFFLE_MEMBERS(model::payload::Compute, operation, is_signed)
RIFFLE_MEMBERS(model::payload::Compare, relation, negated, counter)
RIFFLE_MEMBERS(model::payload::CompareReals, outcomes)
RIFFLE_MEMBERS(model::payload::Convert, conversion, from_width)
RIFFLE_MEMBERS(model::payload::Index, length)
RIFFLE_MEMBERS(model::payload::Unknown, unknown)
RIFFLE_MEMBERS(model::payload::Unwind, guard, catches_all)
RIFFLE_MEMBERS(model::payload::Round, loop, first)
RIFFLE_MEMBERS(model::payload::Allocate, origin)
RIFFLE_MEMBERS(model::payload::Load, order)
RIFFLE_MEMBERS(model::payload::Write, order, by_unseen_code, if_unwatched)
RIFFLE_MEMBERS(model::payload::Update, operation, order, if_unwatched)
RIFFLE_MEMBERS(model::payload::CompareExchange, order, failure_order, weak, if_unwatched)
RIFFLE_MEMBERS(model::payload::Fence, order)
RIFFLE_MEMBERS(model::payload::Fail, message, memory_error)
RIFFLE_MEMBERS(model::payload::Gap, gap)
RIFFLE_MEMBERS(model::payload::Abandon, assumption, has_pass)
RIFFLE_MEMBERS(model::Instruction, opcode, width, results, result, site, payload, operands, targets)
RIFFLE_MEMBERS(model::Function, name, parameters, registers, may_idle, starts_task, constants, code)
RIFFLE_MEMBERS(model::GapSubject, kind, name)
RIFFLE_MEMBERS(model::Raised, objects, keys)
RIFFLE_MEMBERS(model::Shortage, objects, keys)
RIFFLE_MEMBERS(model::Gap, reason, at, message, criteria, stops, handler, effect, subject, only_values, shortage,
               spec_line)
RIFFLE_MEMBERS(model::Checks, race, life, null)
RIFFLE_MEMBERS(model::Site, at, user, in_loop, in_c, writes_cell, op, criteria, action, subjects, callees, checks,
               missing_guard, pointer, changes_outcome, verb)
RIFFLE_MEMBERS(model::ValueType, kind, size, enumerators)
RIFFLE_MEMBERS(model::Unknown, name, type, domain, argument_of, doubt, provenance, clock, why_any)
RIFFLE_MEMBERS(model::Offsets, offset, stride, end)
RIFFLE_MEMBERS(model::Field, where, name, type, criteria, size, part, slots)
RIFFLE_MEMBERS(model::CellSite, cell, offset, host, presence, holder)
RIFFLE_MEMBERS(model::NamedRange, offset, size, cell)
RIFFLE_MEMBERS(model::Keeper, handler, offset)
RIFFLE_MEMBERS(model::Object, kind, name, initial, fields, cells, bases, born_at, stride, ranges, keepers, peers)
RIFFLE_MEMBERS(model::Cell, type, bit_offset, bit_width, owner, absent_as_word, has_value, counter, influence)
RIFFLE_MEMBERS(model::Safeguard::Loop, body, test, way_out)
RIFFLE_MEMBERS(model::Safeguard, kind, at, subject, calls, site, loop)
RIFFLE_MEMBERS(model::Model, spec, functions, objects, sites, unknowns, messages, gaps, standing_gaps, assumptions,
               populations, safeguards, cells, handlers, callables, setup, base_exception, keys, outside_text,
               constructors, scope, loan, seen_by_declared, raised, results, splits, idle_pointers)

template <class Archive>
void save(Archive& archive, const model::Value& value) {
  archive(value.header(), value.id, value.bits);
}

template <class Archive>
void load(Archive& archive, model::Value& value) {
  std::uint32_t header = 0;
  archive(header, value.id, value.bits);
  value = model::Value::from_header(header, value.id, value.bits);
}

template <class Archive>
void serialize(Archive& archive, model::Bytes& bytes) {
  archive(bytes.pieces());
}

template <class Archive>
void save(Archive& archive, const model::Domain& domain) {
  archive(std::vector(domain.intervals().begin(), domain.intervals().end()));
}

template <class Archive>
void load(Archive& archive, model::Domain& domain) {
  std::vector<model::Domain::Interval> intervals;
  archive(intervals);
  domain = model::Domain::of_intervals(std::move(intervals));
}

}  // namespace cereal

namespace riffle::extractor {

std::string encode_model(const model::Model& model) { return to_bytes(model); }

model::Model decode_model(llvm::StringRef bytes) {
  model::Model model;
  from_bytes(bytes, model);
  return model;
}

}  // namespace riffle::extractor
