#include "interleave/search/state_table.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace riffle::search {
namespace {

constexpr int kFirstBits = 10;
constexpr int kMaxBits = 32;
constexpr int kMaxSparseBits = 24;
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

StateTable::StateTable(std::size_t words, Budget& budget, ThreadPool& pool)
    : budget_(budget), pool_(pool), words_(words), windows_(kMaxWindows) {
  rebuild(kFirstBits);
}

/// A run of states on their way into the index. Each stage is a short loop of its own, without a branch that is hard to
/// predict: only so does the processor keep many requests to memory under way.
template <class Width>
struct StateTable::Probes {
  static constexpr std::size_t kMax = 512;

  Probes(const StateTable& table, Width width, const Word* first, std::size_t left)
      : words(width),
        states(first),
        count(std::min(left, kMax)),
        index(table.index_.data()),
        list(table[table.floor_]),
        mask(table.mask_) {
    const int shift = 64 - table.bits_;
    for (std::size_t one = 0; one < count; ++one) {
      const std::uint64_t hash = hash_of(state(one), words);
      places[one] = static_cast<Entry>(hash >> shift);
      tags[one] = static_cast<Entry>(hash) & ~mask;
    }
    for (std::size_t one = 0; one < count; ++one) __builtin_prefetch(index + places[one]);
  }

  /// Moves each place past the first few entries that are taken by other tags, and asks for the state that it then
  /// names.
  void approach() {
    constexpr int kSteps = 3;
    for (int step = 0; step < kSteps; ++step) {
      for (std::size_t one = 0; one < count; ++one) {
        const Entry entry = load(places[one], std::memory_order_relaxed);
        places[one] = (places[one] + ((entry != 0 ? 1 : 0) & ((entry ^ tags[one]) > mask ? 1 : 0))) & mask;
      }
    }
    for (std::size_t one = 0; one < count; ++one) {
      const Entry position = (load(places[one], std::memory_order_acquire) ^ tags[one]) - 1;
      fits[one] = position < mask;
      positions[one] = position & -static_cast<Entry>(position < mask);
      __builtin_prefetch(list + positions[one] * words);
    }
  }

  const Word* state(std::size_t one) const { return states + one * words; }
  Entry load(Entry place, std::memory_order order) const { return std::atomic_ref(index[place]).load(order); }

