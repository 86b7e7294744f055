"""Shared numbers: their types, where they live, and the ways to read and write them."""

from dataclasses import dataclass
from typing import Optional

from generator.draft import Draft, Lock, Resource, substitute
from generator.model import Cell

# `@` is the variable, TYPE its type, and TO(...) converts an int to that. writer.py explains the other placeholders.
ATOMIC_READS = ["@.load($load)", "@.load($load)", "static_cast<TYPE>(@)", "same(@).load()"]
ATOMIC_WRITES = [
    "@.store(TO($e)$store);",
    "@ = TO($e);",
    "put(&@, TO($e));",
    "int $n = static_cast<int>(@.exchange(TO($p)$order));",
    "TYPE $t = TO($k); if (@.compare_exchange_strong($t, TO($p)$order)) { $block }",
    "TYPE $t = @.load($load); if (!@.compare_exchange_strong($t, TO($p))) $x = static_cast<int>($t);",
    "auto* $t = &@; $t->store(TO(static_cast<int>($t->load()) + $k));",
    # The runtime never fails a weak compare-exchange spuriously, so it is used only where that cannot show.
    "TYPE $t = @.load($load); while (!@.compare_exchange_weak($t, TO(static_cast<int>($t) + $p)$order)) {}",
]
ATOMIC_NUMBER_WRITES = [
    "@.fetch_add(TO($p)$order);", "int $n = @.fetch_sub(1$order);", "++@;", "int $n = @++;", "@ -= TO($k);",
    "$x += @.fetch_or(TO($p));", "@ ^= TO($p);", "@ &= TO(~$k);", "@ = TO(@ + $p);", "add_to(@, $p);",
    "if (--@ == 0) { $block }",
    "auto& $t = @; $t += TO($e);",
    "int $n = 0; read_into(@, &$n); @ = TO($n * 2 + 1);",
    "if (raise_to<TYPE>(@, TO($p))) { $block }",
    "TYPE $t = @; do { if ($t > $k) break; } while (!@.compare_exchange_weak($t, TO($t * 2 + 1))); $x = $t;",
    "for (int $t = 0; $t < 2; ++$t) { TYPE $u = @; if (@.compare_exchange_strong($u, TO($u + $k))) break; ++$x; }",
]
BUILTIN_READS = ["__atomic_load_n(&@, __ATOMIC_SEQ_CST)", "std::atomic_ref<TYPE>(@).load()"]
BUILTIN_WRITES = [
    "__atomic_store_n(&@, TO($e), __ATOMIC_SEQ_CST);", "int $n = __atomic_add_fetch(&@, $k, __ATOMIC_SEQ_CST);",
    "__sync_fetch_and_add(&@, TO($p));", "if (__sync_bool_compare_and_swap(&@, TO($k), TO($p))) { $block }",
    "std::atomic_ref<TYPE>(@) += TO($p);", "int $n = std::atomic_ref<TYPE>(@).exchange(TO($p));",
]
PLAIN_WRITES = ["@ = TO($e);", "@ = TO(static_cast<int>(@) + $p);", "if (static_cast<int>(@) == $k) @ = TO($p);"]
PLAIN_NUMBER_WRITES = ["++@;", "@ += $e;", "@ -= $k;", "int $n = @--;", "@ = TO(@ * 2 + 1);", "if (@ < $k) @ += $p;"]
ADDRESSED_WRITES = [
    "put(&@, TO($e));",
    "int $n = static_cast<int>(std::exchange(@, TO($p)));",
    "TYPE $t = TO($p); std::swap($t, @); $x = static_cast<int>($t);",
    "TYPE $t = TO(0); TYPE* $u = $c ? &@ : &$t; *$u = TO($p); $x += static_cast<int>($t);",
    "auto& $t = same(@); $t = TO(static_cast<int>($t) + 1);",
    "const TYPE $t = TO($p); std::memcpy(&@, &$t, sizeof $t);",
    "std::tie(@, $x) = std::make_pair(TO($p), $k);",
    "[&$t = @](int $u) { $t = TO($u); }($e);",
]
# Other ways to name the variable.
ALIASES = [
    "(*static_cast<decltype(&@)>(static_cast<void*>(&@)))",
    "(*reinterpret_cast<decltype(&@)>(reinterpret_cast<unsigned long>(&@)))",
    "(*std::optional(&@).value())", "std::get<1>(std::forward_as_tuple($k, @))", "(*std::array{&@, &@}[$i])",
    "([&]() -> auto& { return @; }())", "std::ref(@).get()", "(**std::make_unique<decltype(&@)>(&@))",
    "(*std::function<decltype(&@)()>([&] { return &@; })())",
]
INTEGERS = ["int"] * 8 + ["long", "unsigned", "short", "unsigned char", "signed char"]


