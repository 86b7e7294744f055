// Walks a diagram many nodes at a time. A walk that starts at a node looks only at some bits of the state for a while.
// Neighbouring states mostly agree on those, so where they lead is cached.
#pragma once

#include <array>
#include <vector>

#include "interleave/search/diagram.hpp"

namespace riffle::search {

/// Each worker has its own. It changes no answer.
class Leaps {
 public:
  using Branch = DecisionTrees::Branch;

  /// 0 for a state whose path is not known.
  void find_each(const Diagram& diagram, const Word* states, std::size_t count, std::size_t words, Branch* results);

 private:
  static constexpr std::size_t kWordsPerWindow = 3;
  using Bits = std::array<Word, kWordsPerWindow>;

  /// The fields that the first walk from a node met.
  struct Window {
    Bits masks{};
    std::array<std::uint16_t, kWordsPerWindow> words{};
    bool is_set = false;

    /// False if there is no room for another word.
    bool add(const BitField& field);
    bool has(const BitField& field) const;
  };
  struct Leap {
    Bits bits{};
    Branch from = 0;
    Branch to = 0;
  };

  Branch leap(const DecisionTrees& trees, Branch from, const Word* state);
  Branch open_window(const DecisionTrees& trees, Branch from, const Word* state);

  std::vector<Window> windows_;  // for each node
  std::vector<Leap> cache_;      // direct-mapped
  std::size_t layout_version_ = 0;
};

}  // namespace riffle::search
