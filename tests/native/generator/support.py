"""Headers, types and functions that a program gets when its text names them."""

import re
from dataclasses import dataclass

# Each tier adds to those before it. There are few, so that riffle's cache of preambles is hit.
HEADER_TIERS = [
    "array atomic cassert condition_variable cstring mutex optional pthread.h shared_mutex stdexcept string tuple "
    "utility",
    "algorithm deque functional list map memory numeric queue set stack unordered_map variant vector",
    "future iostream latch semaphore thread",
]
TIER_WORDS = [
    "",
    r"std::(accumulate|any_of|bind|clamp|count_if|deque|for_each|function|invoke|list|make_shared|make_unique|map|"
    r"queue|ref|set|shared_ptr|sort|stack|unique_ptr|unordered_map|variant|vector|weak_ptr)\b|\bsubmit\(",
    r"std::(async|binary_semaphore|clog|counting_semaphore|jthread|latch|packaged_task|promise|this_thread|thread)\b",
]


def tier_of(text: str) -> int:
    return max(tier for tier, words in enumerate(TIER_WORDS) if re.search(words, text))


def includes(tier: int) -> str:
    return "".join(f"#include <{name}>\n" for names in HEADER_TIERS[:tier + 1] for name in names.split())


@dataclass(frozen=True)
class Support:
    source: str
    native: str = ""
    world: str = ""


# An entry may use those above it.
SUPPORT = {
    "Phase": Support("enum class Phase : unsigned char { Idle, Open, Busy, Done };"),
    # constexpr, or an observer that reads a function's static would be the one to initialize it.
    "to_phase": Support("constexpr Phase to_phase(int value) { return static_cast<Phase>(value & 3); }"),
    "Refusal": Support("struct Refusal { int code; };"),
    "Timeout": Support("struct Timeout : Refusal { explicit Timeout(int code) : Refusal{code + 1} {} };"),
    "Reply": Support("struct Reply { bool ok; int value; long padding[3]; };"),
    "reply_with": Support("Reply reply_with(int value) { return {value > 0, value, {}}; }"),
    "Amount": Support("struct Amount { int units; Amount operator+(Amount other) const { return {units + other.units}; "
                      "} explicit operator int() const { return units; } auto operator<=>(const Amount&) const = "
                      "default; };"),
    "Defer": Support("template <class F> struct Defer { F action; ~Defer() { action(); } };\n"
                     "template <class F> Defer(F) -> Defer<F>;"),
    # What an uncalled function writes starts as any value, so lock() exists only where it is used.
    "Spinlock": Support("struct Spinlock { std::atomic_flag taken = ATOMIC_FLAG_INIT; bool try_lock() { return "
                        "!taken.test_and_set(); } template <class = void> void lock() { while (!try_lock()) {} } "
                        "void unlock() { taken.clear(); } };"),
    "TicketLock": Support("struct TicketLock { std::atomic<int> next{0}, serving{0}; void lock() { const int mine = "
                          "next++; while (serving != mine) {} } void unlock() { ++serving; } };"),
    "PosixMutex": Support("struct PosixMutex { pthread_mutex_t raw = PTHREAD_MUTEX_INITIALIZER; void lock() { "
                          "pthread_mutex_lock(&raw); } void unlock() { pthread_mutex_unlock(&raw); } };"),
    "Turnstile": Support("template <class Semaphore> struct Turnstile { Semaphore permit{1}; void lock() { "
                         "permit.acquire(); } void unlock() { permit.release(); } };"),
    "Hold": Support("template <class M> class Hold { public: explicit Hold(M* mutex) : mutex_(mutex) { mutex_->lock(); "
                    "} ~Hold() { mutex_->unlock(); } private: M* mutex_; };"),
    "locked": Support("template <class M> std::unique_lock<M> locked(M& mutex) { return std::unique_lock<M>(mutex); }"),
    "with_lock": Support("template <class M, class F> void with_lock(M& mutex, F&& action) { "
                         "std::lock_guard<M> guard(mutex); action(); }"),
    "twice": Support("template <class F> void twice(F action) { action(); action(); }"),
    "add_to": Support("template <class T> void add_to(T& target, int amount) { target += amount; }"),
    "put": Support("template <class T, class V> void put(T* target, V value) { *target = value; }"),
    "read_into": Support("template <class T> void read_into(const T& source, int* result) { *result = source; }"),
    "same": Support("template <class T> T& same(T& target) { return target; }"),
    "raise_to": Support("template <class T> bool raise_to(std::atomic<T>& target, T floor) { T seen = target; while "
                        "(seen < floor) { if (target.compare_exchange_weak(seen, floor)) return true; } return false; "
                        "}"),
    "split": Support("void split(int value, int& half, int* rest) { half = value / 2; if (rest) *rest = value % 2; }"),
    "positive": Support("std::optional<int> positive(int value) { if (value <= 0) return std::nullopt; return value; "
                        "}"),
    "triangle": Support("int triangle(int n) { return n <= 0 ? 0 : n + triangle(n - 1); }"),
    "sum_of": Support("template <class... T> int sum_of(T... values) { return (values + ... + 0); }"),
    "scaled": Support("int scaled(int value, int factor = 2) { return value * factor; }"),
    "kWeights": Support("constexpr int kWeights[] = {3, 0, 2, 1};"),
    "Node": Support("struct Node { int weight; Node* next = nullptr; };"),
    "log_line": Support("void log_line(const std::string& line) noexcept;",
                        "void log_line(const std::string&) noexcept {}"),
    "ask": Support("bool ask() noexcept;", "bool ask() noexcept { return native::choose(2) == 1; }"),
    "quote": Support("int quote() noexcept;", "int quote() noexcept { return native::one_of({1, 3}); }",
                     'riffle::returns("quote", 1, 3)'),
    # It may throw anything. These types tell apart all that the program's catch clauses can.
    "charge": Support("void charge();",
                      "template <class Base> struct Standard : Base, std::exception { Standard() : Base{0} {} }; "
                      "void charge() { switch (native::choose(8)) { case 0: throw std::exception(); case 1: throw 0; "
                      "case 2: throw Refusal{}; case 3: throw Timeout(0); case 4: throw Standard<Refusal>(); "
                      "case 5: throw Standard<Timeout>(); case 6: throw nullptr; } }"),
    "submit": Support("void submit(std::function<void()> task) noexcept;",
                      "void submit(std::function<void()> task) noexcept { native::spawn(std::move(task)); }",
                      'riffle::spawns("submit")'),
    "send_mail": Support("void send_mail(int user) noexcept;",
                         "std::atomic<int> mails; void send_mail(int) noexcept { ++mails; }"),
    "Table": Support("struct Table { static int load() noexcept; static void save(int value) noexcept; "
                     "static bool swap(int expected, int desired) noexcept; };",
                     "std::atomic<int> row; int Table::load() noexcept { return row; } "
                     "void Table::save(int value) noexcept { row = value; } "
                     "bool Table::swap(int from, int to) noexcept { return row.compare_exchange_strong(from, to); }"),
}


def support_for(text: str) -> list[Support]:
    needed: list[Support] = []
    for name, support in reversed(SUPPORT.items()):
        if re.search(rf"(?<![.\w]){name}\b", text):
            needed.insert(0, support)
            text += support.source + support.native
    return needed
