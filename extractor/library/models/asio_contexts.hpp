// Where Asio's handlers wait and who runs them. An executor is one word:
//
// - null: a context from outside, which any number of threads run. Each handler is a thread.
// - a plain strand, on such a context. Each handler is a thread that holds the strand's lock.
// - a `Context` that followed code constructed, or a `Strand` on anything but null. These are "queued": their
//   handlers wait in a queue, and run on the thread that takes them out.
#pragma once
#pragma clang system_header

#include "tasks.hpp"

extern "C" {
// See prepare/contexts.hpp. Both give their first argument, which the extractor may change.
int __riffle_runs_context(int, const void* context) noexcept;
int __riffle_who_runs(int, const void* context) noexcept;
}

namespace __riffle {

enum class When { Posted, Deferred, Dispatched, Completed };

struct Handler {
  void (*finish)(Handler*, bool call);  // and destroy it
  Handler* next;
};

template <class F>
struct HandlerOf : Handler {
  template <class G>
  explicit HandlerOf(G&& given) : Handler{finish_as, nullptr}, function(RIFFLE_PASS(given)) {}

  static void finish_as(Handler* handler, bool call) {
    const struct End {
      ~End() { __riffle::unmake(self); }
      HandlerOf* self;
    } end{static_cast<HandlerOf*>(handler)};
    if (call) static_cast<F&&>(end.self->function)();
  }

  F function;
};

template <class F>
Handler* handler_of(F&& function) {
  return make<HandlerOf<Decayed<F>>>(RIFFLE_PASS(function));
}

struct Handlers {
  void push(Handler* handler) { last = (first ? last->next : first) = handler; }
  Handler* pop() {
    Handler* handler = first;
    if (handler && !(first = take(handler->next))) last = nullptr;
    return handler;
  }
  void append(Handlers& others) {
    while (Handler* handler = others.pop()) push(handler);
  }
  void discard() {
    while (Handler* handler = pop()) handler->finish(handler, false);
  }

  Handler* first;
  Handler* last;
};

struct Context;

/// All zeros is a plain strand. The pointers to functions keep the queues out of programs that have none.
struct Executor {
  void* not_a_seat;
  void (*submit)(Executor*, When, Handler*);
  void (*count_work)(Context*, long change);
  void* inner;       // of a strand
  Context* context;  // under all strands
  void** object;     // of a context: the library's, whose first word points back here
};

inline Executor* executor_at(void* word) { return static_cast<Executor*>(word); }

/// Set-up code clears the word of a context that code outside the handlers has got hold of.
inline bool lapsed(void* word) {
  return __riffle_is_object(word) && executor_at(word)->object && *executor_at(word)->object != word;
}
inline bool queued(void* word) {
  return __riffle_is_object(word) && executor_at(word)->submit && !lapsed(word) && !lapsed(executor_at(word)->inner);
}
inline Context* context_of(void* word) {
  Context* context = __riffle_is_object(word) ? executor_at(word)->context : nullptr;
  return lapsed(context) ? nullptr : context;
}
inline void count_work(Context* context, long change) {
  if (context) executor_at(context)->count_work(context, change);
}

/// Keeps a context from running out of work.
struct Work {
  explicit Work(void* executor) : context(context_of(executor)) { count_work(context, 1); }
  Work(Work&& other) : context(take(other.context)) {}
  ~Work() { count_work(context, -1); }
  Context* context;
};

/// One of the executors whose handlers are on this thread's stack.
struct Visit {
  static Visit*& innermost() {
    static thread_local Visit* visit;
    return visit;
  }
  static Visit* to(void* executor) {
    Visit* visit = innermost();
    while (visit && visit->executor != executor) visit = visit->outer;
    return visit;
  }

  Visit(void* visited, void* strand) : executor(visited), outer(innermost()), strand_before(__riffle_strand()) {
    innermost() = this;
    __riffle_set_strand(strand);
  }
  ~Visit() {
    innermost() = outer;
    __riffle_set_strand(strand_before);
  }

