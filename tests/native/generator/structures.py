"""Shared state that is more than a number: containers, optionals, pointers and callbacks."""

from dataclasses import dataclass
from typing import Optional

from generator.draft import Draft, Lock, Resource
from generator.model import Cell

# A sequence's elements are unknown values to riffle, so only lengths flow into outcomes.
LENGTH_READS = ["static_cast<int>(@.size())", "(@.empty() ? 0 : 1)"]
ADAPTOR_WRITES = ["@.push($p);", "@.emplace($p);", "if (!@.empty()) { @.pop(); $block }",
                  "if (@.size() < 2) @.push($p);", "while (!@.empty()) { @.pop(); ++$x; }", "@ = {};"]
SEQUENCE_WRITES = [
    "@.push_back($p);", "@.emplace_back($p);", "if (@.size() < 2) @.push_back($p);", "@.clear();",
    "if (!@.empty()) { @.pop_back(); $block }", "if (!@.empty()) @.erase(@.begin());", "@.insert(@.begin(), $p);",
    "@.resize($p & 3);", "@.assign(2, $p);", "for (const int $t : @) ++$x;",
    "decltype(@) $t; $t.swap(@); int $n = static_cast<int>($t.size());",
    "auto $t = @; $t.push_back($p); @ = std::move($t);",
    "const auto $t = std::exchange(@, {}); $x += static_cast<int>($t.size());",
]
FRONT_WRITES = ["@.push_front($p);", "if (!@.empty()) @.pop_front();"]
MAP_READS = ["static_cast<int>(@.count(KEY))", "(@.contains(KEY) ? @.at(KEY) : -1)", "static_cast<int>(@.size())",
             "(@.find(KEY) == @.end() ? 0 : @.find(KEY)->second)"]
MAP_WRITES = [
    "@[KEY] = $p;", "@[KEY] += $p;", "int $n = @[KEY]++;", "@.insert({KEY, $p});", "@.insert_or_assign(KEY, $p);",
    "if (@.emplace(KEY, $p).second) { $block }", "$x += static_cast<int>(@.erase(KEY));", "@.clear();",
    "auto [$t, $u] = @.try_emplace(KEY, $k); if (!$u) $t->second += $p;",
    "if (const auto $t = @.find(KEY); $t != @.end()) { $x = $t->second; @.erase($t); }",
    "for (auto& [$t, $u] : @) $u += $k;",
    "try { $x = @.at(KEY); } catch (const std::out_of_range&) { @[KEY] = $k; }",
]
SET_WRITES = ["@.insert(KEY);", "if (@.insert(KEY).second) { $block }", "$x += static_cast<int>(@.erase(KEY));"]
SIZE = Cell('riffle::size("@")', "int", ("@",), ("@.size()",))
ENTRY = Cell('riffle::entry<int>("@")', "std::optional<int>", ("@.value_or(-99)",),
             ("(@.empty() ? -99 : @.begin()->second)",))
MEMBERSHIP = Cell('riffle::entry<bool>("@")', "std::optional<bool>", ("@.has_value()",), ("@.size()",))


@dataclass(frozen=True)
class Structure:
    members: str
    reads: list[str]
    writes: list[str]
    cell: Optional[Cell] = None
    key: str = ""
    needs_lock: bool = True


