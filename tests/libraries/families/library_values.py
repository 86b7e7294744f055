"""Third parties' containers and values."""

from random import Random

from .sequence import Script, draw

TABLES = (
    "a[KEY($0)] = $1;", "see(a.emplace(KEY($0), $1).second);", "see(a.try_emplace(KEY($0), $1).first->second);",
    "see(a.insert({KEY($0), $1}).second);", "a.insert_or_assign(KEY($0), $1);", "see(a.erase(KEY($0)));",
    "if (auto at = a.find(KEY($0)); at != a.end()) { see(at->second); a.erase(at); }", "see(a.contains(KEY($0)));",
    "try { see(a.at(KEY($0))); } catch (const std::out_of_range&) { see(-1); }", "b = a;", "a.swap(b);", "a.clear();",
    "see(keys.insert(KEY($0)).second);", "see(keys.erase(KEY($0)) + keys.count(KEY($1)));",
)


def abseil_tables(random: Random) -> Script:
    kind, key = random.choice(("flat", "node")), random.choice(("int", "std::string"))
    operations = [one.replace("KEY(", f"make<{key}>(3 & ") for one in TABLES]
    return Script(f"absl::{kind}_hash_map<{key}, int>",
                  ("stdexcept", f"absl/container/{kind}_hash_map.h", f"absl/container/{kind}_hash_set.h"),
                  f"absl::{kind}_hash_map<{key}, int> a, b; absl::{kind}_hash_set<{key}> keys;",
                  (*draw(random, operations, 8, "see(a.size()); see(keys.empty());"), "see(in_any_order(a));"),
                  "a.size() + b.size() + keys.size() < 99", packages=("absl_flat_hash_map",))


STATUSES = (
    "a = absl::OkStatus();", "a = absl::NotFoundError(kWords[$0]);", "a = absl::CancelledError();",
    "a = absl::Status(static_cast<absl::StatusCode>($0), absl::StrCat(kWords[$1], $2));", "b = a;", "b.Update(a);",
    "b = std::move(a); a = absl::InternalError(\"\");", "see(a == b); see(absl::IsNotFound(a));", "swap(a, b);",
    "value = Counted($0);", "if (!a.ok()) value = a;", "b = value.status();", "see(value.value_or(Counted(9)).number);",
    "if (value.ok()) see(value->number + (*value).number + value.value().number);",
    "see(a.message() == kWords[$0]); see(absl::StartsWith(a.message(), \"a\"));",
)


def abseil_statuses(random: Random) -> Script:
    return Script("absl::Status", ("absl/status/statusor.h", "absl/strings/match.h", "absl/strings/str_cat.h"),
                  "absl::Status a, b; absl::StatusOr<Counted> value;",
                  draw(random, STATUSES, 10,
                       "see(a.ok()); see(a.raw_code()); see(a.message().size()); see(value.ok()); see(alive);"),
                  "a.ok() + b.ok() + value.ok() < 4", packages=("absl_statusor",))


POINTERS = (
    "a = boost::make_shared<Node>($0);", "a.reset(new Node($0));", "a.reset();", "b = a;", "b = std::move(a);",
    "a.swap(b);", "weak = a;", "b = weak.lock();", "if (a) b = a->shared_from_this();", "see(a == b); see(!a);",
    "try { b = boost::shared_ptr<Node>(weak); } catch (const boost::bad_weak_ptr&) { see(-1); }",
    "b = boost::const_pointer_cast<Node>(boost::shared_ptr<const Node>(a));", "only.reset(new Counted($0));",
    "counted = new Tracked;", "auto second = counted; if (second) see(second->use_count());", "counted.reset();",
    "maybe = Counted($0);", "maybe = boost::none;", "maybe.emplace($0);", "see(maybe.value_or(Counted(9)).number);",
    "try { see(maybe.value().number); } catch (const boost::bad_optional_access&) { see(-2); }",
    "guarded = $0;", "*guarded.synchronize() += $0; see(guarded.get());",
)
NODES = """struct Node : boost::enable_shared_from_this<Node> {
  explicit Node(int number) : part(number) {}
  Counted part;
};
struct Tracked : boost::intrusive_ref_counter<Tracked> { Counted part; };"""


def boost_values(random: Random) -> Script:
    headers = ("enable_shared_from_this", "intrusive_ptr", "make_shared", "optional", "scoped_ptr",
               "smart_ptr/intrusive_ref_counter", "thread/synchronized_value")
    return Script("boost's pointers", tuple(f"boost/{name}.hpp" for name in headers),
                  "boost::shared_ptr<Node> a, b; boost::weak_ptr<Node> weak; boost::scoped_ptr<Counted> only;"
                  "boost::intrusive_ptr<Tracked> counted; boost::optional<Counted> maybe;"
                  "boost::synchronized_value<int> guarded{0};",
                  draw(random, POINTERS, 14, "see(a.use_count()); see(weak.expired()); see(!maybe); see(alive);"),
                  "a.use_count() + b.use_count() + !maybe < 99", NODES, links=("-lboost_thread",))


CONCURRENT = (
    "Map::accessor at; see(map.insert(at, $0 & 3)); at->second += $1;", "see(map.insert({$0 & 3, $1}));",
    "Map::const_accessor at; if (map.find(at, $0 & 3)) see(at->second); see(at.empty());", "see(map.erase($0 & 3));",
    "Map::accessor at; if (map.find(at, $0 & 3)) see(map.erase(at)); see(at.empty());", "see(map.count($0 & 3));",
    "Map::accessor at; see(map.emplace(at, $0 & 3, $1)); see((*at).second); at.release();", "map.clear();",
    "queue.push(Counted($0));", "queue.emplace($0);", "Counted first; see(queue.try_pop(first)); see(first.number);",
    "see(bounded.try_push($0));", "int first = 9; see(bounded.try_pop(first)); see(first);",
    "if (int first; !bounded.empty()) { bounded.pop(first); see(first); }",
)


