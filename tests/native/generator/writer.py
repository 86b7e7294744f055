"""Writes statements by filling in patterns.

$k  a small constant              $x  a local that can be assigned
$p  an int made of locals         $t, $u  fresh names
$e  an int that may read state    $v  a fresh int that the pattern's blocks can read
$a  whichever of those is at hand $n  a fresh int that later statements can read and assign
$c  a condition                   $i  0 or 1
$load, $store, $order  a memory order, or nothing
Any other name is a block; `Writer.inner_scope` says what each may do.
"""

import re
from dataclasses import dataclass, replace
from typing import Callable, Optional

from generator import patterns
from generator.draft import Draft, Lock, Resource, substitute

MAX_DEPTH = 3
MEMORY_ORDERS = {"load": ["acquire", "relaxed"], "store": ["release", "relaxed"], "order": ["acq_rel", "relaxed"]}
TRY_LOCKABLE = ("std::mutex", "std::recursive_mutex", "std::shared_mutex", "std::timed_mutex", "Spinlock")


@dataclass(frozen=True)
class Scope:
    variables: tuple[str, ...]
    constants: tuple[str, ...] = ()
    # A parameter that riffle knows nothing of, and which is only compared with constants.
    unknown: Optional[str] = None
    held: tuple[Lock, ...] = ()
    # The patterns for leaving early that are allowed here, but for throwing.
    exits: tuple[str, ...] = ()
    may_throw: bool = False
    in_try: bool = False
    may_spawn: bool = False
    depth: int = 0


@dataclass(frozen=True)
class Helper:
    name: str
    needs: tuple[tuple[Lock, ...], bool, bool]
    accesses: int


Body = Callable[[Scope], str]


