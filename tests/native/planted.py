"""Shows that the evidence can fail: native runs give known answers, and a planted difference is reported."""

from collections import Counter
from dataclasses import dataclass, replace

import differential
import mutation
from differential import changed_by_slice, check, judge, run_natively
from generator.model import Cell, Handler, Program
from generator.support import includes
from mutation import fate
from native_runs import Behaviour
from probes import probes
from riffle_runs import Card
from tools import Tools

COUNT = Cell('riffle::cell<int>("count")', "int", ("@",), ("count",), "&count")
STATE = "static int count; static std::mutex a, b; static std::condition_variable ready; static std::atomic<int> turn;"


@dataclass(frozen=True)
class Known:
    """The body of a handler with two instances, and what it can do, worked out on paper."""
    body: str
    ends: list[int]
    failure: str = ""


KNOWN = {
    "locked": Known("std::lock_guard guard(a); ++count;", [2]),
    "unlocked": Known("++count;", [1, 2]),
    "deadlocking": Known("const bool first = turn++ == 0; std::lock_guard x(first ? a : b), y(first ? b : a); ++count;",
                         [2], "deadlock"),
    "asserting": Known("assert(turn == 0); ++turn; std::lock_guard guard(a); ++count;", [2], "assertion"),
    # The same last values as `locked`, by other steps.
    "overshooting": Known("std::lock_guard guard(a); count += 5; count -= 4;", [2]),
    "thrice": Known("for (int i = 0; i < 3; ++i) ++count;", [2, 3, 4, 5, 6]),
    "two_locks": Known("std::lock_guard guard(turn++ == 0 ? a : b); ++count;", [1, 2]),
    "spinning": Known("if (turn++ == 0) while (turn != 0) {}", [], "deadlock"),
    # Only spurious wakeups end these waits.
    "forgotten": Known("std::unique_lock guard(a); ready.wait(guard); ++count;", [2], "deadlock"),
    "trying": Known("if (a.try_lock()) { ++count; a.unlock(); }", [0, 1, 2]),
    "rethrowing": Known("try { try { throw ++turn; } catch (int) { turn += 0; throw; } } catch (int thrown) { "
                        "std::lock_guard guard(a); count += thrown; }", [3]),
}
# Each does something that `locked` does not.
PLANTS = ["unlocked", "deadlocking", "asserting", "overshooting"]


def program_of(name: str, body: str) -> Program:
    source = f"{includes(0)}\nnamespace {name} {{\n{STATE}\nvoid handle() {{ {body} }}\n}}\n"
    return Program(name, source, is_class=False, objects=1, handlers=[Handler("handle", 2)], cells=[COUNT],
                   stepped=COUNT, requests=0, world=["riffle::assume_sequential_consistency()"], outside=[])


def summary(known: Known, native: Behaviour) -> Known:
    failures = [label for label in ("deadlock", "assertion", "crash", "too-large") if native.has(label)]
    return replace(known, ends=[count for count, in native.of("end")], failure=" ".join(failures))


def tell(checks: list[tuple[str, object, object]]) -> bool:
    """Each check is a name, what it got, and what it should have."""
    wrong = [f"{what}: got {got}, expected {expected}" for what, got, expected in checks if got != expected]
    print(*wrong, f"{len(checks) - len(wrong)} of {len(checks)} known answers", sep="\n")
    return not wrong


def run(tools: Tools) -> bool:
    programs = {name: program_of(name, known.body) for name, known in KNOWN.items()}
    native = {program.name: behaviour for program, behaviour in run_natively(tools, list(programs.values()))}
    checks: list[tuple[str, object, object]] = [
        (f"native runs of {name}", summary(known, native[name]), known) for name, known in KNOWN.items()]
    checks.append(("no plant", judge(tools, programs["locked"], native["locked"]).verdict, "same"))
    for name in PLANTS:
        checks.append((f"{name} hidden from riffle", judge(tools, programs["locked"], native[name]).verdict,
                       "false-holds"))
    for name in PLANTS[:-1]:
        checks.append((f"{name} shown only to riffle", judge(tools, programs[name], native["locked"]).verdict,
                       "false-alarm"))
    only_as_locked = probes(programs["locked"], native["locked"], against_each=False)
    for name, expected in (("locked", "missed"), ("overshooting", "caught")):
        checks.append((f"{name} as a mutant", fate(check(tools, programs[name].source, only_as_locked)), expected))
    for passes, totals, passing in (
            (differential.passes, {"same": 23, "too-large": 1}, True),
            (differential.passes, {"same": 1, "inconclusive (budget)": 23}, False),
            (mutation.passes, {"caught": 20, "only-crashes": 1, "harmless": 50}, True),
            (mutation.passes, {"caught": 20, "only-crashes": 2}, False),
            (mutation.passes, {"caught": 20, "original-inconclusive": 3}, False),
            (mutation.passes, {"caught": 20, "original-violated": 1}, False)):
        checks.append((f"a batch of {totals}", passes(Counter(totals)), passing))
    holding, broken = ({"p": Card(verdict, "", frozenset())} for verdict in ("holds", "violated"))
    checks.append(("a verdict that the slice changes", len(changed_by_slice(holding, broken)), 1))
    return tell(checks)
