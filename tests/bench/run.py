#!/usr/bin/env python3
"""Times riffle beside Spin on the workloads of fixtures/bench, and prints Markdown tables."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
# Spin's fastest exact settings on these models, from which its own reduction removes little.
PAN_FLAGS = ["-O2", "-w", "-DNOBOUNDCHECK", "-DMEMLIM=16000", "-DNOREDUCE", "-DMURMUR"]
SAFETY_FLAGS = ["-DSAFETY", "-DNOFAIR", "-DNOCOMP"]


@dataclass
class Workload:
    name: str
    tier: str
    size: int
    rounds: int
    table_bits: int
    liveness: bool = False


@dataclass
class Run:
    seconds: float
    mebibytes: float
    output: str = ""
    search_seconds: float = 0
    states: int = 0


def run(command: list[str], folder: Path, environment: Optional[dict[str, str]] = None, worst_exit: int = 0) -> Run:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        with subprocess.Popen(command, cwd=folder, stdout=output, env={**os.environ, **(environment or {})}) as child:
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - start
        output.seek(0)
        if not 0 <= child.returncode <= worst_exit:
            sys.exit(f"{' '.join(command)} failed in {folder}:\n{output.read()[-1000:]}")
        return Run(seconds, usage.ru_maxrss / 1024, output.read())


def spin(load: Workload) -> Run:
    model = FIXTURES / "bench" / load.name / "model.pml"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        building = run(["spin", f"-DN={load.size}", f"-DK={load.rounds}", "-a", str(model)], folder).seconds
        flags = PAN_FLAGS + (["-DNFAIR=3"] if load.liveness else SAFETY_FLAGS)
        building += run(["gcc", *flags, "-o", "pan", "pan.c"], folder).seconds
        mode = ["-a", "-f", "-m20000000"] if load.liveness else ["-m5000000" if load.tier == "own" else "-m10000"]
        huge_pages = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
        result = run(["./pan", "-n", f"-w{load.table_bits}", *mode], folder, huge_pages)
    stored = re.search(r"(\S+) states, stored", result.output)
    if not stored or "errors: 0" not in result.output or re.search("too small|not completed", result.output):
        sys.exit(f"Spin did not finish {load.name}:\n{result.output}")
    return Run(building + result.seconds, result.mebibytes, "", result.seconds, int(float(stored[1])))


def riffle(program: Path, load: Workload, *options: str) -> Run:
    result = run([str(program), "check", "spec.cpp", "handlers.cpp", "--require-all", "--no-cache", "--stats",
                  "--output", "-", *options, "--", f"-DSIZE={load.size}", f"-DROUNDS={load.rounds}"],
                 FIXTURES / "bench" / load.name)
    artifact = json.loads(result.output)
    return Run(result.seconds, result.mebibytes, "", artifact["timing"]["searchSeconds"],
               artifact["exploration"]["states"])


def median_of(times: int, measure: Callable[[], Run]) -> Run:
    return sorted((measure() for _ in range(times)), key=lambda one: one.seconds)[(times - 1) // 2]


def compare(program: Path, loads: list[Workload], times: int) -> None:
    print("| Workload | riffle | Spin | Ratio | Search on 2 jobs against 1 | Unreduced search on 1 job against Spin's "
          "| riffle's states | Spin's states | riffle's memory | Spin's memory |\n" + "|---" * 10 + "|")
    ratios = []
    for load in loads:
        theirs = median_of(times, lambda: spin(load))
        ours = median_of(times, lambda: riffle(program, load, "--jobs", "2"))
        alone = median_of(times, lambda: riffle(program, load, "--jobs", "1"))
        raw = "-"
        if load.tier == "large":
            whole = median_of(times, lambda: riffle(program, load, "--jobs", "1", "--no-reduction"))
            raw = f"{theirs.search_seconds / whole.search_seconds:.1f}"
        ratios.append(theirs.seconds / ours.seconds)
        print(f"| `{load.name}` | {ours.seconds:.2f} s | {theirs.seconds:.2f} s | {ratios[-1]:.1f} "
              f"| {alone.search_seconds / ours.search_seconds:.1f} | {raw} | {ours.states:,} | {theirs.states:,} "
              f"| {ours.mebibytes:.0f} MiB | {theirs.mebibytes:.0f} MiB |", flush=True)
    print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.1f}.\n")


def recheck(program: Path, times: int) -> None:
    runs: dict[str, list[float]] = {}
    for _ in range(times):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(shutil.copytree(FIXTURES / "acceptance/objects/httplib-routes", Path(name) / "case"))
            source = folder / "racy.cpp"
            for label in ["With `--no-cache`", "With an empty cache", "Nothing changed", "A handler edited"]:
                if "edited" in label:
                    source.write_text(source.read_text().replace("409", "412"))
                command = [str(program), "check", "spec.cpp", "racy.cpp", *re.findall("--no-cache", label), "--",
                           "-DSPDLOG_SHARED_LIB", "-DSPDLOG_COMPILED_LIB", "-DSPDLOG_FMT_EXTERNAL"]
                runs.setdefault(label, []).append(run(command, folder, {"XDG_CACHE_HOME": name}, 1).seconds)
    print("| Run | Time |\n|---|---|")
    for label, seconds in runs.items():
        print(f"| {label} | {statistics.median(seconds):.2f} s |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("riffle", type=Path)
    parser.add_argument("only", nargs="*", help="tiers or workloads, or 'cache'; default: all")
    parser.add_argument("--runs", type=int, default=3, help="the median is shown")
    arguments = parser.parse_args()
    program = arguments.riffle.resolve()
    loads = [Workload(**entry) for entry in json.loads((FIXTURES / "bench/workloads.json").read_text())]
    for tier in ["large", "small", "own"]:
        chosen = [load for load in loads
                  if load.tier == tier and (not arguments.only or {tier, load.name} & set(arguments.only))]
        if chosen:
            print(f"## {tier}\n")
            compare(program, chosen, arguments.runs)
    if not arguments.only or "cache" in arguments.only:
        recheck(program, arguments.runs)


if __name__ == "__main__":
    main()
