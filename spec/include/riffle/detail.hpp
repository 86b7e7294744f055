// How <riffle/spec.hpp> represents a spec: a flat list of facts that the compiler evaluates, beside a tree
// of callables that it compiles. Nothing here is for use in specs.
#pragma once

#include <array>
#include <optional>
#include <type_traits>
#include <utility>

namespace riffle::detail {

struct Where {
  const char* file = "";
  int line = 0;
  int column = 0;
};

#if __has_builtin(__builtin_COLUMN)
#define RIFFLE_COLUMN __builtin_COLUMN()
#else
#define RIFFLE_COLUMN 0
#endif

constexpr Where here(const char* file = __builtin_FILE(), int line = __builtin_LINE(), int column = RIFFLE_COLUMN) {
  return {file, line, column};
}

#undef RIFFLE_COLUMN

/// One word of a spec. The extractor reads these fields by position.
struct Fact {
  const char* key = "";
  const char* text = "";
  const char* type = "";  // "integer", "real", "text", "absent", "any", or a "range" that may be "unsigned" or "empty"
  long long integer = 0;
  double real = 0;
  Where where;
  long long last = 0;  // of a range that starts at `integer`
};

constexpr Fact flag(const char* key) { return {key, "", "", 0, 0, {}}; }
constexpr Fact number(const char* key, long long value) { return {key, "", "integer", value, 0, {}}; }
constexpr Fact text(const char* key, const char* value, Where where = {}) { return {key, value, "text", 0, 0, where}; }

/// A name that remembers where it was written, for functions that end in a parameter pack.
struct Name {
  constexpr Name(const char* name, Where at = here()) : value(name), where(at) {}
  constexpr Fact as(const char* key) const { return text(key, value, where); }

  const char* value;
  Where where;
};

template <class T>
inline constexpr bool kScalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// What `between` gives.
struct Range {
  Fact fact;
};

template <class T>
constexpr Fact constant(const char* key, T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return {key, "", "real", 0, static_cast<double>(value), {}};
  } else if constexpr (kScalar<T>) {
    return number(key, static_cast<long long>(value));
  } else if constexpr (std::is_base_of_v<Range, T>) {
    value.fact.key = key;
    return value.fact;
  } else if constexpr (std::is_null_pointer_v<T>) {
    return number(key, 0);
  } else if constexpr (std::is_same_v<T, const char*>) {
    return text(key, value);
  } else if constexpr (std::is_same_v<T, std::nullopt_t>) {
    return {key, "", "absent", 0, 0, {}};
  } else if constexpr (requires { value.has_value(); }) {
    return value ? constant(key, *value) : constant(key, std::nullopt);
  } else {
    static_assert(kScalar<T>, "riffle: a constant is an enum, a number, a bool, a string literal or an optional");
    return {};
  }
}

/// Its address tells the extractor the type, and so the names of the values.
template <class T>
inline constexpr char kTypeTag[1] = {};

/// A value of `over` or `for_each`.
template <class T>
constexpr Fact member(T value) {
  static_assert(std::is_integral_v<T> || std::is_enum_v<T>, "riffle: a family is over integers, enums or bools");
  return {"member", kTypeTag<T>, "integer", static_cast<long long>(value), 0, {}};
}

struct NoCode {
  static constexpr int kCount = 0;
};

template <int Length, class Code = NoCode>
struct Item {
  static constexpr int kFacts = Length;

  template <class... More>
  constexpr auto plus(More... more) const {
    Item<Length + sizeof...(More), Code> longer{{}, code};
    int next = 0;
    for (const Fact& fact : facts) longer.facts[next++] = fact;
    [[maybe_unused]] const Fact added[] = {Fact{}, (longer.facts[next++] = more)...};
    return longer;
  }

  Fact facts[Length];
  Code code;
};

template <class... Facts>
constexpr auto item(Facts... facts) {
  return Item<sizeof...(Facts)>{{facts...}, {}};
}

// A spec may have thousands of items, and compilers limit both recursion and fold expressions to some hundreds. So
// packs are only expanded into lists and base classes.
template <int Length>
constexpr int sum(const int (&counts)[Length], int end = Length) {
  int total = 0;
  for (int place = 0; place < end; ++place) total += counts[place];
  return total;
}

