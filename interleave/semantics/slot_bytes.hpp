// A slot that is narrower than a pointer may hold a part of one, as in a union with an int. It then holds the whole
// pointer, and its own place in the word says which part is meant.
#pragma once

#include "interleave/model/bytes.hpp"
#include "interleave/semantics/slots.hpp"

namespace riffle::semantics {

inline bool is_address(const model::Value& value) { return value.pointer() || value.is(model::Value::Kind::Code); }

inline model::Bytes bytes_in(const Slot& slot, const model::Value& value) {
  if (slot.size == 8 || !is_address(value)) return model::Bytes::of(value, slot.size);
  return model::Bytes::of(value, 8).slice(slot.key.second % 8, slot.size);
}

inline model::Value value_for(const Slot& slot, const model::Bytes& bytes, solver::Terms& terms) {
  if (const std::optional<model::Value> whole = bytes.whole(slot.size)) return *whole;
  const model::Piece& first = bytes.pieces().front();
  const bool is_part = is_address(first.value) && first.size == slot.size && first.from == slot.key.second % 8;
  // Of an unknown that is wider than its slot, the low bytes are meant.
  const bool is_low = first.value.is(model::Value::Kind::Anchor) && first.size == slot.size && first.from == 0;
  return is_part || is_low ? first.value : terms.join(bytes, slot.size);
}

}  // namespace riffle::semantics
