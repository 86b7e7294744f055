"""The options that every driver takes, and the two runners that they describe."""

import argparse
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from native_runs import NativeRunner
from riffle_runs import RiffleRunner


@dataclass
class Tools:
    native: NativeRunner
    riffle: RiffleRunner
    # For the files that riffle checks.
    folder: Path


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def option_parser(description: object) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=str(description))
    parser.add_argument("riffle", type=Path)
    parser.add_argument("explorer", type=Path, help="the native runtime, riffle_explore")
    parser.add_argument("--compiler", default="clang++-19")
    parser.add_argument("--scratch", type=Path, help="keep precompiled headers and riffle's cache here between runs")
    return parser


@contextmanager
def open_tools(options: argparse.Namespace) -> Iterator[Tools]:
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (options.scratch or Path(temporary)).resolve()
        (scratch / "check").mkdir(parents=True, exist_ok=True)
        yield Tools(NativeRunner(options.explorer.resolve(), options.compiler, scratch / "native"),
                    RiffleRunner(options.riffle.resolve(), scratch / "cache"), scratch / "check")