@dataclass(frozen=True)
class Place:
    """Where a variable lives. DECLARE is its declaration, NAME its name, and HOLDER and OWNER are fresh names."""
    members: str
    path: str
    cell: str
    global_only: bool = False


PLACES = [Place("DECLARE", "NAME", "NAME")] * 5 + [
    Place("struct HOLDER { char tag = 0; DECLARE }; HOLDER OWNER;", "OWNER.NAME", "HOLDER::NAME"),
    Place("struct HOLDER { DECLARE }; struct HOLDERPad { long pad = 1; }; "
          "struct HOLDERLeaf : HOLDERPad, HOLDER {}; HOLDERLeaf OWNER;", "OWNER.NAME", "HOLDER::NAME"),
    Place("struct HOLDER { DECLARE }; HOLDER* const OWNER = new HOLDER;", "OWNER->NAME", "HOLDER::NAME"),
    Place("struct HOLDER { DECLARE }; std::unique_ptr<HOLDER> OWNER{new HOLDER};", "OWNER->NAME", "HOLDER::NAME"),
    Place("struct HOLDER { DECLARE }; std::shared_ptr<HOLDER> OWNER{new HOLDER};", "OWNER->NAME", "HOLDER::NAME"),
    Place("DECLARE decltype(NAME)& OWNER = NAME;", "OWNER", "NAME"),
    Place("DECLARE auto& OWNER() { return NAME; }", "OWNER()", "NAME"),
    Place("auto& OWNER() { static DECLARE return NAME; }", "OWNER()", "NAME", global_only=True),
    Place("struct HOLDER { DECLARE }; HOLDER OWNERTwin, OWNER;", "OWNER.NAME", "OWNER.NAME", global_only=True),
]


def typed(patterns: list[str], path: str, type_name: str) -> list[str]:
    conversion = {"int": "(", "Phase": "to_phase("}.get(type_name, f"static_cast<{type_name}>(")
    return [pattern.replace("@", path).replace("TO(", conversion).replace("TYPE", type_name) for pattern in patterns]


def through_alias(draft: Draft, pattern: str) -> str:
    return pattern.replace("@", draft.pick(ALIASES), 1) if draft.chance(0.12) else pattern


def resource(draft: Draft, path: str, type_name: str, reads: list[str], writes: list[str], guard: Optional[Lock],
             cell: Optional[Cell]) -> Resource:
    reads, writes = ([through_alias(draft, pattern) for pattern in each] for each in (reads, writes))
    as_int = reads if type_name == "int" else [f"static_cast<int>({read})" for read in reads]
    return Resource(typed(as_int, path, type_name), typed(writes, path, type_name), guard, cell)


def cell_type(type_name: str) -> str:
    return type_name if type_name in ("long", "unsigned", "bool", "double") else "int"


def pair_cell(name: str, type_name: str, native_paths: list[str]) -> Cell:
    seen_as = cell_type(type_name)
    return Cell(f'riffle::cell<{seen_as}>("{name}").objects<2>()', f"std::array<{seen_as}, 2>", ("@[0]", "@[1]"),
                tuple(f"static_cast<{type_name}>({path})" for path in native_paths))


