// The vocabulary of a riffle spec. A spec is an ordinary C++20 file that holds a constexpr riffle::Spec:
//
//   constexpr auto stock = riffle::cell<int>("Shop::stock_").initially(1);
//   constexpr riffle::Spec shop{
//       riffle::handler("Shop::buy"),
//       riffle::invariant("never-oversold", stock, [](int left) { return left >= 0; }),
//   };
//
// Code is named by strings: a qualified C++ name or an unambiguous tail of one, with parameters to pick an
// overload ("Session::close(int)"). Predicates and rows are any pure callables. docs/spec.md is the reference.
#pragma once

#include <array>
#include <optional>
#include <riffle/detail.hpp>
#include <type_traits>

namespace riffle {

// ---- Values that the search chooses, for `args`, `initially` and `returns` ----

namespace detail {
struct Any : Item<1>, Range {};
}  // namespace detail

/// A free choice of every value of the type.
inline constexpr detail::Any any{detail::item(detail::flag("any")), {{"", "", "any", 0, 0, {}}}};

/// A free choice of every integer from `low` to `high`, both included.
template <class Low, class High>
constexpr detail::Range between(Low low, High high, detail::Where where = detail::here()) {
  static_assert(std::is_integral_v<Low> && std::is_integral_v<High>, "riffle: between takes two integers");
  const auto first = static_cast<long long>(low);
  const auto last = static_cast<long long>(high);
  const bool large = (low > 0 && first < 0) || (high > 0 && last < 0);
  const bool ordered = large ? low >= 0 && high > 0 && 0ULL + first <= 0ULL + last : first <= last;
  return {{"", "", !ordered ? "empty range" : large ? "unsigned range" : "range", first, 0, where, last}};
}

// ---- Cells: the state that properties speak of ----

/// State whose predicates see a `V`, or a `std::array<V, Count>` after `objects`.
template <class V, int Count, int Length>
struct Cell : detail::Item<Length> {
  using Element = V;
  using Value = std::conditional_t<Count == 0, V, std::array<V, Count>>;

  /// The starting value: a constant, `between(...)` or `any`, or one of several. Default: what the constructor sets.
  template <class... Values>
  constexpr auto initially(Values... values) const {
    static_assert(
        detail::sum({0, int{!std::is_convertible_v<Values, V> && !std::is_base_of_v<detail::Range, Values>}...}) == 0,
        "riffle: a starting value must have the cell's type");
    return with(detail::constant(
        "initially", static_cast<std::conditional_t<std::is_base_of_v<detail::Range, Values>, Values, V>>(values))...);
  }

  /// `Many` objects, array elements or keys instead of one.
  template <int Many>
  constexpr auto objects() const {
    static_assert(Many > 0, "riffle: objects<N>() needs at least one object");
    return Cell<V, Many, Length + 1>{this->plus(detail::number("count", Many))};
  }

  /// For a store: the function that returns its value.
  constexpr auto read(const char* function) const { return with(detail::text("read", function)); }

  /// For a store: the function that writes its argument `value`, counted from 0 without `this`.
  constexpr auto write(const char* function, int value) const {
    return with(detail::text("write", function), detail::number("position", value));
  }

  /// For a store: the function that writes `desired` if the store holds `expected`, and returns success.
  constexpr auto compare_exchange(const char* function, int expected, int desired) const {
    return with(detail::text("compare_exchange", function), detail::number("position", expected),
                detail::number("position", desired));
  }

  /// For a store: only calls whose argument `position` is this literal.
  constexpr auto key(int position, const char* literal) const {
    return with(detail::text("key", literal), detail::number("position", position));
  }

