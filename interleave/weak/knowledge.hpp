// What a point in a run has seen of the writes and accesses that a weak::Memory still keeps. Each of those has a mark,
// and a view is a set of marks. A view that has a write also has the earlier ones of its location.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>

#include "interleave/model/value.hpp"

namespace riffle::weak {

using Address = std::pair<model::ObjectId, std::int64_t>;
using Mark = std::uint16_t;

struct View {
  static constexpr Mark kMarks = 256;

  std::array<std::uint64_t, kMarks / 64> words{};

  bool has(Mark mark) const { return (words[mark / 64] >> mark % 64 & 1) != 0; }
  void add(Mark mark) { words[mark / 64] |= std::uint64_t{1} << mark % 64; }
  void remove(const View& other) {
    for (std::size_t word = 0; word < words.size(); ++word) words[word] &= ~other.words[word];
  }
  View& operator|=(const View& other) {
    for (std::size_t word = 0; word < words.size(); ++word) words[word] |= other.words[word];
    return *this;
  }
  View& operator&=(const View& other) {
    for (std::size_t word = 0; word < words.size(); ++word) words[word] &= other.words[word];
    return *this;
  }
  bool operator==(const View&) const = default;
};

/// A set of seq_cst events, with all that must come before them in the total order of seq_cst (RC11's `psc`).
///
/// That order need not be the run's. But a new access comes before an old event in only one way: by going before a
/// write in modification order. So it is enough to keep the writes by way of which that would reach the set.
struct SeqCstSet {
  View written;   // by one of its events, or before one of its fences
  View observed;  // those, and what was read before one of its fences

  auto members() { return std::tie(written, observed); }
  SeqCstSet& operator|=(const SeqCstSet& other) {
    written |= other.written;
    observed |= other.observed;
    return *this;
  }
  SeqCstSet& operator&=(const SeqCstSet& other) {
    written &= other.written;
    observed &= other.observed;
    return *this;
  }
  friend SeqCstSet operator|(SeqCstSet one, const SeqCstSet& other) { return one |= other; }
  bool operator==(const SeqCstSet&) const = default;
};

/// All that happens before a point.
struct Knowledge {
  View seen;
  SeqCstSet fences;
  SeqCstSet strongly;                     // the accesses whose thread went on to another location before the point
  SeqCstSet as_fence;                     // what a seq_cst fence at the point would be
  std::map<Address, SeqCstSet> accesses;  // by location

  auto members() { return std::tie(seen, fences, strongly, as_fence, accesses); }
  Knowledge& operator|=(const Knowledge& other) {
    seen |= other.seen;
    fences |= other.fences;
    strongly |= other.strongly;
    as_fence |= other.as_fence;
    for (const auto& [at, events] : other.accesses) accesses[at] |= events;
    return *this;
  }
  Knowledge& operator&=(const Knowledge& other) {
    seen &= other.seen;
    fences &= other.fences;
    strongly &= other.strongly;
    as_fence &= other.as_fence;
    for (auto& [at, events] : accesses) events &= other.accesses.contains(at) ? other.accesses.at(at) : SeqCstSet();
    return *this;
  }
  bool operator==(const Knowledge&) const = default;
};

/// Calls `visit` with each Part in the whole, which is made of containers, pairs and classes with `members()`.
template <class Part, class Whole, class Visit>
void for_each_part(Whole& whole, const Visit& visit) {
  if constexpr (std::is_same_v<Whole, Part>) {
    visit(whole);
  } else if constexpr (requires { whole.members(); }) {
    std::apply([&](auto&... members) { (for_each_part<Part>(members, visit), ...); }, whole.members());
  } else if constexpr (requires { whole.second; }) {
    for_each_part<Part>(whole.second, visit);
  } else if constexpr (requires { whole.begin(); }) {
    for (auto& element : whole) for_each_part<Part>(element, visit);
  }
}

}  // namespace riffle::weak
