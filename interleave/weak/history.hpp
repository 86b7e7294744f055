// The writes to one atomic location, in modification order, from the oldest that some thread has not passed.
#pragma once

#include <vector>

#include "interleave/weak/knowledge.hpp"

namespace riffle::weak {

/// The writes of a group have one mark and no order; see widening.cpp.
enum class Grouping : std::uint8_t { None, Starts, Continues };

struct Write {
  Mark mark = 0;            // only where something can go before it
  std::uint32_t value = 0;  // the caller's number for it; the latest value is in the state's own data
  bool covered = false;     // the next write is a read-modify-write of it, so nothing can come between the two
  bool forgotten = false;   // it stands for writes that, by the Laggards, nobody will use
  Grouping grouping = Grouping::None;
  Knowledge released;  // what an acquire gets by reading it

  // The seq_cst events that come before whatever is placed after it, or reads it.
  SeqCstSet before_writes;
  SeqCstSet fences;       // those of them that are fences
  SeqCstSet for_readers;  // the fences that come before a reader's later ones

  bool is_grouped() const { return grouping != Grouping::None; }
  auto members() {
    return std::tie(mark, value, covered, forgotten, grouping, released, before_writes, fences, for_readers);
  }
  bool operator==(const Write&) const = default;
};

struct History {
  std::int64_t size = 0;  // in bytes
  std::vector<Write> writes = std::vector<Write>(1);

  auto members() { return std::tie(size, writes); }
  std::size_t latest() const { return writes.size() - 1; }

  /// The last write that the view has, or the start of its group.
  std::size_t place_of(const View& view) const {
    std::size_t place = latest();
    while (place != 0 && (writes[place].grouping == Grouping::Continues || !view.has(writes[place].mark))) --place;
    return place;
  }

  /// The first that comes after this one for certain.
  std::size_t after(std::size_t place) const {
    do ++place;
    while (place <= latest() && writes[place].grouping == Grouping::Continues);
    return place;
  }

  View view_at(std::size_t place) const {
    View view;
    for (; place != 0; --place) {
      if (writes[place].grouping != Grouping::Continues) view.add(writes[place].mark);
    }
    return view;
  }
};

}  // namespace riffle::weak
