// Declared cells as they lie in slots, and the spec's predicates and rows over them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "interleave/findings.hpp"
#include "interleave/semantics/predicates.hpp"

namespace riffle::semantics {

/// One object's, element's or key's value of a declared cell.
struct Instance {
  int cell = 0;
  model::ObjectId object = 0;
  model::CellSite site;
  std::vector<SlotId> slots;
  std::optional<SlotId> presence;
  std::optional<SlotId> live;  // says whether its object has been shared yet; none for a global
  std::string name;
  bool contested = false;  // other objects have this cell too
  bool counts = true;      // false if handlers only ever use those other objects
  SubjectSet subjects = 0;
};

/// A cell's value as predicates get it: an integer, or the bits of a double.
struct Reading {
  bool present = true;
  model::Value word = model::Value::unknown();  // or an anchor, if the machine is exact

  bool usable() const { return !word.is(model::Value::Kind::Unknown); }
  auto operator<=>(const Reading&) const = default;
};

/// A temporal property applies to every combination of its cells' objects, each by itself.
struct Subject {
  int property = 0;
  std::vector<int> instances;
};

/// A state that is read in stages. What follows the start of a stage depends only on its situation, and on the slots
/// that are read from then on.
class StagedReader : public Reader {
 public:
  virtual void begin_stage(const machine::LazySituation& situation) = 0;

 protected:
  ~StagedReader() = default;
};

class Cells {
 public:
  Cells(machine::Machine& machine, Slots& slots, PathConditions& paths, const Refinements& refinements,
        Observations& observed);

  const std::vector<Instance>& instances() const { return instances_; }
  bool exists(const Instance& instance, Reader& state) const {
    return instance.counts && (!instance.live || state.get(*instance.live) != 0);
  }
  /// Whether properties speak of it, which they do only once set-up has ended.
  bool live(const Instance& instance, Reader& state) const {
    return (!set_up_ || state.get(*set_up_) != 0) && exists(instance, state);
  }
  Reading read(const Instance& instance, Reader& state) const;
  void write(const Instance& instance, WorkingState& state, const Reading& reading);
  /// What an instance can start as, by its cell's `.initially`.
  std::vector<Reading> starts_of(int instance);
  /// Predicates are not asked about an unknown value in this cell, since the spec does not say that it may be any.
  void distrust(int cell) { distrusted_.insert(cell); }
  /// The value as the cell's type shows it.
  model::Value bits_of(const Instance& instance, const Reading& reading) const;
  std::string show(const Instance& instance, const Reading& reading) const;

  model::GapSubject subject_of(const Instance& instance) const {
    return model::GapSubject::cell(model_.spec.cells[instance.cell].name);
  }

  /// Whether some live combination of the property's objects makes its predicate give `answer`.
  std::optional<Case> any(int property, Reader& state, bool answer, std::string* values = nullptr);
  /// The same in stages, for a backend that will then answer for states that are never shown here. Empty if that takes
  /// more than calculating on known values.
  std::optional<bool> any_in_stages(int property, StagedReader& state, bool answer);
  /// The answers, where they depend on unknown values, of the predicates that must have one answer in each state.
  std::vector<model::Anchor> open_answers(Reader& state);
  /// What a write to these instances means to the properties, and to coverage.
  void judge_write(std::span<const int> written, Reader& before, WorkingState& after);
  Reading apply_row(const spec::Row& row, const model::Value& from, Reader& state);

  void note_starting_value(const Instance& instance, Reader& state);

  const std::vector<Subject>& subjects() const { return subjects_; }
  /// The atoms of its property that are true. Empty until its objects exist.
  std::optional<PropertySet> letter(int subject, Reader& state);

  using Valuations = std::set<std::vector<std::int64_t>>;
  /// What an invariant has been asked about; null if that is too much to keep, or not all known.
  const Valuations* valuations(int invariant) const;
  /// On values that no state need have, so it is no fault if the predicate gives no answer.
  std::optional<bool> try_out(int property, std::span<const std::int64_t> words, Reader& state);

  /// The invariants over several values that this cell is one of, where all of them change under locks.
  PropertySet changes_with_others(int cell) const { return together_[cell]; }

 private:
  using Tuple = std::vector<int>;

  void add_instances(model::ObjectId object, bool made);
  void add_subjects(int property);
  void note_valuation(int invariant, std::span<const model::Value> words);
  bool breaks_a_step(std::span<const int> written, Reader& before, WorkingState& after);
  std::optional<std::int64_t> remembered_word(const Instance& instance, Reader& state) const;
  std::vector<Tuple> tuples_of(const spec::Property& property) const;
  model::Value word_of(int cell, const model::Value& bits) const;
  model::Domain values_in(int cell, const spec::Range& range) const;
  void check_range(int cell, const model::Value& word, Reader& state) const;
  bool add_words(const Instance& instance, Reader& state, std::vector<model::Value>& words) const;
  bool gather(const Tuple& tuple, Reader& state, std::vector<model::Value>& words) const;
  std::optional<Case> case_of(int callable, std::span<const model::Value> words, bool answer, Reader& state);

  machine::Machine& machine_;
  const model::Model& model_;
  Slots& slots_;
  solver::Terms& terms_;
  PathConditions& paths_;
  Observations& observed_;
  Predicates predicates_;
  std::set<int> distrusted_;
  std::optional<SlotId> set_up_;  // where set-up starts threads: says whether it has ended
  std::vector<Instance> instances_;
  std::vector<std::vector<Tuple>> tuples_;  // for each property
  std::vector<Subject> subjects_;
  std::vector<std::optional<Valuations>> valuations_;  // for each property
  std::vector<bool> has_history_;                      // for each cell
  std::vector<PropertySet> together_;                  // for each cell
};

}  // namespace riffle::semantics
