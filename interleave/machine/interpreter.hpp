// Runs one thread until it needs an Operation. The instruction that needs it has no effect yet: it is executed again
// when the answer has come. A member that returns false or an empty optional has asked for an operation.
//
// control.cpp has the loop and the calls, computation.cpp the arithmetic, unknowns.cpp the symbols, formulas.cpp
// their terms, loops.cpp widening, lengths.cpp the cap on lengths, memory.cpp the loads and stores, loans.cpp deaths
// and loans, and texts.cpp, text_parts.cpp, keys.cpp and primitives.cpp what library models are built from.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "interleave/machine/lifetimes.hpp"
#include "interleave/machine/machine.hpp"
#include "interleave/machine/modelled_keys.hpp"

namespace riffle::machine {

namespace payload = model::payload;

inline const model::Assumed kNoOverflow{"Unknown values",
                                        "Signed arithmetic on an unknown value does not overflow here."};

class Interpreter {
 public:
  Interpreter(Machine& machine, Local& local) : machine_(machine), model_(machine.model()), local_(local) {}

  void resume(const Operation& asked, const Answer& answer);
  /// False if it stopped only because it has run for long.
  bool run();
  /// The operation at which `run` stopped.
  Operation repeat();
  Operation pause();

 private:
  using Value = model::Value;
  using Bytes = model::Bytes;
  using Domain = model::Domain;
  using Request = Operation::Request;

  // control.cpp
  Frame& frame() { return local_.frames.back(); }
  const model::Instruction& at(const Frame& frame) const { return model_.functions[frame.function].code[frame.pc]; }
  const model::Instruction& now() { return at(frame()); }
  Value raw(std::size_t operand);
  Value get(std::size_t operand) { return simplified(lent_pointer(raw(operand))); }
  bool next();
  bool yield(const std::optional<Value>& value);
  bool jump(std::uint32_t target);
  /// Where the thread is, with no request yet.
  Operation here();
  /// Stops at this operation. Always false.
  bool stop_at(Request request);
  /// The answer if this is the second execution of the instruction. Otherwise null, and the thread stops.
  const Answer* ask(Request request);
  /// For what an Approximation yields. True once it has been noted; never, if it `stops` the thread.
  bool gap(model::Gap met, bool stops = false);
  /// Leaves this run out, as the assumption allows.
  bool abandon(std::optional<model::Gap> assumption, bool has_pass = false);
  bool fail(std::string message);
  bool execute();
  bool branch();
  bool call();
  bool call_outside();
  bool leave();
  bool finish(const Value& result);
  bool raise(Value exception);
  bool may_throw();
  bool land();
  std::optional<std::size_t> fallback_clause();
  bool derives(model::ObjectId type, model::ObjectId base) const;

  // computation.cpp
  std::optional<Value> compute(model::Arithmetic operation, Value left, Value right, int width);
  std::optional<Value> offset(Value pointer, Value distance, bool backwards);
  std::optional<Value> bytewise(model::Arithmetic operation, const Value& left, const Value& right, int width);
  bool rule_out_undefined(const Value& left, const Value& right);
  bool rule_out_wide_shift(const Value& distance);
  std::optional<bool> compare(model::Relation relation, Value left, Value right, int width);
  std::optional<bool> compare_symbol(model::Relation relation, const Value& left, const Value& right, int width);
  std::optional<bool> comes_first(const Value& left, const Value& right);
  std::optional<bool> compare_pointers(model::Relation relation, const Value& left, const Value& right);
  std::optional<bool> compare_unknowns(model::Relation relation, Value left, Value right, int width);
  std::optional<std::pair<Value, Domain>> solve(Value position, std::int64_t constant);
  std::optional<Value> convert(model::Conversion conversion, Value value, int from, int to);
  bool execute_compute();
  bool execute_compare();
  bool execute_compare_reals();
  bool execute_index();

  // loops.cpp
  bool round();
  bool count_exit_test();
  void widen_counter();
  bool widen_tallies();
  bool widen_accumulators();
  /// Whether it compares a widened counter with a bound that is a free choice.
  bool tests_free_bound(const Value& test);

  // lengths.cpp
  /// Whether it is the length of an unknown text or container, and that may be as long as any.
  bool may_be_longest(const Value& value);
  bool list_cap_if_used(const Value& value);
  bool list_cap_if_cut(const Value& value);
  bool list_cap_if_tested(const Value& value, const Value& against);

  // unknowns.cpp
  Symbol& symbol(const Value& value) { return local_.symbols[value.id]; }
  const Domain& domain(const Value& value) { return machine_.domains()[symbol(value).domain]; }
  /// A symbol that has one value left becomes that value.
  Value simplified(const Value& value);
  Value fresh(const Domain& values);
  /// The symbol for an expression: the one that it already has, or a new one with these values.
  Value derive(Symbol::Expression expression, const Domain& values);
  /// The free symbols that a value depends on.
  void roots(const Value& value, std::vector<Value>& out);
  /// If the symbol is another one with zeros above it: that one.
  const model::Piece* extended_part(const Value& value);
  bool choose(const Value& unknown, const std::vector<Domain>& options);
  void narrow(const Value& unknown, model::DomainId left);
  std::optional<bool> within(const Value& value, const Domain& values);
  std::optional<bool> truth(const Value& value);
  /// Splits a symbol with few values into one case for each.
  bool split_if_few(Value& value);
  /// The same, where a symbol would do as well, so that a number must have very few.
  bool split_if_very_few(Value& value);
  /// Only an argument from `one_of`, which is a known key where any other unknown is a modelled one.
  bool split_if_listed(Value& value);
  /// From a register's value to bytes, and back.
  Bytes to_bytes(const Value& value, std::int64_t size);
  Value from_bytes(Bytes bytes, std::int64_t size);
  /// From the unknowns of shared memory to this thread's symbols, and back.
  Bytes imported(Bytes bytes);
  Value exported(const Value& value);
  Value imported(const Value& shared) { return from_bytes(imported(Bytes::of(shared, 8)), 8); }
  bool anchor(const Value& unknown);
  model::Anchor anchor_of(const Value& unknown);
  /// Of a known value or a symbol; for any other, all of that width.
  Domain values_of(const Value& value, int width);
  bool execute_unknown();

