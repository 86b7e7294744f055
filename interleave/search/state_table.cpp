#include "interleave/search/state_table.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace riffle::search {
namespace {

constexpr int kFirstBits = 10;
constexpr int kMaxBits = 32;
constexpr std::size_t kStatesPerTask = 1 << 14;
constexpr std::size_t kStatesPerCheck = 1 << 20;

template <class Width>
std::uint64_t hash_of(const Word* state, Width words) {
  std::uint64_t hash = 0;
  for (std::size_t word = 0; word < words; ++word) {
    const __uint128_t product =
        static_cast<__uint128_t>(hash ^ state[word] ^ 0x2d358dccaa6c78a5U) * 0x9e3779b97f4a7c15U;
    hash = static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }
  return hash * 0xd6e8feb86659fd93U;
}

template <class Width>
bool same(const Word* a, const Word* b, Width words) {
  Word difference = 0;
  for (std::size_t word = 0; word < words; ++word) difference |= a[word] ^ b[word];
  return difference == 0;
}

/// A locked instruction costs as much as the rest of an insertion, so a lone thread does without.
bool replace(std::uint32_t& place, std::uint32_t expected, std::uint32_t desired, bool contended) {
  if (contended) return std::atomic_ref(place).compare_exchange_strong(expected, desired);
  place = desired;
  return true;
}

template <class T>
void make_room(MappedArray<T>& array, std::size_t size) {
  if (size > array.size()) array.grow(std::max<std::size_t>(2 * size, 4096));
}

}  // namespace

StateTable::StateTable(std::size_t words, Budget& budget, Crew& crew)
    : budget_(budget), crew_(crew), words_(words), windows_(kMaxWindows) {
  rebuild(kFirstBits);
}

// Calls `visit(state, its number, its home in the index, its tag)`, having asked memory for that home some time before.
template <bool Compares, class Width, class Visit>
void StateTable::probe_each(Width words, const Word* states, std::size_t count, Visit visit) const {
  constexpr std::size_t kAhead = 32;
  Entry* const index = index_.data();
  const Word* const list = states_.data();
  const int shift = 64 - bits_;
  const Entry tag_mask = ~mask_;
  std::array<std::uint64_t, kAhead> hashes;  // Set before use
  const auto ask = [&](std::size_t one) {
    hashes[one % kAhead] = hash_of(states + one * words, words);
    __builtin_prefetch(index + (hashes[one % kAhead] >> shift));
  };
  for (std::size_t one = 0; one < std::min(kAhead, count); ++one) ask(one);
  for (std::size_t one = 0; one < count; ++one) {
    const std::uint64_t hash = hashes[one % kAhead];
    if (one + kAhead < count) ask(one + kAhead);
    if (Compares && one + kAhead / 3 < count) {
      // That home has arrived by now. If its tag fits, the state that it names will be needed.
      const std::uint64_t later = hashes[(one + kAhead / 3) % kAhead];
      const Entry entry = std::atomic_ref(index[later >> shift]).load(std::memory_order_relaxed);
      const Entry fits = -static_cast<Entry>(((entry ^ static_cast<Entry>(later)) & tag_mask) == 0);
      __builtin_prefetch(list + ((entry - 1) & ~tag_mask & fits) * words);
    }
    visit(states + one * words, one, static_cast<Entry>(hash >> shift), static_cast<Entry>(hash) & tag_mask);
  }
}

void StateTable::rebuild(int bits) {
  if (bits > kMaxBits) throw OutOfBudget(Bound::Memory);
  const std::size_t entries = std::size_t{1} << bits;
  budget_.reserve((entries - index_.size()) * sizeof(Entry));
  // The list has all that the old index had, so its memory is used again.
  index_.grow(entries);
  bits_ = bits;
  mask_ = static_cast<Entry>(entries - 1);
  index_.zero(crew_, budget_);
  for (std::size_t done = 0; done < size_; done += kStatesPerCheck) {
    budget_.check();
    const std::size_t tasks = (std::min(kStatesPerCheck, size_ - done) - 1) / kStatesPerTask + 1;
    crew_.run(tasks, [&](std::size_t task, std::size_t) {
      const std::size_t first = done + task * kStatesPerTask;
      const auto insert = [first, index = index_.data(), mask = mask_, contended = crew_.splits(tasks)](
                              const Word*, std::size_t one, Entry at, Entry tag) {
        while (std::atomic_ref(index[at]).load(std::memory_order_relaxed) != 0 ||
               !replace(index[at], 0, tag | static_cast<Entry>(first + one + 1), contended))
          at = (at + 1) & mask;
      };
      with_width(words_,
                 [&](auto words) { probe_each<false>(words, (*this)[first], std::min(kStatesPerTask, size_ - first), insert); });
    });
  }
}