STRUCTURES = [
    Structure("std::vector<int> @;", LENGTH_READS, SEQUENCE_WRITES + ["if ($c) @.pop_back();"], SIZE),
    Structure("std::deque<int> @;", LENGTH_READS, SEQUENCE_WRITES + FRONT_WRITES + ["if ($c) @.pop_front();"], SIZE),
    Structure("std::list<int> @;", LENGTH_READS, SEQUENCE_WRITES + FRONT_WRITES, SIZE),
    Structure("std::queue<int> @;", LENGTH_READS, ADAPTOR_WRITES + ["if ($c) @.pop();"], SIZE),
    Structure("std::stack<int, std::vector<int>> @;", LENGTH_READS, ADAPTOR_WRITES, SIZE),
    Structure("std::map<int, int> @;", MAP_READS, MAP_WRITES, ENTRY, "7"),
    Structure("std::map<std::string, int> @;", MAP_READS, MAP_WRITES, ENTRY, '"ann"'),
    Structure("std::unordered_map<int, int> @;", MAP_READS, MAP_WRITES, ENTRY, "7"),
    Structure("std::set<int> @;", ["static_cast<int>(@.count(KEY))", *LENGTH_READS], SET_WRITES, MEMBERSHIP, "7"),
    Structure("std::optional<int> @;", ["@.value_or(-1)", "(@ ? *@ : $k)", "static_cast<int>(@.has_value())"],
              ["@ = $e;", "@.reset();", "if (!@) @.emplace($p);", "if (@) ++*@;", "@ = positive($p);",
               "int $n = std::exchange(@, std::nullopt).value_or($k);",
               "try { $x = @.value(); } catch (const std::bad_optional_access&) { @ = $k; }"]),
    Structure("std::variant<int, Amount> @;",
              ["static_cast<int>(@.index())", "std::visit([](auto held) { return static_cast<int>(held); }, @)"],
              ["@ = $p;", "@ = Amount{$p};", "if (auto* $t = std::get_if<int>(&@)) *$t += $k;"]),
    Structure('std::string @ = "idle";', ['(@ == "idle" ? 1 : 0)', '(@ != "busy" ? 2 : 0)', "(@.empty() ? 1 : 0)"],
              ['@ = "busy";', '@ = $c ? "idle" : "done";', "@.clear();",
               'if (@ == "idle") { @ = "busy"; $block }', 'const std::string $t = @; @ = "done"; $x += $t == "busy";']),
    Structure("Reply @{};", ["@.value", "static_cast<int>(@.ok)"],
              ["@ = reply_with($e);", "@.value += $p;", "Reply $t = @; $t.value += $k; $t.ok = !$t.ok; @ = $t;",
               "std::memset(&@, 0, sizeof @);", "int Reply::*$t = &Reply::value; @.*$t = $p;"]),
    Structure("std::pair<int, int> @{0, 1};", ["@.first", "std::get<1>(@)"],
              ["@ = {$p, $p};", "std::swap(@.first, @.second);", "auto& [$t, $u] = @; $t += $u; $u = $p;"]),
    Structure("std::unique_ptr<Amount> @;", ["(@ ? @->units : -1)"],
              ["@ = std::make_unique<Amount>($p);", "@.reset();", "if (@) @->units += $p;",
               "if (const auto $t = std::move(@)) $x = $t->units;"]),
    Structure("std::shared_ptr<Amount> @;", ["(@ ? @->units : -1)"],
              ["@ = std::make_shared<Amount>($p);", "@ = nullptr;", "if (const auto $t = @) $t->units += $p;",
               "const auto $t = @; @ = std::make_shared<Amount>($k); if ($t) $x = $t->units;"]),
    Structure("Node* @ = nullptr;", ["(@ ? @->weight : -1)", "(@ && @->next ? @->next->weight : 0)"],
              ["@ = new Node{$p, @};", "if (Node* $t = @) { @ = $t->next; $x = $t->weight; delete $t; }",
               "for (Node* $t = @; $t; $t = $t->next) $x += $t->weight;"]),
    Structure("std::function<int(int)> @;", ["(@ ? @($k) : -1)"],
              ["@ = [$t = $p](int $u) { return $t + $u; };", "@ = nullptr;", "if (!@) @ = triangle;",
               "if (const auto $t = std::exchange(@, nullptr)) $x = $t($p);",
               # A callable that nothing ever sets would be a function with no body.
               "if ($c) { $x = @(1); @ = triangle; }"]),
    Structure("std::atomic<int> @Left{0}, @Right{1}; std::atomic<std::atomic<int>*> @{&@Left};",
              ["@.load()->load()", "@Left.load()", "(@ == &@Right ? 1 : 0)"],
              ["@ = &@Right;", "*@.load() += $p;", "@.exchange($c ? &@Left : &@Right)->store($p);"], needs_lock=False),
    Structure("std::atomic<Node*> @{nullptr};", ["[&] { Node* top = @; return top ? top->weight : -1; }()"],
              ["Node* $t = new Node{$p, @}; while (!@.compare_exchange_weak($t->next, $t)) {}",
               "for (Node* $t = @.exchange(nullptr); $t; $t = $t->next) $x += $t->weight;"], needs_lock=False),
    Structure("std::atomic_flag @ = ATOMIC_FLAG_INIT;", ["static_cast<int>(@.test())"],
              ["if (!@.test_and_set()) { $block }", "@.clear();", "$x += @.test_and_set();"], needs_lock=False),
]


def structure(draft: Draft, guard: Lock) -> Resource:
    kind = draft.pick(STRUCTURES)
    name = draft.fresh("shared")

    def named(text: str) -> str:
        return text.replace("@", name).replace("KEY", kind.key)

    draft.members.append(named(kind.members))
    cell = kind.cell and Cell(named(kind.cell.spec), kind.cell.value_type, kind.cell.spec_numbers,
                              tuple(number.replace("@", draft.native(name)) for number in kind.cell.native_numbers))
    return Resource(list(map(named, kind.reads)), list(map(named, kind.writes)), guard if kind.needs_lock else None,
                    cell)
