#include "interleave/model/bytes.hpp"

#include <algorithm>

#include "interleave/model/arithmetic.hpp"
#include "interleave/model/ranged_unknown.hpp"

namespace riffle::model {
namespace {

bool zero(const Value& value) { return value.known() && value.bits == 0 && !value.from_chosen_null(); }

void add_part(std::vector<Piece>& out, Piece piece, std::int64_t begin, std::int64_t end) {
  begin = std::max(begin, piece.offset);
  end = std::min(end, piece.end());
  if (begin >= end) return;
  const std::int64_t skipped = begin - piece.offset;
  piece.offset = begin;
  piece.size = end - begin;
  if (piece.value.known()) {
    piece.value.bits = wrap(piece.value.bits >> (8 * skipped), bits_in(piece.size));
  } else if (!piece.value.is(Value::Kind::Unknown) || range_of(piece.value)) {
    piece.from += skipped;
  }
  if (!zero(piece.value)) out.push_back(piece);
}

auto first_after(auto& pieces, std::int64_t offset) {
  return std::ranges::partition_point(pieces, [&](const Piece& piece) { return piece.end() <= offset; });
}

}  // namespace

Bytes Bytes::of(Value value, std::int64_t size) {
  Bytes bytes;
  add_part(bytes.pieces_, {0, size, 0, value}, 0, size);
  return bytes;
}

Bytes Bytes::slice(std::int64_t offset, std::int64_t size) const {
  Bytes part;
  for (auto at = first_after(pieces_, offset); at != pieces_.end() && at->offset < offset + size; ++at) {
    add_part(part.pieces_, *at, offset, offset + size);
  }
  for (Piece& piece : part.pieces_) piece.offset -= offset;
  return part;
}

void Bytes::write(std::int64_t offset, std::int64_t size, const Bytes& source) {
  const auto add_source = [&](std::vector<Piece>& out) {
    for (Piece piece : source.pieces_) {
      piece.offset += offset;
      add_part(out, piece, offset, offset + size);
    }
  };
  if (&source != this && (pieces_.empty() || pieces_.back().end() <= offset)) return add_source(pieces_);
  const auto first = first_after(pieces_, offset);
  const auto last = std::find_if(first, pieces_.end(), [&](const Piece& one) { return one.offset >= offset + size; });
  std::vector<Piece> middle;
  if (first != last) add_part(middle, *first, first->offset, offset);
  add_source(middle);
  if (first != last) add_part(middle, last[-1], offset + size, last[-1].end());
  pieces_.insert(pieces_.erase(first, last), middle.begin(), middle.end());
}

std::optional<Value> Bytes::whole(std::int64_t size) const {
  if (pieces_.size() == 1 && pieces_[0].from == 0 && pieces_[0].size == size) {
    const Value& only = pieces_[0].value;
    if (size == 8 || only.known() || only.is(Value::Kind::Unknown)) return only;
  }
  // A pointer comes in parts where it shares its place with something smaller, as in a union.
  std::int64_t joined = 0;
  for (const Piece& piece : pieces_) {
    if (piece.value.pointer() || piece.value.is(Value::Kind::Code))
      joined += piece.value == pieces_[0].value && piece.offset == piece.from ? piece.size : 0;
  }
  if (size == 8 && joined == size) return pieces_[0].value;
  std::uint64_t bits = 0;
  for (const Piece& piece : pieces_) {
    if (!piece.value.known()) return std::nullopt;
    bits |= as_unsigned(piece.value.bits, bits_in(piece.size)) << (8 * piece.offset);
  }
  return Value::of(wrap(static_cast<std::int64_t>(bits), bits_in(size)));
}

}  // namespace riffle::model
