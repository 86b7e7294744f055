"""Turns scripts into a native program, or into the source and the spec that riffle checks."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Callable, Sequence

from families import containers, library_locks, library_values, tasks, values
from families.sequence import Script

Family = Callable[[Random], Script]
STANDARD: tuple[Family, ...] = (containers.sequence, containers.table, containers.adaptor, values.string,
                                values.pointers, values.function, values.futures, tasks.coroutines, tasks.asio)
THIRD_PARTY: tuple[Family, ...] = (
    library_values.abseil_tables, library_values.abseil_statuses, library_locks.abseil_locks, library_values.json,
    library_values.protobuf, library_locks.libuv, library_locks.glib, library_values.boost_values,
    library_locks.boost_locks, library_values.tbb_containers, library_locks.tbb_locks, library_locks.poco)
FAMILIES = {family.__name__: family for family in STANDARD + THIRD_PARTY}

# Asio 1.22 does not recognize Clang 19's coroutines, or libc++'s C++20.
FLAGS = ("-std=c++20", f"-I{Path(__file__).resolve().parent}", "-DASIO_HAS_CO_AWAIT", "-DASIO_HAS_STD_COROUTINE",
         "-DASIO_HAS_STD_INVOKE_RESULT")


@dataclass(frozen=True)
class Case:
    name: str
    script: Script
    observed: tuple[int, ...] = ()


def generate(family: str, seed: int) -> Case:
    return Case(f"{family}_{seed}", FAMILIES[family](Random(f"{family} {seed}")))


def package_flags(cases: Sequence[Case], kind: str) -> list[str]:
    """`kind` is an option of pkg-config. A package's headers are the system's."""
    packages = sorted({package for case in cases for package in case.script.packages})
    words = subprocess.check_output(["pkg-config", kind, *packages], text=True).split() if packages else []
    return [word.replace("-I", "-isystem", 1) if word.startswith("-I") else word for word in words]


def includes(cases: Sequence[Case]) -> str:
    headers = sorted({header for case in cases for header in case.script.headers})
    return '#include "observe.hpp"\n' + "".join(f"#include <{header}>\n" for header in ["mutex", *headers])


def definition(case: Case, shared: bool) -> str:
    script = case.script
    outside, inside = (script.objects, "") if shared else ("", script.objects)
    return "\n".join([f"namespace {case.name} {{  // {script.subject}", script.support, outside,
                      "void steps(Observer& see) {", "alive = 0;", inside, *script.steps, "}",
                      f"bool always() {{ return {script.always}; }}" if shared else "", "}\n"])


def native_source(cases: Sequence[Case]) -> str:
    runs = "".join(f'{case.name}::steps(see); std::puts("");\n' for case in cases)
    definitions = "".join(definition(case, False) for case in cases)
    return includes(cases) + definitions + f"int main() {{ Observer see;\n{runs}}}"


def checked_source(cases: Sequence[Case], shared: bool) -> str:
    """One handler runs any one of the scripts. If their objects are shared, another looks at them under its lock."""
    text = includes(cases) + "".join(definition(case, shared) for case in cases)
    text += "static int ended;\nstatic std::mutex guard;\nvoid run(int which) {\nconst std::lock_guard lock(guard);\n"
    for index, case in enumerate(cases, 1):
        text += (f"if (which == {index}) {{ static constexpr long seen[]{{{', '.join(map(str, case.observed))}}};\n"
                 f"Observer see{{seen, {len(case.observed)}}}; {case.name}::steps(see);\n"
                 f"if (see.next != see.count) std::terminate(); ended = {index}; }}\n")
    looks = "".join(f"assert({case.name}::always());\n" for case in cases if shared)
    return text + f"}}\nvoid look() {{\nconst std::lock_guard lock(guard);\n{looks}}}\n"


def spec(cases: Sequence[Case], shared: bool) -> str:
    choices = ", ".join(str(index + 1) for index in range(len(cases)))
    items = [f'riffle::handler("::run").instances(1).args(riffle::one_of({choices}))']
    items += ['riffle::handler("::look").instances(1)'] if shared else []
    items += [f'riffle::reachable("{case.name}", ended, [](int which) {{ return which == {index}; }})'
              for index, case in enumerate(cases, 1)]
    return ('#include <riffle/spec.hpp>\nconstexpr auto ended = riffle::cell<int>("::ended");\n'
            "constexpr riffle::Spec libraries{\n" + ",\n".join(items) + "};\n")
