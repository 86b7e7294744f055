"""Shows that the check of memory errors can fail: native runs give known answers, and wrong verdicts are reported."""

from dataclasses import dataclass

from generator.model import Argument, Handler, Program
from memory_errors import check, compare, run_natively, violations, write_cases
from planted import tell
from tools import Tools

STATE = """struct Item { explicit Item(int start) : value(start) {} int value; };
static int count;
static Item* item = new Item(1);
static std::mutex a, b;
static std::shared_mutex both;
static std::atomic<int> flag;
static std::shared_ptr<Item> owner = std::make_shared<Item>(1);
static std::vector<int> row{1, 2};
static std::deque<int> queue{1, 2};
static std::map<int, int> table{{1, 1}};
static std::string text = "text";"""


@dataclass(frozen=True)
class Known:
    """The bodies of two handlers, and whether they can misuse memory or race, worked out on paper."""
    first: str
    second: str
    is_unsafe: bool = False
    races: bool = False


def locked(body: str, mutex: str = "a") -> str:
    return f"{{ std::lock_guard guard({mutex}); {body} }}"


def published(store: str, load: str, between: str = "") -> tuple[str, str]:
    return (f"count = 1; flag.store(1, std::memory_order_{store}); {between}",
            f"if (flag.load(std::memory_order_{load}) == {2 if between else 1}) count = 2;")


def kept(take: str, use: str) -> str:
    return f"std::unique_lock guard(a); {take} guard.unlock(); guard.lock(); {use}"


KNOWN = {
    "one_lock": Known(locked("++count;"), locked("++count;")),
    "two_locks": Known(locked("++count;"), locked("++count;", "b"), races=True),
    "two_readers": Known("std::shared_lock guard(both); count = 1; flag.store(1, std::memory_order_relaxed);",
                         "while (!flag.load(std::memory_order_relaxed)) {} std::shared_lock guard(both); count = 2;",
                         races=True),
    "released": Known(*published("release", "acquire")),
    "not_released": Known(*published("relaxed", "acquire"), races=True),
    "not_acquired": Known(*published("release", "relaxed"), races=True),
    "sequence_goes_on": Known(*published("release", "acquire", "flag.fetch_add(1, std::memory_order_relaxed);")),
    "sequence_ends": Known(*published("release", "acquire", "flag.store(2, std::memory_order_relaxed);"), races=True),
    "freed": Known(locked("delete item;"), locked("count = item->value;"), is_unsafe=True),
    "freed_twice": Known(locked("delete item;"), locked("delete item;"), is_unsafe=True),
    "freed_unlocked": Known("delete item;", "count = item->value;", is_unsafe=True, races=True),
    "null": Known(locked("item = nullptr;"), locked("count = item->value;"), is_unsafe=True),
    "checked": Known(locked("delete item; item = nullptr;"), locked("if (item) count = item->value;")),
    "owned": Known(locked("owner.reset();"), kept("auto copy = owner;", "if (copy) count = copy->value;")),
    "borrowed": Known(locked("owner.reset();"), kept("Item* raw = owner.get();", "if (raw) count = raw->value;"), True),
    "joined": Known("Item l1(1); std::thread thread([&] { l1.value = 2; }); thread.join();", ""),
    "detached": Known("Item l1(1); std::thread([&] { l1.value = 2; }).detach();", "", is_unsafe=True, races=True),
    "grown": Known(locked("row.push_back(3);"), kept("int& first = row[0];", "count = first;"), is_unsafe=True),
    "shrunk": Known(locked("row.pop_back();"), kept("int& first = row[0];", "count = first;")),
    "too_short": Known(locked("row.pop_back();"), locked("count = row[1];"), is_unsafe=True),
    "queue_reference": Known(locked("queue.push_back(3);"), kept("int& first = queue.front();", "count = first;")),
    "queue_iterator": Known(locked("queue.push_back(3);"), kept("auto at = queue.begin();", "count = *at;"), True),
    "past_the_end": Known(locked("table.erase(1);"), locked("count = table.find(1)->second;"), is_unsafe=True),
    "appended": Known(locked('text += "s";'), kept("const char* all = text.c_str();", "count = *all;"), True),
}
# Each has one fault that `one_lock` does not.
PLANTS = ["two_locks", "freed"]


def program_of(name: str, known: Known) -> Program:
    source = (f"namespace {name} {{\n{STATE}\nvoid first(int) {{ {known.first} }}\n"
              f"void second(int) {{ {known.second} }}\n}}\n")
    handlers = [Handler(each, 1, [Argument("riffle::instance_index", "instance")]) for each in ("first", "second")]
    return Program(name, source, is_class=False, objects=1, handlers=handlers, cells=[], stepped=None, requests=0,
                   world=[], outside=[])


def run(tools: Tools) -> bool:
    programs = {name: program_of(name, known) for name, known in KNOWN.items()}
    native = dict(zip(programs, run_natively(tools, list(programs.values()))))
    checks: list[tuple[str, object, object]] = [
        (f"native runs of {name}", (native[name].has("states"), *violations(native[name]).values()),
         (True, known.is_unsafe, known.races)) for name, known in KNOWN.items()]
    write_cases(tools.folder, [programs[name] for name in ["one_lock", *PLANTS]])
    clean = check(tools, programs["one_lock"])
    checks.append(("no plant", compare(native["one_lock"], clean).verdict, "same"))
    for name in PLANTS:
        checks.append((f"{name} hidden from riffle", compare(native[name], clean).verdict, "false-holds"))
        checks.append((f"{name} shown only to riffle",
                       compare(native["one_lock"], check(tools, programs[name])).verdict, "false-alarm"))
    return tell(checks)
