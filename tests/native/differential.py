#!/usr/bin/env python3
"""Generates programs, runs each natively under every schedule, and compares the outcomes with riffle's."""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Optional, Sequence

from generator.model import Program
from generator.programs import generate
from native_runs import Behaviour
from probes import Probes, compare, probes
from riffle_runs import Card, RiffleFailure
from scenarios import scenario
from tools import Tools, open_tools, option_parser, seed_range

# Programs in one native library share the cost of instantiating templates.
BATCH = 20
MAX_UNSLICED_STATES = 200_000
FAULTS = ("false-holds", "false-alarm", "slice-differs", "riffle-failed", "native-failed")
# Of all programs, so that neither inconclusive cards nor programs that are too large can excuse the rest.
REQUIRED_SHARE = 0.85


@dataclass(frozen=True)
class Result:
    verdict: str
    detail: str = ""


def run_natively(tools: Tools, programs: Sequence[Program]) -> Iterator[tuple[Program, Behaviour]]:
    for first in range(0, len(programs), BATCH):
        batch = programs[first:first + BATCH]
        names = [f"run_{each.name}" for each in batch]
        yield from zip(batch, tools.native.run("".join(map(scenario, batch)), names).values())


def write_case(folder: Path, source: str, expected: Probes) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "a.cpp").write_text(source)
    (folder / "spec.cpp").write_text(expected.spec)


def check(tools: Tools, source: str, expected: Probes, *options: str) -> dict[str, Card]:
    # riffle keeps one preamble for each path, so each set of includes gets a folder.
    folder = tools.folder / f"includes-{source.count('#include')}"
    write_case(folder, source, expected)
    return tools.riffle.check(folder, ["spec.cpp", "a.cpp", *options])


def changed_by_slice(sliced: dict[str, Card], whole: dict[str, Card]) -> list[str]:
    """The whole program may be too large to search, but must not otherwise lose or change a verdict."""
    return [f"{name}={whole[name].verdict}:{whole[name].reason}" for name, card in sliced.items()
            if card.verdict not in ("inconclusive", whole[name].verdict) and whole[name].reason != "budget"]


def judge_cards(tools: Tools, program: Program, native: Behaviour, closed: bool) -> Result:
    expected = probes(program, native, closed=closed)
    cards = check(tools, program.source, expected)
    comparison = compare(expected, native, cards)
    if comparison.false_holds:
        return Result("false-holds", " ".join(comparison.false_holds + comparison.false_alarms))
    # A helper behind a dead branch is code that no handler reaches. riffle lets that run first and no native run does,
    # so where it may be the cause, the program has to agree in a closed world.
    guessing = all(cards[card].guessed for card in comparison.false_alarms)
    if not closed and guessing and (comparison.false_alarms or comparison.inconclusive):
        return judge_cards(tools, program, native, closed=True)
    if comparison.false_alarms:
        return Result("false-alarm", " ".join(comparison.false_alarms))
    whole = check(tools, program.source, expected, "--no-slice", "--max-states", str(MAX_UNSLICED_STATES))
    if changed := changed_by_slice(cards, whole):
        return Result("slice-differs", " ".join(changed))
    if comparison.inconclusive:
        return Result("inconclusive", " ".join(sorted(set(comparison.inconclusive.values()))))
    return Result("same")


def judge(tools: Tools, program: Program, native: Behaviour) -> Result:
    if native.has("crash") or native.has("unsupported"):
        return Result("native-failed")
    if native.has("too-large"):
        return Result("too-large")
    try:
        return judge_cards(tools, program, native, closed=False)
    except RiffleFailure as failure:
        return Result("riffle-failed", " ".join(str(failure).split()))


def passes(totals: Counter[str]) -> bool:
    return totals["same"] >= max(1, REQUIRED_SHARE * totals.total()) and not any(totals[fault] for fault in FAULTS)


def run(tools: Tools, seeds: Sequence[int], keep: Optional[Path] = None, verbose: bool = False) -> bool:
    totals: Counter[str] = Counter()
    for program, native in run_natively(tools, [generate(seed) for seed in seeds]):
        result = judge(tools, program, native)
        totals[f"inconclusive ({result.detail})" if result.verdict == "inconclusive" else result.verdict] += 1
        if verbose or result.verdict != "same":
            facts = [f"{label}s={len(native.of(label))}" for label in ("end", "step", "deadlock", "assertion")]
            facts += [f"states={count}" for count, in native.of("states")]
            print(program.name, result.verdict, f"[{' '.join(facts)}]", result.detail, flush=True)
        if keep and result.verdict not in ("same", "too-large"):
            write_case(keep / program.name, program.source, probes(program, native))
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
