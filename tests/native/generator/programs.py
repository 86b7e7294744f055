"""Puts a whole program together from a seed."""

import random
from dataclasses import replace

from generator import patterns, scalars
from generator.draft import Draft, Lock, Resource
from generator.model import Argument, Handler, Program
from generator.structures import structure
from generator.support import includes, support_for
from generator.writer import Scope, Writer

LOCK_TYPES = ["std::mutex"] * 6 + ["std::shared_mutex"] * 2 + [
    "std::recursive_mutex", "std::timed_mutex", "Spinlock", "TicketLock", "PosixMutex",
    "Turnstile<std::binary_semaphore>"]
# How many instances each handler has.
CASTS = [[2], [2], [1, 1], [1, 1], [1, 1], [2, 1], [1, 1, 1], [3]]
# A parameter, how it gives the handler's first local, and its argument.
PARAMETERS = [
    ("int given", "given", Argument("riffle::instance_index", "instance")),
    ("int given", "given + 1", Argument("riffle::instance_index", "instance")),
    ("int given", "given", Argument("2", "2")),
    ("int given", "given", Argument("riffle::one_of(1, 2)", "native::one_of({1, 2})")),
    ("bool urgent", "urgent ? 2 : 1", Argument("riffle::any", "native::choose(2) == 1")),
    ("const std::string& user", "1", Argument("riffle::any", '"ann"')),
    # These four values tell apart all that the conditions on an unknown can.
    ("int level", "1", Argument("riffle::any", "native::choose(4)")),
]


def add_resource(draft: Draft) -> Resource:
    guard = draft.rng.choice(draft.locks)
    kind = draft.rng.choices(["atomic", "guarded", "racy", "builtin", "bits", "structure"],
                             [6, 5, 1.5, 0.7, 0.5, 3 if draft.tier == 0 else 8])[0]
    draft.has_races |= kind == "racy"
    if kind == "atomic":
        return scalars.atomic(draft)
    if kind == "builtin":
        return scalars.builtin_atomic(draft)
    if kind in ("bits", "structure"):
        resource = scalars.bit_field(draft, guard) if kind == "bits" else structure(draft, guard)
        # Their cells are written for one object.
        return resource if draft.objects == 1 else replace(resource, cell=None)
    return scalars.plain(draft, guard if kind == "guarded" else None)


def add_state(draft: Draft) -> list[Resource]:
    """Gives the resources that the spec declares. riffle has to find out for itself that the others matter."""
    for _ in range(draft.pick([1, 1, 2])):
        draft.locks.append(Lock(draft.fresh("mutex"), draft.pick(LOCK_TYPES)))
        draft.members.append(f"{draft.locks[-1].type} {draft.locks[-1].name};")
    wanted = draft.pick([1, 2, 2, 3])
    while len(draft.resources) < wanted or not any(each.cell for each in draft.resources):
        draft.resources.append(add_resource(draft))
    if draft.chance(0.15):
        draft.resources.append(draft.rng.choice([scalars.store(), scalars.counted_call()]))
    first, *others = [each for each in draft.resources if each.cell]
    return [first] + [each for each in others if each.must_declare or draft.chance(0.6)]


def add_wait(draft: Draft, handlers: int) -> list[list[str]]:
    """For each handler, the patterns that it has to include."""
    duties: list[list[str]] = [[] for _ in range(handlers)]
    if draft.chance(0.3):
        members, waits, signals = draft.pick(patterns.WAITS)
        name = draft.fresh("event")
        draft.members.append(members.replace("@", name))
        duties[-1].append(draft.pick(signals).replace("@", name))
        duties[0].append(draft.pick(waits).replace("@", name))
    return duties


def write_handler(writer: Writer, handler: Handler, duties: list[str], results: list[Resource]) -> str:
    draft = writer.draft
    parameter, start, argument = draft.pick(PARAMETERS)
    handler.arguments.append(argument)
    returns_int = draft.chance(0.3)
    scope = Scope(("own",), unknown="level" if parameter == "int level" else None,
                  exits=("return $p;" if returns_int else "return;",), may_throw=True,
                  may_spawn=not handler.on_strand)
    lines = [f"int own = {start};"]
    while writer.fuel > 0 or duties:
        if duties and draft.chance(0.5):
            line, scope = writer.fill(duties.pop(0), scope)
        else:
            line, scope = writer.statement(scope)
        lines.append(line)
    if draft.chance(0.9):
        # Lets what the handler has learned show in the outcome.
        target = draft.rng.choice(results)
        telling = [write for write in target.writes if "$p" in write or "$e" in write]
        lines.append(f"const int total = {' + '.join(scope.variables)};")
        pattern = draft.pick(telling or target.writes).replace("$p", "total").replace("$e", "total")
        lines.append(writer.access(target, pattern, replace(scope, may_spawn=False))[0])
    lines += ["return own;"] * returns_int
    return f"{'int' if returns_int else 'void'} {handler.name}({parameter}) {{\n" + "\n".join(lines) + "\n}"


def generate(seed: int) -> Program:
    rng = random.Random(seed)
    is_class = rng.random() < 0.5
    draft = Draft(rng, tier=rng.choices([0, 1, 2], [5, 4, 1.5])[0], is_class=is_class,
                  objects=2 if is_class and rng.random() < 0.12 else 1, weak_orders=rng.random() < 0.1,
                  outside_throws=rng.random() < 0.2)
    declared = add_state(draft)
    tallies = [scalars.tally(draft)] if draft.chance(0.5) else []
    cast = rng.choice([cast for cast in CASTS if sum(cast) * draft.objects <= 4])
    handlers = [Handler(f"handle_{letter}", count) for letter, count in zip("abc", cast)]
    threads = sum(handler.instances for handler in handlers)
    duties = add_wait(draft, len(handlers))
    arrangement = rng.choices(["free", "requests", "after", "strand"], [12, 1, 1, 1])[0]
    if len(handlers) == 1 or any(duties):
        arrangement = "free"
    elif arrangement == "after":
        handlers[-1].after = handlers[0].name
    elif arrangement == "strand":
        handlers[0].on_strand = handlers[-1].on_strand = True

    spawns = threads == 2 and arrangement == "free" and draft.tier > 0 and draft.chance(draft.tier * 0.3)
    writer = Writer(draft, spare_threads=int(spawns))
    functions = []
    for handler, duty in zip(handlers, duties):
        writer.fuel = rng.randint(2, 5) if threads == 2 and not spawns else rng.randint(2, 3)
        functions.append(write_handler(writer, handler, duty, tallies or declared))

    members = "\n".join(filter(None, draft.members))
    if draft.is_class:
        text = f"class Service {{\n{members}\npublic:\n" + "\n".join(functions) + "\n};"
    else:
        text = f"namespace {{\n{members}\n}}\n" + "\n".join(functions)
    cells = [each.cell for each in declared + tallies if each.cell]
    support = support_for(text + " ".join(cell.spec for cell in cells))
    name = f"p{seed}"
    source = "\n".join([includes(draft.tier), f"namespace {name} {{", *(each.source for each in support), text, "}\n"])
    world = [each.world for each in support if each.world]
    world += ['riffle::objects("Service", 2)'] * (draft.objects == 2)
    if draft.has_races or draft.weak_orders:
        world.append("riffle::assume_sequential_consistency()")
    steppable = [cell for cell in cells if cell.native_address]
    return Program(name, source, draft.is_class, draft.objects, handlers, cells,
                   stepped=rng.choice(steppable) if steppable and draft.chance(0.35) else None,
                   requests=threads if arrangement == "requests" else 0, world=world,
                   outside=[each.native for each in support if each.native])
