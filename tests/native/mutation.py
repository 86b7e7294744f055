#!/usr/bin/env python3
"""Mutates correct programs, and checks that riffle is never clean where native runs show a violation."""

import random
import shutil
import sys
from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Iterator, Sequence

from differential import check, run_natively
from fixture_list import FIXTURES, Fixture
from generator.model import Program
from generator.programs import generate
from mutators import MUTATORS, Mutant
from native_runs import Behaviour
from probes import probes
from riffle_runs import DATA_RACE_FREE, MEMORY_SAFE, Card
from tools import Tools, open_tools, option_parser, seed_range

HERE = Path(__file__).resolve().parent
FAILURES = ("violation", "assertion", "deadlock", "crash")
# Shares of the mutants that fail natively. `only-crashes` is for a crash that no card reports.
REQUIRED_SHARE = 0.8
CEILINGS = {"missed": 0, "original-violated": 0, "only-crashes": 0.05, "original-inconclusive": 0.1}
# What is counted for a mutant: where it came from, its kind, and its fate.
Outcome = tuple[str, str, str]


def fails(native: Behaviour) -> bool:
    return any(map(native.has, FAILURES))


def only_crashes(native: Behaviour) -> bool:
    return list(filter(native.has, FAILURES)) == ["crash"]


def undecided(native: Behaviour) -> bool:
    return native.has("too-large") or native.has("unsupported")


def spared(native: Behaviour) -> str:
    return "undecided" if undecided(native) else "harmless"


def without_memory_cards(cards: dict[str, Card]) -> dict[str, Card]:
    """A lost lock is nearly always a data race, and that card would hide a false `holds` on any other."""
    return {name: card for name, card in cards.items() if name not in (MEMORY_SAFE, DATA_RACE_FREE)}


def fate(cards: dict[str, Card], is_crash: bool = False) -> str:
    """Of a mutant that fails natively."""
    if not is_crash:
        cards = without_memory_cards(cards)
    if any(card.verdict == "violated" for card in cards.values()):
        return "caught"
    reasons = sorted({card.reason for card in cards.values() if card.verdict == "inconclusive"})
    return f"inconclusive ({' '.join(reasons)})" if reasons else "missed"


def run_fixture(tools: Tools, folder: Path, fixture: Fixture, source: str) -> Behaviour:
    scenario = HERE / "fixture_scenarios" / f"{Path(fixture.folder).name.replace('-', '_')}.hpp"
    text = f'#include "{folder / source}"\n#include "{scenario}"\n'
    return tools.native.run(text, ["scenario"])["scenario"]


def fixture_mutants(folder: Path, fixture: Fixture) -> Iterator[tuple[Path, Mutant]]:
    for path in [folder / fixture.correct, *sorted(folder.glob("*.hpp"))]:
        original = path.read_text()
        yield from ((path, mutant) for mutator in MUTATORS for mutant in mutator(original))
    for edit in fixture.edits:
        text = (folder / fixture.correct).read_text()
        for old, new in edit.replacements.items():
            if old not in text:
                sys.exit(f"{fixture.folder}/{fixture.correct} no longer contains {old!r}")
            text = text.replace(old, new)
        yield folder / fixture.correct, Mutant(edit.kind, 0, text)


def mutate_fixture(tools: Tools, fixture: Fixture) -> Iterator[Outcome]:
    folder = tools.folder / "fixture"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(HERE.parents[1] / "fixtures" / fixture.folder, folder)
    arguments = ["spec.cpp", fixture.correct, *fixture.arguments]
    correct = run_fixture(tools, folder, fixture, fixture.correct)
    if fails(correct) or undecided(correct):
        sys.exit(f"{fixture.folder}: the scenario does not pass {fixture.correct}: {sorted(correct.reports)}")
    if fixture.broken and not fails(run_fixture(tools, folder, fixture, fixture.broken)):
        sys.exit(f"{fixture.folder}: the scenario finds no fault in {fixture.broken}")
    if any(card.verdict != "holds" for card in without_memory_cards(tools.riffle.check(folder, arguments)).values()):
        sys.exit(f"{fixture.folder}: riffle is not clean on {fixture.correct}, so its mutants would prove nothing")
    for path, mutant in list(fixture_mutants(folder, fixture)):
        original = path.read_text()
        path.write_text(mutant.text)
        native = run_fixture(tools, folder, fixture, fixture.correct)
        result = fate(tools.riffle.check(folder, arguments), only_crashes(native)) if fails(native) else spared(native)
        path.write_text(original)
        yield f"{fixture.folder}/{path.name}:{mutant.line}", mutant.kind, result


