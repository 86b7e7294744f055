"""Compiles scenarios with ThreadSanitizer's instrumentation, and runs them under every schedule."""

import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Sequence

from generator.support import HEADER_TIERS, includes

RUNTIME = Path(__file__).resolve().parent / "runtime"
MAX_STATES = 40_000
# Without the -mllvm option, the read in `x += 1` gets no hook. The last macro selects the runtime's kind of semaphore.
COMPILE_FLAGS = ["-std=c++20", "-O0", "-w", "-fPIC", "-fsanitize=thread", "-fno-access-control", f"-I{RUNTIME}",
                 "-mllvm", "-tsan-instrument-read-before-write", "-D_GLIBCXX_ASSERTIONS",
                 "-D_GLIBCXX_USE_POSIX_SEMAPHORE"]
LINK_FLAGS = ["-shared", "-fno-sanitize-link-runtime", "-fuse-ld=lld-19", "-Wl,-Bsymbolic,-z,norelro"]

Numbers = tuple[int, ...]


class CompileError(Exception):
    pass


@dataclass
class Behaviour:
    """All that some schedule did: for each label that was reported, the numbers that came with it."""
    reports: dict[str, set[Numbers]] = field(default_factory=lambda: defaultdict(set))

    def has(self, label: str) -> bool:
        return bool(self.reports.get(label))

    def of(self, label: str) -> list[Numbers]:
        return sorted(self.reports.get(label, ()))


class NativeRunner:
    def __init__(self, explorer: Path, compiler: str, folder: Path) -> None:
        self.explorer, self.compiler, self.folder = explorer, compiler, folder
        folder.mkdir(parents=True, exist_ok=True)
        prelude, self.precompiled = folder / "prelude.hpp", folder / "prelude.pch"
        if not self.precompiled.exists():
            prelude.write_text(includes(len(HEADER_TIERS) - 1))
            self.compile("-fpch-instantiate-templates", "-xc++-header", str(prelude), "-o", str(self.precompiled))

    def compile(self, *arguments: str) -> None:
        result = subprocess.run([self.compiler, *COMPILE_FLAGS, *arguments], capture_output=True, text=True)
        if result.returncode != 0:
            raise CompileError(result.stderr)

    def run(self, text: str, scenarios: Sequence[str]) -> dict[str, Behaviour]:
        source, library = self.folder / "scenarios.cpp", self.folder / "scenarios.so"
        source.write_text(text)
        self.compile("-include-pch", str(self.precompiled), str(source), *LINK_FLAGS, "-o", str(library))
        output = subprocess.run([self.explorer, library, str(MAX_STATES), *scenarios], stdout=subprocess.PIPE,
                                text=True, check=True).stdout
        behaviours = {name: Behaviour() for name in scenarios}
        for line in output.splitlines():
            name, label, *numbers = line.split()
            behaviours[name].reports[label].add(tuple(map(int, numbers)))
        return behaviours
