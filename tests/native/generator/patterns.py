"""Ways to write expressions, control flow, critical sections, calls and waits. writer.py explains the placeholders."""

ARITHMETIC = ["($a + $k)", "($a + $a)", "($a - $a)", "($a * 2)", "($a % 3)", "($a / 2)", "($a ^ $k)", "($a & 3)",
              "($a >> 1)", "(-$a)", "($a > $k ? $a : $k)", "static_cast<int>($a != $k)"]
DETOURS = [
    "std::max<int>($a, $k)", "std::min<int>($a, $k)", "std::clamp<int>($a, 0, 2)", "positive($a).value_or($k)",
    "reply_with($a).value", "static_cast<int>(Amount{$a} + Amount{$k})", "triangle($a & 3)", "sum_of($a, $k, 1)",
    "scaled($a)", "kWeights[($a & 3)]", "std::get<1>(std::make_tuple($k, $a))", "std::array<int, 2>{$a, $k}[$i]",
    "[](auto value) { return value + 1; }($a)", "static_cast<int>($a * 1.5)",
    "static_cast<int>(static_cast<signed char>($a * 100))",
    "static_cast<int>(static_cast<unsigned>($a) % 5u)", "__builtin_popcount($a & 7)", "(*std::make_unique<int>($a))",
    "std::make_shared<Amount>($a)->units", "std::function<int(int)>(triangle)($a & 3)",
    "static_cast<int>(std::vector<int>($a & 3).size())", "static_cast<int>(Amount{$a} < Amount{$k})",
    'static_cast<int>(std::string($a > 0 ? "yes" : "no") == "yes")',
]
CONDITIONS = ["$e == $k", "$e != $k", "$e < $k", "$e > $k", "$e >= $p", "$e % 2 == 0", "$e == 0", "$e != 0",
              "$e > 0 && $e < 3", "$e == $k || $x > 1", "!($e <= $p)"]
UNKNOWN_CONDITIONS = ["@ > 1", "@ >= 1", "@ == 1", "@ != 2", "@ < 2", "2 < @"]

LOCAL_STATEMENTS = [
    "$x += $p;", "$x = $p;", "int $n = 0; split($p, $n, &$x);", "int& $t = $p > 1 ? $x : $x; $t += $k;",
    "int $t[3] = {$p, $p, $k}; $t[$i] += 1; int $n = $t[0] + $t[1];",
    "const auto [$t, $u] = std::pair($p, $p); int $n = $t - $u;",
    "std::array<int, 3> $t{$p, $k, $p}; std::sort($t.begin(), $t.end()); int $n = $t[1];",
    "const int $t[] = {$p, $p}; int $n = std::accumulate($t, $t + 2, 0);",
    "auto $t = [$u = $p]() mutable { return ++$u; }; $t(); int $n = $t();",
    "std::map<int, int> $t; $t[1] = $p; int $n = $t[1];",
]
NOISE = [
    'log_line("step " + std::to_string($p));',
    'std::string $t = "id:"; $t += std::to_string($p); if ($t.size() > 4) log_line($t);',
    'std::vector<std::string> $t{"a", "b"}; for (const auto& $u : $t) log_line($u);',
    'std::clog << "value " << $p << std::endl;',
    "static std::atomic<long> $t{0}; $t.fetch_add(1, std::memory_order_relaxed);",
    "unsigned $t = 17; for (int $u = 0; $u < 5; ++$u) $t = $t * 31 + $p;",
    "std::this_thread::yield();",
]
CONTROL = [
    "if ($c) { $block }", "if ($c) { $block }", "if ($c) { $block } else { $block }",
    "if (const int $v = $e; $v > $k) { $block }",
    "switch ($e) { case 0: { $case break; } case 1: { $case } [[fallthrough]]; case 2: ++$x; break; default: --$x; }",
    "for (int $v = 0; $v < 2; ++$v) { $loop }",
    "for (const int $v : {$k, $p}) { $loop }",
    "int $t = $e & 1; do { $loop } while ($t-- > 0);",
    "for (int $v = 0; $v < 2 && ($c); ++$v) { $loop }",
    "if ($c) goto $t; { $block } $t:;",
    "[&] { $closure }();",
    "const auto $t = [&](int $v) { $closure }; if ($c) $t($p);",
    "int $n = [&](int $v) -> int { $function }($p);",
    "twice([&] { $repeated });",
    "const std::function<void(int)> $t = [&](int $v) { $closure }; $t($p);",
    "const int $t[] = {$k, $p}; std::for_each($t, $t + 2, [&](int $v) { $repeated });",
    "{ Defer $t{[&] { $cleanup }}; $block }",
    "{ const std::shared_ptr<void> $t(nullptr, [&](void*) { $cleanup }); $block }",
]
THROWS = ["throw Refusal{$p};", "throw Timeout($p);", "throw $p;", 'throw std::runtime_error("refused");']
CATCHES = [
    "catch (const Refusal& $t) { $x += $t.code; $block }",
    "catch (const Timeout& $t) { $x = $t.code; } catch (Refusal& $u) { $block }",
    "catch (int $v) { $block }",
    "catch (const std::exception&) { $block }",
    "catch (...) { $block }",
]
RETHROWS = ["catch (...) { $block throw; }", "catch (const Refusal& $t) { $block throw $t.code; }",
            "catch (...) { const auto $t = std::current_exception(); $block std::rethrow_exception($t); }"]
