// Declared cells as they lie in slots, and the spec's predicates and rows over them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "interleave/findings.hpp"
#include "interleave/semantics/draft.hpp"

namespace riffle::semantics {

/// One object's, element's or key's value of a declared cell.
struct Instance {
  int cell = 0;
  model::ObjectId object = 0;
  model::CellSite site;
  std::vector<SlotId> slots;
  std::optional<SlotId> presence;
  std::optional<SlotId> live;  // unless it is there from the start
  std::string name;
  bool contested = false;  // other objects have this cell too
  bool counts = true;
};

/// A cell's value as predicates get it: an integer, or the bits of a double.
struct Reading {
  bool present = true;
  std::optional<std::int64_t> word;  // empty if not known

  auto operator<=>(const Reading&) const = default;
};

class Cells {
 public:
  Cells(machine::Machine& machine, Slots& slots, const Lessons& lessons, Observations& observed);

  const std::vector<Instance>& instances() const { return instances_; }
  bool live(const Instance& instance, Reader& state) const {
    return instance.counts && (!instance.live || state.get(*instance.live) != 0);
  }
  Reading read(const Instance& instance, Reader& state) const;
  void write(const Instance& instance, Draft& state, const Reading& reading);
  Reading reading(int cell, const spec::Constant& constant) const;
  std::string show(const Instance& instance, const Reading& reading) const;

  /// Whether some live combination of the property's objects makes its predicate give `answer`.
  bool any(int property, Reader& state, bool answer, std::string* values = nullptr);
  /// The `step` properties that a write to these instances breaks.
  void judge_write(std::span<const int> written, Reader& before, Draft& after);
  std::optional<std::int64_t> apply_row(const spec::Row& row, std::int64_t from, Reader& state);

  /// The invariants over several values that this cell is one of, where all of them change under locks.
  PropertySet changes_with_others(int cell) const { return together_[cell]; }

 private:
  using Tuple = std::vector<int>;

  void add_instances(model::ObjectId object, bool made);
  std::vector<Tuple> tuples_of(const spec::Property& property) const;
  bool gather(const Tuple& tuple, Reader& state, std::vector<std::int64_t>& words) const;
  std::optional<std::int64_t> evaluate(int callable, std::span<const std::int64_t> words, Reader& state);

  machine::Machine& machine_;
  const model::Model& model_;
  Slots& slots_;
  Observations& observed_;
  std::vector<Instance> instances_;
  std::vector<std::vector<Tuple>> tuples_;  // for each property
  std::vector<PropertySet> together_;       // for each cell
};

}  // namespace riffle::semantics