 private:
  template <class... More>
  constexpr auto with(More... more) const {
    return Cell<V, Count, Length + sizeof...(More)>{this->plus(more...)};
  }
};

namespace detail {
template <class V>
constexpr auto cell_of(const char* kind, const char* name, Where where) {
  return Cell<V, 0, 2>{item(text(kind, name, where), Codec<V>::describe())};
}
}  // namespace detail

/// A global, a static, a field ("Session::state_") or one object's field ("checking.balance").
template <class T>
constexpr auto cell(const char* name, detail::Where where = detail::here()) {
  static_assert(detail::kScalar<T>, "riffle: a cell is an enum, an integer, a bool or a floating type");
  return detail::cell_of<T>("cell", name, where);
}

/// How often handlers have called a function, or a callable member or global.
constexpr auto calls(const char* name, detail::Where where = detail::here()) {
  return detail::cell_of<int>("calls", name, where);
}

/// The length of a standard sequence, queue or stack.
constexpr auto size(const char* name, detail::Where where = detail::here()) {
  return detail::cell_of<int>("size", name, where);
}

/// The entry of a standard map or set under the modelled key.
template <class T>
constexpr auto entry(const char* name, detail::Where where = detail::here()) {
  static_assert(detail::kScalar<T>, "riffle: an entry is a scalar; use entry<bool> for a set or a map of objects");
  return detail::cell_of<std::optional<T>>("entry", name, where);
}

/// State outside the process, reached through the functions named by `read`, `write` and `compare_exchange`.
template <class T>
constexpr auto store(const char* label, detail::Where where = detail::here()) {
  return detail::cell_of<T>("store", label, where);
}

/// Several cells; a predicate takes their values in order.
template <int Length, class... Values>
struct Cells : detail::Item<Length> {};

template <class... Each>
constexpr auto cells(const Each&... each) {
  return Cells<detail::sum({Each::kFacts...}), typename Each::Value...>{detail::join(each...)};
}

// ---- Handlers: the code that runs concurrently ----

/// For `args`: the number of the handler's instance, from 0.
inline constexpr auto instance_index = detail::item(detail::flag("instance_index"));

/// For `args`: a free choice among these values.
template <class... Values>
constexpr auto one_of(Values... values) {
  static_assert(sizeof...(Values) > 0, "riffle: one_of needs at least one value");
  return detail::item(detail::flag("one_of"), detail::constant("choice", values)...);
}

template <int Length, class Code>
struct Handler : detail::Item<Length, Code> {
  /// How many copies run. Default 2, since a handler races with itself; 1 for `main`.
  constexpr auto instances(int count) const { return with(detail::item(detail::number("instances", count))); }

  /// One per parameter: a constant, `one_of(...)`, `between(...)`, `instance_index` or `any`.
  template <class... Arguments>
  constexpr auto args(Arguments... arguments) const {
    return with(detail::item(detail::flag("args")), argument(arguments)...);
  }

  /// Starts only when every instance of that handler has finished.
  constexpr auto after(const char* name) const { return with(detail::item(detail::text("after", name))); }

  /// Each instance starts again when it ends, with fresh parameters, for ever.
  constexpr auto repeats() const { return with(detail::item(detail::flag("repeats"))); }

  /// Handlers with one label share a strand or an event loop.
  constexpr auto on(const char* label) const { return with(detail::item(detail::text("on", label))); }

  /// Under `requests`: one call of such a handler may also come before them, alone.
  constexpr auto first() const { return with(detail::item(detail::flag("first"))); }

  /// Only the function that is defined in this file, where several have its name.
  constexpr auto in(const char* file) const { return with(detail::item(detail::text("in", file))); }

  /// May be starved for ever.
  constexpr auto unfair() const { return with(detail::item(detail::flag("unfair"))); }

  /// The declared row: `T row(T from)` gives what the handler writes to the cell, or `from` if nothing.
  template <class V, int Count, int Others, class Row>
  constexpr auto transition(const Cell<V, Count, Others>& target, Row row) const {
    static_assert(std::is_invocable_r_v<V, const Row&, V>, "riffle: a row must take the cell's value and return one");
    return with(detail::item(detail::flag("transition")), target, detail::code<V, V>(row));
  }

 private:
  template <class... More>
  constexpr auto with(const More&... more) const {
    const auto all = detail::join(*this, more...);
    return Handler<decltype(all)::kFacts, decltype(all.code)>{all};
  }

