#include "interleave/weak/memory.hpp"

#include <algorithm>

namespace riffle::weak {

using model::Order;

namespace {

bool overlap(const Address& one, std::int64_t size, const Address& other, std::int64_t other_size) {
  return one.first == other.first && one.second < other.second + other_size && other.second < one.second + size;
}

}  // namespace

Memory::Memory(Fences fences, const std::vector<ThreadId>& threads) : fences_(fences) {
  for (const ThreadId thread : threads) threads_[thread];
}

Mark Memory::new_mark() {
  overflowed_ = overflowed_ || marks_ == View::kMarks;
  return overflowed_ ? 0 : marks_++;
}

void Memory::Thread::turn_to(const std::optional<Address>& at) {
  if (at && at == location) return;
  before_location = now.strongly;
  now.strongly |= own;
  location = at;
}

const History* Memory::history(const Address& at, std::int64_t size) {
  const bool is_torn = std::ranges::any_of(histories_, [&](const auto& other) {
    return overlap(at, size, other.first, other.second.size) && (other.first != at || other.second.size != size);
  });
  return is_torn ? nullptr : &histories_.try_emplace(at, History{size}).first->second;
}

// An access before a write that one of the thread's seq_cst fences comes after would put that fence before itself.
std::size_t Memory::oldest_visible(ThreadId thread, const History& history) const {
  const Knowledge& now = threads_.at(thread).now;
  return std::max(history.place_of(now.seen), history.place_of(now.fences.observed));
}

bool Memory::access(ThreadId thread, const AtomicAccess& access, std::size_t source) {
  Thread& self = threads_.at(thread);
  History& history = histories_.at(access.at);
  self.turn_to(access.at);
  if (access.reads && (model::acquires(access.order) || fences_.acquire))
    (model::acquires(access.order) ? self.now : self.unacquired) |= history.writes[source].released;
  if (access.writes) insert_write(history, access, source);
  const std::size_t place = access.writes ? source + 1 : source;
  const View view = history.view_at(place);
  const SeqCstSet written{view, fences_.seq_cst ? view : View()};
  const SeqCstSet earlier_at_location = access.writes ? history.writes[source].before_writes : SeqCstSet();

  SeqCstSet event;
  if (access.order == Order::Sequential) {
    event = self.own | self.before_location | self.now.fences | self.now.accesses[access.at] | earlier_at_location;
    if (access.writes) event |= written;
  }
  if (history.place_of(event.written) > place || history.place_of(self.now.fences.observed) > place) return false;

  self.now.seen |= view;
  self.own |= event;
  self.now.accesses[access.at] |= event;
  if (fences_.seq_cst) {
    if (access.writes && !history.writes[place].is_grouped()) history.writes[place].for_readers |= self.now.fences;
    self.now.as_fence |= event | earlier_at_location | history.writes[place].for_readers |
                         (access.writes ? written : SeqCstSet{.observed = view});
  }
  order_before_later_writes(history, place, event, SeqCstSet(self.now.fences));
  if (access.writes) head_release_sequence(self, history, access, place);
  return true;
}

void Memory::insert_write(History& history, const AtomicAccess& access, std::size_t source) {
  const auto after_source = history.writes.begin() + static_cast<std::ptrdiff_t>(source) + 1;
  if (history.writes[source].is_grouped()) {
    Write& member = *history.writes.insert(after_source, history.writes[source]);
    member.value = access.written;
    member.grouping = Grouping::Continues;
    return;
  }
  const Mark mark = new_mark();
  const bool is_latest = source == history.latest();
  if (is_latest) {
    history.writes[source].value = access.latest;
  } else {
    for_each_part<View>(*this, [mark, next = history.writes[source + 1].mark](View& view) {
      if (view.has(next)) view.add(mark);
    });
  }
  Write& before = history.writes[source];
  before.covered = access.reads;
  history.writes.insert(after_source, {.mark = mark,
                                       .value = is_latest ? 0 : access.written,
                                       .before_writes = before.before_writes,
                                       .fences = before.fences,
                                       .for_readers = before.fences});
}

// The access, if it is seq_cst, and the fences that happen before it come before what follows it at its location. That
// goes for writes to come, and for every set that holds one which exists already.
void Memory::order_before_later_writes(History& history, std::size_t place, const SeqCstSet& event,
                                       const SeqCstSet& fences) {
  const std::size_t next = history.after(place);
  for (std::size_t later = history.writes[place].is_grouped() ? next : place; later <= history.latest(); ++later) {
    Write& write = history.writes[later];
    write.before_writes |= event | fences;
    write.fences |= fences;
    if (later != place) write.for_readers |= fences;
  }
  if (next > history.latest()) return;
  for_each_part<SeqCstSet>(*this, [&, mark = history.writes[next].mark](SeqCstSet& set) {
    if (set.written.has(mark)) set |= event;
    if (set.observed.has(mark)) set |= fences;
  });
}

void Memory::head_release_sequence(Thread& thread, History& history, const AtomicAccess& access, std::size_t place) {
  Knowledge& released = history.writes[place].released;
  released = model::releases(access.order) ? thread.now : thread.fenced;
  if (model::releases(access.order)) last_release_ = {access.at, place};
  if (access.in_c && model::releases(access.order)) thread.released[access.at] = thread.now;
  if (const auto own = thread.released.find(access.at); access.in_c && own != thread.released.end())
    released |= own->second;
  if (access.reads) released |= history.writes[place - 1].released;
  // A reader sees these in any case.
  released.seen.remove(history.view_at(place));
}

void Memory::overwrite(const Address& at, std::int64_t size) {
  std::erase_if(histories_, [&](const auto& one) { return overlap(at, size, one.first, one.second.size); });
}

void Memory::fence(ThreadId thread, Order order) {
  Thread& self = threads_.at(thread);
  self.turn_to(std::nullopt);
  if (model::acquires(order)) self.now |= std::exchange(self.unacquired, {});
  if (order == Order::Sequential) {
    self.now.fences |= self.now.as_fence;
    self.own |= self.now.as_fence;
  }
  if (!model::releases(order)) return;
  self.fenced = self.now;
  self.released.clear();
}

void Memory::release(ThreadId thread, const Carrier& carrier) {
  Thread& self = threads_.at(thread);
  self.turn_to(std::nullopt);
  carriers_[carrier] |= self.now;
}

void Memory::acquire(ThreadId thread, const Carrier& carrier) {
  Thread& self = threads_.at(thread);
  self.turn_to(std::nullopt);
  if (const auto known = carriers_.find(carrier); known != carriers_.end()) self.now |= known->second;
}

void Memory::hand_over(ThreadId from, ThreadId to) {
  Thread& giver = threads_.at(from);
  Thread& taker = threads_[to];
  giver.turn_to(std::nullopt);
  taker.turn_to(std::nullopt);
  taker.now |= giver.now;
}

void Memory::end(ThreadId thread, bool for_good) {
  threads_.erase(thread);
  if (for_good) ended_.insert(thread);
}

Mark Memory::add_access(ThreadId thread, std::uint32_t access) {
  const auto place = std::ranges::upper_bound(accesses_, std::pair(access, thread), {},
                                              [](const Remembered& one) { return std::pair(one.access, one.thread); });
  return accesses_.insert(place, {access, thread, new_mark()})->mark;
}

void Memory::remember_as_of(ThreadId thread, std::uint32_t access, std::uint32_t earlier) {
  const auto is_earlier = [&](const Remembered& one) { return one.access == earlier && one.thread == thread; };
  const auto found = std::ranges::find_if(accesses_.rbegin(), accesses_.rend(), is_earlier);
  // One that is no longer kept happens before every thread.
  if (found == accesses_.rend()) return;
  const Mark known = found->mark;
  for_each_part<View>(*this, [known, mark = add_access(thread, access)](View& view) {
    if (view.has(known)) view.add(mark);
  });
}

void Memory::remember(ThreadId thread, std::uint32_t access, const std::function<bool(std::uint32_t)>& covers) {
  View& seen = threads_.at(thread).now.seen;
  std::erase_if(accesses_, [&](const auto& one) { return seen.has(one.mark) && covers(one.access); });
  const Mark mark = add_access(thread, access);
  seen.add(mark);
  // A release happens before its acquire, as all before it does.
  if (last_release_) histories_.at(last_release_->first).writes[last_release_->second].released.seen.add(mark);
}

std::vector<std::uint32_t> Memory::unordered(ThreadId thread) const {
  const View& seen = threads_.at(thread).now.seen;
  std::vector<std::uint32_t> all;
  for (const Remembered& one : accesses_) {
    if (!seen.has(one.mark)) all.push_back(one.access);
  }
  return all;
}

}  // namespace riffle::weak
