#include "explorer.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <unordered_map>
#include <vector>

#include "fiber.hpp"
#include "harness.hpp"
#include "memory.hpp"
#include "observers.hpp"
#include "sharing.hpp"

namespace native {
namespace {

struct Move {
  int fiber;
  int number;
  bool real;
};

std::vector<Move> possible_moves() {
  std::vector<Move> moves;
  for (int index = 0; index < fibers.count; ++index) {
    const Fiber& fiber = fibers.all[index];
    if (fiber.finished) continue;
    const Moves offered = fiber.moves(fiber.closure);
    for (int number = 0; (offered.real | offered.spurious) >> number != 0; ++number) {
      const bool real = (offered.real >> number & 1) != 0;
      if (real || (offered.spurious >> number & 1) != 0) moves.push_back({index, number, real});
    }
  }
  return moves;
}

bool run_has_ended() {
  return std::all_of(fibers.all.begin(), fibers.all.begin() + fibers.count,
                     [](const Fiber& fiber) { return fiber.finished || (fiber.may_idle && fiber.sleeps_on); });
}

// Most of a state is the same as at the start, and comparing is faster than hashing.
std::size_t fingerprint(std::string_view state, std::string_view start) {
  constexpr std::size_t kChunk = 256;
  std::size_t result = state.size();
  for (std::size_t offset = 0; offset < state.size(); offset += kChunk) {
    const std::string_view chunk = state.substr(offset, kChunk);
    if (offset < start.size() && chunk == start.substr(offset, kChunk)) continue;
    result = (result ^ std::hash<std::string_view>()(chunk) ^ offset) * 0x9e3779b97f4a7c15;
    result ^= result >> 32;
  }
  return result;
}

class Pass {
 public:
  explicit Pass(const std::string& start) : start_(start) {}

  /// False if it found that more accesses have to be steps.
  bool run(std::size_t max_states) {
    restore_state(start_);
    visit_present_state();
    while (!unexpanded_.empty()) {
      if (states() > max_states) {
        report("too-large");
        return true;
      }
      const auto [id, bytes] = std::move(unexpanded_.back());
      unexpanded_.pop_back();
      restore_state(bytes);
      for (const Move& move : possible_moves()) {
        restore_state(bytes);
        take(id, move);
        if (sharing_grew()) return false;
      }
    }
    if (!every_state_can_end()) report("deadlock");
    return true;
  }

  std::size_t states() const { return predecessors_.size(); }

 private:
  void take(std::size_t from, const Move& move) {
    observe_before_step();
    const char* failure = resume(fibers.all[move.fiber], move.number);
    observe_after_step();
    if (failure != nullptr) {
      report(failure);
      if (move.real) ends_.push_back(from);
      return;
    }
    const std::size_t to = visit_present_state();
    if (move.real) predecessors_[to].push_back(from);
  }

  std::size_t visit_present_state() {
    save_state(scratch_);
    const auto [entry, is_new] = ids_.try_emplace(fingerprint(scratch_, start_), states());
    if (is_new) {
      predecessors_.emplace_back();
      unexpanded_.emplace_back(entry->second, scratch_);
      observe_state();
      if (run_has_ended()) {
        observe_end();
        ends_.push_back(entry->second);
      }
    }
    return entry->second;
  }

  // By real moves alone. This takes spinning for ever as a deadlock too.
  bool every_state_can_end() const {
    std::vector<bool> can_end(states());
    for (std::vector<std::size_t> work = ends_; !work.empty();) {
      const std::size_t id = work.back();
      work.pop_back();
      if (can_end[id]) continue;
      can_end[id] = true;
      work.insert(work.end(), predecessors_[id].begin(), predecessors_[id].end());
    }
    return std::ranges::count(can_end, false) == 0;
  }

  const std::string& start_;
  std::string scratch_;
  std::unordered_map<std::size_t, std::size_t> ids_;
  std::vector<std::vector<std::size_t>> predecessors_;
  std::vector<std::size_t> ends_;
  std::vector<std::pair<std::size_t, std::string>> unexpanded_;
};

}  // namespace

std::size_t explore(std::size_t max_states) {
  std::string start;
  save_state(start);
  for (;;) {
    Pass pass(start);
    if (pass.run(max_states)) return pass.states();
  }
}

}  // namespace native