  void* executor;
  Visit* outer;
  void* strand_before;
  Handlers deferred = {};  // until the current handler returns
  void* error = nullptr;   // of a dispatched handler, thrown when the current one returns
};

inline bool running_in(void* executor) {
  if (!executor) return false;
  if (executor == place_of(__riffle_strand())) return true;
  for (Visit* visit = Visit::innermost(); visit; visit = visit->outer) {
    if (executor == visit->executor || executor == place_of(visit->strand_before)) return true;
  }
  return false;
}

template <int Mode>
struct Holding {
  explicit Holding(void* given) : lock(given) {
    if (lock) __riffle_lock(lock, Mode);
  }
  ~Holding() {
    if (lock) __riffle_unlock(lock, Mode);
  }
  void* lock;
};

/// Gives what the function throws, or null.
template <class F>
void* thrown_by(F&& function) {
#if __cpp_exceptions
  try {
    function();
  } catch (...) {
    return __riffle_caught();
  }
#else
  function();
#endif
  return nullptr;
}

/// A free choice.
bool runs_at_once() noexcept;

/// On an executor that is not queued: it may run inside the caller, and does so on the caller's own strand.
template <class F>
void dispatch_task(void* strand, F&& function) {
  const bool here = running_in(strand);
  if (!here && !(runs_at_once() && (!strand || __riffle_try_lock(strand, kStrand, 0))))
    return post_task(strand, true, RIFFLE_PASS(function));
  using Task = Bound<Decayed<F>>;
  Task* task = make<Task>(RIFFLE_PASS(function));
  const Visit visit(strand, strand);
  if (here) return run_at_once<run_posted<Task>>(task);
  // The context keeps an exception for its `run`.
  thrown_by([task] { run_at_once<run_posted<Task>>(task); });
  if (strand) __riffle_unlock(strand, kStrand);
}

template <When How, class F>
void execute(void* executor, F&& function) {
  if (queued(executor)) {
    executor_at(executor)->submit(executor_at(executor), How, handler_of(RIFFLE_PASS(function)));
  } else if constexpr (How == When::Dispatched) {
    dispatch_task(lapsed(executor) ? nullptr : executor, RIFFLE_PASS(function));
  } else {
    post_task(lapsed(executor) ? nullptr : executor, true, RIFFLE_PASS(function));
  }
}

/// An io_context or a thread_pool. A pool's threads exist only while it has handlers, so an idle one blocks nobody.
struct Context : Executor {
  using Locked = Holding<kExclusive>;
  enum Waiting { kBlocks, kPolls, kTimed };

  static Context* create(void* object) {
    Context* self = make<Context>();
    self->submit = submit_to;
    self->count_work = count_work_of;
    self->context = self;
    self->object = static_cast<void**>(object);
    return self;
  }

  static void count_work_of(Context* self, long change) {
    const Locked locked(self);
    if ((self->work += change) == 0) self->halt();
  }

  static void submit_to(Executor* executor, When how, Handler* handler) {
    Context* self = static_cast<Context*>(executor);
    if (self->grow && __riffle_in_setup()) return handler->finish(handler, false);
    Visit* visit = Visit::to(self);
    if (visit && how == When::Dispatched) return self->call_inside(*visit, handler);
    const Locked locked(self);
    ++self->work;
    if (how == When::Completed) {
      ++self->operations;
      __riffle_in_setup() ? self->started_early.push(handler) : self->complete_later(handler);
    } else if (visit && (how == When::Deferred || self->one_thread)) {
      visit->deferred.push(handler);
    } else {
      self->make_ready(handler);
    }
  }

  void call_inside(Visit& visit, Handler* handler) {
    void* error = thrown_by([handler] { handler->finish(handler, true); });
    if (!error) return;
    if (grow) __riffle_terminate("an exception leaves a handler of a thread_pool, which calls std::terminate");
    if (visit.error) __riffle_unsupported(nullptr, "two exceptions from dispatched handlers");
    visit.error = error;
  }

  struct Operation {
    static void complete(void* self) {
      const Operation operation = *static_cast<Operation*>(self);
      const Locked locked(operation.context);
      --operation.context->operations;
      operation.context->make_ready(operation.handler);
    }
    Context* context;
    Handler* handler;
  };

  // These five are called under the lock.
  void complete_later(Handler* handler) {
    __riffle_post(Operation::complete, make<Operation>(Operation{this, handler}), nullptr);
  }
  void make_ready(Handler* handler) {
    ready.push(handler);
    grow ? grow(this) : __riffle_notify(this, 1);
  }
  void halt() {
    stopped = true;
    __riffle_notify(this, 1);
  }
  bool sleep(bool timed) {
    __riffle_enqueue(this);
    __riffle_unlock(this, kExclusive);
    const bool woken = __riffle_sleep(this, timed, 0);
    __riffle_lock(this, kExclusive);
    return woken;
  }
  void release(Visit& visit) {
    while (Handler* handler = visit.deferred.pop()) make_ready(handler);
  }

  void call(Visit& visit, Handler* handler) {
    const struct End {
      ~End() {
        const Locked locked(self);
        self->release(visit);
        if (--self->work == 0) self->halt();
      }
      Context* self;
      Visit& visit;
    } end{this, visit};
    handler->finish(handler, true);
    if (visit.error) __riffle_rethrow(visit.error);
  }