def declare(draft: Draft, stored_type: str, type_name: str) -> tuple[str, Cell]:
    """Adds a variable or an array of two, and gives the pattern that reaches it."""
    name, seen_as = draft.fresh("value"), cell_type(type_name)
    first, second = typed([f"TO({draft.pick([0, 0, 1, 2])})", "TO(1)"], "", type_name)
    if draft.objects == 2:
        draft.members.append(f"{stored_type} {name}{{{first}}};")
        return name, pair_cell(name, type_name, [f"services[{index}].{name}" for index in (0, 1)])
    if draft.chance(0.12):
        draft.members.append(draft.pick([f"{stored_type} {name}[2]{{{first}, {second}}};",
                                         f"std::array<{stored_type}, 2> {name}{{{first}, {second}}};"]))
        return f"{name}[$i]", pair_cell(name, type_name, [f"{draft.native(name)}[{index}]" for index in (0, 1)])
    place = draft.pick([place for place in PLACES if not (place.global_only and draft.is_class)])
    words = {"DECLARE": f"{stored_type} {name}{{{first}}};", "NAME": name, "HOLDER": draft.fresh("Holder"),
             "OWNER": draft.fresh("holder")}
    members, path, cell = (substitute(text, words) for text in (place.members, place.path, place.cell))
    draft.members.append(members)
    return path, Cell(f'riffle::cell<{seen_as}>("{cell}")', seen_as, ("@",),
                      (f"static_cast<{type_name}>({draft.native(path)})",), f"&{draft.native(path)}")


def atomic(draft: Draft) -> Resource:
    type_name = draft.pick(INTEGERS + ["bool", "Phase", "Phase"])
    path, cell = declare(draft, f"std::atomic<{type_name}>", type_name)
    writes = ATOMIC_WRITES + (ATOMIC_NUMBER_WRITES if type_name in INTEGERS else [])
    return resource(draft, path, type_name, ATOMIC_READS, writes, None, cell)


def builtin_atomic(draft: Draft) -> Resource:
    type_name = draft.pick(INTEGERS)
    path, cell = declare(draft, type_name, type_name)
    return resource(draft, path, type_name, BUILTIN_READS, BUILTIN_WRITES, None, cell)


def plain(draft: Draft, guard: Optional[Lock]) -> Resource:
    type_name = draft.pick(INTEGERS + ["bool", "Phase", "double"])
    path, cell = declare(draft, type_name, type_name)
    writes = PLAIN_WRITES + ADDRESSED_WRITES + (PLAIN_NUMBER_WRITES * 2 if type_name not in ("bool", "Phase") else [])
    return resource(draft, path, type_name, ["@", "@", "same(@)"], writes, guard, cell)


def bit_field(draft: Draft, guard: Optional[Lock]) -> Resource:
    holder, name = draft.fresh("Bits"), draft.fresh("bits")
    draft.members.append(f"struct {holder} {{ unsigned low : 3 = 1; int high : 4 = 0; }}; {holder} {name};")
    cell = Cell(f'riffle::cell<int>("{holder}::high")', "int", ("@",), (draft.native(f"{name}.high"),))
    paths = [f"{name}.low", f"{name}.high"]
    writes = [write for path in paths for write in typed(PLAIN_WRITES + PLAIN_NUMBER_WRITES, path, "int")]
    return Resource([f"static_cast<int>({path})" for path in paths], writes, guard, cell)


def tally(draft: Draft) -> Resource:
    path, cell = declare(draft, "std::atomic<int>", "int")
    return resource(draft, path, "int", [], ["@ += $p;"], None, cell)


def store() -> Resource:
    spec = ('riffle::store<int>("row").read("Table::load").write("Table::save", 0)'
            '.compare_exchange("Table::swap", 0, 1).initially(0)')
    writes = ["Table::save($e);", "Table::save(Table::load() + $k);", "if (Table::swap($k, $p)) { $block }",
              "for (;;) { const int $t = Table::load(); if (Table::swap($t, $t + $k)) break; }"]
    return Resource(["Table::load()"], writes, None, Cell(spec, "int", ("@",), ("row.load()",), "&row"), True)


def counted_call() -> Resource:
    cell = Cell('riffle::calls("send_mail")', "int", ("@",), ("mails.load()",), "&mails")
    return Resource([], ["send_mail($p);", "if ($c) send_mail($k);"], None, cell, True)