def tbb_containers(random: Random) -> Script:
    steps = draw(random, CONCURRENT, 14, "see(map.size()); see(queue.unsafe_size()); see(bounded.size()); see(alive);")
    return Script("oneTBB's containers", ("oneapi/tbb/concurrent_hash_map.h", "oneapi/tbb/concurrent_queue.h"),
                  "Map map; tbb::concurrent_queue<Counted> queue; tbb::concurrent_bounded_queue<int> bounded;",
                  ("bounded.set_capacity(2);", *steps, "see(in_any_order(map));"),
                  "map.size() + queue.empty() + bounded.empty() < 99",
                  "using Map = tbb::concurrent_hash_map<int, int>;",
                  packages=("tbb",))


DOCUMENTS = (
    "a[kWords[$0 & 3]] = $1 - 3;", "a[kWords[$0 & 3]] = kWords[$1];", "a[kWords[$0 & 3]] = $1 > 3;",
    "a[kWords[$0 & 3]] = $1 / 2.0;", "a[kWords[$0 & 3]] = nullptr;", "a[kWords[$0 & 3]][\"in\"] = $1u;",
    "a[kWords[$0 & 3]].push_back($1);", "a = {{\"a\", $0}, {\"b\", {$1, \"c\"}}};", "a = json::object();", "b = a;",
    "a.update({{\"a\", $0}, {\"c\", true}});", "see(a.emplace(kWords[$0 & 3], $1).second);",
    "a[\"b\"] = std::vector<int>{$0, $1}; see(in_order(a[\"b\"].get<std::vector<int>>()));",
    "a[\"a\"] = Point{$0, 1}; see(number(a[\"a\"].get<Point>()));", "see(a == b); see(a[kWords[$0 & 3]] == $1);",
    "see(a[kWords[$0 & 3]].get<int>());", "see(number(a.at(kWords[$0 & 3]).get<std::string>()));",
    "see(a.value(kWords[$0 & 3], -5));", "see(a.contains(kWords[$0 & 3])); see(a.erase(kWords[$1 & 3]));",
    "if (auto at = a.find(kWords[$0 & 3]); at != a.end()) { see(at->is_number()); see(*at != \"a\"); }",
    "for (const auto& [key, value] : a.items()) { see(number(key)); see(static_cast<int>(value.type())); }",
    "see(a[kWords[$0 & 3]].size()); see(a[kWords[$0 & 3]].empty());",
)
CONVERSIONS = """using nlohmann::json;
struct Point : ::Point {};
void to_json(json& to, const Point& from) { to = json{{"x", from.x}, {"y", from.y}}; }
void from_json(const json& from, Point& to) { from.at("x").get_to(to.x); to.y = from["y"].get<int>(); }"""


def json(random: Random) -> Script:
    catches = "catch (const json::type_error&) { see(-1); } catch (const json::out_of_range&) { see(-2); }"
    steps = draw(random, [f"try {{ {one} }} {catches}" for one in DOCUMENTS], 10, "see(a.size());")
    return Script("nlohmann::json", ("nlohmann/json.hpp", "vector"), "json a, b;", steps,
                  "a.is_null() + b.is_null() < 3", CONVERSIONS)


MESSAGES = (
    "a.set_name(kWords[$0]);", "a.set_name(std::string(kWords[$0]));", "a.mutable_name()->append(kWords[$0]);",
    "a.clear_name();", "a.set_syntax(pb::SYNTAX_PROTO3);", "a.mutable_source_context()->set_file_name(kWords[$0]);",
    "a.clear_source_context();", "b = a;", "b.CopyFrom(a);", "a.Swap(&b);", "a.Clear();",
    "pb::Api copy(a); copy.mutable_name()->clear(); copy.mutable_source_context()->set_file_name(\"x\");",
    "if (a.has_source_context()) see(number(a.source_context().file_name()));", "see(b.name() == a.name());",
    "a.add_methods()->set_name(kWords[$0]);", "if (b.methods_size() > 0) b.mutable_methods(0)->set_name(kWords[$0]);",
    "for (const auto& method : a.methods()) see(number(method.name()));", "see(b.methods_size());",
    "path.add_path($0); path.add_leading_detached_comments(kWords[$1]);", "path.clear_path();",
    "auto copy = path; for (int step : copy.path()) see(step); if (copy.path_size() > 0) copy.set_path(0, 9);",
    "for (const auto& text : path.leading_detached_comments()) see(number(text));",
    "value.set_string_value(kWords[$0]);", "value.set_bool_value(true);",
    "see(value.kind_case()); if (value.has_string_value()) see(number(value.string_value()));",
    "options.set_cc_enable_arenas($0 > 3);", "options.Clear();", "options.clear_optimize_for();",
    "see(options.cc_enable_arenas()); see(options.has_cc_enable_arenas()); see(options.optimize_for());",
)


def protobuf(random: Random) -> Script:
    return Script("protobuf", tuple(f"google/protobuf/{name}.pb.h" for name in ("api", "descriptor", "struct")),
                  "pb::Api a, b; pb::FileOptions options; pb::SourceCodeInfo::Location path; pb::Value value;",
                  draw(random, MESSAGES, 24, "see(a.name().size()); see(a.syntax()); see(a.has_source_context());"),
                  "a.name().size() + b.name().size() < 9999", "namespace pb = google::protobuf;",
                  packages=("protobuf",))