  Handler* next(Waiting waiting) {
    const bool timed = waiting == kTimed && __riffle_timeouts();
    if (timed && unknown<bool>()) return nullptr;
    const Locked locked(this);
    while (!stopped) {
      if (Handler* handler = ready.pop()) return handler;
      if (waiting == kPolls || !sleep(timed)) break;
    }
    return nullptr;
  }

  unsigned long run(Waiting waiting, bool one) {
    {
      const Locked locked(this);
      if (work == 0) return halt(), 0;
      while (Handler* handler = started_early.pop()) complete_later(handler);
      if (Visit* outer = waiting == kPolls && !one && one_thread ? Visit::to(this) : nullptr) release(*outer);
    }
    Visit visit(this, nullptr);
    unsigned long count = 0;
    while (Handler* handler = next(waiting)) {
      call(visit, handler);
      if (one) return 1;
      ++count;
    }
    return count;
  }

  static void add_thread(Context* self) {
    __riffle_notify(self, 1);
    if (self->stopped || self->threads >= self->size) return;
    ++self->threads;
    __riffle_post(serve, self, nullptr);
  }
  Handler* next_or_retire() {
    const Locked locked(this);
    Handler* handler = stopped ? nullptr : ready.pop();
    if (!handler && --threads == 0) __riffle_notify(this, 1);
    return handler;
  }
  static void serve(void* pool) noexcept {
    Context* self = static_cast<Context*>(pool);
    Visit visit(self, nullptr);
    while (Handler* handler = self->next_or_retire()) self->call(visit, handler);
  }

  void stop() {
    const Locked locked(this);
    halt();
  }
  void join() {
    const Locked locked(this);
    if (take(joinable) && --work == 0) halt();
    while (size != 0 && (!stopped || threads != 0)) sleep(false);
  }

  /// Destroys the handlers that have not run, those of unfinished operations too.
  void shut_down() {
    Handlers left = {};
    {
      const Locked locked(this);
      for (; Handler* handler = started_early.pop(); --operations) left.push(handler);
      while (operations != 0) sleep(false);
      left.append(ready);
    }
    left.discard();
  }

  Handlers ready;
  Handlers started_early;  // operations of the set-up code, which can start no thread to complete them
  long work;
  long operations;
  bool stopped;
  bool one_thread;

  // Of a pool.
  void (*grow)(Context*);
  long size;
  long threads;
  bool joinable;
};

/// Its handlers run in batches, each of which is one handler of the inner executor.
struct Strand : Executor {
  static void* create(void* inner) {
    if (!inner) return __riffle_allocate();
    Strand* self = make<Strand>();
    self->submit = submit_to;
    self->inner = inner;
    self->context = context_of(inner);
    return self;
  }

  struct Batch {
    explicit Batch(Strand* given) : strand(given) {}
    Batch(Batch&& other) : strand(take(other.strand)) {}
    ~Batch() {
      if (!strand) return;
      strand->ready.discard();
      strand->waiting.discard();
    }
    void operator()() { take(strand)->run(); }
    Strand* strand;
  };

  static void submit_to(Executor* executor, When how, Handler* handler) {
    Strand* self = static_cast<Strand*>(executor);
    if (__riffle_in_setup() && (!self->context || self->context->grow)) return handler->finish(handler, false);
    if (how == When::Dispatched && running_in(self)) return handler->finish(handler, true);
    if (!self->enqueue(handler)) return;
    if (how == When::Dispatched && running_in(self->inner)) return execute<When::Dispatched>(self->inner, Batch(self));
    how == When::Deferred ? execute<When::Deferred>(self->inner, Batch(self))
                          : execute<When::Posted>(self->inner, Batch(self));
  }

  bool enqueue(Handler* handler) {
    const Holding<kExclusive> locked(&scheduled);
    (scheduled ? waiting : ready).push(handler);
    return !scheduled && (scheduled = true);
  }
  bool has_more() {
    const Holding<kExclusive> locked(&scheduled);
    ready.append(waiting);
    return scheduled = ready.first != nullptr;
  }

  void run() {
    const struct End {
      ~End() {
        if (self->has_more()) execute<When::Posted>(self->inner, Batch(self));
      }
      Strand* self;
    } end{this};
    const Visit visit(this, this);
    while (Handler* handler = ready.pop()) {
      // The lock keeps a store's callbacks out, and tells the search what changes together.
      const Holding<kStrand> held(this);
      handler->finish(handler, true);
    }
  }

  Handlers ready;
  Handlers waiting;
  bool scheduled;
};

}  // namespace __riffle
