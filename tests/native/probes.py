"""Turns what native runs did into a spec whose verdicts are known, and holds riffle's cards against them."""

import random
from dataclasses import dataclass
from typing import Sequence

from generator.model import Cell, Handler, Program
from native_runs import Behaviour, Numbers
from riffle_runs import Card

# A spec has room for 64 properties. Beyond these counts, a sample is checked for being found.
MAX_PROBES = {"end": 48, "step": 8, "value": 4}
BUILT_IN = {"deadlock-free": "deadlock", "assertions": "assertion"}


@dataclass(frozen=True)
class Probes:
    spec: str
    # By card: whether some native schedule violates it.
    violated: dict[str, bool]


@dataclass(frozen=True)
class Comparison:
    false_holds: list[str]
    false_alarms: list[str]
    inconclusive: dict[str, str]


def handler_item(program: Program, handler: Handler) -> str:
    item = f'riffle::handler("{handler.name}").args({", ".join(argument.spec for argument in handler.arguments)})'
    if not program.requests:
        item += f".instances({handler.instances})"
    return item + f'.after("{handler.after}")' * bool(handler.after) + '.on("strand")' * handler.on_strand


def family(label: str, kind: str, subject: str, cells: Sequence[Cell], seen: list[Numbers],
           against_each: bool) -> tuple[str, list[str], dict[str, bool]]:
    """One property that allows just what was seen, and one against each thing seen."""
    parameters = ", ".join(f"{cell.value_type} c{index}" for index, cell in enumerate(cells))
    numbers = [f"static_cast<long>({number.replace('@', f'c{index}')})"
               for index, cell in enumerate(cells) for number in cell.spec_numbers]
    named = " ".join(f"const long n{index} = {number};" for index, number in enumerate(numbers))

    def equals(values: Sequence[object]) -> str:
        return "(" + " && ".join(f"n{index} == {value}" for index, value in enumerate(values)) + ")"

    wanted = [f"w{index}" for index in range(len(numbers))]
    definition = (f"constexpr auto {label}_is_not({', '.join(f'long {name}' for name in wanted)}) {{\n"
                  f"  return [=]({parameters}) {{ {named} return !{equals(wanted)}; }};\n}}")
    items = [f'riffle::{kind}("only-native-{label}s", {subject}, []({parameters}) {{ {named} '
             f'return {" || ".join(map(equals, seen)) or "false"}; }})']
    violated = {f"only-native-{label}s": False}
    for values in sorted(random.Random(0).sample(seen, min(len(seen), MAX_PROBES[label]) * against_each)):
        name = f"no-{label}_" + "_".join(map(str, values))
        items.append(f'riffle::{kind}("{name}", {subject}, {label}_is_not({", ".join(map(str, values))}))')
        violated[name] = True
    return definition, items, violated


def probes(program: Program, native: Behaviour, against_each: bool = True, closed: bool = False) -> Probes:
    lines = ["#include <riffle/spec.hpp>"]
    lines += [f"constexpr auto cell{index} = {cell.spec};" for index, cell in enumerate(program.cells)]
    every_cell = f"riffle::cells({', '.join(f'cell{index}' for index in range(len(program.cells)))})"
    families = [family("end", "at_end", every_cell, program.cells, native.of("end"), against_each)]
    if program.stepped:
        subject = f"cell{program.cells.index(program.stepped)}"
        families.append(family("step", "step", subject, [program.stepped] * 2, native.of("step"), against_each))
        families.append(family("value", "invariant", subject, [program.stepped], native.of("value"), against_each))
    items = [handler_item(program, handler) for handler in program.handlers] + program.world
    items += [f"riffle::requests({program.requests})"] * bool(program.requests)
    items += ["riffle::closed_world()"] * closed
    violated = {card: native.has(label) for card, label in BUILT_IN.items()}
    for definition, properties, expected in families:
        lines.append(definition)
        items += properties
        violated |= expected
    lines += ["constexpr riffle::Spec generated{", *(f"    {item}," for item in items), "};\n"]
    return Probes("\n".join(lines), violated)


def compare(expected: Probes, native: Behaviour, cards: dict[str, Card]) -> Comparison:
    def wrongly(verdict: str, natively_violated: bool) -> list[str]:
        return [name for name, violated in expected.violated.items()
                if violated == natively_violated and cards[name].verdict == verdict]

    inconclusive = {name: cards[name].reason for name in expected.violated if cards[name].verdict == "inconclusive"}
    if not native.has("end") and inconclusive.get("only-native-ends") == "vacuous":
        # This is how riffle says that no run ends.
        del inconclusive["only-native-ends"]
    return Comparison(wrongly("holds", True), wrongly("violated", False), inconclusive)
