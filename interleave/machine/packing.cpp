// A Local as a string of zigzag varints. A search keeps millions of them, and most of their registers are zero.
#include <array>

#include "interleave/machine/local.hpp"

namespace riffle::machine {
namespace {

using model::Value;

constexpr std::int64_t kSmallNumbers = 32;  // these take one byte as a Value

// Each lists the members of one class, for both directions.
template <class Codec>
void transfer(Codec& codec, model::Piece& piece) {
  codec.all(piece.offset, piece.size, piece.from, piece.value);
}
template <class Codec>
void transfer(Codec& codec, model::Bytes& bytes) {
  codec.all(bytes.pieces());
}
template <class Codec>
void transfer(Codec& codec, std::pair<model::ObjectId, Value>& entry) {
  codec.all(entry.first, entry.second);
}
template <class Codec>
void transfer(Codec& codec, Frame& frame) {
  codec.all(frame.function, frame.pc);
  codec.sparse(frame.registers);
}
template <class Codec>
void transfer(Codec& codec, PrivateObject& object) {
  codec.all(object.origin, object.bytes, object.dated);
}
template <class Codec>
void transfer(Codec& codec, Symbol& one) {
  Symbol::Expression& expression = one.expression;
  codec.all(expression.source, expression.op, expression.width, expression.left, expression.right, expression.parts);
  codec.all(one.domain, one.name, one.anchor, one.decided_at, one.depth, one.guessed, one.doubtful, one.unshareable,
            one.bounds_loop);
}
template <class Codec>
void transfer(Codec& codec, Local& local) {
  codec.all(local.handler, local.strand, local.born_at, local.result, local.gap_noted, local.checks_done, local.frames,
            local.objects, local.symbols, local.inputs, local.thread_locals, local.pretended, local.keys);
}

using Operator = Symbol::Expression::Operator;

class Writer {
 public:
  void all(auto&... fields) { (add(fields), ...); }
  void sparse(std::vector<Value>& values) {
    number(std::ssize(values));
    for (std::int64_t index = 0; index < std::ssize(values); ++index) {
      if (values[index] != Value{}) all(index, values[index]);
    }
    number(-1);
  }
  std::string take() { return std::move(text_.append(buffer_.data(), used_)); }

 private:
  void number(std::int64_t number) {
    auto rest = (static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63);
    if (used_ + kLongestNumber > buffer_.size()) text_.append(buffer_.data(), std::exchange(used_, 0));
    std::size_t end = used_;
    for (; rest >= 0x80; rest >>= 7) buffer_[end++] = static_cast<char>(rest | 0x80);
    buffer_[end] = static_cast<char>(rest);
    used_ = end + 1;
  }

  void add(Value& value) {
    if (value.header() == 0 && value.id == 0 && value.bits >= 0 && value.bits < kSmallNumbers)
      return number(~value.bits);
    number(value.header());
    all(value.id, value.bits);
  }
  void add(std::optional<std::uint32_t>& id) { number(id ? std::int64_t{*id} : -1); }
  void add(std::monostate&) {}
  void add(Operator& op) {
    number(static_cast<std::int64_t>(op.index()));
    std::visit([&](auto& which) { add(which); }, op);
  }
  template <class T>
  void add(std::vector<T>& items) {
    number(std::ssize(items));
    for (T& item : items) add(item);
  }
  template <class T>
  void add(T& field) {
    if constexpr (std::is_class_v<T>) {
      transfer(*this, field);
    } else {
      number(static_cast<std::int64_t>(field));
    }
  }

  static constexpr std::size_t kLongestNumber = 10;

  std::string text_;
  std::array<char, 512> buffer_;  // what comes after the text; set before use
  std::size_t used_ = 0;
};

class Reader {
 public:
  explicit Reader(std::string_view text) : next_(text.begin()) {}

  void all(auto&... fields) { (take(fields), ...); }
  void sparse(std::vector<Value>& values) {
    values.resize(number());
    for (std::int64_t index = number(); index >= 0; index = number()) take(values[index]);
  }

 private:
  std::int64_t number() {
    std::uint64_t all = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*next_++);
      all |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return static_cast<std::int64_t>(all >> 1 ^ -(all & 1));
    }
  }

  void take(Value& value) {
    const std::int64_t header = number();
    value = header < 0 ? Value::of(~header) : Value::from_header(static_cast<std::uint32_t>(header), 0, 0);
    if (header >= 0) all(value.id, value.bits);
  }
  void take(std::optional<std::uint32_t>& id) {
    if (const std::int64_t read = number(); read >= 0) id = read;
  }
  void take(std::monostate&) {}
  void take(Operator& op) {
    [&]<std::size_t... Index>(std::int64_t wanted, std::index_sequence<Index...>) {
      ((wanted == Index ? take(op.emplace<Index>()) : void()), ...);
    }(number(), std::make_index_sequence<std::variant_size_v<Operator>>());
  }
  template <class T>
  void take(std::vector<T>& items) {
    items.resize(number());
    for (T& item : items) take(item);
  }
  template <class T>
  void take(T& field) {
    if constexpr (std::is_class_v<T>) {
      transfer(*this, field);
    } else {
      field = static_cast<T>(number());
    }
  }

  std::string_view::const_iterator next_;
};

}  // namespace

std::string Local::packed() const {
  Writer writer;
  transfer(writer, const_cast<Local&>(*this));  // NOLINT(cppcoreguidelines-pro-type-const-cast): a Writer only reads
  return writer.take();
}

Local Local::unpack(std::string_view packed) {
  Local local;
  Reader reader(packed);
  transfer(reader, local);
  return local;
}

}  // namespace riffle::machine