TASKS = [
    "int $n = 0; std::thread $t([=, &$n]() mutable { $n = [&]() -> int { $task }(); }); $sealed $t.join();",
    "std::thread([=]() mutable -> int { $task }).detach();",
    "{ std::jthread $t([=]() mutable -> int { $task }); $block }",
    "auto $t = std::async(std::launch::async, [=]() mutable -> int { $task }); $block int $n = $t.get();",
    "submit([=]() mutable { [&]() -> int { $task }(); });",
]

# `@` is the mutex. A `$bare` body has no guard to release the lock, so nothing may leave it early.
SECTIONS = [
    "{ std::lock_guard $t(@); $body }", "{ const std::lock_guard<decltype(@)> $t(@); $body }",
    "{ std::unique_lock $t(@); $body }", "{ std::scoped_lock $t(@); $body }",
    "{ std::unique_lock $t(@, std::defer_lock); $t.lock(); $body $t.unlock(); $block }",
    "{ @.lock(); std::lock_guard $t(@, std::adopt_lock); $body }",
    "{ @.lock(); $bare @.unlock(); }", "{ Hold $t(&@); $body }", "{ const auto $t = locked(@); $body }",
    "{ @.lock(); Defer $t{[&] { @.unlock(); }}; $body }", "with_lock(@, [&] { $enclosed });",
]
TRY_SECTIONS = ["if (@.try_lock()) { $bare @.unlock(); } else { ++$x; }",
                "if (std::unique_lock $t(@, std::try_to_lock); $t.owns_lock()) { $body }"]
READ_SECTIONS = ["{ std::shared_lock $t(@); $x += $e; }", "{ @.lock_shared(); $x = $e; @.unlock_shared(); }"]
PAIR_SECTIONS = ["{ std::scoped_lock $t(@, OTHER); $body }",
                 "{ std::lock(@, OTHER); std::lock_guard $t(@, std::adopt_lock); "
                 "std::lock_guard $u(OTHER, std::adopt_lock); $body }"]

# Members to add, and a statement that reaches the helpers FIRST and SECOND, which take and give an int. ROUTE is a
# fresh name. In a class, PARAMETER, OWNER and SELF pass the object on, and CAPTURE is `this`.
INTERFACE = "struct ROUTE { virtual ~ROUTE() = default; virtual int run(PARAMETER int value) = 0; }; "
ONE = "struct ROUTEOne : ROUTE { int run(PARAMETER int value) override { return OWNER FIRST(value); } }; "
TWO = ("struct ROUTEPad { virtual void pad() {} int bias = 1; }; struct ROUTETwo final : ROUTEPad, ROUTE { "
       "int run(PARAMETER int value) override { return OWNER SECOND(value + bias); } }; ")
CALLS = [
    ("", "int $n = FIRST($p);"), ("", "FIRST($e);"), ("", "if (FIRST($p) > $k) { $block }"),
    ("", "$x = $c ? FIRST($p) : SECOND($p);"),
    ("void ROUTE(int value, int& result) { result = FIRST(value); }", "ROUTE($p, $x);"),
    (INTERFACE + ONE + TWO,
     "ROUTEOne $t; ROUTETwo $u; int $n = ($c ? static_cast<ROUTE&>($t) : $u).run(SELF $p);"),
    (INTERFACE + ONE + TWO + "ROUTEOne theROUTEOne; ROUTETwo theROUTETwo; "
     "ROUTE* const theROUTE[2] = {&theROUTEOne, &theROUTETwo};", "int $n = theROUTE[$i]->run(SELF $p);"),
    (INTERFACE + ONE + "std::unique_ptr<ROUTE> theROUTE{new ROUTEOne};", "int $n = theROUTE->run(SELF $p);"),
    (INTERFACE + ONE + TWO + "std::unique_ptr<ROUTE> makeROUTE(bool one) { if (one) return "
     "std::make_unique<ROUTEOne>(); return std::make_unique<ROUTETwo>(); }",
     "const auto $t = makeROUTE($c); int $n = $t->run(SELF $p) + (dynamic_cast<ROUTETwo*>($t.get()) != nullptr);"),
    ("std::function<int(int)> theROUTE = [CAPTURE](int value) { return FIRST(value); };", "int $n = theROUTE($p);"),
    ("", "std::function<int(int)> $t = [&](int $u) { return FIRST($u); }; "
     "if ($c) $t = [&](int $u) { return SECOND($u); }; int $n = $t($p);"),
    ("struct ROUTE { int result; ROUTE(PARAMETER int value) : result(OWNER FIRST(value)) {} };",
     "int $n = ROUTE(SELF $p).result;"),
    ("", "std::variant<int, Amount> $t = $p; if ($c) $t = Amount{$k}; "
     "int $n = std::visit([&](auto $u) { return FIRST(static_cast<int>($u)); }, $t);"),
    ("std::once_flag theROUTE;", "std::call_once(theROUTE, [&] { $x = FIRST($p); });"),
    ("", "static const int $t = FIRST($p); int $n = $t;"),
]
FUNCTION_CALLS = [("", "int (*$t)(int) = $c ? FIRST : SECOND; int $n = $t($p);"),
                  ("int (*const theROUTE[])(int) = {FIRST, SECOND};", "int $n = theROUTE[$i]($p);"),
                  ("", "int $n = std::bind(FIRST, $p)();")]
