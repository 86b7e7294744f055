#!/usr/bin/env python3
"""Generates specs, and compares the values that riffle computes in predicates and rows with the compiler's."""

import random
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Optional, Sequence

from generator.specs import PRELUDE, TYPES, Design, Function, design
from riffle_runs import RiffleFailure
from tools import Tools, open_tools, option_parser, seed_range

# Of all specs. The rest may have inconclusive cards, but no wrong ones.
REQUIRED_SHARE = 0.9
# By function, the hashes that it gave natively.
Hashes = dict[int, list[int]]


def handler_source(made: Design) -> str:
    return "\n".join([PRELUDE + '#include "types.hpp"', *(cell.declaration for cell in made.cells),
                      "void run(int key) {", *(f"  {statement}" for _, statement in made.writes), "}\n"])


def native_source(made: Design) -> str:
    """The same writes, with each function called wherever its property is judged."""
    def report(number: int, *states: str) -> str:
        arguments = ", ".join(f"{state}{index}" for state in states for index in made.functions[number].cells)
        return f'std::printf("{made.name} {number} %lu\\n", f{number}({arguments}));'

    def reports(kinds: Sequence[str], states: Sequence[str], cell: Optional[int] = None) -> list[str]:
        return [report(number, *states) for number, each in enumerate(made.functions)
                if each.kind in kinds and (cell is None or cell in each.cells)]

    lines = [f"namespace {made.name} {{", *(cell.declaration + cell.native_definitions for cell in made.cells)]
    lines += [f"constexpr auto f{number} = []({each.parameters}) {{ {each.body} return h; }};"
              for number, each in enumerate(made.functions)]
    lines += ["void run(int key) {"]
    lines += [f"{cell.value_type} now{index} = {cell.native_value}, before{index} = now{index};"
              for index, cell in enumerate(made.cells)]
    lines += reports(["invariant", "reachable"], ["now"])
    for index, statement in made.writes:
        lines += [*reports(["row"], ["now"], index), statement, f"now{index} = {made.cells[index].native_value};",
                  *reports(["step"], ["before", "now"], index), *reports(["invariant", "reachable"], ["now"], index),
                  f"before{index} = now{index};"]
    return "\n".join([*lines, *reports(["at_end"], ["now"]), "}", "}\n"])


def run_natively(tools: Tools, designs: Sequence[Design]) -> dict[str, Hashes]:
    source, program = tools.folder / "predicates.cpp", tools.folder / "predicates"
    calls = "".join(f"{each.name}::run(7);\n" for each in designs)
    source.write_text("".join([PRELUDE, "#include <cstdio>\n", TYPES, *map(native_source, designs),
                               f"int main() {{\n{calls}}}\n"]))
    subprocess.run([tools.native.compiler, "-std=c++20", "-w", source, "-o", program], check=True)
    hashes: dict[str, Hashes] = defaultdict(lambda: defaultdict(list))
    for line in subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines():
        name, number, value = line.split()
        hashes[name][int(number)].append(int(value))
    return hashes


def properties(number: int, function: Function, seen: list[int], one: int) -> list[tuple[str, str, str]]:
    """Each card's name, item and verdict: riffle must give no other hash, and must give that one."""
    subject = f"riffle::cells({', '.join(f'c{index}' for index in function.cells)})"
    known = " || ".join(f"h == {value}UL" for value in sorted(set(seen)))
    tests = ([(f"!({known})", "violated"), ("h == one", "holds")] if function.kind == "reachable" else
             [(known, "holds"), ("h != one", "violated")])
    return [(name := f"{function.kind}-{number}-{verdict}",
             f'riffle::{function.kind}("{name}", {subject}, [one = {one}UL]({function.parameters}) '
             f"{{ {function.body} return {test}; }})", verdict) for test, verdict in tests]


def spec_for(made: Design, hashes: Hashes) -> tuple[str, dict[str, str]]:
    rng = random.Random(made.name)
    handler, items, expected = 'riffle::handler("run").instances(1)', [], {}
    rows_are_right = rng.random() < 0.7
    for number, function in enumerate(made.functions):
        if function.kind != "row":
            for name, item, verdict in properties(number, function, hashes[number], rng.choice(hashes[number])):
                items.append(item)
                expected[name] = verdict
            continue
        cell = made.cells[function.cells[0]]
        matching, other = cell.row if rows_are_right else reversed(cell.row)
        handler += (f".transition(c{function.cells[0]}, []({function.parameters}) -> {cell.element} {{ {function.body} "
                    f"return h == {hashes[number][0]}UL ? {matching} : {other}; }})")
        expected["binding:run"] = "holds" if rows_are_right else "violated"
    lines = ["#include <riffle/spec.hpp>", '#include "types.hpp"',
             *(f"constexpr auto c{index} = {cell.spec};" for index, cell in enumerate(made.cells)),
             "constexpr riffle::Spec generated{", *(f"    {item}," for item in [handler, *items]),
             *(f"    c{index}," for index in range(len(made.cells))), "};\n"]
    return "\n".join(lines), expected


def write_case(folder: Path, made: Design, spec: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in (("types.hpp", TYPES), ("a.cpp", handler_source(made)), ("spec.cpp", spec)):
        (folder / name).write_text(text)


def differences(tools: Tools, made: Design, hashes: Hashes) -> list[str]:
    spec, expected = spec_for(made, hashes)
    write_case(tools.folder / "specs", made, spec)
    try:
        cards = tools.riffle.check(tools.folder / "specs", ["spec.cpp", "a.cpp"])
    except RiffleFailure as failure:
        return [" ".join(str(failure).split())]
    return [f"{name}={cards[name].verdict}:{cards[name].reason}" for name, verdict in expected.items()
            if cards[name].verdict != verdict]


def run(tools: Tools, seeds: Sequence[int], keep: Optional[Path] = None) -> bool:
    designs = [design(seed) for seed in seeds]
    native = run_natively(tools, designs)
    totals: Counter[str] = Counter()
    for made in designs:
        wrong = differences(tools, made, native[made.name])
        totals["agree" if not wrong else "open" if all("=inconclusive:" in one for one in wrong) else "differ"] += 1
        if wrong:
            print(made.name, *wrong, flush=True)
        if wrong and keep:
            write_case(keep / made.name, made, spec_for(made, native[made.name])[0])
    planted = {number: [value ^ 1 << 63 for value in seen] for number, seen in native[designs[0].name].items()}
    noticed = any("=violated:" in one for one in differences(tools, designs[0], planted))
    print(f"{totals['agree']} specs agree, {totals['open']} are inconclusive, {totals['differ']} differ"
          + "; wrong hashes pass too" * (not noticed))
    return noticed and not totals["differ"] and totals["agree"] >= REQUIRED_SHARE * len(designs)


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--seeds", type=seed_range, nargs="+", required=True, metavar="FIRST[-LAST]")
    parser.add_argument("--keep", type=Path, help="save the source and spec of each program that differs here")
    options = parser.parse_args()
    with open_tools(options) as tools:
        passed = run(tools, [seed for seeds in options.seeds for seed in seeds], options.keep)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
