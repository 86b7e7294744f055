#!/usr/bin/env python3
"""The batch for CI: planted differences, a few generated programs and specs, and a few mutants."""

import sys

import differential
import memory_errors
import mutation
import planted
import planted_memory
import predicates
import values
from tools import open_tools, option_parser


def main() -> None:
    with open_tools(option_parser(__doc__).parse_args()) as tools:
        passed = [planted.run(tools), differential.run(tools, range(1, 25)), predicates.run(tools, range(1, 21)),
                  mutation.run(tools, ["overdraft", "lost-update"], range(1, 6)),
                  planted_memory.run(tools), memory_errors.run(tools, range(41, 81)), values.run(tools, range(1, 16))]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
