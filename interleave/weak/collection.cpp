// Keeps a weak::Memory small, and finite in a loop that only spins.
#include <algorithm>
#include <bit>

#include "interleave/weak/memory.hpp"

namespace riffle::weak {
namespace {

template <class Map>
void erase_empty(Map& map) {
  std::erase_if(map, [](const auto& entry) { return entry.second == typename Map::mapped_type(); });
}

void drop_oldest(History& history, std::size_t count) {
  history.writes.erase(history.writes.begin(), history.writes.begin() + static_cast<std::ptrdiff_t>(count));
}

}  // namespace

void Memory::collect(const std::function<const Laggards*(const Address&)>& laggards_of,
                     const std::set<ThreadId>& reused) {
  for (auto& [at, history] : histories_) {
    if (history.latest() == 0) continue;
    if (const Laggards* laggards = laggards_of(at)) {
      forget_unused_writes(history, *laggards, reused);
      drop_repeated_writes(history, *laggards);
    } else {
      drop_oldest(history, history.latest());
    }
  }
  std::erase_if(accesses_, [&](const auto& access) {
    return std::ranges::all_of(threads_, [&](const auto& thread) { return thread.second.now.seen.has(access.mark); });
  });
}

// A forgotten write keeps its place, so that a thread which could use it after all is noticed.
void Memory::forget_unused_writes(History& history, const Laggards& laggards, const std::set<ThreadId>& reused) const {
  std::size_t oldest = history.latest();
  for (const auto& [thread, unused] : threads_) oldest = std::min(oldest, oldest_visible(thread, history));
  drop_oldest(history, oldest);
  // One that has yet to be spawned may be anybody's child.
  const auto oldest_for = [&](const std::set<ThreadId>& threads) {
    std::size_t place = history.latest();
    for (const ThreadId thread : threads) {
      const bool is_known = threads_.contains(thread) && !reused.contains(thread);
      if (!ended_.contains(thread)) place = std::min(place, is_known ? oldest_visible(thread, history) : 0);
    }
    return place;
  };
  const std::size_t oldest_read = oldest_for(laggards.readers);
  const std::size_t oldest_followed = oldest_for(laggards.writers);
  std::vector<Write> kept;
  for (std::size_t place = 0; Write & write : history.writes) {
    const bool is_passed = place < oldest_read && place < oldest_followed;
    const bool is_unused =
        is_passed || (!write.is_grouped() && (write.forgotten || (place < oldest_read && write.covered)));
    ++place;
    if (!is_unused) {
      kept.push_back(std::move(write));
    } else if (!kept.empty() && kept.back().forgotten && !kept.back().is_grouped()) {
      kept.back().covered = kept.back().covered && write.covered;
    } else {
      kept.push_back({.mark = write.mark, .covered = write.covered, .forgotten = true});
    }
  }
  history.writes = std::move(kept);
}

// A write that repeats the one before it, as a failed attempt at a spinlock does, gives a reader the same value and
// more constraints. It can go if no view ends at it, and nothing can be placed on either side of it.
void Memory::drop_repeated_writes(History& history, const Laggards& laggards) {
  for (std::size_t place = history.latest(); place-- > 1;) {
    Write& before = history.writes[place - 1];
    Write& write = history.writes[place];
    const bool covered = before.covered && write.covered;
    if (before.forgotten || write.forgotten || before.is_grouped() || write.is_grouped() ||
        before.value != write.value || !(covered || laggards.writers.empty()) ||
        (Knowledge(write.released) |= before.released) != write.released)
      continue;
    Write taken = std::exchange(write, {});
    bool is_an_end = false;
    for_each_part<View>(*this, [&, next = history.writes[place + 1].mark](const View& view) {
      is_an_end = is_an_end || (view.has(taken.mark) && !view.has(next));
    });
    if (is_an_end) {
      write = std::move(taken);
      continue;
    }
    before.covered = covered;
    history.writes.erase(history.writes.begin() + static_cast<std::ptrdiff_t>(place));
  }
}

void Memory::renumber_marks() {
  constexpr Mark kDropped = View::kMarks;
  std::vector<Mark> renamed(std::exchange(marks_, 0), kDropped);
  const auto keep = [&](Mark& mark) { mark = renamed[mark] = marks_++; };
  for (auto& [at, history] : histories_) {
    for (Write& write : history.writes) {
      if (&write == history.writes.data() || write.grouping == Grouping::Continues) {
        write.mark = 0;
      } else {
        keep(write.mark);
      }
    }
  }
  for (Remembered& access : accesses_) keep(access.mark);
  for_each_part<View>(*this, [&](View& view) {
    const View old = std::exchange(view, {});
    for (std::size_t word = 0; word < old.words.size(); ++word) {
      for (std::uint64_t rest = old.words[word]; rest != 0; rest &= rest - 1) {
        if (const Mark mark = renamed[64 * word + std::countr_zero(rest)]; mark != kDropped) view.add(mark);
      }
    }
  });
}

void Memory::drop_empty_parts() {
  for_each_part<Knowledge>(*this, [](Knowledge& knowledge) { erase_empty(knowledge.accesses); });
  erase_empty(carriers_);
  std::erase_if(histories_,
                [](const auto& one) { return one.second.latest() == 0 && one.second.writes[0] == Write(); });
  for (auto& [id, thread] : threads_) {
    erase_empty(thread.released);
    // Its next event is then treated alike at any location.
    if ((thread.own | thread.now.strongly) == thread.before_location) thread.location.reset();
    if (!thread.location) thread.before_location = {};
  }
}

}  // namespace riffle::weak
