"""Generates specs: cells of every kind, one handler that writes them, and functions of their values."""

import random
from dataclasses import dataclass, field
from typing import Callable

PRELUDE = """#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>
"""
TYPES = """#pragma once
enum class Tone : signed char { Low = -100, Mid = 0, High = 101 };
enum Mode : unsigned long { Off, Slow = 7, Fast = 0x8000000000000001 };
enum Colour { Red, Green, Blue };
"""
# Both ends of each type, where a wrong width or sign shows.
VALUES = {
    "bool": ["false", "true"],
    "char": ["'a'", "'\\0'", "'\\x80'"],
    "signed char": ["-128", "-1", "127"],
    "unsigned char": ["0", "128", "255"],
    "short": ["-32768", "-2", "32767"],
    "unsigned short": ["1", "32768", "65535"],
    "int": ["-2147483647 - 1", "-1", "0", "3", "2147483647"],
    "unsigned": ["0", "2147483648u", "4294967295u"],
    "long": ["-9223372036854775807L - 1", "-5", "4294967296L", "9223372036854775807L"],
    "unsigned long": ["2", "9223372036854775808UL", "18446744073709551615UL"],
    "float": ["-1.5f", "0.0f", "0.1f", "16777216.0f"],
    "double": ["-2.25", "0.0", "0.1", "1e12"],
    "Tone": ["Tone::Low", "Tone::Mid", "Tone::High"],
    "Mode": ["Off", "Slow", "Fast"],
    "Colour": ["Red", "Green", "Blue"],
}
FITS_INT = ("signed char", "unsigned char", "short", "unsigned short", "Tone", "Colour")
BIT_FIELDS = [("int", 3, ["-4", "-1", "3"]), ("unsigned", 5, ["0", "16", "31"]), ("bool", 1, ["false", "true"]),
              ("long", 40, ["-549755813888L", "1", "549755813887L"]), ("Colour", 3, ["Red", "Green", "Blue"])]


@dataclass
class Cell:
    declaration: str
    spec: str
    # What a predicate sees is this type, an optional of it, or an array of `count`.
    element: str
    native_value: str
    writes: list[str]
    optional: bool = False
    count: int = 0
    # Only whether it is engaged has a meaning.
    presence_only: bool = False
    native_definitions: str = ""
    # For a cell that can have a row: the value of its one write, and one that is neither that nor the first.
    row: tuple[str, ...] = ()

    @property
    def value_type(self) -> str:
        one = f"std::optional<{self.element}>" if self.optional else self.element
        return f"std::array<{one}, {self.count}>" if self.count else one


@dataclass(frozen=True)
class Function:
    """Of some cells' values: `body` leaves a hash of those that it uses in `h`."""
    kind: str
    cells: list[int]
    parameters: str
    body: str


@dataclass
class Design:
    name: str
    cells: list[Cell]
    # The cell, and the statement.
    writes: list[tuple[int, str]]
    functions: list[Function] = field(default_factory=list)


def cast(to: str, value: str) -> str:
    return f"static_cast<{to}>({value})"


def some(rng: random.Random, values: list[str]) -> list[str]:
    return rng.choices(values, k=rng.randint(1, 3))


def scalar(rng: random.Random, name: str) -> Cell:
    stored = rng.choice(list(VALUES))
    seen = "int" if stored in FITS_INT and rng.random() < 0.3 else stored
    declared = f"std::atomic<{stored}>" if rng.random() < 0.3 else stored
    first, *others = rng.sample(VALUES[stored], len(VALUES[stored]))
    path, declaration = rng.choice([
        (name, f"static {declared} {name}{{{first}}};"),
        (f"{name}.inner", f"struct Box_{name} {{ char pad = 1; {declared} inner{{{first}}}; }} {name};")])
    has_row = seen == stored and len(others) > 1 and rng.random() < 0.6
    return Cell(declaration, f'riffle::cell<{seen}>("{path}")', seen, cast(seen, cast(stored, path)),
                [f"{path} = {value};" for value in (others[:1] if has_row else some(rng, VALUES[stored]))],
                row=tuple(others[:2]) if has_row else ())


def bit_field(rng: random.Random, name: str) -> Cell:
    stored, width, values = rng.choice(BIT_FIELDS)
    return Cell(f"struct Box_{name} {{ unsigned below : {rng.randint(1, 9)} = 1; "
                f"{stored} bits : {width} = {rng.choice(values)}; int above : 4 = -1; }} {name};",
                f'riffle::cell<{stored}>("{name}.bits")', stored, cast(stored, f"{name}.bits"),
                [f"{name}.bits = {value};" for value in some(rng, values)])


def array(rng: random.Random, name: str) -> Cell:
    stored, count = rng.choice(list(VALUES)), rng.choice([1, 2, 3, 9, 12])
    firsts = rng.choices(VALUES[stored], k=count)
    member = rng.choice(["", ".inner"])
    declaration = (f"struct Box_{name} {{ {stored} inner; long pad; }} "
                   f"{name}[{count}] = {{{', '.join(f'{{{first}}}' for first in firsts)}}};" if member else
                   f"{stored} {name}[{count}] = {{{', '.join(firsts)}}};")
    path = f"Box_{name}::inner" if member else name
    elements = ", ".join(f"{name}[{index}]{member}" for index in range(count))
    return Cell(declaration, f'riffle::cell<{stored}>("{path}").objects<{count}>()', stored,
                f"std::array<{stored}, {count}>{{{elements}}}",
                [f"{name}[{rng.randrange(count)}]{member} = {value};" for value in some(rng, VALUES[stored])],
                count=count)


