"""Strings, smart pointers, std::function and futures."""

from random import Random

from .sequence import Script, around, draw

STRINGS = (
    "a = kWords[$0];", "a += kWords[$0];", "a = b + kWords[$0] + a;", "a.push_back('a' + $0);", "b = a;", "a.swap(b);",
    "a = std::to_string($0 * 37 - 50);", "a.clear();", "a.insert($0 % (a.size() + 1), kWords[$1]);",
    "a.erase($0 % (a.size() + 1), $1);", "if (!a.empty()) { see(a.back()); a[$0 % a.size()] = 'z'; }",
    "see(a == b); see(a < b); see(a == kWords[$0]);", "see(a.find(kWords[$0])); see(a.starts_with('a'));",
    "try { b = a.substr($0, $1); } catch (const std::out_of_range&) { see(-1); }",
    "std::string_view view = a; see(view.size()); see(view == b);",
    "see(a.rfind(kWords[$0], $1)); see(a.ends_with(kWords[$2])); see(a.find('a', $3));",
    "see(a.find_first_of(kWords[$0], $1)); see(a.find_last_not_of(kWords[$2])); see(a.find_first_not_of('a'));",
    "a.replace($0 % (a.size() + 1), $1, b);", "a.resize($0, 'x');", "a.append($0, 'y');",
    "if (!a.empty()) a.pop_back();",
    "see(a.compare($0 % (a.size() + 1), $1, b) < 0);", "a.assign(b, $0 % (b.size() + 1), $1);",
)


def string(random: Random) -> Script:
    return Script("string", ("stdexcept", "string_view"), "std::string a, b;",
                  (*draw(random, STRINGS, 8, "see(a.size()); see(a.empty());"), "see(in_order(a)); see(in_order(b));"),
                  "a.size() + b.size() < 9999")


POINTERS = (
    "a = std::make_shared<Node>($0);", "a.reset(new Node($0));", "a.reset();", "b = a;", "b = std::move(a);",
    "a.swap(b);", "weak = a;", "weak.reset();", "b = weak.lock();", "if (a) b = a->shared_from_this();",
    "if (a) see(a->weak_from_this().use_count());", "if (a && a != b && !(b && b->next)) a->next = b;",
    "if (a) a = a->next;",
    "if (a) { std::shared_ptr<Counted> part(a, &a->part); a.reset(); see(alive); see(part->number); }",
    "a = std::shared_ptr<Node>(new Node($0), [&](Node* node) { see(node->part.number); delete node; });",
    "try { b = std::shared_ptr<Node>(weak); } catch (const std::bad_weak_ptr&) { see(-1); }",
    "Node local($0); try { local.shared_from_this(); } catch (const std::bad_weak_ptr&) { see(-2); }",
    "only = std::make_unique<Node>($0);", "a = std::move(only);", "delete only.release();",
    "std::shared_ptr<void> erased = std::move(a); see(erased.use_count());",
    "see(a == b); see(!a.owner_before(weak) && !weak.owner_before(a));",
)
NODE = """struct Node : std::enable_shared_from_this<Node> {
  explicit Node(int number) : part(number) {}
  Counted part;
  std::shared_ptr<Node> next;
};"""


def pointers(random: Random) -> Script:
    many = f"for (int n = 0; n < {around(random, 128)}; ++n) a = std::make_shared<Node>(n);"
    steps = draw(random, POINTERS, 12,
                 "see(a.use_count()); see(weak.expired()); see(a ? a->part.number : -1); see(alive);")
    return Script("pointers", (), "std::shared_ptr<Node> a, b; std::weak_ptr<Node> weak; std::unique_ptr<Node> only;",
                  (many, *steps, "a = b = nullptr; only = nullptr; see(alive);"),
                  "a.use_count() + b.use_count() + weak.use_count() + !only < 9999", NODE)


FUNCTIONS = (
    "a = [kept = Counted($0)](int n) { return kept.number + n; };",
    "a = [total = $0](int n) mutable { return total += n; };",
    "a = twice;", "a = nullptr;", "a = static_cast<int (*)(int)>(nullptr);", "b = a;", "b = std::move(a); a = nullptr;",
    "a.swap(b);", "if (b) see(b($0));", "if (a) a = [inner = a](int n) { return inner(n) + $0; };",
    "a = std::bind(std::minus<>(), $0, std::placeholders::_1);", "a = [](int n) -> int { throw n; };",
    "if (b) { std::function<int(int)> same = std::ref(b); see(same($0)); }",
    "see(a.target<int (*)(int)>() != nullptr);",
)


def function(random: Random) -> Script:
    steps = draw(random, [f"try {{ {one} }} catch (int thrown) {{ see(thrown); }}" for one in FUNCTIONS], 10,
                 "try { see(a ? a(1) : -1); } catch (int) { see(-2); } see(alive);")
    return Script("function", ("functional",), "std::function<int(int)> a, b;",
                  (*steps, "a = b = nullptr; see(alive);"), "!a + !b < 3", "int twice(int n) { return 2 * n; }")


# An operation that the standard leaves undefined, or that would block, is skipped.
FUTURES = (
    "promise = {};", "future = promise.get_future();", "promise.set_value(Counted($0));",
    "promise.set_exception(std::make_exception_ptr($0));", "future = {};", "shared = {};",
    "if (future.valid()) shared = future.share();", "if (ready(future)) see(future.get().number);",
    "if (ready(shared)) { auto copy = shared; see(copy.get().number + shared.get().number); }",
    "future = std::async(std::launch::deferred, [kept = Counted($0)] { return kept; }); see(future.get().number);",
    "std::packaged_task<Counted()> task([] { return Counted($0); }); future = task.get_future(); if ($1 % 2) task();",
)
READY = """template <class Future>
bool ready(Future& future) {
  return future.valid() && future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}"""


def futures(random: Random) -> Script:
    catches = "catch (int thrown) { see(thrown); } catch (const std::future_error&) { see(-1); }"
    steps = draw(random, [f"try {{ {one} }} {catches}" for one in FUTURES], 10,
                 "see(future.valid()); see(ready(future)); see(ready(shared)); see(alive);")
    return Script("futures", ("future",),
                  "std::promise<Counted> promise; std::future<Counted> future; std::shared_future<Counted> shared;",
                  (*steps, "promise = {}; future = {}; shared = {}; see(alive);"),
                  "future.valid() + shared.valid() < 3", READY)
