"""Programs that compute with unknown integers. Each handler is a few atomic sections, and none has undefined behaviour.

Every unknown has a few dozen values: too many for riffle to try one by one, and few enough for a native run to.
"""

import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Integer:
    bits: int
    signed: bool

    def __str__(self) -> str:
        return f"std::{'' if self.signed else 'u'}int{self.bits}_t"

    @property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def high(self) -> int:
        return (1 << self.bits - self.signed) - 1

    def literal(self, value: int) -> str:
        return f"{self}({value}LL)" if -1 << 63 < value < 0 else f"{self}({value % (1 << 64)}ULL)"


TYPES = [Integer(bits, signed) for bits in (8, 16, 32, 32, 32, 64) for signed in (True, False)]
RELATIONS = ["<", "<=", ">", ">=", "==", "!="]


@dataclass(frozen=True)
class Expression:
    text: str
    type: Integer


@dataclass(frozen=True)
class Range:
    type: Integer
    low: int
    high: int

    def between(self) -> str:
        return f"riffle::between({self.type.literal(self.low)}, {self.type.literal(self.high)})"


@dataclass(frozen=True)
class Handler:
    """Its parameter is `a`, and `kept` is a local that its sections share."""
    argument: Range
    kept: Integer
    sections: list[str]


@dataclass(frozen=True)
class Program:
    """Its state is the cell `x`, which starts as any of a range, the atomic cell `y`, and perhaps `queue`."""
    name: str
    x: Range
    y: Integer
    queued: Integer | None
    handlers: list[Handler]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        # Programs of one type wrap and compare as most code does. Mixed ones test the conversions.
        self.types = [self.random.choice(TYPES)] if self.random.random() < 0.5 else TYPES
        self.x, self.y = self.range(), self.type()
        self.queued = self.type() if self.random.random() < 0.15 else None
        self.variables: list[Expression] = []

    def type(self) -> Integer:
        return self.random.choice(self.types)

    def range(self) -> Range:
        type, count = self.type(), self.random.randint(17, 32)
        low = self.random.choice([0, 0, 1, -8, 90, type.low, type.high, type.high // 2 - 8])
        low = max(type.low, min(low, type.high - count + 1))
        return Range(type, low, low + count - 1)

    def operand(self) -> Expression:
        if self.random.random() < 0.75:
            return self.random.choice(self.variables)
        type = self.type()
        value = self.random.choice([1, 2, 3, 7, 10, 20, 100, type.high, type.low + 1])
        return Expression(type.literal(value), type)

    def expression(self, depth: int) -> Expression:
        if depth == 0 or self.random.random() < 0.2:
            return self.operand()
        left, right = self.expression(depth - 1), self.expression(depth - 1)
        result, kind = self.type(), self.random.random()
        if kind < 0.12:
            return Expression(f"({self.condition()} ? {result}({left.text}) : {result}({right.text}))", result)
        if kind < 0.3:
            operation = self.random.choice(["/ 3", "/ 10", "% 4", "% 7", ">> 1", ">> 3", "& 15"])
            return Expression(f"{result}({left.text} {operation})", result)
        operator = self.random.choice("+++---*&|^/%<")
        bits = max(left.type.bits, right.type.bits)
        # Signed arithmetic is done in a type where it cannot overflow.
        signed = left.type.signed and right.type.signed and bits < 64 and operator != "<"
        wide = Integer(max(32, 2 * bits if signed else bits), signed)
        second = f"{wide}({right.text})"
        if operator in "/%":
            second = f"({second} | 1)"
        if operator == "<":
            operator, second = "<<", f"({second} & 7)"
        return Expression(f"{result}({wide}({left.text}) {operator} {second})", result)

    def condition(self) -> str:
        left = self.random.choice(self.variables) if self.random.random() < 0.7 else self.expression(1)
        return f"{left.text} {self.random.choice(RELATIONS)} {self.operand().text}"

    def statement(self) -> str:
        value, kind = self.expression(self.random.choice([1, 1, 2])).text, self.random.random()
        if self.queued and kind < 0.4:
            return self.random.choice([f"queue.push_back({value});",
                                       "if (!queue.empty()) { x = queue.front(); queue.pop_front(); }"])
        return self.random.choice([
            f"x = {value};", f"x = {value};", f"kept = {value};", "kept = x;", f"y = {value};",
            f"kept = y.fetch_{self.random.choice(['add', 'sub', 'or', 'xor'])}({value});",
            f"{{ {self.y} seen = kept; y.compare_exchange_strong(seen, {value}); kept = seen; }}"])

    def section(self) -> str:
        first = self.statement()
        if self.random.random() < 0.5:
            first = f"if ({self.condition()}) {{ {first} }}"
            first += f" else {{ {self.statement()} }}" * self.random.randint(0, 1)
        return first + f" {self.statement()}" * self.random.randint(0, 1)

    def handler(self, sections: int) -> Handler:
        argument, kept = self.range(), self.type()
        self.variables = [Expression("a", argument.type)] * 2 + [Expression("x", self.x.type)] * 2 + [
            Expression("y.load()", self.y), Expression("kept", kept)]
        return Handler(argument, kept, [self.section() for _ in range(sections)])


def generate(seed: int) -> Program:
    writer = Writer(seed)
    sections = writer.random.choice([(1, 1), (2, 1), (2, 2), (2, 2), (3, 1), (1, 1, 1)])
    return Program(f"values{seed}", writer.x, writer.y, writer.queued, [writer.handler(count) for count in sections])
