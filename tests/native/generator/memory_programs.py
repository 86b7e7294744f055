"""Puts together, from a seed, a program that may have memory errors and data races."""

import random
import re
from dataclasses import dataclass

from generator.hazards import HAND_OFFS, KINDS, THREAD, Kind
from generator.model import Argument, Handler, Program

HEADERS = "atomic condition_variable cstdlib deque list map memory mutex shared_mutex string thread utility vector"
# What the programs of a file have in common.
PRELUDE = "".join(f"#include <{name}>\n" for name in HEADERS.split())
SUPPORT = {
    "Item": "struct Item {\nexplicit Item(int start) : value(start) {}\nint get() const { return value; }\n"
            "void set(int next) { value = next; }\nint value;\nint fixed = 1;\n};",
    "Counted": "struct Counted {\nstd::atomic<int> owners{1};\nint value = 1;\n};",
    "make_block": "static int* make_block(int start) {\nint* block = static_cast<int*>(std::malloc(2 * sizeof(int)));\n"
                  "block[0] = block[1] = start;\nreturn block;\n}"}
ORDERS = {"$load": "acquire", "$store": "release", "$update": "acq_rel"}
# How many instances each handler has.
CASTS = [[1, 1]] * 5 + [[2], [2], [2, 1], [1, 1, 1]]


@dataclass(frozen=True)
class Habits:
    """How often the program's author slips."""
    risky_pattern: float
    wrong_lock: float
    weak_order: float


HABITS = [Habits(0, 0, 0), Habits(0, 0.4, 0.5), Habits(0.5, 0, 0), Habits(0.5, 0, 0), Habits(0.5, 0.3, 0.4)]


@dataclass(frozen=True)
class State:
    name: str
    mutex: str


class Writer:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.habits = rng.choice(HABITS)
        self.mutexes = {name: rng.choice(["std::mutex"] * 3 + ["std::shared_mutex"]) for name in ("left", "right")}
        self.members = [f"{mutex_type} {name};" for name, mutex_type in self.mutexes.items()]
        self.names = 0
        self.spare_threads = 1
        # Off where a hand-off is to order the accesses instead.
        self.takes_locks = True
        self.subjects = [(kind, self.declare(rng.choice(kind.declarations)))
                         for kind in rng.sample(KINDS, rng.choice([1, 1, 1, 2]))]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def fresh(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def declare(self, declaration: str) -> State:
        state = State(self.fresh("shared"), self.rng.choice(list(self.mutexes)))
        self.members.append(declaration.replace("@", state.name))
        return state

    def section(self, state: State, only_reads: bool, body: str) -> str:
        mutex = self.rng.choice([*self.mutexes, "", ""]) if self.chance(self.habits.wrong_lock) else state.mutex
        if not mutex or not self.takes_locks:
            return f"{{ {body} }}"
        if only_reads and self.mutexes[mutex] == "std::shared_mutex":
            return f"{{ std::shared_lock guard({mutex}); {body} }}"
        if self.chance(0.2):
            return f"{{ {mutex}.lock(); {body} {mutex}.unlock(); }}"
        return f"{{ std::{self.rng.choice(['lock_guard', 'unique_lock'])} guard({mutex}); {body} }}"

    def order(self, placeholder: str) -> str:
        sufficient = self.rng.choice([ORDERS[placeholder]] * 2 + ["seq_cst"])
        return "std::memory_order_" + ("relaxed" if self.chance(self.habits.weak_order) else sufficient)

    def fill(self, pattern: str, state: State, may_nest: bool = False) -> str:
        suffix = self.fresh("")
        text = re.sub(r"%(\w)", rf"\g<1>{suffix}", pattern.replace("@", state.name))
        text = re.sub(r"<([rw]) (.*?) >\1", lambda found: self.section(state, found[1] == "r", found[2]), text)
        text = re.sub(r"\$(load|store|update)", lambda found: self.order(found[0]), text)
        text = re.sub(r"\$v", lambda _: self.rng.choice(["1", "2", "given", "own"]), text)
        return re.sub(r"\$gap", lambda _: self.statement(False) if may_nest and self.chance(0.25) else "", text)

    def pattern(self, kind: Kind) -> str:
        while True:
            is_risky = self.chance(self.habits.risky_pattern)
            pattern = self.rng.choice(kind.risky if is_risky else self.rng.choice([kind.uses, *[kind.changes] * 2]))
            if kind is not THREAD or "std::thread" not in pattern:
                return pattern
            if self.spare_threads > 0:
                self.spare_threads -= 1
                return pattern.replace("$v", "1")

    def statement(self, may_nest: bool = True) -> str:
        kind, state = self.rng.choice(self.subjects)
        text = self.fill(self.pattern(kind), state, may_nest)
        shape = self.rng.choices(["$", "if (given == 0) { $ }", "[&] { $ }();", "helper"], [12, 1, 1, 2])[0]
        if shape != "helper":
            return shape.replace("$", text)
        name = self.fresh("helper")
        self.members.append(f"int {name}(int given, int own) {{\n{text}\nreturn own;\n}}")
        return f"own = {name}(given, own);"

    def statements(self, most: int) -> str:
        return "\n".join(self.statement() for _ in range(self.rng.randint(1, most)))

    def hand_off(self) -> list[str]:
        """The bodies of a sender and a receiver, which rely on a signal and not on locks."""
        declaration, signal, receipt = self.rng.choice(HAND_OFFS)
        flag = self.declare(declaration)
        signal, receipt = self.fill(signal, flag), self.fill(receipt, flag)
        self.takes_locks = False
        too_late = self.statement() if self.chance(self.habits.risky_pattern / 2) else ""
        return [f"{self.statements(2)}\n{signal}\n{too_late}", receipt.replace("$then", self.statements(2))]


def generate(seed: int) -> Program:
    """Its source needs `PRELUDE` before it."""
    rng = random.Random(seed)
    writer = Writer(rng)
    if writer.chance(0.25):
        cast, bodies = [1, 1], writer.hand_off()
    else:
        cast = rng.choice(CASTS)
        bodies = [writer.statements(2 if sum(cast) == 2 else 1) + "\n" + writer.statement() * (cast == [2])
                  for _ in cast]
    handlers = [Handler(f"handle_{letter}", count, [Argument("riffle::instance_index", "instance")])
                for letter, count in zip("abc", cast)]
    if len(handlers) > 1 and writer.chance(0.06):
        handlers[-1].after = handlers[0].name
    functions = "\n".join(f"int {handler.name}(int given) {{\nint own = 0;\n{body}\nreturn own;\n}}"
                          for handler, body in zip(handlers, bodies))
    members = "\n".join(writer.members)
    is_class = writer.chance(0.6)
    if is_class:
        text = f"class Service {{\n{members}\npublic:\n{functions}\n}};"
    else:
        text = f"namespace {{\n{members}\n}}\n{functions}"
    name = f"m{seed}"
    source = "\n".join([f"namespace {name} {{", *(each for word, each in SUPPORT.items() if word in text), text, "}\n"])
    # riffle lets a helper behind a dead branch run before the handlers, and no native run does.
    world = ["riffle::closed_world()"] * ("helper" in text)
    return Program(name, source, is_class, objects=1, handlers=handlers, cells=[], stepped=None, requests=0,
                   world=world, outside=[])