def generated_mutants(program: Program) -> list[tuple[Mutant, Program]]:
    """At most one of each kind."""
    rng = random.Random(program.name)
    chosen = [rng.choice(mutants) for mutator in MUTATORS if (mutants := list(mutator(program.source)))]
    names = [f"{program.name}_{index}" for index in range(len(chosen))]
    return [(mutant, replace(program, name=name, source=mutant.text.replace(program.name, name)))
            for mutant, name in zip(chosen, names)]


def mutate_generated(tools: Tools, seeds: Sequence[int]) -> Iterator[Outcome]:
    """The property is that a program does only what its original did."""
    originals = [(program, native) for program, native in run_natively(tools, [generate(seed) for seed in seeds])
                 if not fails(native) and not undecided(native)]
    mutants = {program.name: generated_mutants(program) for program, _ in originals}
    behaviours = {program.name: native for program, native in
                  run_natively(tools, [program for each in mutants.values() for _, program in each])}
    for original, allowed in originals:
        spec = probes(original, allowed, against_each=False, closed=True)
        breaking = []
        for mutant, program in mutants[original.name]:
            native = behaviours[program.name]
            differs = any(set(native.of(label)) - set(allowed.of(label)) for label in ("end", "step"))
            if differs or fails(native):
                breaking.append((mutant, not differs and only_crashes(native)))
            else:
                yield f"{original.name}:{mutant.line}", mutant.kind, spared(native)
        cards = without_memory_cards(check(tools, original.source, spec)) if breaking else {}
        verdicts = {card.verdict for card in cards.values()}
        flaw = next((verdict for verdict in ("violated", "inconclusive") if verdict in verdicts), None)
        for mutant, is_crash in breaking:
            # Even where riffle cannot decide the original, it must not be clean on the mutant.
            result = fate(check(tools, mutant.text, spec), is_crash)
            if is_crash and result == "missed":
                result = "only-crashes"
            elif flaw and result != "missed":
                result = f"original-{flaw}"
            yield f"{original.name}:{mutant.line}", mutant.kind, result


def passes(totals: Counter[str]) -> bool:
    failing = totals.total() - totals["harmless"] - totals["undecided"]
    return (totals["caught"] >= max(1, REQUIRED_SHARE * failing) and totals["undecided"] <= totals.total() / 10
            and all(totals[result] <= ceiling * failing for result, ceiling in CEILINGS.items()))


def run(tools: Tools, fixtures: Sequence[str], seeds: Sequence[int]) -> bool:
    runs = [mutate_fixture(tools, fixture) for fixture in FIXTURES
            if any(text in f"fixtures/{fixture.folder}" for text in fixtures)]
    totals: Counter[str] = Counter()
    for place, kind, result in chain(*runs, mutate_generated(tools, seeds)):
        print(place, kind, result, flush=True)
        totals[result] += 1
    print(", ".join(f"{count} {result}" for result, count in totals.most_common()))
    return passes(totals)


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--fixtures", nargs="+", default=[], metavar="TEXT", help="those whose path has this text")
    parser.add_argument("--seeds", type=seed_range, nargs="+", default=[], metavar="FIRST[-LAST]")
    options = parser.parse_args()
    with open_tools(options) as tools:
        passed = run(tools, options.fixtures, [seed for seeds in options.seeds for seed in seeds])
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
