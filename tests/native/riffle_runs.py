"""Runs `riffle check`, and reads its cards."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

SEARCH_SECONDS = 20
MEMORY_SAFE, DATA_RACE_FREE = "memory-safe", "data-race-free"


class RiffleFailure(Exception):
    pass


@dataclass(frozen=True)
class Card:
    # `violated` also where the card holds and a stale-read card stands beside it.
    verdict: str
    reason: str
    # What the trace takes to start as any value.
    guessed: frozenset[str]


def guessed(steps: list[dict[str, str]]) -> frozenset[str]:
    return frozenset(step["cell"] for step in steps
                     if "cell" in step and (step["primitive"] == "choose" or step.get("before") == "unknown"))


@dataclass
class RiffleRunner:
    program: Path
    cache: Path

    def check(self, folder: Path, arguments: Sequence[str], seconds: int = SEARCH_SECONDS) -> dict[str, Card]:
        """Gives the gating cards."""
        command = [str(self.program), "check", "--jobs", "1", "--timeout", str(seconds), "--output", "-"]
        result = subprocess.run([*command, *arguments], cwd=folder, capture_output=True, text=True,
                                env={**os.environ, "XDG_CACHE_HOME": str(self.cache)})
        if result.returncode not in (0, 1):
            raise RiffleFailure(f"exit {result.returncode}: {result.stderr[:300]}")
        listed = json.loads(result.stdout)["cards"]
        cards = {card["name"]: Card(card["verdict"], (card.get("reason") or {}).get("code", ""),
                                    guessed((card.get("trace") or {}).get("steps", [])))
                 for card in listed if card["gates"]}
        for name in [name for name in cards if name.startswith("stale-read:")]:
            cards[name.removeprefix("stale-read:")] = cards.pop(name)
        return cards
