"""Third parties' locks and waits. One thread goes from state to state, and another tries the lock in each."""

from dataclasses import dataclass
from random import Random
from typing import Sequence

from .sequence import Script, draw

SUPPORT = """template <class Try, class Undo>
bool from_elsewhere(Try take, Undo undo) {
  bool taken = false;
  std::thread([&] { if ((taken = take())) undo(); }).join();
  return taken;
}"""


@dataclass(frozen=True)
class Lock:
    declaration: str
    # From a state, by a statement, to a state. It starts and ends `free`.
    moves: tuple[tuple[str, str, str], ...]
    # A try and its undoing, and the states in which the library promises its result. None of those means all.
    tries: tuple[tuple[str, ...], ...]
    start: str = ""


def mutex(declaration: str, lock: str, unlock: str, attempt: str, recursive: bool = False, start: str = "") -> Lock:
    again = (("held", lock, "twice"), ("twice", unlock, "held")) if recursive else ()
    return Lock(declaration, (("free", lock, "held"), ("held", unlock, "free"), *again), ((attempt, unlock),), start)


def shared(declaration: str, write: Sequence[str], read: Sequence[str], start: str = "",
           more: Sequence[tuple[str, str, str]] = (), tries: Sequence[tuple[str, ...]] = ()) -> Lock:
    """`write` and `read` are each a lock, an unlock and a try."""
    return Lock(declaration, (("free", write[0], "held"), ("held", write[1], "free"), ("free", read[0], "read"),
                              ("read", read[1], "free"), *more),
                ((write[2], write[1]), (read[2], read[1]), *tries), start)


def walk(random: Random, lock: Lock, count: int) -> tuple[str, ...]:
    steps, state = [lock.start], "free"
    while len(steps) < count or state != "free":
        _, statement, state = random.choice([move for move in lock.moves if move[0] == state])
        tries = "".join(f"see(from_elsewhere([&] {{ return {attempt}; }}, [&] {{ {undo}; }}));"
                        for attempt, undo, *promised in lock.tries if not promised or state in promised)
        steps.append(f"{statement}; {tries}")
    return tuple(steps)


def script(random: Random, headers: tuple[str, ...], locks: Sequence[Lock], objects: str = "",
           operations: Sequence[str] = (), start: str = "", packages: tuple[str, ...] = (),
           links: tuple[str, ...] = ()) -> Script:
    lock = random.choice(locks)
    waits = draw(random, operations, 6) if operations else ()
    return Script(lock.declaration, ("thread", *headers), f"{lock.declaration}; {objects}",
                  (*walk(random, lock, 7), start, *waits), "true", SUPPORT, packages, links)


def standard(declaration: str, recursive: bool = False) -> Lock:
    return mutex(declaration, "m.lock()", "m.unlock()", "m.try_lock()", recursive)


WRITE = ("m.lock()", "m.unlock()", "m.try_lock()")
READ = ("m.lock_shared()", "m.unlock_shared()", "m.try_lock_shared()")


def abseil_locks(random: Random) -> Script:
    moves = (("free", "m.Lock()", "held"), ("free", "m.LockWhen(absl::Condition(&yes))", "held"),
             ("free", "see(m.LockWhenWithTimeout(absl::Condition(&no), absl::Milliseconds(1)))", "held"),
             ("held",
              "see(m.AwaitWithTimeout(absl::Condition(+[](bool* b) { return *b; }, &no), absl::ZeroDuration()))",
              "held"), ("held", "m.Unlock()", "free"), ("free", "m.ReaderLockWhen(absl::Condition::kTrue)", "read"),
             ("read", "see(m.AwaitWithTimeout(absl::Condition(&no), absl::Milliseconds(1)))", "read"),
             ("read", "m.ReaderUnlock()", "free"))
    # A try may fail though the lock is free.
    lock = Lock("absl::Mutex m", moves,
                (("m.TryLock()", "m.Unlock()", "held", "read"), ("m.ReaderTryLock()", "m.ReaderUnlock()", "held")))
    operations = ("if (!note.HasBeenNotified()) note.Notify();", "see(note.HasBeenNotified());",
                  "see(note.WaitForNotificationWithTimeout(absl::Milliseconds(1)));",
                  "int n = 0; std::thread other([&] { absl::MutexLock held(&m); n = $0 + 1; });"
                  "const auto set = [&] { return n != 0; }; m.LockWhen(absl::Condition(&set)); see(n); m.Unlock();"
                  "other.join();",
                  "absl::ReleasableMutexLock held(&m); held.Release(); absl::MutexLock again(&m); see($0);")
    return script(random, ("absl/synchronization/mutex.h", "absl/synchronization/notification.h"), [lock],
                  "absl::Notification note; bool yes = true, no = false;", operations,
                  packages=("absl_synchronization",))


def boost_locks(random: Random) -> Script:
    upgrades = (("free", "m.lock_upgrade()", "may"), ("may", "m.unlock_upgrade()", "free"),
                ("may", "m.unlock_upgrade_and_lock()", "held"), ("held", "m.unlock_and_lock_upgrade()", "may"),
                ("held", "m.unlock_and_lock_shared()", "read"), ("may", "m.unlock_upgrade_and_lock_shared()", "read"),
                ("may", "see(m.try_unlock_upgrade_and_lock())", "held"))
    upgradable = shared("boost::shared_mutex m", WRITE, READ, more=upgrades,
                        tries=[("m.try_lock_upgrade()", "m.unlock_upgrade()")])
    operations = ("int n = 0; boost::thread other([&] { boost::lock_guard<boost::mutex> held(inner); n = $0 + 1;"
                  "changed.notify_one(); }); { boost::unique_lock<boost::mutex> held(inner);"
                  "changed.wait(held, [&] { return n != 0; }); } other.join(); see(n); see(other.joinable());",
                  "boost::unique_lock<boost::mutex> held(inner);"
                  "see(changed.wait_for(held, boost::chrono::milliseconds(1), [] { return $0 > 3; }));")
    return script(random,
                  tuple(f"boost/thread/{name}.hpp" for name in ("recursive_mutex", "shared_mutex", "thread_only")),
                  [standard("boost::timed_mutex m"), standard("boost::recursive_mutex m", True), *[upgradable] * 3],
                  "boost::mutex inner; boost::condition_variable changed;", operations,
                  links=("-lboost_thread", "-lboost_chrono"))