  template <class Argument>
  static constexpr auto argument(Argument value) {
    if constexpr (requires { Argument::kFacts; }) {
      return value;
    } else {
      return one_of(value);
    }
  }
};

/// A function, a method or a virtual override. A destructor runs once for each object, when its methods have returned.
constexpr auto handler(const char* name, detail::Where where = detail::here()) {
  return Handler<1, detail::NoCode>{detail::item(detail::text("handler", name, where))};
}

/// The outermost lambda in `function` whose statement, up to the lambda, contains `text`.
constexpr auto handler(const char* function, const char* text, detail::Where where = detail::here()) {
  return Handler<2, detail::NoCode>{
      detail::item(detail::text("handler", function, where), detail::text("lambda", text))};
}

/// What makes the objects of a class before the handlers run: a constructor, a function that returns a new object, or
/// one that is handed an object to set up. With none of these, it runs once. It takes `.args` and `.in`.
constexpr auto constructor(const char* name, detail::Where where = detail::here()) {
  return Handler<1, detail::NoCode>{detail::item(detail::text("constructor", name, where))};
}

// ---- Properties: each gets a card ----

/// Every run that ends has the outcome of one in which the same calls are made one after another.
constexpr auto serializable(detail::Where where = detail::here()) {
  return detail::item(detail::text("serializable", "", where));
}

namespace detail {
template <bool Step, int Length, class... Values, class Predicate>
constexpr auto property(Fact head, const Cells<Length, Values...>& subject, Predicate test) {
  if constexpr (Step) {
    static_assert(std::is_invocable_r_v<bool, const Predicate&, Values..., Values...>,
                  "riffle: a step's predicate must take the cells' values before, then after, and return bool");
    return join(item(head), subject, code<bool, Values..., Values...>(test));
  } else {
    static_assert(std::is_invocable_r_v<bool, const Predicate&, Values...>,
                  "riffle: the predicate must take the cells' values in order and return bool");
    return join(item(head), subject, code<bool, Values...>(test));
  }
}

template <bool Step, class V, int Count, int Length, class Predicate>
constexpr auto property(Fact head, const Cell<V, Count, Length>& subject, Predicate test) {
  return property<Step>(head, cells(subject), test);
}
}  // namespace detail

/// `test(before..., after...)` is true at every write to one of the cells.
constexpr auto step(const char* name, const auto& subject, auto test, detail::Where where = detail::here()) {
  return detail::property<true>(detail::text("step", name, where), subject, test);
}

/// `test` is true in every state.
constexpr auto invariant(const char* name, const auto& subject, auto test, detail::Where where = detail::here()) {
  return detail::property<false>(detail::text("invariant", name, where), subject, test);
}

/// `test` is true whenever every handler has finished, or cannot move and is excused.
constexpr auto at_end(const char* name, const auto& subject, auto test, detail::Where where = detail::here()) {
  return detail::property<false>(detail::text("at_end", name, where), subject, test);
}

/// Some state satisfies `test`.
constexpr auto reachable(const char* name, const auto& subject, auto test, detail::Where where = detail::here()) {
  return detail::property<false>(detail::text("reachable", name, where), subject, test);
}

/// No card: where `test` is true, handlers may wait or spin for ever, though never for a mutex.
constexpr auto terminal(const char* name, const auto& subject, auto test, detail::Where where = detail::here()) {
  return detail::property<false>(detail::text("terminal", name, where), subject, test);
}

/// No card: a state where `test` is false is judged, but not left once its writer has unlocked, waits or has ended.
constexpr auto constraint(const char* name, const auto& subject, auto test, detail::Where where = detail::here()) {
  return detail::property<false>(detail::text("constraint", name, where), subject, test);
}

/// A predicate that takes more than its cells' values.
template <class Test, int Length, class... Values>
struct Family : detail::Item<1> {
  static constexpr bool kNeedsOver = true;