  // formulas.cpp
  /// Gives a computed symbol its term, if the machine is exact and can. A free symbol is left as it is.
  bool express(const Value& value);
  /// Like `anchor`, but a text or a tuple becomes a function of its parts.
  bool anchor_by_parts(const Value& value);
  Value term_of(const Symbol::Expression& expression);
  bool shorten(const Value& value);
  /// Whether it has a term, or can get one, that depends on nothing but the cells' starting values.
  bool follows_from_start(const Value& value);
  bool exclude(const Value& condition, std::optional<model::Gap> assumption);
  bool execute_clock();
  bool execute_hash();

  // memory.cpp

  std::optional<bool> outside(const Value& address);
  std::optional<Bytes> read(const Value& address, std::int64_t size);
  bool write(const Value& address, std::int64_t size, Bytes data);
  Value read_outside(Value address, int width);
  bool comes_from_pointer(const Value& value);
  bool by_unseen_code();
  bool account_for(const Value& address, std::int64_t size);
  void weak_update(const Value& address, std::int64_t size);
  void havoc_from(const Value& address);
  bool share(Bytes& data, bool left_unknown);
  bool publish(const std::vector<Value>& roots);
  void adopt(const op::Publish& published, const Answer& answer);
  const model::CellSite* cell_at(const Value& address, bool holder);
  bool row_supplies(const Value& address);
  bool execute_load();
  bool execute_block();
  bool execute_update();
  bool execute_compare_exchange();

  // loans.cpp
  bool is_loan(const Value& value) const {
    return model_.loan && value.is(Value::Kind::Private) && local_.objects[value.id].origin == *model_.loan;
  }
  /// What a loan points to; any other value as it is.
  Value lent_pointer(const Value& value) const { return is_loan(value) ? loan_of(value).pointer : value; }
  Loan loan_of(const Value& value) const { return Loan::unpack(local_.objects[value.id].bytes); }
  Value make_loan(const Loan& loan);
  /// The pointer on the terms of `loan`, if that is one.
  Value relend(const Value& pointer, const Value& loan);
  Bytes with_own_loans(Bytes data, const std::vector<Bytes>& loans);
  /// Applies an operation to its object's Life: at once if that is private, and otherwise by asking.
  std::optional<std::int64_t> on_life(const Value& address, Request request);
  bool check_uses();
  bool check_use(std::size_t operand, std::int64_t size, int flags);
  /// For an operand that goes into an atomic. False until the gap is noted, if it is a loan.
  bool drops_loan(std::size_t operand);
  bool redeem(const Value& value, std::optional<int> flags);
  bool execute_touch();
  bool change_life();
  bool execute_loan();

  // texts.cpp
  std::optional<Value> text(const Value& pointer, const Value& length);
  bool check_given_text(const Value& address);
  std::optional<Value> outside_text(const Value& pointer);
  Value join_unknowns(Symbol::Expression expression, const Domain& values);
  bool combine();

  // text_parts.cpp
  /// Known letters, the symbols of unknown texts, and Unknown for anything else.
  std::deque<Value> parts_of_text(Value token);
  /// The symbol for its size, if it has one.
  std::optional<Value> size_asked_of(const Value& token);
  /// Whether it is an unknown text of which more is known than its token.
  bool has_text_parts(const Value& value);
  std::optional<bool> have_equal_middles(const Value& left, const Value& right, std::deque<Value> one,
                                         std::deque<Value> other);
  std::optional<bool> compare_texts(const Value& left, const Value& right);

  // keys.cpp
  std::vector<KeyTrait> traits_of_key(const Value& token);
  /// A hash of how it is computed, whatever from.
  std::uint64_t form_of(const Value& value);
  /// Whether each use may get another one, as from a counter or a clock.
  bool may_be_new_key(const Value& value);
  Domain keys_left_for(const Value& token);
  /// Whether two unknowns are one key, if each has selected an entry.
  std::optional<bool> are_one_key(const Value& left, const Value& right);
  bool select_key();
  bool report_values_of_key(model::ObjectId kind, Value token, const Value& index);
  /// Whether a case split on the value says something of a key that has selected an entry.
  bool tells_of_used_key(const Value& value);
  /// For such a split: one key would rule out the runs in which threads take different ways.
  bool allow_keys_to_part();
  /// For what picks a lock by a key, which takes two keys to mean anything.
  bool require_several_keys();

  // primitives.cpp
  bool execute_primitive();
  bool via();
  /// For an Unlock or a Holds. False unless the thread pretends to hold that mutex.
  bool keep_up_pretence();
  bool lock_privately(const Value& mutex, model::LockMode mode);
  bool check_sync_address(const Value& address);
  bool synchronize();
  std::optional<Request> sync_request(const Value& address, std::int64_t detail);
  bool spawn();
  bool split();
  const Answer* hand_off(Local child, Local parent, op::Spawn spawn);
  bool use_handle();
  bool retire();

  Machine& machine_;
  const model::Model& model_;
  Local& local_;
  const Answer* answer_ = nullptr;
  std::size_t answered_ = 0;  // the kind of request that `answer_` is for
  bool describing_ = false;   // `repeat` wants the whole operation; `run` only needs to stop
  std::optional<Operation> asked_;
};

}  // namespace riffle::machine