def tbb_locks(random: Random) -> Script:
    def guarded(kind: str) -> Lock:
        """`other` is used by one thread at a time."""
        return shared(f"tbb::{kind} m; tbb::{kind}::scoped_lock own, other",
                      ("own.acquire(m, true)", "own.release()", "other.try_acquire(m, true)"),
                      ("own.acquire(m, false)", "own.release()", "other.try_acquire(m, false)"),
                      more=(("read", "see(own.upgrade_to_writer())", "held"),
                            ("held", "own.downgrade_to_reader()", "read")))

    locks = [standard("tbb::mutex m"), standard("tbb::spin_mutex m"), shared("tbb::rw_mutex m", WRITE, READ)]
    for kind in ("spin_rw_mutex", "rw_mutex"):
        lock = guarded(kind)
        locks.append(Lock(lock.declaration, lock.moves, tuple((one[0], "other.release()") for one in lock.tries)))
    return script(random, tuple(f"oneapi/tbb/{name}mutex.h" for name in ("", "rw_", "spin_", "spin_rw_")), locks,
                  packages=("tbb",))


def poco(random: Random) -> Script:
    locks = [mutex("Poco::Mutex m", "m.lock()", "m.unlock()", "m.tryLock()", True),
             mutex("Poco::FastMutex m", "m.lock(100)", "m.unlock()", "m.tryLock(1)"),
             shared("Poco::RWLock m", ("m.writeLock()", "m.unlock()", "m.tryWriteLock()"),
                    ("m.readLock()", "m.unlock()", "m.tryReadLock()"))]
    operations = ("once.set(); see(once.tryWait(1));", "see(once.tryWait(1));", "manual.set();", "manual.reset();",
                  "see(manual.tryWait(1));", "see(slots.tryWait(1));",
                  "try { slots.set(); } catch (const Poco::SystemException&) { see(-1); }",
                  "try { once.wait(1); } catch (const Poco::TimeoutException&) { see(-2); }",
                  "Poco::FastMutex inner; Poco::Condition changed; Poco::Thread other; int n = 0; inner.lock();"
                  "other.startFunc([&] { Poco::FastMutex::ScopedLock held(inner); n = $0; changed.signal(); });"
                  "changed.wait(inner); see(n); inner.unlock(); other.join();")
    return script(random, tuple(f"Poco/{name}.h" for name in ("Condition", "RWLock", "Semaphore", "Thread")), locks,
                  "Poco::Event once, manual{Poco::Event::EVENT_MANUALRESET}; Poco::Semaphore slots{1, 2};", operations,
                  links=("-lPocoFoundation",))


def libuv(random: Random) -> Script:
    calls = ("uv_mutex_lock(&m)", "uv_mutex_unlock(&m)", "uv_mutex_trylock(&m) != UV_EBUSY")
    locks = [mutex("uv_mutex_t m", *calls, start="uv_mutex_init(&m);"),
             mutex("uv_mutex_t m", *calls, recursive=True, start="uv_mutex_init_recursive(&m);"),
             shared("uv_rwlock_t m", ("uv_rwlock_wrlock(&m)", "uv_rwlock_wrunlock(&m)", "uv_rwlock_trywrlock(&m) == 0"),
                    ("uv_rwlock_rdlock(&m)", "uv_rwlock_rdunlock(&m)", "uv_rwlock_tryrdlock(&m) == 0"),
                    "uv_rwlock_init(&m);")]
    operations = ("uv_sem_post(&slots);", "see(uv_sem_trywait(&slots));",
                  "uv_thread_t other; uv_thread_create(&other, [](void* s) { uv_sem_post(static_cast<uv_sem_t*>(s)); },"
                  "&slots); uv_sem_wait(&slots); see(uv_thread_join(&other));")
    return script(random, ("uv.h",), locks, "uv_sem_t slots;", operations, "uv_sem_init(&slots, 1);", ("libuv",))


def glib(random: Random) -> Script:
    def calls(prefix: str) -> tuple[str, str, str]:
        return f"{prefix}_lock(&m)", f"{prefix}_unlock(&m)", f"{prefix}_trylock(&m)"

    locks = [mutex("GMutex m{}", *calls("g_mutex")), mutex("GRecMutex m{}", *calls("g_rec_mutex"), recursive=True),
             shared("GRWLock m{}", calls("g_rw_lock_writer"), calls("g_rw_lock_reader"))]
    operations = ("if (g_once_init_enter(&made)) g_once_init_leave(&made, $0 + 1); see(made);",
                  "see(g_thread_join(g_thread_new(\"\", [](void* given) { return given; }, &made)) == &made);",
                  "GMutex inner{}; GCond changed{}; int n = 0;"
                  "std::thread other([&] { g_mutex_lock(&inner); n = $0 + 1;"
                  "g_cond_signal(&changed); g_mutex_unlock(&inner); }); g_mutex_lock(&inner);"
                  "while (!n) g_cond_wait(&changed, &inner); see(n); g_mutex_unlock(&inner); other.join();")
    return script(random, ("glib.h",), locks, "gsize made = 0;", operations, packages=("glib-2.0",))
