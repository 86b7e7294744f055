#include "interleave/search/state_table.hpp"

#include <algorithm>
#include <array>

namespace riffle::search {
namespace {

constexpr std::size_t kBatch = 64;
constexpr int kFirstBits = 10;
constexpr int kMaxBits = 32;

inline std::uint64_t hash_of(const Word* state, std::size_t words) {
  std::uint64_t hash = 0;
  for (std::size_t word = 0; word < words; ++word) {
    const __uint128_t product =
        static_cast<__uint128_t>(hash ^ state[word] ^ 0x2d358dccaa6c78a5U) * 0x9e3779b97f4a7c15U;
    hash = static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }
  return hash * 0xd6e8feb86659fd93U;
}

inline bool same(const Word* a, const Word* b, std::size_t words) {
  for (std::size_t word = 0; word < words; ++word) {
    if (a[word] != b[word]) return false;
  }
  return true;
}

}  // namespace

StateTable::StateTable(std::size_t words, Budget& budget) : budget_(budget), words_(words) { rebuild(kFirstBits); }

void StateTable::rebuild(int bits) {
  if (bits > kMaxBits) throw OutOfBudget(Bound::Memory);
  const std::size_t entries = std::size_t{1} << bits;
  budget_.reserve((entries - index_.size()) * sizeof(Entry));
  // The list has all that the old index had, so the two never exist together.
  index_.clear();
  index_.grow(entries);
  bits_ = bits;
  mask_ = static_cast<Entry>(entries - 1);
  Entry* const index = index_.data();
  std::array<std::uint64_t, kBatch> hashes{};
  for (std::size_t first = 0; first < size_; first += kBatch) {
    const std::size_t count = std::min(kBatch, size_ - first);
    for (std::size_t one = 0; one < count; ++one) {
      hashes[one] = hash_of((*this)[first + one], words_);
      __builtin_prefetch(index + home(hashes[one]), 1);
    }
    for (std::size_t one = 0; one < count; ++one) {
      std::size_t at = home(hashes[one]);
      while (index[at] != 0) at = (at + 1) & mask_;
      index[at] = tag(hashes[one]) | static_cast<Entry>(first + one + 1);
    }
    if (first % (kBatch << 12) == 0) budget_.check();
  }
}

void StateTable::clear() {
  size_ = 0;
  states_.clear();
  index_.clear();
  rebuild(kFirstBits);
}

void StateTable::make_room(std::size_t states) {
  if (states * words_ > states_.size()) states_.grow(std::max<std::size_t>(2 * states * words_, 4096));
}

template <std::size_t Words>
void StateTable::insert_batch(const Word* states, std::size_t count) {
  const std::size_t words = Words != 0 ? Words : words_;
  Entry* const index = index_.data();
  Word* const list = states_.data();
  const Entry mask = mask_;
  std::size_t size = size_;
  std::array<std::uint64_t, kBatch> hashes;  // Set before use
  for (std::size_t one = 0; one < count; ++one) {
    hashes[one] = hash_of(states + one * words, words);
    __builtin_prefetch(index + home(hashes[one]), 1);
  }
  for (std::size_t one = 0; one < count; ++one) {
    const Word* state = states + one * words;
    const Entry wanted = tag(hashes[one]);
    for (std::size_t at = home(hashes[one]);; at = (at + 1) & mask) {
      const Entry entry = index[at];
      if (entry == 0) {
        if (size == budget_.max_states) {
          size_ = size;
          throw OutOfBudget(Bound::MaxStates);
        }
        for (std::size_t word = 0; word < words; ++word) list[size * words + word] = state[word];
        index[at] = wanted | static_cast<Entry>(++size);
        break;
      }
      if ((entry & ~mask) == wanted && same(state, list + ((entry & mask) - 1) * words, words)) break;
    }
  }
  size_ = size;
}

void StateTable::insert(const Word* states, std::size_t count) {
  for (std::size_t first = 0; first < count; first += kBatch) {
    const std::size_t some = std::min(kBatch, count - first);
    // A small index is cheap to keep sparse, and then needs rebuilding less often.
    if (size_ + some > index_.size() / 8 * 5) rebuild(bits_ + (bits_ < 22 ? 2 : 1));
    make_room(size_ + some);
    if (words_ == 1) {
      insert_batch<1>(states + first, some);
    } else {
      insert_batch<0>(states + first * words_, some);
    }
  }
}

std::optional<std::size_t> StateTable::find(const Word* state) const {
  for (std::size_t at = home(hash_of(state, words_)); index_.data()[at] != 0; at = (at + 1) & mask_) {
    const std::size_t position = (index_.data()[at] & mask_) - 1;
    if (same(state, (*this)[position], words_)) return position;
  }
  return std::nullopt;
}

void StateTable::repack(std::size_t words, const std::function<void(const Word*, Word*)>& convert) {
  const std::size_t before = std::exchange(words_, words);
  budget_.reserve(size_ * (words - before) * sizeof(Word));
  make_room(size_);
  std::vector<Word> old(before);
  for (std::size_t position = size_; position-- > 0;) {
    std::copy_n(states_.data() + position * before, before, old.begin());
    convert(old.data(), states_.data() + position * words);
  }
  rebuild(bits_);
}

}  // namespace riffle::search
