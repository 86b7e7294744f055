"""The correct fixtures that have a lock or a read-modify-write to mutate, and a scenario in fixture_scenarios/."""

from dataclasses import dataclass
from typing import Optional

from mutators import MOVE_CHECK, PLAIN_STORE, REMOVE_LOCK


@dataclass(frozen=True)
class Edit:
    """A mutation of the correct source that needs knowledge of the fixture, such as which call is its store's swap."""
    kind: str
    replacements: dict[str, str]


@dataclass(frozen=True)
class Fixture:
    folder: str
    correct: str = "fixed.cpp"
    # Shows that the scenario can find a violation.
    broken: Optional[str] = "racy.cpp"
    # What riffle needs besides the spec and the source.
    arguments: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()


def group(theme: str, names: str) -> list[Fixture]:
    return [Fixture(f"acceptance/{theme}/{name}") for name in names.split()]


def store_swap(folder: str, replacements: dict[str, str]) -> Fixture:
    return Fixture(f"acceptance/{folder}", edits=(Edit(PLAIN_STORE, replacements),))


FIXTURES = [
    Fixture("coupons"),
    Fixture("submission", "locked.cpp", "guarded.cpp"),
    Fixture("submission", "compare_exchange.cpp", "guarded.cpp"),
    Fixture("acceptance/core/overdraft", "locked.cpp", "plain.cpp"),
    Fixture("acceptance/core/stock-ledger", "one_section.cpp", None),
    Fixture("acceptance/core/lost-update", "fetch_add.cpp", "load_store.cpp"),
    *group("objects", "catch-rollback correlated-branches map-entry mutex-kinds own-locks pimpl private-members "
                      "queue-size scope-guard templates transfer undeclared-flag virtual-calls weak-ptr"),
    Fixture("acceptance/objects/callback-member", edits=(
        Edit(MOVE_CHECK, {"if (!on_done_) return;": "if (!on_done_) return; mutex_.unlock(); mutex_.lock();"}),)),
    Fixture("acceptance/objects/order-service", arguments=("routes.cpp", "--spec", "two_workers")),
    Fixture("acceptance/objects/translation-units", arguments=("web.cpp", "wholesale.cpp")),
    *group("reported", "absence-tested-before-key-lock callback-between-compare-and-store cas-loop-overwrites-sum "
                       "last-two-workers-both-finish stop-gated-on-running-flag user-callback-under-table-lock"),
    Fixture("acceptance/reported/count-and-insert-in-separate-locks", edits=(
        Edit(MOVE_CHECK, {"lock.lock();\n    require_capacity();": "require_capacity();\n    lock.lock();"}),)),
    Fixture("acceptance/reported/notify-without-waiters-mutex", arguments=("--spec", "closes_promptly")),
    *group("threads", "callback-under-lock driver-in-spec idle-worker lock-order lost-wakeup notify-one "
                      "semaphore-latch wait-without-loop"),
    Fixture("acceptance/threads/pthreads-c", "fixed.c", "racy.c"),
    *group("async", "future-awaited-after-unlock literal-keys project-thread-pool"),
    Fixture("acceptance/async/transaction-defined-in-spec", edits=(
        Edit(REMOVE_LOCK, {"Transaction transaction(db);": "", "transaction.commit();": ""}),)),
    store_swap("async/absent-row-created-twice", {"profiles_->put_if(user, std::nullopt, Plan::Trial)":
                                                  "(profiles_->put(user, Plan::Trial), true)"}),
    store_swap("async/callbacks-outlive-lock", {"swap(code, state,": "save(code,", "(bool swapped)": "()",
                                                "if (swapped) ": ""}),
    store_swap("async/project-task-type", {"co_await table.set_if(member, points, points + bonus)":
                                           "co_await table.set(member, points + bonus), true"}),
    store_swap("async/repository-compare-exchange", {"seats_.save_if(screening, taken, taken + 1)":
                                                     "seats_.save(screening, taken + 1), true"}),
    store_swap("reported/async-row-copies-written-back", {"save_over(stored, updated,": "save(updated,",
                                                          "(bool saved)": "()", "!saved": "false"}),
]