  /// Its last argument is one of these, and a formula says `name(value)`.
  template <class First, class... Others>
  constexpr auto over(First first, Others... others) const {
    static_assert(std::is_invocable_r_v<bool, const Test&, Values..., First>,
                  "riffle: a family's predicate must take the cells' values in order, then the value, and return bool");
    return detail::join(detail::item(facts[0]), subject, detail::code<bool, Values..., First>(test),
                        detail::item(detail::member(first), detail::member<First>(others)...));
  }

  Cells<Length, Values...> subject;
  Test test;
};

namespace detail {
template <int Length, class... Values, class Test>
constexpr auto predicate(Fact head, const Cells<Length, Values...>& subject, Test test) {
  if constexpr (std::is_invocable_v<const Test&, Values...>) {
    return property<false>(head, subject, test);
  } else {
    return Family<Test, Length, Values...>{item(head), subject, test};
  }
}

template <class V, int Count, int Length, class Test>
constexpr auto predicate(Fact head, const Cell<V, Count, Length>& subject, Test test) {
  return detail::predicate(head, cells(subject), test);
}

template <class Item>
inline constexpr bool kNeedsOver = requires { Item::kNeedsOver; };

template <class... Values>
constexpr auto for_each(const char* variable, Values... values) {
  static_assert(sizeof...(Values) > 0, "riffle: for_each needs at least one value");
  return item(text("for_each", variable), member(values)...);
}
}  // namespace detail

/// No card: names a state predicate for `leads_to` and `ltl`. If `test` takes one more argument, `.over` lists its
/// values.
constexpr auto predicate(const char* name, const auto& subject, auto test, detail::Where where = detail::here()) {
  return detail::predicate(detail::text("predicate", name, where), subject, test);
}

template <int Length>
struct LeadsTo : detail::Item<Length> {
  /// Violated when the trigger is never true.
  constexpr auto require_trigger() const { return LeadsTo<Length + 1>{this->plus(detail::flag("require_trigger"))}; }

  /// One card, which holds if it does with each of the values in place of `variable`.
  template <class... Values>
  constexpr auto for_each(const char* variable, Values... values) const {
    return LeadsTo<Length + 1 + sizeof...(Values)>{detail::join(*this, detail::for_each(variable, values...))};
  }
};

struct Ltl : detail::Item<2> {
  /// One card, which holds if it does with each of the values in place of `variable`.
  template <class... Values>
  constexpr auto for_each(const char* variable, Values... values) const {
    return detail::join(*this, detail::for_each(variable, values...));
  }
};

/// Every `trigger` state is, or is followed by, a `response` state.
constexpr auto leads_to(const char* name, const char* trigger, const char* response,
                        detail::Where where = detail::here()) {
  return LeadsTo<3>{detail::item(detail::text("leads_to", name, where), detail::text("formula", trigger),
                                 detail::text("formula", response))};
}

/// The formula is true of every fair run.
constexpr auto ltl(const char* name, const char* formula, detail::Where where = detail::here()) {
  return Ltl{detail::item(detail::text("ltl", name, where), detail::text("formula", formula))};
}

/// Cites other cards with `&&`, `||`, `!` and parentheses.
constexpr auto claim(const char* name, const char* formula, detail::Where where = detail::here()) {
  return detail::item(detail::text("claim", name, where), detail::text("formula", formula));
}

// ---- The world around the handlers ----

/// A run is `count` concurrent requests, each any one of the handlers that have no `instances`.
constexpr auto requests(int count) { return detail::item(detail::number("requests", count)); }

/// Like `requests`, but each of them serves one request after another, for ever.
constexpr auto workers(int count) { return detail::item(detail::number("workers", count)); }

/// There are `count` objects of that class, and a handler's `this` is any of them.
constexpr auto objects(detail::Name type, int count) {
  return detail::item(type.as("objects"), detail::number("population", count));
}

/// That function returns any of these, and does nothing else.
template <class... Values>
constexpr auto returns(detail::Name function, Values... values) {
  static_assert(sizeof...(Values) > 0, "riffle: returns needs at least one value");
  return detail::item(function.as("returns"), detail::constant("result", values)...);
}

/// These functions (`*` is a wildcard) do nothing and return unknown values.
template <class... Names>
constexpr auto ignore(detail::Name first, Names... more) {
  return detail::item(first.as("ignore"), detail::text("ignore", more, first.where)...);
}

template <int Length>
struct Spawns : detail::Item<Length> {
  /// The task runs on that strand.
  constexpr auto on(const char* label) const {
    return Spawns<Length + 1>{this->plus(detail::text("spawns_on", label))};
  }

