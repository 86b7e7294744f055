// The hot loop: the successors of a batch of states, from what is already known. It changes nothing that is shared, so
// each worker runs one. Whatever takes more than lookups is left for one thread to do afterwards.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "interleave/search/inspector.hpp"
#include "interleave/search/symmetry.hpp"

namespace riffle::search {

inline constexpr std::size_t kStatesPerBatch = 128;

/// Which threads may move. By default, all.
struct Steering {
  const Symmetry* symmetry = nullptr;
  bool takes_solo_steps = false;
  /// Only these move,
  semantics::ThreadSet focus = ~semantics::ThreadSet{0};
  /// but for the first that can, where they cannot.
  bool others_follow = false;
  /// Handlers start in the first two moves or never, so that a worker serves one request.
  bool one_request_each = false;

  bool restricts() const { return symmetry || takes_solo_steps || ~focus != 0; }
};

/// A run of states in the table, and what came of them.
struct alignas(64) Batch {
  std::size_t first = 0;
  std::size_t count = 0;
  std::size_t depth = 0;

  /// If either is not empty, nothing else came of it: learn these and try again.
  std::vector<std::pair<StateId, semantics::ThreadId>> unknown_steps;
  std::vector<Word> unsortable;

  std::vector<StateId> notable;  // those in which the Inspector may find something
  std::uint64_t transitions = 0;
  std::uint64_t truncated = 0;

  bool done() const { return unknown_steps.empty() && unsortable.empty(); }
};

class alignas(64) Expander {
 public:
  Expander(const PackedSpace& space, const semantics::Semantics& semantics) : space_(space), semantics_(semantics) {}

  /// `arrivals` are the numbers of the leaves that first led to the states. The result lasts until the next call.
  StateTable::Offer expand(const Word* states, const std::uint32_t* arrivals, const Steering& steering,
                           const StateTests& tests, Batch& batch);

 private:
  using Leaves = std::span<const Leaf* const>;

  /// A state that takes a closer look, and why.
  struct Suspect {
    std::uint32_t state = 0;
    std::uint8_t flags = 0;
    bool clashes = false;
    bool changed = false;
  };

  template <bool Restricted, class Width>
  std::size_t generate(Width words, const Word* states, const std::uint32_t* arrivals, const Steering& steering,
                       bool tests_states, Batch& batch);
  template <class Width>
  bool notable(Width words, const Word* state, const Suspect& suspect, const StateTests& tests);
  template <class Width>
  bool moves_on(Width words, const Word* state, Leaves leaves);
  bool may_race(Leaves leaves) const;
  Leaves leaves_of(std::size_t state) const { return {leaves_.data() + state * threads_, threads_}; }

  const PackedSpace& space_;
  const semantics::Semantics& semantics_;
  std::size_t threads_ = 0;
  std::vector<const Leaf*> leaves_;
  std::vector<Word> successors_;
  std::vector<std::uint32_t> departures_;  // the leaf of each successor
  std::array<Suspect, kStatesPerBatch + 1> suspects_;
  std::size_t suspected_ = 0;
  std::vector<Word> lookahead_;
};

}  // namespace riffle::search
