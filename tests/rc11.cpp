#include "tests/rc11.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace riffle::testing::rc11 {
namespace {

constexpr int kMaxEvents = 32;
constexpr int kInitial = -1;

struct Relation {
  std::uint32_t rows[kMaxEvents]{};  // NOLINT(modernize-avoid-c-arrays): the tests are built without inlining

  void add(int from, int to) { rows[from] |= 1U << to; }
  friend Relation operator|(Relation one, const Relation& other) {
    for (int row = 0; row < kMaxEvents; ++row) one.rows[row] |= other.rows[row];
    return one;
  }
  friend Relation operator&(Relation one, const Relation& other) {
    for (int row = 0; row < kMaxEvents; ++row) one.rows[row] &= other.rows[row];
    return one;
  }
  friend Relation operator*(const Relation& first, const Relation& second) {
    Relation both;
    for (int row = 0; row < kMaxEvents; ++row) {
      for (std::uint32_t via = first.rows[row]; via != 0; via &= via - 1)
        both.rows[row] |= second.rows[__builtin_ctz(via)];
    }
    return both;
  }
  bool operator==(const Relation&) const = default;

  Relation plus() const {
    const Relation longer = *this | *this * *this;
    return longer == *this ? longer : longer.plus();
  }
  bool irreflexive() const {
    for (int row = 0; row < kMaxEvents; ++row) {
      if ((rows[row] >> row & 1) != 0) return false;
    }
    return true;
  }
  bool acyclic() const { return plus().irreflexive(); }
};

/// A read-modify-write is a read and then a write.
struct Event {
  enum class Type : std::uint8_t { Read, Write, Fence };

  const Instruction* of = nullptr;
  Type type = Type::Read;
  Mode mode = Mode::Relaxed;
  bool is_half = false;
};
using enum Event::Type;

class Enumerator {
 public:
  /// `failures` has a bit for each compare-exchange.
  Enumerator(const Program& program, unsigned failures, std::set<std::int64_t>& found)
      : program_(program), found_(found) {
    for (const Instruction& one : program.code) {
      const bool fails = one.kind == Kind::CompareExchange && std::exchange(failures, failures / 2) % 2 != 0;
      const bool writes = one.kind != Kind::Load && one.kind != Kind::Fence && !fails;
      if (one.kind == Kind::Fence) events_.push_back({&one, Fence, one.mode});
      if (one.reads()) events_.push_back({&one, Read, fails ? one.on_failure : one.mode, writes});
      if (writes) mo_[one.location].push_back(size());
      if (writes) events_.push_back({&one, Write, one.mode, one.reads()});
    }
    for (int a = 0; a < size(); ++a) {
      const Event& event = events_[a];
      id_.add(a, a);
      if (event.type == Fence) fence_.add(a, a);
      if (event.mode == Mode::SeqCst) sc_.add(a, a);
      if (event.type != Read && event.mode >= Mode::Release) release_.add(a, a);
      if (event.type != Write && event.mode != Mode::Relaxed && event.mode != Mode::Release) acquire_.add(a, a);
      if (event.type == Read && event.is_half) rmw_.add(a, a + 1);
      for (int b = 0; b < size(); ++b) {
        const bool same =
            event.type != Fence && events_[b].type != Fence && event.of->location == events_[b].of->location;
        if (same) loc_.add(a, b);
        if (a < b && event.of->thread == events_[b].of->thread) (same ? sb_ : sb_elsewhere_).add(a, b);
      }
    }
    sb_ = sb_ | sb_elsewhere_;
    order_writes(0);
  }

 private:
  int size() const { return static_cast<int>(events_.size()); }

  void order_writes(int location) {
    if (location == kLocations) return pick_sources(0);
    std::vector<int>& writes = mo_[location];
    // Coherence would refuse these later.
    const auto is_reversed = [&](int earlier, int later) { return (sb_.rows[later] >> earlier & 1) != 0; };
    do {
      if (std::ranges::adjacent_find(writes, is_reversed) == writes.end()) order_writes(location + 1);
    } while (std::ranges::next_permutation(writes).found);
  }

  void pick_sources(int read) {
    if (read == size()) return judge();
    if (events_[read].type != Read) return pick_sources(read + 1);
    const std::vector<int>& writes = mo_[events_[read].of->location];
    for (std::size_t place = 0; place <= writes.size(); ++place) {
      // Atomicity.
      if (events_[read].is_half && (place == writes.size() || writes[place] != read + 1)) continue;
      source_[read] = place == 0 ? kInitial : writes[place - 1];
      pick_sources(read + 1);
    }
  }

  int value_of(int write) const {
    if (write == kInitial) return 0;
    const Instruction& one = *events_[write].of;
    return one.operand + (one.kind == Kind::Add ? value_of(source_[write - 1]) : 0);
  }

  void judge() {
    std::int64_t outcome = 0;
    for (int read = 0; read < size(); ++read) {
      const Instruction& one = *events_[read].of;
      if (events_[read].type != Read) continue;
      const int value = value_of(source_[read]);
      if (one.kind == Kind::CompareExchange && (value == one.expected) != events_[read].is_half) return;
      if (one.observed) outcome = kBase * outcome + value % kBase;
    }
    for (const int location : program_.observed)
      outcome = kBase * outcome + value_of(mo_[location].empty() ? kInitial : mo_[location].back()) % kBase;
    if (!found_.contains(outcome) && is_consistent()) found_.insert(outcome);
  }

  bool is_consistent() const {
    Relation rf;
    Relation mo;
    Relation rb;
    for (const std::vector<int>& writes : mo_) {
      for (std::size_t place = 1; place < writes.size(); ++place) mo.add(writes[place - 1], writes[place]);
    }
    mo = mo.plus();
    for (int read = 0; read < size(); ++read) {
      if (events_[read].type != Read) continue;
      if (source_[read] != kInitial) rf.add(source_[read], read);
      for (const int write : mo_[events_[read].of->location]) {
        if (source_[read] == kInitial || (mo.rows[source_[read]] >> write & 1) != 0) rb.add(read, write);
      }
    }
    const Relation eco = rf | (mo | rb) * (id_ | rf);
    if (!(sb_ * eco).irreflexive() || !(sb_ | rf).acyclic()) return false;
    const Relation rs = id_ | (rf * rmw_).plus();
    const Relation sw = release_ * (id_ | fence_ * sb_) * rs * rf * (id_ | sb_ * fence_) * acquire_;
    const Relation hb = (sb_ | sw).plus();
    if (!(hb * (id_ | eco)).irreflexive()) return false;
    const Relation scb = sb_ | sb_elsewhere_ * hb * sb_elsewhere_ | (hb & loc_) | mo | rb;
    const Relation f = sc_ & fence_;
    return ((sc_ | f * hb) * scb * (sc_ | hb * f) | f * (hb | hb * eco * hb) * f).acyclic();
  }

  const Program& program_;
  std::set<std::int64_t>& found_;
  std::vector<Event> events_;
  std::array<std::vector<int>, kLocations> mo_;
  std::array<int, kMaxEvents> source_{};
  Relation id_, fence_, sc_, release_, acquire_, rmw_, loc_, sb_, sb_elsewhere_;
};

}  // namespace

std::set<std::int64_t> outcomes(const Program& program) {
  std::set<std::int64_t> found;
  const auto exchanges = std::ranges::count(program.code, Kind::CompareExchange, &Instruction::kind);
  for (unsigned failures = 0; failures < 1U << exchanges; ++failures) Enumerator(program, failures, found);
  return found;
}

}  // namespace riffle::testing::rc11
