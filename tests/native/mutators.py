"""Textual changes that tend to break correct concurrent code. Whether one did is for native runs to say."""

import re
from dataclasses import dataclass
from typing import Callable, Iterator

REMOVE_LOCK, MOVE_CHECK, PLAIN_STORE = "remove-lock", "move-check", "plain-store"
STATEMENT_START = r"(?<=[;{}])\s*"
GUARD = re.compile(STATEMENT_START + r"(?:const )?(?P<type>std::(?:lock_guard|unique_lock|scoped_lock|shared_lock)|"
                   r"[\w:]*(?:Lock|Guard|Hold))(?:<[^;{}]*?>)? (?P<name>\w+)\((?P<mutexes>[^;{}]*)\);")
# How to take a lock by hand, and how to release that one.
LOCK_CALLS = [(r"([\w.>-]+)\.lock\(\);", "{}.unlock();"), (r"([\w.>-]+)\.acquire\(\);", "{}.release();"),
              (r"pthread_mutex_lock\(([^;]+)\);", "pthread_mutex_unlock({});")]
# An operation, and statement expressions that do the same with a separate store. {0} is the atomic.
SPLIT_OPERATIONS = [
    (r"compare_exchange_\w+", "({0}.store({2}), true)"),
    (r"compare_exchange_\w+", "({{ auto& mutated = {0}; const auto found = mutated.load(); const bool matches = "
                              "found == {1}; if (matches) mutated.store({2}); else {1} = found; matches; }})"),
    ("exchange", "({{ auto& mutated = {0}; auto found = mutated.load(); mutated.store({1}); found; }})"),
    ("fetch_add", "({{ auto& mutated = {0}; auto found = mutated.load(); mutated.store(found + {1}); found; }})"),
    ("test_and_set", "({{ const bool found = {0}.test(); {0}.test_and_set(); found; }})"),
]


@dataclass(frozen=True)
class Mutant:
    kind: str
    line: int
    text: str


@dataclass(frozen=True)
class Section:
    """From where a lock is taken to where it is first released, with statements that release and retake it."""
    start: int
    body: int
    end: int
    reopen: str


def closing(text: str, start: int, stops: str = "") -> int:
    """The first bracket from `start` on that closes one opened earlier, or the first of `stops` outside brackets."""
    depth = 0
    for index in range(start, len(text)):
        depth += (text[index] in "([{") - (text[index] in ")]}")
        if depth < 0 or (depth == 0 and text[index] in stops):
            return index
    return len(text)


def arguments_at(text: str, start: int) -> tuple[list[str], int]:
    arguments = []
    while True:
        end = closing(text, start, ",")
        arguments.append(text[start:end].strip())
        if text[end] != ",":
            return arguments, end + 1
        start = end + 1


def object_start(text: str, end: int) -> int:
    """Where the postfix expression that ends at `end` begins."""
    depth = 0
    for index in range(end - 1, -1, -1):
        depth += (text[index] in ")]") - (text[index] in "([")
        in_name = re.match(r"[\w.:(\[]", text[index]) or "->" in text[index - 1:index + 2]
        if depth < 0 or (depth == 0 and not in_name):
            return index + 1
    return 0


def spliced(kind: str, text: str, start: int, end: int, replacement: str) -> Mutant:
    return Mutant(kind, text.count("\n", 0, end) + 1, text[:start] + replacement + text[end:])


def guards(text: str) -> list[re.Match[str]]:
    return [guard for guard in GUARD.finditer(text) if not re.search("adopt_lock|defer_lock", guard["mutexes"])]


def manual_sections(text: str) -> Iterator[Section]:
    guard_names = {guard["name"] for guard in GUARD.finditer(text)}
    for take, release in LOCK_CALLS:
        for taken in re.finditer(take, text):
            end = text.find(release.format(taken[1]), taken.end())
            if end >= 0 and taken[1] not in guard_names and "adopt_lock" not in text[taken.end():end]:
                yield Section(taken.start(), taken.end(), end, f"{release.format(taken[1])} {taken[0]}")


def guarded_sections(text: str) -> Iterator[Section]:
    for guard in guards(text):
        end = closing(text, guard.end())
        unlocked = text.find(f"{guard['name']}.unlock()", guard.end(), end)
        movable = guard["type"] in ("std::unique_lock", "std::shared_lock")
        locks = [guard["name"]] if movable else guard["mutexes"].split(", ")
        reopen = "".join(f"{lock}.unlock(); " for lock in locks)
        reopen += f"{locks[0]}.lock();" if len(locks) == 1 else f"std::lock({', '.join(locks)});"
        yield Section(guard.start(), guard.end(), end if unlocked < 0 else unlocked,
                      reopen if guard["type"].startswith("std::") else "")


def remove_lock(text: str) -> Iterator[Mutant]:
    for guard in guards(text):
        # A guard that is used again has to stay, so it gets a mutex that nobody else takes.
        used = re.search(rf"\b{guard['name']}\b", text[guard.end():closing(text, guard.end())])
        stand_in = f" std::mutex unshared; std::unique_lock {guard['name']}(unshared);" if used else ""
        yield spliced(REMOVE_LOCK, text, guard.start(), guard.end(), stand_in)
    for section in manual_sections(text):
        release_end = text.index(";", section.end)
        yield spliced(REMOVE_LOCK, text[:section.end] + text[release_end:], section.start, section.body - 1, "")


def move_check(text: str) -> Iterator[Mutant]:
    for section in [*guarded_sections(text), *manual_sections(text)]:
        for check in re.compile(r"\b(if|while) \(").finditer(text, section.body, section.end):
            end = closing(text, check.end())
            condition, before = text[check.end():end], text[section.body:check.start()]
            if before.count("{") != before.count("}") or re.search(r";|^(const|auto) |\* \w+ =", condition):
                continue
            if section.reopen:
                yield spliced(MOVE_CHECK, text, check.end(), end,
                              f"({{ const int checked = !!({condition}); {section.reopen} checked; }})")
            if check[1] == "if" and not before.strip() and text[:section.start].rstrip()[-1] in ";{}":
                yield spliced(MOVE_CHECK, text, section.start, end,
                              f" const int checked = !!({condition}); {text[section.start:check.end()]}checked")


def plain_store(text: str) -> Iterator[Mutant]:
    for operation, replacement in SPLIT_OPERATIONS:
        for call in re.finditer(rf"\.{operation}\(", text):
            start = object_start(text, call.start())
            arguments, end = arguments_at(text, call.end())
            if not text[:start].endswith(">"):
                yield spliced(PLAIN_STORE, text, start, end, replacement.format(text[start:call.start()], *arguments))


MUTATORS: list[Callable[[str], Iterator[Mutant]]] = [remove_lock, move_check, plain_store]