  const Width words;
  const Word* const states;
  const std::size_t count;
  Entry* const index;
  const Word* const list;
  const Entry mask;
  // Set before use.
  std::array<Entry, kMax> places;
  std::array<Entry, kMax> tags;
  std::array<Entry, kMax> positions;
  std::array<bool, kMax> fits;
};

int StateTable::bits_for(std::size_t states, std::size_t more, int at_least) const {
  int bits = at_least;
  while (states > std::size_t{5} << (bits - 3) || states + more > std::size_t{7} << (bits - 3)) ++bits;
  return bits;
}

void StateTable::rebuild(int bits) {
  if (bits > kMaxBits) throw OutOfBudget(Bound::Memory);
  const std::size_t entries = std::size_t{1} << bits;
  // The list has all that the old index had, so its memory is used again.
  if (entries > index_.size()) {
    budget_.reserve((entries - index_.size()) * sizeof(Entry));
    index_.grow(entries);
  }
  bits_ = bits;
  mask_ = static_cast<Entry>(entries - 1);
  index_.zero(entries, pool_, budget_);
  constexpr std::size_t kRun = Probes<std::size_t>::kMax;
  for (std::size_t done = floor_; done < size_; done += kStatesPerCheck) {
    budget_.check();
    const std::size_t tasks = (std::min(kStatesPerCheck, size_ - done) - 1) / kRun + 1;
    pool_.run(tasks, [&, contended = pool_.splits(tasks)](std::size_t task, std::size_t) {
      with_width(words_, [&](auto words) {
        const std::size_t first = done + task * kRun;
        const Probes probes(*this, words, (*this)[first], size_ - first);
        for (std::size_t one = 0; one < probes.count; ++one) {
          const Entry entry = probes.tags[one] | static_cast<Entry>(first - floor_ + one + 1);
          Entry at = probes.places[one];
          while (probes.load(at, std::memory_order_relaxed) != 0 || !replace(probes.index[at], 0, entry, contended))
            at = (at + 1) & probes.mask;
        }
      });
    });
  }
}

void StateTable::index_from(std::size_t first, std::size_t expected) {
  floor_ = first;
  rebuild(bits_for(expected, 0, kFirstBits));
}

void StateTable::open(std::size_t windows, std::size_t room) {
  if (size_ + windows * room > std::numeric_limits<StateId>::max()) throw OutOfBudget(Bound::Memory);
  open_windows_ = windows;
  room_ = room;
  if (const int bits = bits_for(size_ - floor_, windows * room, bits_); bits != bits_) {
    // A small index is cheap to keep sparse, and then needs rebuilding less often.
    const bool sparse = bits < kMaxSparseBits && bits % 2 != 0 && budget_.allows(8 * (sizeof(Entry) << bits));
    rebuild(sparse ? bits + 1 : bits);
  }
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
    Ticket* const tickets = tickets_.data();
    Word* const staged = staged_.data();
    const std::size_t size = size_ - floor_;
    const bool contended = pool_.splits(open_windows_);
    std::size_t next = window * room_;
    for (std::size_t first = 0; first < offered.count; first += Probes<std::size_t>::kMax) {
      Probes probes(*this, words, offered.states + first * words, offered.count - first);
      probes.approach();
      const auto stored = [&](std::size_t position) {
        return position < size ? probes.list + position * words : staged + (position - size) * words;
      };
      std::array<std::uint16_t, Probes<std::size_t>::kMax> open;  // Set before use
      std::size_t left = 0;
      for (std::size_t one = 0; one < probes.count; ++one) {
        const Word* const known = probes.fits[one] ? stored(probes.positions[one]) : probes.state(one);
        open[left] = static_cast<std::uint16_t>(one);
        const bool equal = same(probes.state(one), known, words);
        const bool earlier = probes.positions[one] < size + next;
        left += 1 - (equal & earlier & probes.fits[one]);
      }
      for (const std::size_t one : std::span(open.data(), left)) {
        const Word* const state = probes.state(one);
        const Entry tag = probes.tags[one];
        for (Entry at = probes.places[one];;) {
          const Entry entry = probes.load(at, std::memory_order_acquire);
          const std::size_t position = (entry & probes.mask) - std::size_t{1};
          if (entry != 0 && ((entry ^ tag) > probes.mask || !same(state, stored(position), words))) {
            at = (at + 1) & probes.mask;
            continue;
          }
          if (entry != 0 && position < size + next) break;
          for (std::size_t word = 0; word < words; ++word) staged[next * words + word] = state[word];
          if (!replace(probes.index[at], entry, tag | static_cast<Entry>(size + next + 1), contended)) continue;
          if (entry != 0) windows_[(position - size) / room_].lost.fetch_add(1, std::memory_order_relaxed);
          tickets[next++] = {at, offered.notes[first + one]};
          break;
        }
      }
    }
    windows_[window].staged = next - window * room_;
  });
}

void StateTable::commit(std::vector<std::uint32_t>& notes) {
  std::size_t end = size_;
  for (Window& window : std::span(windows_).first(open_windows_)) window.end = end += window.staged - window.lost;
  notes.resize(notes.size() + end - size_);
  pool_.run(open_windows_, [&](std::size_t number, std::size_t) {
    with_width(words_, [&](auto words) {
      const std::size_t floor = floor_;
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
        if ((entry & mask) != size - floor + first + one + 1) continue;
        for (std::size_t word = 0; word < words; ++word) *state++ = staged[one * words + word];
        *note++ = tickets[one].note;
        place.store((entry & ~mask) | static_cast<Entry>(++position - floor), std::memory_order_relaxed);
      }
    });
  });
  size_ = end;
}

void StateTable::find(std::span<const Word> states, StateId* ids) const {
  with_width(words_, [&](auto words) {
    for (std::size_t first = 0; first * words < states.size(); first += Probes<std::size_t>::kMax) {
      Probes probes(*this, words, &states[first * words], states.size() / words - first);
      probes.approach();
      for (std::size_t one = 0; one < probes.count; ++one) {
        Entry at = probes.places[one];
        while (probes.index[at] != 0 &&
               ((probes.index[at] ^ probes.tags[one]) > mask_ ||
                !same(probes.state(one), probes.list + ((probes.index[at] & mask_) - 1) * words, words)))
          at = (at + 1) & mask_;
        ids[first + one] =
            static_cast<StateId>(probes.index[at] != 0 ? floor_ + (probes.index[at] & mask_) - 1 : size_);
      }
    }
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
    pool_.run(tasks, [&](std::size_t task, std::size_t) {
      for (std::size_t one = count * task / tasks; one < count * (task + 1) / tasks; ++one)
        convert(&old[one * before], states_.data() + (end + one) * words);
    });
  }
  rebuild(bits_);
}

}  // namespace riffle::search
