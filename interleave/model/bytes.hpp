#pragma once

#include <optional>
#include <vector>

#include "interleave/model/value.hpp"

namespace riffle::model {

/// `size` bytes of `value`, from its byte `from` on, lying at `offset`.
struct Piece {
  std::int64_t offset = 0;
  std::int64_t size = 0;
  std::int64_t from = 0;
  Value value;

  std::int64_t end() const { return offset + size; }
  auto operator<=>(const Piece&) const = default;
};

/// Memory as ordered, disjoint pieces. What no piece covers is zero.
class Bytes {
 public:
  static Bytes of(Value value, std::int64_t size);

  /// The range, moved to offset 0.
  Bytes slice(std::int64_t offset, std::int64_t size) const;
  /// Replaces the range with `source`, which starts at offset 0.
  void write(std::int64_t offset, std::int64_t size, const Bytes& source);
  /// The value of the first `size` bytes, if they are all known or are one whole value.
  std::optional<Value> whole(std::int64_t size) const;

  std::vector<Piece>& pieces() { return pieces_; }
  const std::vector<Piece>& pieces() const { return pieces_; }
  auto operator<=>(const Bytes&) const = default;

 private:
  std::vector<Piece> pieces_;
};

}  // namespace riffle::model