def calls(rng: random.Random, name: str) -> Cell:
    return Cell(f"void {name}();", f'riffle::calls("{name}")', "int", f"{name}_calls",
                [f"{name}();"] * rng.randint(1, 3),
                native_definitions=f"int {name}_calls; void {name}() {{ ++{name}_calls; }}")


def size(rng: random.Random, name: str) -> Cell:
    return Cell(f"static std::{rng.choice(['vector', 'deque'])}<int> {name};", f'riffle::size("{name}")', "int",
                f"static_cast<int>({name}.size())",
                [f"{name}.push_back(1);"] * rng.randint(1, 2) + [f"{name}.pop_back();"] * rng.randint(0, 1))


def entry(rng: random.Random, name: str) -> Cell:
    stored = rng.choice(list(VALUES))
    writes = [f"{name}.emplace(key, {rng.choice(VALUES[stored])});", f"{name}.at(key) = {rng.choice(VALUES[stored])};",
              f"{name}.erase(key);"]
    return Cell(f"static std::map<int, {stored}> {name};", f'riffle::entry<{stored}>("{name}")', stored,
                f"({name}.empty() ? std::nullopt : std::optional({name}.begin()->second))",
                writes[:rng.randint(1, 3)], optional=True)


def member(rng: random.Random, name: str) -> Cell:
    return Cell(f"static std::set<int> {name};", f'riffle::entry<bool>("{name}")', "bool",
                f"({name}.empty() ? std::nullopt : std::optional(true))",
                [f"{name}.insert(key);", f"{name}.erase(key);"][:rng.randint(1, 2)], optional=True, presence_only=True)


def store(rng: random.Random, name: str) -> Cell:
    stored, optional = rng.choice(list(VALUES)), rng.random() < 0.5
    held = f"std::optional<{stored}>" if optional else stored
    first = "" if optional and rng.random() < 0.6 else f"static_cast<{stored}>({rng.choice(VALUES[stored])})"
    return Cell(f"void {name}({stored} value);",
                f'riffle::store<{held}>("{name}").write("{name}", 0)' + f".initially({first})" * bool(first), stored,
                f"{name}_held", [f"{name}({value});" for value in some(rng, VALUES[stored])], optional=optional,
                native_definitions=f"{held} {name}_held{{{first}}}; "
                                   f"void {name}({stored} value) {{ {name}_held = value; }}")


KINDS: list[Callable[[random.Random, str], Cell]] = [
    scalar, scalar, scalar, bit_field, array, array, calls, size, entry, member, store]


def word(rng: random.Random, element: str, value: str) -> str:
    if element in ("float", "double"):
        return f"static_cast<unsigned long>(static_cast<long>({value} * {rng.choice([4, 1000])}))"
    return f"static_cast<unsigned long>({value})"


def mix(rng: random.Random, cell: Cell, name: str) -> str:
    """Statements that fold the parameter, or a part of it, into `h`."""
    def fold(value: str) -> str:
        return f"h = h * 1000003 + {word(rng, cell.element, value)};"

    if cell.count:
        return rng.choice([f"for (const auto one : {name}) {fold('one')}", fold(f"{name}[{rng.randrange(cell.count)}]"),
                           fold(f"{name}.back()")])
    if cell.presence_only:
        return f"h = h * 3 + {name}.has_value();"
    if cell.optional:
        return rng.choice([f"if ({name}) {fold(f'*{name}')} else h ^= 85;",
                           fold(f"{name}.value_or({cast(cell.element, '1')})"),
                           f"h = h * 3 + {name}.has_value();"])
    return fold(name)


def function(rng: random.Random, kind: str, cells: list[Cell], chosen: list[int]) -> Function:
    parameters, body = [], [f"unsigned long h = {rng.randrange(100)};"]
    taken = chosen * (2 if kind == "step" else 1)
    surely_used = rng.randrange(len(taken))
    for place, index in enumerate(taken):
        written = cells[index].value_type
        parameter = rng.choice([written, written, f"const {written}&", "auto", "const auto&"])
        used = place == surely_used or rng.random() < 0.6
        parameters.append(f"{parameter} p{place}" if used or rng.random() < 0.5 else parameter)
        body += [mix(rng, cells[index], f"p{place}")] * used
    return Function(kind, chosen, ", ".join(parameters), " ".join(body))


def design(seed: int) -> Design:
    rng = random.Random(seed)
    cells = [rng.choice(KINDS)(rng, f"c{index}") for index in range(rng.choice([3, 5, 6, 10]))]
    order = [index for index, cell in enumerate(cells) for _ in cell.writes]
    rng.shuffle(order)
    pending = [iter(cell.writes) for cell in cells]
    made = Design(f"s{seed}", cells, [(index, next(pending[index])) for index in order])
    everything = range(len(cells))
    for kind in ("invariant", "step", "at_end", "reachable", "invariant", "step"):
        chosen = rng.sample(everything, rng.choice([1, 2, 3, len(cells)]))
        made.functions.append(function(rng, kind, cells, chosen))
    made.functions += [function(rng, "row", cells, [index]) for index in everything if cells[index].row]
    return made
