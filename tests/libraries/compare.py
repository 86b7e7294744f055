#!/usr/bin/env python3
"""Runs sequences of library operations natively, and has riffle prove that each makes the same observations."""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator, Optional, Sequence

from programs import (FAMILIES, FLAGS, STANDARD, THIRD_PARTY, Case, checked_source, generate, native_source,
                      package_flags, spec)
from riffle_runs import RiffleFailure, RiffleRunner
from tools import seed_range

LIBRARIES = ("libstdc++", "libc++")
FAULTS = ("false-alarm", "lost-run", "riffle-failed")
# Scripts in one program share the cost of its headers.
BATCH = 6


@dataclass
class Comparison:
    riffle: RiffleRunner
    compiler: str
    folder: Path
    library: str

    def flags(self, cases: Sequence[Case]) -> list[str]:
        return [*FLAGS, f"-stdlib={self.library}", *package_flags(cases, "--cflags-only-I")]

    def observe(self, cases: Sequence[Case]) -> list[Case]:
        (self.folder / "native.cpp").write_text(native_source(cases))
        links = [*package_flags(cases, "--libs"), *(link for case in cases for link in case.script.links)]
        subprocess.run([self.compiler, *self.flags(cases), "-DNATIVE", "-w", "native.cpp", "-o", "native", *links],
                       cwd=self.folder, check=True)
        output = subprocess.run([self.folder / "native"], check=True, capture_output=True, text=True, timeout=20).stdout
        return [replace(case, observed=tuple(map(int, line.split())))
                for case, line in zip(cases, output.splitlines(), strict=True)]

    def write(self, folder: Path, cases: Sequence[Case], shared: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "code.cpp").write_text(checked_source(cases, shared))
        (folder / "spec.cpp").write_text(spec(cases, shared))

    def judge(self, cases: Sequence[Case], shared: bool) -> Iterator[tuple[Case, str, str]]:
        """A verdict other than `same` comes from a program of its own, since a gap in one script spoils them all."""
        self.write(self.folder, cases, shared)
        try:
            cards = self.riffle.check(self.folder, ["spec.cpp", "code.cpp", "--", *self.flags(cases)])
            doubts = " ".join(f"{name}:{card.reason}" for name, card in cards.items() if card.verdict != "holds")
        except RiffleFailure as failure:
            cards, doubts = {}, " ".join(str(failure).split())
        if not doubts:
            yield from ((case, "same", "") for case in cases)
        elif len(cases) > 1:
            ended = [case for case in cases if cards and cards[case.name].verdict == "holds"]
            groups = [[case] for case in cases if case not in ended]
            groups += [ended] if groups else [ended[::2], ended[1::2]]
            for group in filter(None, groups):
                yield from self.judge(group, shared)
        else:
            violated = {name for name, card in cards.items() if card.verdict == "violated"}
            yield cases[0], ("riffle-failed" if not cards else "false-alarm" if violated - {cases[0].name}
                             else "lost-run" if violated else "undecided"), doubts


def notices_a_difference(comparison: Comparison) -> bool:
    """The check itself must be able to fail."""
    case, = comparison.observe([generate("coroutines", 1)])
    wrong = replace(case, observed=(*case.observed[:-1], case.observed[-1] + 1))
    return [verdict for _, verdict, _ in comparison.judge([wrong], False)] == ["false-alarm"]


def run(comparison: Comparison, cases: Sequence[Case], keep: Optional[Path], totals: dict[bool, Counter[str]]) -> None:
    # Asio's headers are slow to compile, so its scripts keep to themselves.
    for part in ([case for case in cases if ("asio.hpp" in case.script.headers) == slow] for slow in (False, True)):
        for first in range(0, len(part), BATCH):
            batch = comparison.observe(part[first:first + BATCH])
            for shared, counts in totals.items():
                for case, verdict, detail in comparison.judge(batch, shared):
                    counts[verdict] += 1
                    name = f"{case.name}-{comparison.library}-{'shared' if shared else 'local'}"
                    if verdict != "same":
                        print(name, case.script.subject, verdict, detail, flush=True)
                    if verdict != "same" and keep:
                        comparison.write(keep / name, [case], shared)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("riffle", type=Path)
    parser.add_argument("--seeds", type=seed_range, required=True, metavar="FIRST[-LAST]")
    parser.add_argument("--third-party", action="store_true", help="their families, with libstdc++, which they link")
    parser.add_argument("--families", nargs="+", choices=FAMILIES)
    parser.add_argument("--libraries", nargs="+", choices=LIBRARIES)
    parser.add_argument("--only-local", action="store_true", help="leave out the variant on shared globals")
    parser.add_argument("--local", type=float, default=0.8, help="the share on locals that must be decided")
    parser.add_argument("--shared", type=float, default=0.5, help="the same on shared globals")
    parser.add_argument("--compiler", default="clang++-19")
    parser.add_argument("--keep", type=Path, help="save the source and spec of each script that is not the same here")
    options = parser.parse_args()
    families = options.families or [one.__name__ for one in (THIRD_PARTY if options.third_party else STANDARD)]
    libraries = options.libraries or LIBRARIES[:1 if options.third_party else None]
    cases = [generate(family, seed) for family in families for seed in options.seeds]
    totals: dict[bool, Counter[str]] = {shared: Counter() for shared in (False, True)[:1 if options.only_local else 2]}
    with tempfile.TemporaryDirectory() as scratch:
        riffle = RiffleRunner(options.riffle.resolve(), Path(scratch) / "cache")
        comparisons = [Comparison(riffle, options.compiler, Path(scratch), library) for library in libraries]
        passed = notices_a_difference(comparisons[0])
        if not passed:
            print("a planted difference went unnoticed")
        for comparison in comparisons:
            run(comparison, cases, options.keep, totals)
    for shared, counts in totals.items():
        print("shared:" if shared else "local:", ", ".join(f"{count} {name}" for name, count in counts.most_common()))
        decided = counts["same"] >= (options.shared if shared else options.local) * sum(counts.values())
        passed = passed and decided and not any(counts[fault] for fault in FAULTS)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
