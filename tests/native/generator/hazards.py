"""Kinds of shared state, each with safe and risky ways to use it.

In a pattern, `@` is the state's name, and `%x` a fresh local. `<w ... >w` is a critical section, and `<r ... >r` one
that only reads. `$gap` is a place outside any section where other statements may stand, and `$v` is a value.
Safe patterns make a correct program as long as every section takes the right lock.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    name: str
    declarations: list[str]
    uses: list[str]
    changes: list[str]
    risky: list[str]


FIELD = Kind(
    "field", ["int @ = 0;", "long @ = 1;", "alignas(4) bool @ = false;"],
    ["<r own += @; >r", "<r if (@ == 1) own = 2; >r", "<r const auto* %p = &@; own += *%p; >r"],
    ["<w @ = $v; >w", "<w @ += 1; >w", "<w if (@ == 0) @ = 1; >w", "<w auto& %r = @; %r = $v; >w"],
    ["if (@ == 0) { <w @ = 1; >w }", "auto* %p = &@; <w *%p = 1; >w $gap own += *%p;", "<r @ = $v; >r"])

PARTS = Kind(
    "parts", ["Item @{1};"],
    ["<r own += @.value; >r", "own += @.fixed;", "<r own += @.get(); >r"],
    ["<w @.value = $v; >w", "<w @.set($v); >w"],
    ["@.fixed = 2;", "own += @.get();"])

ARRAY = Kind(
    "array", ["int @[3] = {};"],
    ["<r own += @[0]; >r", "own += @[2];", "<r for (int %i = 0; %i < 2; ++%i) own += @[%i]; >r"],
    ["<w @[0] = $v; >w", "<w @[given] = $v; >w"],
    ["@[given] = 1;", "@[given + 1] = 1;", "own += @[1];"])

# What every kind of pointer to an Item can do. `$get` is the raw pointer.
POINTER_USES = [
    "<r if (@) own += @->value; >r", "<w if (@) @->set($v); >w", "<r if (const Item* %p = $get) own += %p->get(); >r",
    "<r if (@) own = 1; >r"]
POINTER_RISKS = [
    "<r own += @->value; >r", "Item* %p; <r %p = $get; >r $gap if (%p) own += %p->fixed;",
    "Item* %p; <r %p = $get; >r $gap <w if (%p) %p->value = $v; >w",
    "bool %b = false; <r if (@) %b = true; >r $gap if (%b) { <r own += @->get(); >r }",
    "const int* %p = nullptr; <r if (@) %p = &@->value; >r $gap <r if (%p) own += *%p; >r"]


def pointer(name: str, declarations: list[str], get: str, uses: list[str], changes: list[str],
            risky: list[str]) -> Kind:
    return Kind(name, declarations, [each.replace("$get", get) for each in POINTER_USES] + uses, changes,
                [each.replace("$get", get) for each in POINTER_RISKS] + risky)


RAW = pointer(
    "new", ["Item* @ = new Item(1);", "Item* @ = new Item(1);", "Item* @ = nullptr;"], "@", [],
    ["<w delete @; @ = nullptr; >w", "<w delete @; @ = new Item($v); >w", "<w if (!@) @ = new Item(2); >w",
     "Item* %p; <w %p = @; @ = nullptr; >w $gap delete %p;",
     "Item* %p = new Item($v); <w std::swap(%p, @); >w if (%p) own += %p->value; delete %p;"],
    ["<w delete @; >w", "<w delete @; >w $gap <w @ = nullptr; >w",
     "Item* %p; <r %p = @; >r $gap <w @ = nullptr; >w delete %p;",
     "Item* %p = new Item(3); <w @ = %p; >w $gap %p->value = 4;"])

UNIQUE = pointer(
    "unique_ptr", ["std::unique_ptr<Item> @ = std::make_unique<Item>(1);"] * 2 + ["std::unique_ptr<Item> @;"],
    "@.get()", [],
    ["<w @.reset(); >w", "<w @ = std::make_unique<Item>($v); >w", "<w if (!@) @.reset(new Item(2)); >w",
     "std::unique_ptr<Item> %p; <w %p = std::move(@); >w $gap if (%p) %p->set(2);",
     "Item* %p; <w %p = @.release(); >w delete %p;"],
    ["<w delete @.get(); >w", "auto %o = std::make_unique<Item>(3); Item* %p = %o.get(); <w @ = std::move(%o); >w "
     "$gap own += %p->fixed;"])

SHARED = pointer(
    "shared_ptr", ["std::shared_ptr<Item> @ = std::make_shared<Item>(1);"] * 2 + ["std::shared_ptr<Item> @;"],
    "@.get()",
    ["std::shared_ptr<Item> %p; <r %p = @; >r $gap if (%p) own += %p->fixed;",
     "std::shared_ptr<Item> %p; <r %p = @; >r $gap <w if (%p) %p->value = $v; >w"],
    ["<w @.reset(); >w", "<w @ = std::make_shared<Item>($v); >w", "<w if (!@) @ = std::make_shared<Item>(2); >w",
     "std::shared_ptr<Item> %p; <w %p = std::move(@); >w $gap if (%p) own += %p->fixed;"],
    ["std::shared_ptr<Item> %p; <r %p = @; >r if (%p) %p->value += 1;",
     "std::shared_ptr<Item> %p; <r %p = @; >r own += %p->fixed;",
     "std::shared_ptr<Item> %o; <r %o = @; >r Item* %p = %o.get(); %o.reset(); if (%p) own += %p->fixed;"])

MALLOC = Kind(
    "malloc", ["int* @ = make_block(1);", "int* @ = make_block(1);", "int* @ = nullptr;"],
    ["<r if (@) own += @[0]; >r", "<w if (@ != nullptr) @[1] = $v; >w"],
    ["<w std::free(@); @ = nullptr; >w", "<w std::free(@); @ = make_block($v); >w", "<w if (!@) @ = make_block(2); >w",
     "int* %p; <w %p = @; @ = nullptr; >w $gap std::free(%p);"],
    ["<w std::free(@); >w", "<r own += *@; >r", "int* %p; <r %p = @; >r $gap <r if (%p) own += %p[1]; >r",
     "int* %p; <r %p = @; >r if (%p) %p[given] = 1;", "if (@) { <w std::free(@); @ = nullptr; >w }"])

ATOMIC_POINTER = Kind(
    "atomic pointer", ["std::atomic<Item*> @{nullptr};", "std::atomic<Item*> @{new Item(1)};"],
    ["if (@.load($load)) own = 1;", "if (Item* %p = @.exchange(nullptr, $update)) { own += %p->value; delete %p; }"],
    ["delete @.exchange(new Item($v), $update);",
     "Item* %p = new Item(2); Item* %e = nullptr; if (!@.compare_exchange_strong(%e, %p, $update)) delete %p;",
     "@.store(new Item($v), $store);"],
    ["if (Item* %p = @.load($load)) { $gap own += %p->value; }", "own += @.load($load)->fixed;",
     "Item* %p = @.load($load); @.store(nullptr, $store); delete %p;"])

# `Item %l(...)` is a local that other threads may see.
BORROWED = Kind(
    "stack slot", ["Item* @ = nullptr;"],
    [each.replace("$get", "@") for each in POINTER_USES],
    ["{ Item %l(1); <w @ = &%l; >w $gap <w @ = nullptr; >w }",
     "{ Item %l(1); <w @ = &%l; >w <w if (@ == &%l) @ = nullptr; >w own += %l.value; }"],
    ["{ Item %l(1); <w @ = &%l; >w $gap }", "{ Item %l(1); <w @ = &%l; >w own += %l.value; <w @ = nullptr; >w }",
     "Item* %p; <r %p = @; >r $gap if (%p) own += %p->fixed;"])

THREAD = Kind(
    "thread", ["int @ = 0;"],
    ["<r own += @; >r", "{ Item %l(1); std::thread %t([&] { %l.set(2); }); own += %l.fixed; %t.join(); "
     "own += %l.value; }"],
    ["<w @ = $v; >w", "{ Item %l(1); std::thread %t([&] { <w @ = %l.value; >w }); %t.join(); }",
     "{ auto %p = std::make_shared<Item>(1); std::thread([%p] { %p->set(2); }).detach(); }"],
    ["{ Item %l(1); std::thread([&%l] { %l.set(2); }).detach(); }",
     "{ Item %l(1); std::thread %t([&] { %l.set(2); }); own += %l.value; %t.join(); }",
     "std::thread %t; { Item %l(1); %t = std::thread([&] { <w @ = %l.value; >w }); } %t.join();",
     "{ Item* %p = new Item(1); std::thread %t([%p] { %p->set(2); }); delete %p; %t.join(); }"])

SEQUENCE_USES = [
    "<r own += @.size(); >r", "<r if (!@.empty()) own += @.front(); >r", "<w if (!@.empty()) @.back() = $v; >w",
    "<r auto %i = @.begin(); if (%i != @.end()) own += *%i; >r", "<r for (const int %x : @) own += %x; >r"]
SEQUENCE_RISKS = [
    "int* %p = nullptr; <r if (!@.empty()) %p = &@.front(); >r $gap <r if (%p) own += *%p; >r",
    "int* %p = nullptr; <r if (!@.empty()) %p = &@.back(); >r $gap <w if (%p) *%p = $v; >w",
    "int* %p = nullptr; <r if (!@.empty()) %p = &@.front(); >r if (%p) own += *%p;",
    "decltype(@)::iterator %i; bool %b; <r %i = @.begin(); %b = %i != @.end(); >r $gap <r if (%b) own += *%i; >r",
    "<r own += *@.begin(); >r", "<w if (!@.empty()) { int& %r = @.front(); @.push_back(7); own += %r; } >w"]
INDEX_USES = ["<r if (@.size() > 1) own += @[1]; >r"]
INDEX_RISKS = ["<r own += @[1]; >r", "bool %b; <r %b = @.size() > 1; >r $gap if (%b) { <w @[1] = $v; >w }"]
PUSH = "<w @.push_back($v); >w"
CLEAR = "<w @.clear(); >w"


def pop(end: str) -> str:
    return f"<w if (!@.empty()) @.pop_{end}(); >w"


VECTOR = Kind(
    "vector", ["std::vector<int> @{1, 2};"], SEQUENCE_USES + INDEX_USES, [PUSH, PUSH, pop("back"), pop("back"), CLEAR],
    SEQUENCE_RISKS + INDEX_RISKS)

RESERVED = Kind(
    "reserved vector", [f"std::vector<int> @{{1, 2}}; bool @_has_room = (@.reserve({room}), true);" for room in (3, 8)],
    SEQUENCE_USES + INDEX_USES, [PUSH],
    SEQUENCE_RISKS + ["int* %p; <r %p = @.data(); >r %p[given] = 1;", "<r own += @[2]; >r"])

DEQUE = Kind(
    "deque", ["std::deque<int> @{1, 2};"], SEQUENCE_USES + INDEX_USES, [PUSH, PUSH, pop("front"), pop("front"), CLEAR],
    SEQUENCE_RISKS + INDEX_RISKS)

LIST = Kind(
    "list", ["std::list<int> @{1, 2};", "std::list<int> @{1};"], SEQUENCE_USES,
    [PUSH, "<w @.push_front($v); >w", pop("front"), pop("back"), CLEAR, "<w if (!@.empty()) @.erase(@.begin()); >w"],
    SEQUENCE_RISKS + [
        "std::list<int>::iterator %i; bool %b; <r %i = @.begin(); %b = %i != @.end(); >r <w if (%b) @.erase(%i); >w"])

MAP = Kind(
    "map", ["std::map<int, int> @{{1, 1}, {2, 2}};", "std::map<int, int> @{{1, 1}};"],
    ["<r own += @.count(1); >r", "<r auto %i = @.find(1); if (%i != @.end()) own += %i->second; >r",
     "<w auto %i = @.find(2); if (%i != @.end()) %i->second = $v; >w"],
    ["<w @[1] = $v; >w", "<w @.emplace(2, $v); >w", "<w @.erase(1); >w", "<w @.erase(2); >w", CLEAR,
     "<w auto %i = @.find(1); if (%i != @.end()) @.erase(%i); >w"],
    ["int* %p; <w %p = &@[1]; >w $gap <w *%p = $v; >w", "int* %p; <w %p = &@[2]; >w own += *%p;",
     "<r own += @.find(1)->second; >r", "<r own += @[1]; >r",
     "decltype(@)::iterator %i; bool %b; <r %i = @.find(1); %b = %i != @.end(); >r "
     "$gap <r if (%b) own += %i->second; >r",
     "decltype(@)::iterator %i; bool %b; <r %i = @.find(1); %b = %i != @.end(); >r <w if (%b) @.erase(%i); >w"])

STRING = Kind(
    "string", ['std::string @ = "text";'],
    ["<r own += @.size(); >r", "<r own += @[0]; >r", "<r const char* %p = @.c_str(); own += %p[0]; >r"],
    ['<w @ = "other"; >w', '<w @ += "s"; >w', "<w @[0] = 'x'; >w"],
    ["const char* %p; <r %p = @.c_str(); >r $gap <r own += %p[0]; >r",
     "const char* %p; <r %p = @.c_str(); >r own += *%p;",
     "char* %p; <r %p = &@[0]; >r $gap <w *%p = 'y'; >w", '<w const char* %p = @.c_str(); @ += "s"; own += *%p; >w'])

FIND_OWNER = "auto %i = @.find(1); if (%i != @.end())"
REGISTRY = Kind(
    "map of owners", [f"std::map<int, std::shared_ptr<Item>> @;{filling}" for filling in (
        "", " bool @_is_filled = (@[1] = std::make_shared<Item>(1), true);")],
    [f"<r {FIND_OWNER} own += %i->second->value; >r",
     f"std::shared_ptr<Item> %p; <r {FIND_OWNER} %p = %i->second; >r $gap <w if (%p) %p->set(2); >w"],
    ["<w @[1] = std::make_shared<Item>($v); >w", "<w @.emplace(1, std::make_shared<Item>(2)); >w", "<w @.erase(1); >w",
     CLEAR],
    [f"Item* %p = nullptr; <r {FIND_OWNER} %p = %i->second.get(); >r $gap <w if (%p) %p->value = $v; >w",
     f"Item* %p = nullptr; <r {FIND_OWNER} %p = %i->second.get(); >r if (%p) own += %p->fixed;",
     "<w own += @[1]->value; >w"])

ADD_OWNER = "@.push_back(std::make_unique<Item>(1))"
POOL = Kind(
    "vector of owners", [f"std::vector<std::unique_ptr<Item>> @; bool @_is_filled = ({ADD_OWNER}, true);"],
    ["<r if (!@.empty()) own += @.back()->value; >r", "<w for (auto& %x : @) %x->set(2); >w"],
    [f"<w {ADD_OWNER}; >w", pop("back"), CLEAR,
     "std::unique_ptr<Item> %p; <w if (!@.empty()) { %p = std::move(@.back()); @.pop_back(); } >w if (%p) %p->set(2);"],
    ["Item* %p = nullptr; <r if (!@.empty()) %p = @[0].get(); >r $gap if (%p) own += %p->fixed;",
     "std::unique_ptr<Item>* %p = nullptr; <r if (!@.empty()) %p = &@[0]; >r $gap <r if (%p) own += (*%p)->value; >r",
     "<w if (!@.empty()) @.back().reset(); >w"])

DROP = "if (%p && %p->owners.fetch_sub(1, $update) == 1) delete %p;"
RETAIN = "if (%p) %p->owners.fetch_add(1, std::memory_order_relaxed);"
COUNTED = Kind(
    "reference count", ["Counted* @ = new Counted;"],
    [f"Counted* %p; <r %p = @; {RETAIN} >r if (%p) own += %p->value; {DROP}"],
    [f"Counted* %p; <w %p = @; @ = nullptr; >w {DROP}", f"Counted* %p = new Counted; <w std::swap(%p, @); >w {DROP}"],
    [f"Counted* %p; <r %p = @; >r {RETAIN} {DROP}",
     f"Counted* %p; <r %p = @; {RETAIN} >r {DROP} if (%p) own += %p->value;"])

INITIALIZE = "std::call_once(@_once, [&] { @ = new Item(1); });"
LAZY = Kind(
    "call_once", ["Item* @ = nullptr; std::once_flag @_once;"],
    [f"{INITIALIZE} own += @->fixed;"], [f"{INITIALIZE} <w @->set($v); >w"],
    [f"if (!@) {INITIALIZE} own += @->fixed;", f"{INITIALIZE} @->set($v);"])

KINDS = [FIELD, FIELD, PARTS, ARRAY, RAW, RAW, UNIQUE, SHARED, SHARED, MALLOC, ATOMIC_POINTER, BORROWED, THREAD, VECTOR,
         VECTOR, RESERVED, DEQUE, LIST, MAP, STRING, REGISTRY, POOL, COUNTED, LAZY]

# How one thread lets another go on: a declaration, the signal, and the receiver's side, around `$then`.
HAND_OFFS = [
    ("std::atomic<int> @{0};", "@.store(1, $store);", "if (@.load($load) == 1) { $then }"),
    ("std::atomic<int> @{0};", "@.store(1, $store);", "while (@.load($load) == 0) {} $then"),
    ("std::atomic<int> @{0};", "@.fetch_add(1, $update);", "if (@.exchange(0, $update) != 0) { $then }"),
    ("std::atomic<int> @{0};", "@.store(1, $store); @.fetch_add(1, std::memory_order_relaxed);",
     "if (@.load($load) == 2) { $then }"),
    ("std::atomic<int> @{0};", "@.store(1, $store); @.store(2, std::memory_order_relaxed);",
     "if (@.load($load) == 2) { $then }"),
    ("std::atomic<int> @{0};", "std::atomic_thread_fence($store); @.store(1, std::memory_order_relaxed);",
     "if (@.load(std::memory_order_relaxed) == 1) { std::atomic_thread_fence($load); $then }"),
    ("int @ = 0;", "<w @ = 1; >w", "bool %b; <r %b = @ == 1; >r if (%b) { $then }"),
    ("int @ = 0; std::mutex @_mutex; std::condition_variable @_set;",
     "{ std::lock_guard %g(@_mutex); @ = 1; } @_set.notify_all();",
     "{ std::unique_lock %g(@_mutex); @_set.wait(%g, [&] { return @ == 1; }); } $then"),
]
