"""Coroutines and Asio, on one thread, so that there is one right order of observations."""

from random import Random

from .sequence import Script, draw

TASK = """struct Task {
  struct promise_type {
    promise_type(Observer& given, auto&&...) : see(given) { see(101); }
    ~promise_type() { see(102); }
    Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::FIRST initial_suspend() { return {}; }
    struct Last : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };
    Last final_suspend() noexcept { return {}; }
    void return_value(int given) { value = 2 * given; }
    void unhandled_exception() { value = -1; }
    Observer& see;
    int value = 0;
    std::coroutine_handle<> caller = std::noop_coroutine();
  };
  explicit Task(std::coroutine_handle<promise_type> given) : handle(given) {}
  Task(const Task&) = delete;
  ~Task() { handle.destroy(); }
  bool await_ready() { return handle.done(); }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) {
    handle.promise().caller = caller;
    if (kLazy) return handle;
    return std::noop_coroutine();
  }
  int await_resume() { return handle.promise().value; }
  static constexpr bool kLazy = std::is_same_v<std::FIRST, std::suspend_always>;
  std::coroutine_handle<promise_type> handle;
};
struct Pause {
  bool await_ready() { return mode == 0; }
  bool await_suspend(std::coroutine_handle<> self) {
    if (mode == 1) throw 0;
    if (mode > 2) *paused = self;
    return mode > 2;
  }
  int await_resume() { return mode; }
  std::coroutine_handle<>* paused;
  int mode;
};
"""
IN_COROUTINE = ("see(co_await Pause{paused, $0});", "Counted local($0); co_await Pause{paused, 7}; see(alive);",
                "try { co_await Pause{paused, $0 % 3}; } catch (int) { see(-2); }", "if ($0 == 0) throw 1;",
                "if ($0 < 2) co_return $1;", "see(kept.number++);")


def coroutines(random: Random) -> Script:
    support = TASK.replace("FIRST", random.choice(("suspend_always", "suspend_never")))
    for level in range(3):
        nested = [f"see(co_await level{level - 1}(see, paused, Counted($0)));"] * 3 if level else []
        support += (f"Task level{level}(Observer& see, std::coroutine_handle<>* paused, Counted kept) {{\n"
                    + "\n".join(draw(random, [*IN_COROUTINE, *nested], 3)) + "\nco_return kept.number; }\n")
    steps = ("{ Task task = level2(see, &paused, Counted(1)); see(alive); if (Task::kLazy) task.handle.resume();",
             f"for (int n = 0; n < {random.randrange(8)} && paused; ++n) std::exchange(paused, {{}}).resume();",
             "see(task.handle.done()); see(task.handle.promise().value); } see(alive);")
    return Script("coroutines", ("coroutine",), "std::coroutine_handle<> paused;", steps, "!paused < 2", support)


EXECUTORS = ("io.get_executor()", "io.get_executor()", "other.get_executor()", "strand", "strand", "nested")
DRIVING = ("see(io.run());", "see(io.poll());", "see(io.poll_one());", "see(io.run_one());", "see(other.poll());",
           "io.restart(); other.restart();", "io.restart(); see(io.run());", "io.stop();",
           "auto guard = asio::make_work_guard(io); see(io.poll()); see(io.stopped()); see(guard.owns_work());")


class Work:
    """Writes statements that hand work to executors. Each handler shows its own number, and where it runs."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.handlers = 0

    def mark(self) -> str:
        self.handlers += 1
        return f"see({self.handlers}); see(strand.running_in_this_thread());"

    def token(self, plain: str) -> str:
        return f"asio::bind_executor({self.executor()}, {plain})" if self.random.random() < 0.3 else plain

    def executor(self) -> str:
        return self.random.choice(EXECUTORS)

    def verb(self) -> str:
        return self.random.choice(("asio::post", "asio::defer", "asio::dispatch"))

    def handler(self, depth: int) -> str:
        inside = [self.submit(depth - 1) for _ in range(self.random.randrange(3) if depth else 0)]
        last = self.random.choice(("", "", "", "", "io.stop();", "throw 1;" if depth == 2 else ""))
        return f"[&, kept = Counted()] {{ {self.mark()} {' '.join(inside)} {last} }}"

    def submit(self, depth: int) -> str:
        if self.random.random() < 0.75:
            return f"{self.verb()}({self.executor()}, {self.token(self.handler(depth))});"
        hops = "".join(f"co_await {self.verb()}({self.executor()}, {self.token('asio::use_awaitable')}); {self.mark()}"
                       for _ in range(self.random.randrange(3)))
        done = self.random.choice(("asio::detached", self.token("[&](std::exception_ptr, int n) { see(n); }")))
        body = f"[&]() -> asio::awaitable<int> {{ {self.mark()} {hops} co_return 77; }}"
        return f"asio::co_spawn({self.executor()}, {body}, {done});"


def asio(random: Random) -> Script:
    work = Work(random)
    # Nothing here may wait: `run` becomes `poll` where a handler of `other` could hold work of `io`.
    steps = [work.submit(2) if random.random() < 0.6 else random.choice(DRIVING) for _ in range(8)]
    if any("other.get_executor" in step for step in steps):
        steps = [step.replace("io.run", "io.poll") for step in steps]
    drain = "io.restart(); other.restart(); see(io.poll()); see(other.poll());"
    guarded = [f"try {{ {step} }} catch (int) {{ see(-1); }} see(io.stopped());" for step in steps]
    guarded += [f"for (int n = 0; n < 40 && (n < 8 || alive); ++n) try {{ {drain} }} catch (int) {{ see(-1); }}"]
    objects = (f"asio::io_context io{random.choice(('', '{1}'))}, other; auto strand = asio::make_strand(io);"
               " auto nested = asio::make_strand(asio::any_io_executor(strand));")
    return Script("asio", ("asio.hpp",), objects, (*guarded, "see(alive);"), "io.stopped() < 2")
