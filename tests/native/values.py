#!/usr/bin/env python3
"""Generates programs with unknown integers, and compares riffle's verdicts with native runs of every value."""

import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence

from generator.arithmetic import Program, generate
from native_runs import RUNTIME
from riffle_runs import RiffleFailure
from tools import Tools, open_tools, option_parser, seed_range

# Of all programs. The rest may have inconclusive cards, but no wrong ones.
REQUIRED_SHARE = 0.95
# Only a backstop. The solver counts its own effort, so a slow machine must not change a verdict.
SECONDS = 120
PROGRAMS_AT_ONCE = 100


@dataclass(frozen=True)
class End:
    x: int
    y: int
    reached: bool


def native_source(program: Program) -> str:
    unknowns = [program.x, *(handler.argument for handler in program.handlers)]
    starts = [f"{each.type}({each.type.literal(each.low)} + offsets[{index}])" for index, each in enumerate(unknowns)]
    lines = [f"struct {program.name} {{", f"{program.x.type} x; every_value::Atomic<{program.y}> y;",
             f"every_value::Queue<{program.queued}> queue;" if program.queued else ""]
    lines += [f"{each.argument.type} a{index}; {each.kept} kept{index} = 0;"
              for index, each in enumerate(program.handlers)]
    lines += [f"explicit {program.name}(const int* offsets) : x({starts[0]})",
              *(f", a{index}({start})" for index, start in enumerate(starts[1:])), "{}",
              "bool run(int handler, int section) {"]
    lines += [f"if (handler == {index} && section == {number}) {{"
              f" auto a = a{index}; auto& kept = kept{index}; {section} return true; }}"
              for index, each in enumerate(program.handlers) for number, section in enumerate(each.sections)]
    counts = ", ".join(str(each.high - each.low + 1) for each in unknowns)
    name = program.name
    return "\n".join([*lines, "return false; } };",
                      f'void run_{name}() {{ every_value::report<{name}, {counts}>("{name}"); }}\n'])


def run_natively(tools: Tools, programs: Sequence[Program]) -> dict[str, list[End]]:
    source, binary = tools.folder / "values.cpp", tools.folder / "values"
    calls = "".join(f"run_{each.name}();\n" for each in programs)
    source.write_text("".join(['#include "every_value.hpp"\n', *map(native_source, programs),
                               f"int main() {{\n{calls}}}\n"]))
    subprocess.run([tools.native.compiler, "-std=c++20", "-O1", "-w", "-fsanitize=undefined",
                    "-fsanitize-trap=undefined", f"-I{RUNTIME}", source, "-o", binary], check=True)
    ends: dict[str, list[End]] = defaultdict(list)
    for line in subprocess.run([binary], stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines():
        name, x, y, reached = line.split()
        ends[name].append(End(int(x), int(y), reached == "1"))
    return ends


def handler_source(program: Program) -> str:
    lines = ["#include <atomic>", "#include <cstdint>", "#include <deque>", "#include <mutex>",
             f"std::mutex mutex; {program.x.type} x; std::atomic<{program.y}> y;",
             f"std::deque<{program.queued}> queue;" if program.queued else ""]
    for index, handler in enumerate(program.handlers):
        lines += [f"void h{index}({handler.argument.type} a) {{", f"  {handler.kept} kept = 0;",
                  *(f"  {{ std::lock_guard lock(mutex); {section} }}" for section in handler.sections), "}"]
    return "\n".join([*lines, ""])


def spec_source(program: Program, ends: Sequence[End]) -> str:
    x, y = program.x.type, program.y
    items = [f'riffle::handler("h{index}").instances(1).args({handler.argument.between()})'
             for index, handler in enumerate(program.handlers)]
    items += [f'riffle::at_end("end{index}", riffle::cells(x, y), []({x} x, {y} y) '
              f"{{ return x != {x.literal(end.x)} || y != {y.literal(end.y)}; }})" for index, end in enumerate(ends)]
    return "\n".join(["#include <riffle/spec.hpp>", "#include <cstdint>", "namespace generated {",
                      f'constexpr auto x = riffle::cell<{x}>("x").initially({program.x.between()});',
                      f'constexpr auto y = riffle::cell<{y}>("y");', "constexpr riffle::Spec spec{",
                      *(f"    {item}," for item in items), "    riffle::closed_world()};", "}\n"])


def write_case(folder: Path, program: Program, ends: Sequence[End]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "code.cpp").write_text(handler_source(program))
    (folder / "spec.cpp").write_text(spec_source(program, ends))


def differences(tools: Tools, program: Program, ends: Sequence[End]) -> list[str]:
    write_case(tools.folder / "value", program, ends)
    try:
        cards = tools.riffle.check(tools.folder / "value", ["spec.cpp", "code.cpp", "--", "-w"], SECONDS)
    except RiffleFailure as failure:
        return [" ".join(str(failure).split())]
    expected = {f"end{index}": "violated" if end.reached else "holds" for index, end in enumerate(ends)}
    return [f"{name}={card.verdict}:{card.reason}" for name, card in cards.items()
            if card.verdict != expected.get(name, "holds")]


def run(tools: Tools, seeds: Sequence[int], keep: Optional[Path] = None) -> bool:
    totals: Counter[str] = Counter()
    noticed = False
    for first in range(0, len(seeds), PROGRAMS_AT_ONCE):
        programs = [generate(seed) for seed in seeds[first:first + PROGRAMS_AT_ONCE]]
        native = run_natively(tools, programs)
        for program in programs:
            ends = native[program.name]
            wrong = differences(tools, program, ends)
            totals["agree" if not wrong else "open" if all("=inconclusive:" in one for one in wrong) else "differ"] += 1
            if wrong:
                print(program.name, *wrong, flush=True)
            if wrong and keep:
                write_case(keep / program.name, program, ends)
            if not wrong and not noticed:
                planted = [End(end.x, end.y, not end.reached) for end in ends]
                noticed = len(differences(tools, program, planted)) == len(ends)
    print(f"{totals['agree']} programs agree on every value, {totals['open']} are inconclusive, "
          f"{totals['differ']} differ" + "; wrong ends pass too" * (not noticed))
    return noticed and not totals["differ"] and totals["agree"] >= REQUIRED_SHARE * len(seeds)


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