class Writer:
    def __init__(self, draft: Draft, spare_threads: int) -> None:
        self.draft = draft
        self.spare_threads = spare_threads
        # How many more accesses the handler at hand should get. It keeps the number of schedules small.
        self.fuel = 0
        self.helpers: list[Helper] = []

    def fill(self, pattern: str, scope: Scope, body: Optional[Body] = None, operand: str = "$p") -> tuple[str, Scope]:
        """Gives the text, and the scope after it. `body` writes the blocks that a critical section protects."""
        draft = self.draft
        bound: dict[str, str] = {}

        def expand(match: re.Match[str]) -> str:
            name = operand[1] if match[1] == "a" else match[1]
            if name in ("t", "u", "v", "n", "i"):
                if name not in bound:
                    bound[name] = f"({self.pure(scope)} & 1)" if name == "i" else draft.fresh(name)
                return bound[name]
            if name in MEMORY_ORDERS:
                order = f"std::memory_order_{draft.pick(MEMORY_ORDERS[name])}"
                return "" if not draft.weak_orders else order if name == "load" else f", {order}"
            if name == "k":
                return str(draft.pick([0, 1, 1, 2, 3]))
            if name == "x":
                return draft.pick(scope.variables)
            if name in ("p", "e", "c"):
                return {"p": self.pure, "e": self.value, "c": self.condition}[name](scope)
            inner = self.inner_scope(name, replace(scope, constants=scope.constants + tuple(
                bound[key] for key in bound if key == "v")))
            if body and name in ("body", "bare", "enclosed"):
                return body(inner)
            return self.function_body(inner) if name in ("function", "task") else self.block(inner)

        text = re.sub(r"\$([a-z]+)", expand, pattern)
        return text, replace(scope, variables=scope.variables + tuple(bound[key] for key in bound if key == "n"))

    def text(self, pattern: str, scope: Scope, operand: str = "$p") -> str:
        return self.fill(pattern, scope, operand=operand)[0]

    @staticmethod
    def inner_scope(kind: str, outer: Scope) -> Scope:
        scope = replace(outer, depth=outer.depth + 1)
        returns = tuple(way for way in scope.exits if way.startswith("return"))
        sealed = replace(scope, exits=(), may_throw=False, in_try=False)
        closure = replace(scope, exits=("return;",))
        return {
            "block": scope,
            "body": scope,
            "case": replace(scope, exits=returns),
            "loop": replace(scope, exits=returns + ("break;", "continue;"), may_spawn=False),
            "closure": closure,
            "enclosed": closure,
            "repeated": replace(closure, may_spawn=False),
            "function": replace(scope, exits=("return $p;",)),
            "sealed": sealed,
            "bare": sealed,
            "cleanup": replace(sealed, exits=("return;",), may_spawn=False),
            "task": replace(sealed, exits=("return $p;",), held=(), may_spawn=False),
        }[kind]

    def pure(self, scope: Scope) -> str:
        if self.draft.chance(0.25):
            return self.text(self.operation(), scope)
        if self.draft.chance(0.2):
            return self.text("$k", scope)
        names = scope.variables + scope.constants
        return self.draft.pick(names + names[-1:] + scope.variables[-1:])

    def operation(self) -> str:
        return self.draft.pick(patterns.DETOURS if self.draft.chance(0.35) else patterns.ARITHMETIC)

    def value(self, scope: Scope) -> str:
        draft = self.draft
        readable = [each for each in draft.resources if each.reads and each.guard in (None, *scope.held)]
        if self.fuel <= 0 or not readable or draft.chance(0.2):
            # Never a constant, or Clang would drop the code that it guards, and leave helpers uncalled.
            return "quote()" if draft.chance(0.04) else self.text(draft.pick(["$x", "$x", "($x + $p)"]), scope)
        if draft.chance(0.2):
            return self.text(self.operation(), scope, "$e")
        self.fuel -= 1
        return self.text(draft.pick(draft.rng.choice([each for each in readable if each.guard] or readable).reads),
                         scope)

    def condition(self, scope: Scope) -> str:
        if scope.unknown and self.draft.chance(0.5):
            return self.draft.pick(patterns.UNKNOWN_CONDITIONS).replace("@", scope.unknown)
        return "ask()" if self.draft.chance(0.04) else self.text(self.draft.pick(patterns.CONDITIONS), scope)

    def statements(self, scope: Scope, count: int) -> tuple[str, Scope]:
        lines = []
        for _ in range(count):
            line, scope = self.statement(scope)
            lines.append(line)
        return "\n".join(lines), scope

    def block(self, scope: Scope) -> str:
        return "\n" + self.statements(scope, self.draft.pick([1, 1, 2]))[0] + "\n"

    def function_body(self, scope: Scope) -> str:
        text, scope = self.statements(scope, self.draft.pick([1, 2]))
        return f"\n{text}\n{self.text('return $e;', scope)}\n"

    def statement(self, scope: Scope) -> tuple[str, Scope]:
        if self.fuel <= 0:
            return self.local(scope)
        nests = scope.depth < MAX_DEPTH
        weights: dict[Callable[[Scope], tuple[str, Scope]], float] = {
            self.write: 8 + 3 * scope.depth, self.read: 3, self.local: 1, self.noise: 1, self.check: 0.3,
            self.leave: 1.5 * bool(scope.exits), self.throw: scope.may_throw * (5 if scope.in_try else 0.3),
            self.control: 5 * nests, self.call: 3 * nests, self.attempt: 1.5 * nests, self.locked_block: 1 * nests,
            self.task: 4 * (nests and scope.may_spawn and self.spare_threads > 0),
        }
        return self.draft.rng.choices(list(weights), list(weights.values()))[0](scope)

    def local(self, scope: Scope) -> tuple[str, Scope]:
        return self.fill(self.draft.pick(patterns.LOCAL_STATEMENTS[:2] * 6 + patterns.LOCAL_STATEMENTS), scope)

    def noise(self, scope: Scope) -> tuple[str, Scope]:
        return self.fill(self.draft.pick(patterns.NOISE), scope)

    def control(self, scope: Scope) -> tuple[str, Scope]:
        return self.fill(self.draft.pick(patterns.CONTROL), scope)

    def leave(self, scope: Scope) -> tuple[str, Scope]:
        return self.fill(f"if ($c) {self.draft.pick(scope.exits)}", scope)

    def throw(self, scope: Scope) -> tuple[str, Scope]:
        if scope.in_try and self.draft.outside_throws and self.draft.chance(0.4):
            return "charge();", scope
        return self.fill(f"if ($c) {self.draft.pick(patterns.THROWS)}", scope)

    def attempt(self, scope: Scope) -> tuple[str, Scope]:
        inner = replace(scope, may_throw=True, in_try=True, depth=scope.depth + 1)
        tried, inner = self.statements(inner, self.draft.pick([0, 1]))
        tried += "\n" + self.throw(inner)[0] + self.block(inner)
        catches = self.draft.pick(patterns.CATCHES + patterns.RETHROWS * scope.may_throw)
        # riffle lists it as an assumption that nothing from outside gets past a last clause for std::exception.
        assumed = self.draft.outside_throws and "std::exception&" in catches
        if "..." not in catches and (assumed or not (scope.may_throw and self.draft.chance(0.4))):
            catches += " catch (...) { --$x; }"
        if self.draft.outside_throws:
            catches = catches.replace("$t.code", "$k").replace("int $v", "int")
        return f"try {{\n{tried}}} {self.text(catches, scope)}", scope

    def task(self, scope: Scope) -> tuple[str, Scope]:
        self.spare_threads -= 1
        return self.fill(self.draft.pick(patterns.TASKS), scope)

    def access(self, resource: Resource, pattern: str, scope: Scope) -> tuple[str, Scope]:
        self.fuel -= 1
        if resource.guard is None or resource.guard in scope.held:
            return self.fill(pattern, scope)

        def body(inner: Scope) -> str:
            before, inner = self.statements(inner, self.draft.chance(0.25))
            if self.draft.chance(0.25):
                return self.text(f"{before}\nif ($c) {{ {pattern} }}", inner)
            text, inner = self.fill(pattern, inner)
            return f"{before}\n{text}\n{self.statements(inner, self.draft.chance(0.25))[0]}"

        return self.section(resource.guard, scope, body), scope

    def choose_resource(self, scope: Scope, candidates: list[Resource]) -> Resource:
        weights = [4 if each.guard in scope.held else 1 for each in candidates]
        return self.draft.rng.choices(candidates, weights)[0]

    def write(self, scope: Scope) -> tuple[str, Scope]:
        resource = self.choose_resource(scope, self.draft.resources)
        return self.access(resource, self.draft.pick(resource.writes), scope)

    def read(self, scope: Scope) -> tuple[str, Scope]:
        resource = self.choose_resource(scope, [each for each in self.draft.resources if each.reads])
        value, guard = self.draft.pick(resource.reads), resource.guard
        if guard is None or guard in scope.held:
            return self.access(resource, f"int $n = {value};", scope)
        if guard.type == "std::shared_mutex":
            self.fuel -= 1
            return self.fill(self.draft.pick(patterns.READ_SECTIONS).replace("@", guard.name).replace("$e", value),
                             scope)
        return self.access(resource, f"$x += {value};", scope)

    def check(self, scope: Scope) -> tuple[str, Scope]:
        """The condition reads shared state, or riffle could take it for a precondition."""
        resource = self.choose_resource(scope, [each for each in self.draft.resources if each.reads])
        return self.access(resource, f"assert(({self.draft.pick(resource.reads)} != $k + 1));", scope)

    def locked_block(self, scope: Scope) -> tuple[str, Scope]:
        free = [lock for lock in self.draft.locks if lock not in scope.held or lock.type == "std::recursive_mutex"]
        return (self.section(self.draft.rng.choice(free), scope, self.block), scope) if free else self.write(scope)

    def section(self, lock: Lock, scope: Scope, body: Body) -> str:
        draft = self.draft
        taken, pattern = [lock], draft.pick(patterns.SECTIONS + patterns.TRY_SECTIONS * (lock.type in TRY_LOCKABLE))
        others = [each for each in draft.locks if each not in (lock, *scope.held) and each.type in TRY_LOCKABLE]
        if others and lock.type in TRY_LOCKABLE and draft.chance(0.15):
            taken.append(draft.rng.choice(others))
            pattern = draft.pick(patterns.PAIR_SECTIONS).replace("OTHER", taken[1].name)
        return self.fill(pattern.replace("@", lock.name), scope,
                         lambda inner: body(replace(inner, held=inner.held + tuple(taken))))[0]

    def helper(self, scope: Scope) -> str:
        """A function that may be called here: one that others call already, or a new one."""
        needs = (scope.held, scope.may_throw, scope.in_try)
        fitting = [each for each in self.helpers if each.needs == needs]
        if fitting and self.draft.chance(0.5):
            helper = self.draft.rng.choice(fitting)
            self.fuel -= helper.accesses
            return helper.name
        fuel = self.fuel
        body = self.function_body(Scope(("given",), held=scope.held, exits=("return $p;",), may_throw=scope.may_throw,
                                        in_try=scope.in_try, depth=scope.depth + 1))
        name = self.draft.fresh("helper")
        self.draft.members.append(f"int {name}(int given) {{{body}}}")
        self.helpers.append(Helper(name, needs, fuel - self.fuel))
        return name

    def call(self, scope: Scope) -> tuple[str, Scope]:
        draft = self.draft
        routes = patterns.CALLS + (patterns.METHOD_CALLS if draft.is_class else patterns.FUNCTION_CALLS)
        members, statement = draft.pick(routes)
        words = {"ROUTE": draft.fresh("Route")}
        words |= {word: self.helper(scope) for word in ("FIRST", "SECOND") if word in members + statement}
        words |= {word: text * draft.is_class for word, text in
                  {"PARAMETER ": "Service& owner, ", "OWNER ": "owner.", "SELF ": "*this, ", "CAPTURE": "this"}.items()}
        members, statement = substitute(members, words), substitute(statement, words)
        draft.members.append(members)
        return self.fill(statement, scope)
