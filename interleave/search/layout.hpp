// How a state is packed into words (collapse compression, as in Spin): each slot is a bit field that holds an index
// into that slot's dictionary of contents. Code 0 is the content in the first state, so a slot that never changes takes
// no bits. Fields grow on demand, which repacks every state.
#pragma once

#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "interleave/search/state_table.hpp"
#include "interleave/semantics/slots.hpp"

namespace riffle::search {

struct BitField {
  std::uint16_t word = 0;
  std::uint16_t shift = 0;
  std::uint32_t mask = 0;

  std::uint32_t of(const Word* state) const { return static_cast<std::uint32_t>(state[word] >> shift) & mask; }
  template <class Width>
  std::uint32_t of(const Word* state, Width words) const {
    return static_cast<std::uint32_t>(state[words == 1 ? 0 : word] >> shift) & mask;
  }
  Word bits() const { return Word{mask} << shift; }
  void set(Word* state, Word code) const { state[word] = (state[word] & ~bits()) | code << shift; }
};

/// A slot has more contents than its field can tell apart.
struct LayoutOverflow : std::exception {};

class Layout {
 public:
  /// The slots in each list of `alike` give the same content the same code.
  Layout(const semantics::Slots& slots, const semantics::Assignments& first,
         std::span<const std::vector<semantics::SlotId>> alike);

  std::size_t words() const { return words_; }
  /// Changes whenever the fields do.
  std::size_t version() const { return version_; }
  BitField field(semantics::SlotId slot) { return column(slot).field; }
  semantics::Content content(semantics::SlotId slot, const Word* state);
  /// By code.
  std::span<const semantics::Content> contents(semantics::SlotId slot) { return column(slot).dictionary->contents; }
  /// May leave the layout outgrown.
  std::uint32_t code(semantics::SlotId slot, semantics::Content content);
  bool overflowed() const { return overflowed_; }
  /// Widens the fields, and gives the old and the new place of each one that had any.
  std::vector<std::pair<BitField, BitField>> grow_layout();

 private:
  struct Dictionary {
    explicit Dictionary(semantics::Content first) { code_of(first); }
    std::uint32_t code_of(semantics::Content content);

    std::vector<semantics::Content> contents;
    model::HashIndex codes;
    std::uint32_t highest_code = 0;  // that fits all of its columns
  };

  struct Column {
    BitField field;
    std::shared_ptr<Dictionary> dictionary;
  };

  Column& column(semantics::SlotId slot) { return slot < known_ ? columns_[slot] : add_columns(slot); }
  Column& add_columns(semantics::SlotId up_to);

  const semantics::Slots& slots_;
  std::vector<Column> columns_;
  std::size_t known_ = 0;  // the columns after these have a field, and wait for their slot
  std::size_t words_ = 1;
  std::size_t version_ = 0;
  bool overflowed_ = false;
};

}  // namespace riffle::search
