#!/usr/bin/env python3
"""Generates programs with frees, invalidations and missing locks, runs each natively under every schedule, and
compares what happened with riffle's `memory-safe` and `data-race-free`."""

import re
import sys
from collections import Counter
from pathlib import Path
from typing import Optional, Sequence

from differential import Result, passes
from generator.memory_programs import PRELUDE, generate
from generator.model import Program
from native_runs import Behaviour
from riffle_runs import DATA_RACE_FREE, MEMORY_SAFE, Card, RiffleFailure
from scenarios import start_handlers
from tools import Tools, open_tools, option_parser, seed_range

# Programs in one file share the cost of compiling, natively and in riffle.
BATCH = 20


def scenario(program: Program) -> str:
    # A stack slot is used again, and the runtime sees no end of a scope. So a shared local moves to the heap.
    source = re.sub(r"Item (l\d+)\((\d)\);", r"const auto \1_home = std::make_unique<Item>(\2); Item& \1 = *\1_home;",
                    program.source)
    source = re.sub(r"std::vector(?=<int> \w+\{1, 2\}; bool \w+_has_room)", "std::contiguous_vector", source)
    return "\n".join([f"namespace {program.name} {{ namespace std = ::strict; }}", source,
                      f"namespace {program.name} {{", "Service* services;" * program.is_class,
                      f'extern "C" void run_{program.name}() {{', "native::check_memory();",
                      "services = new Service[1];" * program.is_class, *start_handlers(program), "}", "}", ""])


def run_natively(tools: Tools, programs: Sequence[Program]) -> list[Behaviour]:
    text = PRELUDE + '#include "strict_library.hpp"\n' + "".join(map(scenario, programs))
    return list(tools.native.run(text, [f"run_{each.name}" for each in programs]).values())


def specs(program: Program) -> str:
    scope = f"{program.name}::{'Service::' * program.is_class}"
    items = [f'riffle::handler("{scope}{each.name}").args(riffle::instance_index).instances({each.instances})'
             + f'.after("{scope}{each.after}")' * bool(each.after) for each in program.handlers]
    listed = ", ".join(items + program.world)
    return (f"constexpr riffle::Spec {program.name}_spec{{{listed}}};\n"
            f"constexpr riffle::Spec {program.name}_in_order{{{listed}, riffle::assume_sequential_consistency()}};\n")


def write_cases(folder: Path, programs: Sequence[Program]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "a.cpp").write_text(PRELUDE + "".join(each.source for each in programs))
    (folder / "spec.cpp").write_text("#include <riffle/spec.hpp>\n" + "".join(map(specs, programs)))


def violations(native: Behaviour) -> dict[str, Optional[bool]]:
    """By card. None where either verdict is right."""
    fails_racing = native.has("racing-memory-error")
    # A race on a container or an owner may tear it, which indivisible native calls cannot show.
    may_tear = native.has("structure-race")
    # The access at which a run ends never takes place, so it need not count as a race.
    return {MEMORY_SAFE: native.has("memory-error") or fails_racing or (None if may_tear else False),
            DATA_RACE_FREE: native.has("race") or (None if fails_racing else False)}


def compare(native: Behaviour, cards: dict[str, Card]) -> Result:
    expected = violations(native)
    for result, verdict, natively_violated in (("false-holds", "holds", True), ("false-alarm", "violated", False)):
        wrong = [name for name in expected if expected[name] is natively_violated and cards[name].verdict == verdict]
        if wrong:
            return Result(result, " ".join(wrong))
    if reasons := {cards[name].reason for name in expected if cards[name].verdict == "inconclusive"}:
        return Result("inconclusive", " ".join(sorted(reasons)))
    return Result("same")


def check(tools: Tools, program: Program) -> dict[str, Card]:
    """The program must be among those that `write_cases` last put in the folder."""
    def check_spec(name: str) -> dict[str, Card]:
        return tools.riffle.check(tools.folder, ["spec.cpp", "a.cpp", "--spec", f"{program.name}_{name}"])

    cards = check_spec("spec")
    # riffle promises no safety where accesses may be reordered. Native runs keep their order, so ask again for that.
    if cards[MEMORY_SAFE].reason in ("data-race", "weak-memory"):
        cards[MEMORY_SAFE] = check_spec("in_order")[MEMORY_SAFE]
    return cards


def judge(tools: Tools, program: Program, native: Behaviour) -> Result:
    if native.has("crash") or native.has("unsupported"):
        return Result("native-failed")
    if native.has("too-large"):
        return Result("too-large")
    try:
        return compare(native, check(tools, program))
    except RiffleFailure as failure:
        return Result("riffle-failed", " ".join(str(failure).split()))


def run(tools: Tools, seeds: Sequence[int], keep: Optional[Path] = None, verbose: bool = False) -> bool:
    totals: Counter[str] = Counter()
    faults: Counter[str] = Counter()
    for first in range(0, len(seeds), BATCH):
        programs = [generate(seed) for seed in seeds[first:first + BATCH]]
        write_cases(tools.folder, programs)
        for program, native in zip(programs, run_natively(tools, programs)):
            result = judge(tools, program, native)
            totals[f"inconclusive ({result.detail})" if result.verdict == "inconclusive" else result.verdict] += 1
            found = [f"{'violate' if violated else 'leave open'} {name}"
                     for name, violated in violations(native).items() if violated is not False]
            faults.update(found or ["are correct"])
            if verbose or result.verdict != "same":
                print(program.name, result.verdict, result.detail, f"[{' '.join(native.reports)}]", flush=True)
            if keep and result.verdict != "same":
                write_cases(keep / program.name, [program])
    print("Natively,", ", ".join(f"{count} {fault}" for fault, count in faults.most_common()))
    print(", ".join(f"{count} {verdict}" for verdict, count in totals.most_common()))
    return passes(totals)


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--seeds", type=seed_range, nargs="+", required=True, metavar="FIRST[-LAST]")
    parser.add_argument("--keep", type=Path, help="save the source and spec of each program that differs here")
    parser.add_argument("--verbose", action="store_true", help="print a line for every program")
    options = parser.parse_args()
    with open_tools(options) as tools:
        passed = run(tools, [seed for seeds in options.seeds for seed in seeds], options.keep, options.verbose)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
