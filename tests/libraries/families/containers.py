"""Sequences, associative containers and adaptors. Each operation tests its own precondition."""

from random import Random

from .sequence import Script, around, draw

ELEMENTS = ("int", "std::string", "Pair", "Point", "Counted", "Shared")

ANY_SEQUENCE = (
    "a.push_back(make<T>($0));",
    "see(number(a.emplace_back(make<T>($0))));",
    "if (!a.empty()) { see(number(a.back())); a.pop_back(); }",
    "if (!a.empty()) a.push_back(a.front());",
    "if (!a.empty()) a.front() = make<T>($0);",
    "auto at = a.insert(std::next(a.begin(), $0 % (a.size() + 1)), make<T>($1)); see(std::distance(a.begin(), at));",
    "a.insert(a.begin(), $0 % 3, make<T>($1));",
    "a.insert(a.end(), b.begin(), b.end());",
    "if (!a.empty()) see(a.erase(std::next(a.begin(), $0 % a.size())) == a.end());",
    "a.erase(std::next(a.begin(), $0 % (a.size() + 1)), a.end());",
    "see(std::erase_if(a, [](const T& one) { return number(one) % 3 == $0 % 3; }));",
    "a.resize($0, make<T>($1));",
    "a.assign({make<T>($0), make<T>($1), make<T>($2)});",
    "b = a; see(a == b);",
    "b = std::move(a); a.clear();",
    "if (!a.empty()) { auto& kept = a.front(); a.swap(b); see(&kept == &b.front()); }",
    "std::reverse(a.begin(), a.end());",
    "for (auto at = a.rbegin(); at != a.rend() && number(*at) != $0; ++at) see(number(*at));",
)
INDEXED = (
    "try { see(number(a.at($0))); } catch (const std::out_of_range&) { see(-1); }",
    "if (!a.empty()) a[$0 % a.size()] = make<T>($1);",
    "std::sort(a.begin(), a.end(), [](const T& x, const T& y) { return number(x) < number(y); });",
)
TWO_ENDS = (
    "a.push_front(make<T>($0));",
    "if (!a.empty()) a.pop_front();",
    "if (!a.empty()) { T& kept = a.front(); a.push_front(make<T>($0)); a.push_back(make<T>($1)); see(number(kept)); }",
    "if (a.size() > 1) { T& kept = a.back(); a.pop_front(); kept = make<T>($0); }",
)
SEQUENCES = {
    "vector": ANY_SEQUENCE + INDEXED + (
        "a.reserve(a.size() + 2); T* kept = a.data(); a.push_back(make<T>($0)); see(kept == a.data());",
        "a.shrink_to_fit(); see(a.capacity() >= a.size());",
    ),
    "deque": ANY_SEQUENCE + INDEXED + TWO_ENDS,
    "list": ANY_SEQUENCE + TWO_ENDS + (
        "a.splice(a.begin(), b);",
        "if (!a.empty()) { auto kept = a.begin(); b.splice(b.end(), a, kept); see(&*kept == &b.back()); }",
        "if (!a.empty()) a.splice(a.begin(), a, std::prev(a.end()));",
        "if (a.size() > 1) { auto kept = std::prev(a.end()); a.erase(a.begin()); see(number(*kept)); }",
        "auto end = a.end(); a.push_back(make<T>($0)); see(end == a.end());",
        "a.sort(ByParity()); b.sort(ByParity()); a.merge(b, ByParity());",
        "see(a.unique());",
        "a.reverse();",
    ),
}


def sequence(random: Random) -> Script:
    name = random.choice(sorted(SEQUENCES))
    element = random.choice(ELEMENTS)
    fill = f"for (int n = 0; n < {around(random, 16, 64, 128)}; ++n) a.push_back(make<T>(n));"
    steps = draw(random, SEQUENCES[name], 8, "see(a.size()); see(in_order(a));")
    return Script(f"{name}<{element}>", (name, "stdexcept"), f"using T = {element}; std::{name}<T> a, b;",
                  (fill, *steps, "see(in_order(b)); see(alive); a.clear(); b.clear(); see(alive);"),
                  "a.size() + b.size() < 9999")


