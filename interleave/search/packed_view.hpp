// A packed state as the semantics reads it.
#pragma once

#include <algorithm>
#include <vector>

#include "interleave/search/layout.hpp"

namespace riffle::search {

/// Slots in the order in which they were first added.
class SlotList {
 public:
  /// False if it is there already.
  bool add(semantics::SlotId slot) {
    if (slots_.size() < kFew) {
      if (std::ranges::find(slots_, slot) != slots_.end()) return false;
      slots_.reserve(kFew);
    } else {
      for (std::size_t next = marked_; next < slots_.size(); ++next) mark(slots_[next]);
      marked_ = slots_.size();
      if (slot < marks_.size() && marks_[slot]) return false;
    }
    slots_.push_back(slot);
    return true;
  }
  const std::vector<semantics::SlotId>& all() const { return slots_; }

 private:
  static constexpr std::size_t kFew = 16;  // to search through

  void mark(semantics::SlotId slot) {
    if (slot >= marks_.size()) marks_.resize(2 * slot + 64);
    marks_[slot] = true;
  }

  std::vector<semantics::SlotId> slots_;
  std::vector<bool> marks_;
  std::size_t marked_ = 0;
};

/// It lists the slots that are read, since those are what a result is memoized by.
class PackedView final : public semantics::Reader {
 public:
  PackedView(Layout& layout, const Word* state) : layout_(layout), state_(state) {}

  semantics::Content get(semantics::SlotId slot) override {
    read_.add(slot);
    if (is_after_operation_) read_after_operation_.add(slot);
    return layout_.content(slot, state_);
  }
  void after_operation() override { is_after_operation_ = true; }

  const std::vector<semantics::SlotId>& read() const { return read_.all(); }
  const std::vector<semantics::SlotId>& read_after_operation() const { return read_after_operation_.all(); }

 private:
  Layout& layout_;
  const Word* state_;
  SlotList read_;
  SlotList read_after_operation_;
  bool is_after_operation_ = false;
};

}  // namespace riffle::search
