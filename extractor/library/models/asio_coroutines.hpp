// Asio's coroutines. Each has a thread of its own. On a queued executor it moves only during a turn: a handler there
// wakes it, and waits until it next suspends.
#pragma once
#pragma clang system_header

#include "asio_contexts.hpp"

namespace __riffle {

struct Turn {
  bool lent;  // if not, it only tells a coroutine that is bound for another kind of executor to go on
  int begun;
  int over;
  Visit* visits;
  void* lock;
  Handler* then;  // what the coroutine suspends for, started by the thread whose turn it had
};

/// The extractor knows this function by name: a coroutine that nobody resumes is no deadlock.
inline void wait_for_turn(Turn* turn) { __riffle_await(&turn->begun, kNonZero); }

/// The completion handler of an awaited operation.
struct Wake {
  explicit Wake(Turn* given) : turn(given) {}
  Wake(Wake&& other) : turn(take(other.turn)) {}
  ~Wake() {
    if (turn) __riffle_unsupported(nullptr, "destroying a context on which a coroutine is suspended");
  }

  void operator()() {
    Turn* own = take(turn);
    if (!own->lent) return __atomic_store_n(&own->begun, 1, __ATOMIC_SEQ_CST);
    own->visits = Visit::innermost();
    void* lock = own->lock = lock_of(__riffle_strand());
    if (lock) __riffle_unlock(lock, kStrand);
    __atomic_store_n(&own->begun, 1, __ATOMIC_SEQ_CST);
    __riffle_await(&own->over, kNonZero);
    if (lock) __riffle_lock(lock, kStrand);
    if (own->then) own->then->finish(own->then, true);
  }

  Turn* turn;
};

struct AsioSeat : Seat {
  static void sit(void* home, void* place, Turn* turn) {
    if (turn) wait_for_turn(turn);
    const bool lent = turn && turn->lent;
    if (lent) {
      Visit::innermost() = turn->visits;
      enter(turn->lock);
    } else {
      line_up_for(place);
      if (place == home) return;
    }
    AsioSeat* seat = make<AsioSeat>();
    static_cast<Seat&>(*seat) = {come_home, stand_up, home, place, __riffle_strand()};
    seat->turn = lent ? turn : nullptr;
    __riffle_set_strand(seat);
  }

  static Turn* turn_on(void* place) {
    Turn* turn = make<Turn>();
    turn->lent = queued(place);
    return turn;
  }

  static void come_home(Seat* seat) {
    void* home = seat->home;
    __riffle_set_strand(nullptr);
    if (!queued(home)) return line_up_for(home);
    Turn* turn = turn_on(home);
    executor_at(home)->submit(executor_at(home), When::Posted, handler_of(Wake(turn)));
    sit(home, home, turn);
  }

  static void stand_up(Seat* seat) {
    if (seat->lock) __riffle_unlock(seat->lock, kStrand);
    Visit::innermost() = nullptr;
    if (Turn* turn = static_cast<AsioSeat*>(seat)->turn) __atomic_store_n(&turn->over, 1, __ATOMIC_SEQ_CST);
  }

  Turn* turn;
};

/// Suspends, has `start` start an operation with a `Wake` as its handler, and goes on at `place` when that is called.
template <class Start>
void await_operation(void* place, Start start) {
  void* strand = __riffle_strand();
  void* home = home_of(strand);
  Turn* next = AsioSeat::turn_on(place);
  if (Turn* turn = seat_in(strand) ? static_cast<AsioSeat*>(strand)->turn : nullptr) {
    turn->then = handler_of([start, next] { start(Wake(next)); });
  } else {
    // This thread cannot lend a turn to itself, so nothing may be dispatched inside it.
    Visit* visits = take(Visit::innermost());
    __riffle_set_strand(nullptr);
    start(Wake(next));
    __riffle_set_strand(strand);
    Visit::innermost() = visits;
  }
  suspend();
  AsioSeat::sit(home, place, next);
}

/// The same for an operation that passes through `via`, where neither executor is queued.
template <When How>
void hop(void* via, void* place) {
  if (How == When::Dispatched && running_in(via) && running_in(place)) return;
  void* home = home_of(__riffle_strand());
  suspend();
  if (via && via != place) {
    line_up_for(via);
    leave();
  }
  AsioSeat::sit(home, place, nullptr);
}

/// Calls `body` as the start of a coroutine on that executor.
template <class Body>
void start_coroutine(void* executor, Body&& body) {
  using Task = Decayed<Body>;
  struct Seated {
    void operator()() {
      if (turn) AsioSeat::sit(executor, executor, turn);
      const Seating seating;
      Task own(static_cast<Task&&>(task));
      own();
    }
    void* executor;
    Turn* turn;
    Task task;
  };
  struct Starter {
    void operator()() {
      Turn* turn = seated.turn = AsioSeat::turn_on(seated.executor);
      post_task(nullptr, false, static_cast<Seated&&>(seated));
      Wake{turn}();
    }
    Seated seated;
  };
  if (!queued(executor)) return dispatch_task(executor, Seated{executor, nullptr, RIFFLE_PASS(body)});
  executor_at(executor)->submit(executor_at(executor), When::Dispatched,
                                handler_of(Starter{{executor, nullptr, RIFFLE_PASS(body)}}));
}

}  // namespace __riffle