template <int Place, class Code>
struct Slot {
  Code code;
};

template <int Place, class Code>
constexpr const Code& code_at(const Slot<Place, Code>& slot) {
  return slot.code;
}

template <class Places, class... Codes>
struct AllCode;

template <int... Places, class... Codes>
struct AllCode<std::integer_sequence<int, Places...>, Codes...> : Slot<Places, Codes>... {
  static constexpr int kCounts[sizeof...(Codes)] = {Codes::kCount...};
  static constexpr int kCount = sum(kCounts);

  static constexpr int place_of(int index) {
    int place = 0;
    while ((index -= kCounts[place]) >= 0) ++place;
    return place;
  }

  template <int Index>
  long long run() const {
    constexpr int kPlace = place_of(Index);
    constexpr int kBefore = sum(kCounts, kPlace);
    return code_at<kPlace>(*this).template run<Index - kBefore>();
  }
};

template <int Length, class... Codes>
constexpr auto with_code(const Codes&... codes) {
  if constexpr (sum({Codes::kCount...}) == 0) {
    return Item<Length>{};
  } else {
    return Item<Length, AllCode<std::make_integer_sequence<int, sizeof...(Codes)>, Codes...>>{{}, {{codes}...}};
  }
}

template <class... Items>
constexpr auto join(const Items&... items) {
  constexpr int kLength = sum({Items::kFacts...});
  auto all = with_code<kLength>(items.code...);
  int next = 0;
  const auto append = [&](const auto& one) {
    for (const Fact& fact : one.facts) all.facts[next++] = fact;
    return true;
  };
  [[maybe_unused]] const bool appended[] = {append(items)...};
  return all;
}

/// The next of the words that riffle hands to a predicate.
extern "C" long long __riffle_input() noexcept;

template <class T>
constexpr const char* kind_of_number() {
  if constexpr (std::is_enum_v<T>) {
    return kind_of_number<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<std::remove_cv_t<T>, bool>) {
    return "bool";
  } else {
    return std::is_floating_point_v<T> ? "real" : std::is_unsigned_v<T> ? "unsigned" : "integer";
  }
}

/// Values as 64-bit words: integers as themselves, floating values as the bits of a double.
template <class T>
struct Codec {
  static constexpr Fact describe() { return {"type", "", kind_of_number<T>(), sizeof(T), 0, {}}; }
  static T take() {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(__builtin_bit_cast(double, __riffle_input()));
    } else {
      return static_cast<T>(__riffle_input());
    }
  }
  static long long give(T value) {
    if constexpr (std::is_floating_point_v<T>) {
      return __builtin_bit_cast(long long, static_cast<double>(value));
    } else {
      return static_cast<long long>(value);
    }
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static constexpr Fact describe() {
    Fact fact = Codec<T>::describe();
    fact.key = "optional_type";
    return fact;
  }
  static std::optional<T> take() {
    const bool present = __riffle_input() != 0;
    const T value = Codec<T>::take();
    return present ? std::optional<T>(value) : std::nullopt;
  }
  static long long give(std::optional<T> value) { return value ? Codec<T>::give(*value) : 0; }
};

template <class T, decltype(sizeof 0) Length>
struct Codec<std::array<T, Length>> {
  static std::array<T, Length> take() {
    std::array<T, Length> all{};
    for (T& one : all) one = Codec<T>::take();
    return all;
  }
};

template <class Function, class Result, class... Parameters>
struct Callable {
  static constexpr int kCount = 1;

  // A braced list is the one call whose arguments are evaluated in order.
  struct Call {
    Call(const Function& callee, Parameters... values) : result(callee(values...)) {}
    Result result;
  };

  template <int Index>
  long long run() const {
    return Codec<Result>::give(Call{function, Codec<Parameters>::take()...}.result);
  }

  Function function;
};

template <class Result, class... Parameters, class Function>
constexpr auto code(Function function) {
  return Item<1, Callable<Function, Result, Parameters...>>{{flag("code")}, {function}};
}

/// Instantiated by the extractor for each "code" fact, in order.
template <class Spec, int Index>
long long evaluate(const Spec& spec) {
  return spec.items.code.template run<Index>();
}

}  // namespace riffle::detail