  /// The task runs again and again, as a periodic timer's does.
  constexpr auto repeats() const { return Spawns<Length + 1>{this->plus(detail::flag("spawns_repeats"))}; }
};

/// That function runs its callable argument later, concurrently.
constexpr auto spawns(detail::Name function) { return Spawns<1>{detail::item(function.as("spawns"))}; }

/// Each function is a method of the class, or takes one of its objects by pointer or reference.
template <int Length>
struct Mutex : detail::Item<Length> {
  constexpr auto lock(const char* function) const { return with("lock", function); }
  constexpr auto unlock(const char* function) const { return with("unlock", function); }
  /// The function gives true if it took the lock.
  constexpr auto try_lock(const char* function) const { return with("try_lock", function); }
  constexpr auto lock_shared(const char* function) const { return with("lock_shared", function); }
  constexpr auto unlock_shared(const char* function) const { return with("unlock_shared", function); }
  constexpr auto try_lock_shared(const char* function) const { return with("try_lock_shared", function); }
  /// Its holder may take it again.
  constexpr auto recursive() const { return Mutex<Length + 1>{this->plus(detail::flag("mutex_recursive"))}; }

 private:
  constexpr auto with(const char* operation, const char* function) const {
    return Mutex<Length + 2>{
        this->plus(detail::text("mutex_operation", operation), detail::text("mutex_function", function))};
  }
};

/// That class is a mutex. The functions named by `lock`, `unlock` and their kin do that, and nothing else.
constexpr auto mutex_class(detail::Name type) { return Mutex<1>{detail::item(type.as("mutex"))}; }

/// That function may throw.
constexpr auto may_throw(detail::Name function) { return detail::item(function.as("may_throw")); }

/// A wait in that function, or in what it calls, may last for ever, though never for a mutex.
constexpr auto may_idle(detail::Name function) { return detail::item(function.as("may_idle")); }

/// Timed waits never time out, so a lost wakeup shows as a deadlock.
constexpr auto no_timeouts() { return detail::item(detail::flag("no_timeouts")); }

/// Waives the data races on these fields or globals, for every card.
template <class... Names>
constexpr auto benign(detail::Name first, Names... more) {
  return detail::item(first.as("benign"), detail::text("benign", more, first.where)...);
}

/// Waives `weak-memory` and all data races.
constexpr auto assume_sequential_consistency() { return detail::item(detail::flag("sequential")); }

/// Only the handlers run: objects start as their constructors leave them, and other code never writes them.
constexpr auto closed_world() { return detail::item(detail::flag("closed_world")); }

/// The rules of `riffle scan`: a closed world with two keys, in which misuse and waits for a further call are no
/// faults.
constexpr auto scan_rules() { return detail::item(detail::flag("scan_rules")); }

/// Handlers, properties, cells and the world, in any order. The variable's name is the spec's name.
template <class... Items>
struct Spec {
  static_assert(detail::sum({0, int{detail::kNeedsOver<Items>}...}) == 0,
                "riffle: the predicate must take the cells' values in order and return bool; if it takes one more "
                "argument, list that one's values with .over");

  constexpr Spec(const Items&... each) : items(detail::join(detail::item(detail::flag("spec")), each...)) {}

  decltype(detail::join(detail::Item<1>{}, std::declval<Items>()...)) items;
};

}  // namespace riffle