void StateTable::open(std::size_t windows, std::size_t room) {
  open_windows_ = windows;
  room_ = room;
  // A small index is cheap to keep sparse, and then needs rebuilding less often.
  int bits = bits_;
  while (size_ > std::size_t{5} << (bits - 3) || size_ + windows * room > std::size_t{7} << (bits - 3))
    bits += bits < 24 && budget_.allows(4 * (sizeof(Entry) << (bits + 2))) ? 2 : 1;
  if (bits != bits_) rebuild(bits);
  make_room(states_, (size_ + windows * room) * words_);
  make_room(staged_, windows * room * words_);
  make_room(tickets_, windows * room);
  for (Window& window : std::span(windows_).first(windows)) {
    window.staged = 0;
    window.lost.store(0, std::memory_order_relaxed);
  }
}

void StateTable::offer(std::size_t window, const Offer& offered) {
  with_width(words_, [&](auto words) {
    Entry* const index = index_.data();
    Ticket* const tickets = tickets_.data();
    const Word* const list = states_.data();
    Word* const staged = staged_.data();
    const Entry mask = mask_;
    const std::size_t size = size_;
    const bool contended = crew_.splits(open_windows_);
    std::size_t next = window * room_;
    probe_each<true>(words, offered.states, offered.count, [&](const Word* state, std::size_t one, Entry at, Entry tag) {
      for (;;) {
        const Entry entry = std::atomic_ref(index[at]).load(std::memory_order_acquire);
        const std::size_t position = (entry & mask) - std::size_t{1};
        if (entry != 0) {
          if ((entry & ~mask) != tag ||
              !same(state, position < size ? list + position * words : staged + (position - size) * words, words)) {
            at = (at + 1) & mask;
            continue;
          }
          if (position < size + next) return;
        }
        for (std::size_t word = 0; word < words; ++word) staged[next * words + word] = state[word];
        if (!replace(index[at], entry, tag | static_cast<Entry>(size + next + 1), contended)) continue;
        if (entry != 0) windows_[(position - size) / room_].lost.fetch_add(1, std::memory_order_relaxed);
        tickets[next++] = {at, offered.notes[one]};
        return;
      }
    });
    windows_[window].staged = next - window * room_;
  });
}

void StateTable::commit(std::vector<std::uint32_t>& notes) {
  std::size_t end = size_;
  for (Window& window : std::span(windows_).first(open_windows_)) window.end = end += window.staged - window.lost;
  notes.resize(notes.size() + end - size_);
  crew_.run(open_windows_, [&](std::size_t number, std::size_t) {
    with_width(words_, [&](auto words) {
      const std::size_t size = size_;
      const Entry mask = mask_;
      Entry* const index = index_.data();
      const std::size_t first = number * room_;
      const std::span<const Ticket> tickets(tickets_.data() + first, windows_[number].staged);
      const Word* const staged = staged_.data() + first * words;
      std::size_t position = number == 0 ? size : windows_[number - 1].end;
      Word* state = states_.data() + position * words;
      std::uint32_t* note = notes.data() + notes.size() - (end - position);
      for (const Ticket& ticket : tickets) __builtin_prefetch(index + ticket.place, 1);
      for (std::size_t one = 0; one < tickets.size(); ++one) {
        const std::atomic_ref place(index[tickets[one].place]);
        const Entry entry = place.load(std::memory_order_relaxed);
        // A lost state's entry holds a lower position, both before its winner is moved and after.
        if ((entry & mask) != size + first + one + 1) continue;
        for (std::size_t word = 0; word < words; ++word) *state++ = staged[one * words + word];
        *note++ = tickets[one].note;
        place.store((entry & ~mask) | static_cast<Entry>(++position), std::memory_order_relaxed);
      }
    });
  });
  size_ = end;
}

void StateTable::find(std::span<const Word> states, StateId* ids) const {
  with_width(words_, [&](auto words) {
    probe_each<true>(words, states.data(), states.size() / words, [&](const Word* state, std::size_t one, Entry at, Entry tag) {
      const Entry* const index = index_.data();
      while (index[at] != 0 && ((index[at] & ~mask_) != tag || !same(state, (*this)[(index[at] & mask_) - 1], words)))
        at = (at + 1) & mask_;
      ids[one] = index[at] != 0 ? (index[at] & mask_) - 1 : static_cast<StateId>(size_);
    });
  });
}

void StateTable::repack(std::size_t words, const std::function<void(const Word*, Word*)>& convert) {
  const std::size_t before = std::exchange(words_, words);
  budget_.reserve(size_ * (words - before) * sizeof(Word));
  make_room(states_, size_ * words);
  // From the end, a run at a time, so that no state is overwritten before it is read.
  std::vector<Word> old;
  for (std::size_t end = size_; end != 0;) {
    constexpr std::size_t kStatesPerRun = 1 << 15;
    constexpr std::size_t kTasks = 16;
    budget_.check();
    const std::size_t count = std::min(end, kStatesPerRun);
    end -= count;
    old.assign(states_.data() + end * before, states_.data() + (end + count) * before);
    const std::size_t tasks = count == kStatesPerRun ? kTasks : 1;
    crew_.run(tasks, [&](std::size_t task, std::size_t) {
      for (std::size_t one = count * task / tasks; one < count * (task + 1) / tasks; ++one)
        convert(&old[one * before], states_.data() + (end + one) * words);
    });
  }
  rebuild(bits_);
}

}  // namespace riffle::search
