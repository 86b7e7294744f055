"""A sequence of operations, and how one is drawn from a table of them."""

import re
from dataclasses import dataclass
from random import Random
from typing import Sequence


@dataclass(frozen=True)
class Script:
    subject: str
    headers: tuple[str, ...]
    # Types and objects: locals in one variant, and globals in the other.
    objects: str
    # Statements that call `see` with each observation.
    steps: tuple[str, ...]
    # True of the globals at any time. A second handler tests it, which makes them shared.
    always: str
    # Declarations that must stand outside a function.
    support: str = ""
    # What a third party's library needs: its names for pkg-config, or else the linker's flags.
    packages: tuple[str, ...] = ()
    links: tuple[str, ...] = ()


def draw(random: Random, operations: Sequence[str], count: int, after_each: str = "") -> tuple[str, ...]:
    """In an operation, `$` and a digit is a small number: the same one wherever the digit is the same."""
    steps = []
    for operation in random.choices(operations, k=count):
        numbers = [str(random.randrange(8)) for _ in range(10)]
        steps.append(f"{{ {re.sub(r'[$]([0-9])', lambda found: numbers[int(found[1])], operation)} }} {after_each}")
    return tuple(steps)


def around(random: Random, *limits: int) -> int:
    """Mostly small, and sometimes just below, at or above a limit of riffle's."""
    return random.choice(limits) + random.randint(-1, 1) if random.random() < 0.25 else random.randrange(5)