METHOD_CALLS = [("struct ROUTE { int (*call)(void*, int); void* context; };",
                 "const ROUTE $t{[](void* $u, int value) { return static_cast<Service*>($u)->FIRST(value); }, this}; "
                 "int $n = $t.call($t.context, $p);"),
                ("", "auto $t = $c ? &Service::FIRST : &Service::SECOND; int $n = (this->*$t)($p);"),
                ("", "int $n = std::invoke(&Service::FIRST, this, $p);"),
                ("", "int $n = std::bind(&Service::FIRST, this, $p)();")]

# Members, ways to wait, and ways to signal. `@` is a fresh name.
CONDITION = "std::mutex @Mutex; std::condition_variable @; int @Count = 0;"
SIGNALS = ["{ std::lock_guard $t(@Mutex); ++@Count; @.notify_one(); }",
           "{ std::lock_guard $t(@Mutex); @Count += 2; } @.notify_all();",
           "{ std::unique_lock $t(@Mutex); @Count = 2; $t.unlock(); @.notify_one(); }",
           "{ std::lock_guard $t(@Mutex); @Count += 2; } if ($c) @.notify_all();"]
WAITS = [
    (CONDITION, ["{ std::unique_lock $t(@Mutex); @.wait($t, [&] { return @Count > 0; }); $x += @Count; }",
                 "{ std::unique_lock $t(@Mutex); while (@Count == 0) @.wait($t); --@Count; }",
                 "{ std::unique_lock $t(@Mutex); if (@Count == 0) @.wait($t); $x = @Count; }"], SIGNALS),
    (CONDITION, ["{ std::unique_lock $t(@Mutex); $x += @.wait_for($t, std::chrono::seconds(1), [&] { return @Count > "
                 "0; }); }",
                 "{ std::unique_lock $t(@Mutex); if (@Count == 0) @.wait_for($t, std::chrono::seconds(1)); "
                 "$x = @Count; }"], SIGNALS),
    ("std::mutex @Mutex; std::condition_variable @; std::atomic<bool> @Ready{false};",
     ["{ std::unique_lock $t(@Mutex); @.wait($t, [&] { return @Ready.load(); }); }"],
     ["@Ready = true; @.notify_all();", "@Ready = true; { std::lock_guard $t(@Mutex); } @.notify_all();"]),
    ("std::mutex @Mutex; std::condition_variable @; std::deque<int> @Jobs;",
     ["{ std::unique_lock $t(@Mutex); @.wait($t, [&] { return !@Jobs.empty(); }); @Jobs.pop_front(); }",
      "{ std::unique_lock $t(@Mutex); if (@Jobs.empty()) @.wait($t); @Jobs.pop_front(); }"],
     ["{ std::lock_guard $t(@Mutex); @Jobs.push_back($p); @Jobs.push_back($k); } @.notify_all();",
      "{ std::lock_guard $t(@Mutex); @Jobs.push_back($p); } @.notify_one();"]),
    ("pthread_mutex_t @Mutex = PTHREAD_MUTEX_INITIALIZER; pthread_cond_t @ = PTHREAD_COND_INITIALIZER; int @Count = 0;",
     ["pthread_mutex_lock(&@Mutex); while (@Count == 0) pthread_cond_wait(&@, &@Mutex); $x += @Count; "
      "pthread_mutex_unlock(&@Mutex);"],
     [f"pthread_mutex_lock(&@Mutex); ++@Count; pthread_cond_{wake}(&@); pthread_mutex_unlock(&@Mutex);"
      for wake in ("signal", "broadcast")]),
    ("std::atomic<int> @{0};", ["while (@.load() == 0) {}", "int $n = 0; do { $n = @; } while ($n == 0);"],
     ["@ = 1 + ($p & 1);", "if ($c) ++@;"]),
    ("std::atomic<int> @{0};", ["@.wait(0);"], ["@ = 1; @.notify_all();", "++@; @.notify_one();"]),
    ("std::counting_semaphore<8> @{0};", ["@.acquire();"], ["@.release();", "@.release(2);"]),
    ("std::latch @{1}; std::atomic<bool> @Opened{false};", ["@.wait();"],
     ["if (!@Opened.exchange(true)) @.count_down();"]),
    ("std::promise<int> @; std::shared_future<int> @Result = @.get_future().share(); std::atomic<bool> @Kept{false};",
     ["$x += @Result.get();"], ["if (!@Kept.exchange(true)) @.set_value($p);"]),
]