# ITEM(k, v) is what the container holds, and KEY(k) its key.
ANY_TABLE = (
    "a.insert(ITEM($0, $1));",
    "a.emplace(ITEM($0, $1)); a.emplace(ITEM($0, $2));",
    "see(a.count(KEY($0))); see(a.contains(KEY($1)));",
    "see(a.erase(KEY($0)));",
    "auto [first, last] = a.equal_range(KEY($0)); see(std::distance(first, last));",
    "auto kept = &*a.insert(a.end(), ITEM($0, $1)); a.insert(ITEM($2, $3)); see(number(*kept));",
    "see(std::erase_if(a, [](const auto& one) { return number(one) % 3 == $0 % 3; }));",
    "for (auto at = a.begin(); at != a.end();) at = number(*at) % 2 ? a.erase(at) : std::next(at);",
    "b = a; see(a == b);",
    "a.swap(b);",
)
UNIQUE = (
    "auto [at, added] = a.insert(ITEM($0, $1)); see(added); see(number(*at));",
    "auto at = a.find(KEY($0)); see(at == a.end() ? -1 : number(*at));",
    "if (auto node = a.extract(KEY($0))) see(b.insert(std::move(node)).inserted);",
    "a.merge(b);",
)
UNIQUE_MAP = (
    "a[KEY($0)] = make<T>($1);",
    "see(a.try_emplace(KEY($0), make<T>($1)).second);",
    "see(a.insert_or_assign(KEY($0), make<T>($1)).second);",
    "try { see(number(a.at(KEY($0)))); } catch (const std::out_of_range&) { see(-1); }",
    "T& kept = a[KEY($0)]; kept = make<T>($1); a[KEY($2)] = make<T>($3); see(number(kept));",
)
ORDERED = (
    "if (!a.empty()) { see(number(*a.begin())); see(number(*a.rbegin())); }",
    "see(std::distance(a.begin(), a.lower_bound(KEY($0)))); see(std::distance(a.upper_bound(KEY($0)), a.end()));",
    "if (!a.empty()) a.erase(a.begin());",
)


def table(random: Random) -> Script:
    hashed, multi, mapped = (random.random() < share for share in (0.4, 0.3, 0.6))
    base = "map" if mapped else "set"
    name = ("unordered_" if hashed else "") + ("multi" if multi else "") + base
    key, element = random.choice(ELEMENTS), random.choice(ELEMENTS)
    arguments = ["K", "T"] if mapped else ["K"]
    if hashed and (key not in ("int", "std::string", "Shared") or random.random() < 0.3):
        arguments.append("Colliding")
    if not hashed and key != "Shared":
        arguments.append(random.choice(("std::less<K>", "std::less<K>", "std::greater<>", "ByParity")))
    # Addresses and hashes give orders that the standard leaves open.
    ordered = not hashed and key != "Shared"
    operations: tuple[str, ...] = ANY_TABLE + (ORDERED if ordered else ())
    if not multi:
        operations += UNIQUE + (UNIQUE_MAP if mapped else ())
    digest = "in_order" if ordered else "in_any_order"
    count = around(random, 16, 64)
    steps = (
        f"std::array<K, 8> keys{{{', '.join(f'make<K>({number})' for number in range(8))}}};",
        "auto KEY = [&](int key) { return key < 8 ? keys[key] : make<K>(key); };",
        "auto ITEM = [&](int key, int value) { return %s; };" % (
            "std::pair<const K, T>(KEY(key), make<T>(value))" if mapped else "KEY(key)"),
        f"for (int n = {count}; n > 0; --n) a.insert(ITEM(n, n));",
        *draw(random, operations, 8, f"see(a.size()); see({digest}(a));"),
        f"see({digest}(b)); see(alive); a.clear(); b.clear(); see(alive);")
    return Script(f"{name}<{', '.join([key, element][:1 + mapped] + arguments[1 + mapped:])}>",
                  (("unordered_" if hashed else "") + base, "array", "stdexcept"),
                  f"using K = {key}; using T = {element}; std::{name}<{', '.join(arguments)}> a, b;", steps,
                  "a.size() + b.size() < 9999")


def adaptor(random: Random) -> Script:
    name = random.choice(("queue", "stack", "priority_queue"))
    element = random.choice(ELEMENTS[:-1])
    arguments = "T, std::vector<T>, std::greater<>" if name == "priority_queue" and random.random() < 0.5 else "T"
    first = "front" if name == "queue" else "top"
    operations = ("a.push(make<T>($0));", "a.emplace(make<T>($0)); a.push(make<T>($1));", "a.swap(b);", "b = a;",
                  f"if (!a.empty()) {{ see(number(a.{first}())); a.pop(); }}")
    steps = (f"for (int n = 0; n < {around(random, 16, 64)}; ++n) a.push(make<T>(7 * n % 11));",
             *draw(random, operations, 8, "see(a.size());"),
             f"for (; !a.empty(); a.pop()) see(number(a.{first}()));", "b = a; see(alive);")
    return Script(f"{name}<{element}>", ("queue", "stack"), f"using T = {element}; std::{name}<{arguments}> a, b;",
                  steps, "a.size() + b.size() < 9999")
