"""A generated program, with what riffle's spec and the native scenario each need to know of it."""

from dataclasses import dataclass, field
from typing import Optional


@dataclass(frozen=True)
class Cell:
    spec: str
    value_type: str
    # One expression for each number in the cell: of a predicate's parameter `@`, and of the native state.
    spec_numbers: tuple[str, ...]
    native_numbers: tuple[str, ...]
    # Set for a single scalar with an address, whose every write the native runtime can see.
    native_address: Optional[str] = None


@dataclass(frozen=True)
class Argument:
    spec: str
    # May use `instance`.
    native: str


@dataclass
class Handler:
    name: str
    instances: int
    arguments: list[Argument] = field(default_factory=list)
    after: Optional[str] = None
    on_strand: bool = False


@dataclass
class Program:
    name: str
    source: str
    is_class: bool
    objects: int
    handlers: list[Handler]
    cells: list[Cell]
    # The cell whose writes are compared too, and not only its last value.
    stepped: Optional[Cell]
    requests: int
    world: list[str]
    # Native bodies for the functions that the source only declares.
    outside: list[str]
