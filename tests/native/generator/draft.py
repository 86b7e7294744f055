"""A program while it is being written."""

import random
import re
from dataclasses import dataclass, field
from typing import Optional, Sequence, TypeVar

from generator.model import Cell
from generator.support import tier_of

T = TypeVar("T")


def substitute(text: str, words: dict[str, str]) -> str:
    return re.sub("|".join(words), lambda word: words[word[0]], text)


@dataclass(frozen=True)
class Lock:
    name: str
    type: str


@dataclass(frozen=True)
class Resource:
    """Shared state. `reads` are patterns for int expressions, and `writes` for statements."""
    reads: Sequence[str]
    writes: Sequence[str]
    guard: Optional[Lock] = None
    cell: Optional[Cell] = None
    # A store or a count of calls means nothing to riffle unless it is declared.
    must_declare: bool = False


@dataclass
class Draft:
    rng: random.Random
    tier: int
    # Either everything is a member of `Service`, or everything is global.
    is_class: bool
    objects: int
    weak_orders: bool
    # Whether a function with no body throws. What it throws is unknown, so then no catch clause looks inside.
    outside_throws: bool
    has_races: bool = False
    members: list[str] = field(default_factory=list)
    locks: list[Lock] = field(default_factory=list)
    resources: list[Resource] = field(default_factory=list)
    names: int = 0

    def fresh(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, options: Sequence[T]) -> T:
        """One of the options that the program's headers allow."""
        return self.rng.choice([option for option in options if tier_of(str(option)) <= self.tier])

    def native(self, expression: str) -> str:
        """How the native scenario spells an expression that begins with a member's name."""
        return f"services[0].{expression}" if self.is_class else expression
