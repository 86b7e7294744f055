#include "spec/declarations.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "spec/atoms.hpp"
#include "spec/names.hpp"
#include "support/error.hpp"

namespace riffle {

std::string Location::str() const { return fmt::format("{}:{}:{}", file, line, column); }

}  // namespace riffle

namespace riffle::spec {
namespace {

template <class Kind>
using Keys = std::map<std::string_view, Kind>;

const Keys<Cell::Kind> kCells{{"cell", Cell::Kind::Variable},
                              {"calls", Cell::Kind::Calls},
                              {"size", Cell::Kind::Size},
                              {"entry", Cell::Kind::Entry},
                              {"store", Cell::Kind::Store}};

const Keys<Property::Kind> kProperties{
    {"step", Property::Kind::Step},         {"invariant", Property::Kind::Invariant},
    {"at_end", Property::Kind::AtEnd},      {"reachable", Property::Kind::Reachable},
    {"terminal", Property::Kind::Terminal}, {"predicate", Property::Kind::Predicate},
    {"leads_to", Property::Kind::LeadsTo},  {"ltl", Property::Kind::Ltl},
    {"claim", Property::Kind::Claim},       {"constraint", Property::Kind::Constraint}};

const Keys<Directive::Kind> kDirectives{
    {"objects", Directive::Kind::Objects},  {"returns", Directive::Kind::Returns},
    {"ignore", Directive::Kind::Ignore},    {"may_throw", Directive::Kind::MayThrow},
    {"may_idle", Directive::Kind::MayIdle}, {"benign", Directive::Kind::Benign}};

const Keys<StoreFunction::Kind> kStoreFunctions{{"read", StoreFunction::Kind::Read},
                                                {"write", StoreFunction::Kind::Write},
                                                {"compare_exchange", StoreFunction::Kind::CompareExchange}};

const std::string& text(const Fact& fact) { return std::get<std::string>(fact.value); }
int number(const Fact& fact) { return static_cast<int>(std::get<std::int64_t>(fact.value)); }

class Reader {
 public:
  Reader(Declarations& out, std::span<const Fact> facts) : out_(out), rest_(facts) {}

  void read() {
    while (!rest_.empty()) read_item();
    resolve_order();
  }

 private:
  const Fact& next() {
    const Fact& fact = rest_.front();
    rest_ = rest_.subspan(1);
    return fact;
  }

  const Fact* take(std::string_view key) { return !rest_.empty() && rest_.front().key == key ? &next() : nullptr; }

  std::vector<Constant> take_all(std::string_view key) {
    std::vector<Constant> values;
    while (const Fact* fact = take(key)) values.push_back(fact->value);
    return values;
  }

  void read_item() {
    if (kCells.contains(rest_.front().key)) {
      read_cell();
      return;
    }
    const Fact& head = next();
    if (head.key == "handler") {
      out_.handlers.push_back(read_handler(head));
    } else if (head.key == "constructor") {
      out_.constructors.push_back(read_handler(head));
    } else if (head.key == "serializable") {
      out_.serializable = head.at;
    } else if (head.key == "scan_rules") {
      out_.scan_rules = out_.closed_world = true;
    } else if (const auto property = kProperties.find(head.key); property != kProperties.end()) {
      read_property(head, property->second);
    } else if (const auto directive = kDirectives.find(head.key); directive != kDirectives.end()) {
      const bool objects = directive->second == Directive::Kind::Objects;
      out_.directives.push_back({directive->second, text(head), head.at, take_all(objects ? "population" : "result")});
    } else if (head.key == "requests" || head.key == "workers") {
      if (out_.pool != 0) throw InputError("{}: only one of requests and workers can be given", out_.at.str());
      if (number(head) < 1) throw InputError("{}: {} needs a count of at least 1", out_.at.str(), head.key);
      out_.pool = number(head);
      out_.pool_repeats = head.key == "workers";
    } else if (head.key == "spawns") {
      read_spawns(head);
    } else if (head.key == "mutex") {
      read_mutex(head);
    } else if (head.key == "no_timeouts") {
      out_.no_timeouts = true;
    } else if (head.key == "sequential") {
      out_.sequential = true;
    } else if (head.key == "closed_world") {
      out_.closed_world = true;
    } else if (head.key != "spec") {
      throw InputError("{}: '{}' cannot stand in a Spec by itself", out_.at.str(), head.key);
    }
  }

  void read_spawns(const Fact& head) {
    Directive spawns{Directive::Kind::Spawns, text(head), head.at};
    for (;;) {
      if (const Fact* strand = take("spawns_on")) {
        spawns.values = {strand->value};
      } else if (take("spawns_repeats")) {
        spawns.repeats = true;
      } else {
        return out_.directives.push_back(std::move(spawns));
      }
    }
  }

  void read_mutex(const Fact& head) {
    Directive mutex{Directive::Kind::Mutex, text(head), head.at};
    std::set<std::string> operations;
    for (;;) {
      if (const Fact* operation = take("mutex_operation")) {
        operations.insert(text(*operation));
        mutex.values.insert(mutex.values.end(), {operation->value, next().value});
      } else if (take("mutex_recursive")) {
        mutex.repeats = true;
      } else {
        break;
      }
    }
    if (!operations.contains("unlock") || !(operations.contains("lock") || operations.contains("try_lock")))
      throw InputError("{}: the mutex '{}' needs .lock and .unlock", head.at.str(), mutex.name);
    out_.directives.push_back(std::move(mutex));
  }

  int read_cell() {
    const Fact& head = next();
    const Fact& type = next();
    const bool is_signed = type.type == "integer";
    Cell cell{.kind = kCells.at(head.key),
              .name = text(head),
              .at = head.at,
              .size = number(type),
              .floating = type.type == "real",
              .range = {type.type == "bool" ? 1 : 8 * number(type) - (is_signed ? 1 : 0), is_signed},
              .optional = type.key == "optional_type"};
    for (;;) {
      if (const Fact* count = take("count")) {
        cell.count = number(*count);
      } else if (const Fact* value = take("initially")) {
        const auto* range = std::get_if<Range>(&value->value);
        if (range && !range->is_any && (cell.floating || !cell.range.holds(*range)))
          throw InputError("{}: the type of '{}' cannot hold {}", cell.at.str(), cell.name, range->str());
        cell.initially.push_back(value->value);
      } else if (const Fact* key = take("key")) {
        cell.keys.emplace_back(number(next()), text(*key));
      } else if (!rest_.empty() && kStoreFunctions.contains(rest_.front().key)) {
        const Fact& function = next();
        cell.functions.push_back({kStoreFunctions.at(function.key), text(function), {}});
        while (const Fact* position = take("position")) cell.functions.back().positions.push_back(number(*position));
      } else {
        return merge(std::move(cell));
      }
    }
  }

  // A cell may be mentioned many times, and only one mention needs to give its starting values.
  int merge(Cell cell) {
    if (cell.kind == Cell::Kind::Store ? cell.functions.empty() : !cell.functions.empty() || !cell.keys.empty()) {
      throw InputError("{}: '{}': a store, and only a store, names its functions with read, write or compare_exchange",
                       cell.at.str(), cell.name);
    }
    const auto known = std::ranges::find_if(
        out_.cells, [&](const Cell& other) { return other.kind == cell.kind && other.name == cell.name; });
    if (known == out_.cells.end()) {
      out_.cells.push_back(std::move(cell));
      return static_cast<int>(out_.cells.size()) - 1;
    }
    if (known->initially.empty()) known->initially = cell.initially;
    if (known->count != cell.count || known->floating != cell.floating || known->functions != cell.functions ||
        known->keys != cell.keys || (!cell.initially.empty() && known->initially != cell.initially)) {
      throw InputError("{}: cell '{}' is declared differently at {}", cell.at.str(), cell.name, known->at.str());
    }
    known->size = std::min(known->size, cell.size);
    known->range = {std::min(known->range.digits, cell.range.digits), known->range.is_signed && cell.range.is_signed};
    return static_cast<int>(known - out_.cells.begin());
  }

  int read_code() {
    next();
    return out_.callables++;
  }

  std::vector<Argument> read_arguments() {
    std::vector<Argument> arguments;
    for (;;) {
      if (take("any")) {
        arguments.push_back({Argument::Kind::Any, {}});
      } else if (take("instance_index")) {
        arguments.push_back({Argument::Kind::InstanceIndex, {}});
      } else if (take("one_of")) {
        arguments.push_back({Argument::Kind::OneOf, take_all("choice")});
      } else {
        return arguments;
      }
    }
  }

  Handler read_handler(const Fact& head) {
    Handler handler{.function = text(head), .at = head.at};
    for (;;) {
      if (const Fact* lambda = take("lambda")) {
        handler.lambda = text(*lambda);
      } else if (const Fact* instances = take("instances")) {
        handler.instances = number(*instances);
      } else if (take("args")) {
        handler.arguments = read_arguments();
      } else if (const Fact* after = take("after")) {
        order_.emplace_back(out_.handlers.size(), text(*after));
      } else if (take("repeats")) {
        handler.repeats = true;
      } else if (const Fact* strand = take("on")) {
        handler.strand = text(*strand);
      } else if (take("transition")) {
        const int cell = read_cell();
        handler.rows.push_back({cell, read_code()});
      } else if (take("unfair")) {
        handler.unfair = true;
      } else if (take("first")) {
        handler.may_be_first = true;
      } else if (const Fact* file = take("in")) {
        handler.file = text(*file);
      } else {
        break;
      }
    }
    if (handler.is_destructor() && (handler.repeats || handler.instances.value_or(1) != 1))
      throw InputError("{}: '{}' runs once for each object, so it takes neither .instances nor .repeats",
                       handler.at.str(), handler.name());
    if (handler.is_destructor()) handler.instances = 1;
    const bool runs_as_handler = handler.instances || handler.repeats || handler.unfair || handler.may_be_first ||
                                 !handler.strand.empty() || !handler.rows.empty() ||
                                 (!order_.empty() && order_.back().first == out_.handlers.size());
    if (head.key == "constructor" && runs_as_handler)
      throw InputError("{}: the constructor '{}' takes only .args and .in", handler.at.str(), handler.name());
    return handler;
  }

  void read_property(const Fact& head, Property::Kind kind) {
    Property property{.kind = kind, .name = text(head), .at = head.at};
    while (const Fact* formula = take("formula")) property.formulas.push_back(text(*formula));
    if (property.formulas.empty()) {
      while (rest_.front().key != "code") property.cells.push_back(read_cell());
      property.code = read_code();
    }
    for (;;) {
      if (take("require_trigger")) {
        property.requires_trigger = true;
      } else if (const Fact* variable = take("for_each")) {
        if (!property.members.empty() || text(*variable).empty())
          throw InputError("{}: '{}' takes one .for_each, whose variable has a name", head.at.str(), property.name);
        property.variable = text(*variable);
      } else if (const Fact* member = take("member")) {
        const auto word = std::get<std::int64_t>(member->value);
        if (std::ranges::count(property.members, word, &Member::word) == 0)
          property.members.push_back({word, member->spelling});
      } else {
        return out_.properties.push_back(std::move(property));
      }
    }
  }

  void resolve_order() {
    for (const auto& [index, name] : order_) {
      Handler& later = out_.handlers[index];
      const std::size_t before = later.after.size();
      for (std::size_t other = 0; other < out_.handlers.size(); ++other) {
        const Handler& earlier = out_.handlers[other];
        if (!names(name, earlier.function) && !names(earlier.function, name) && name != earlier.lambda) continue;
        if (earlier.repeats || out_.pooled(earlier)) {
          throw InputError("{}: '{}' cannot start after '{}', which {}", later.at.str(), later.name(), name,
                           earlier.repeats ? "repeats for ever" : "has no instances of its own");
        }
        later.after.push_back(static_cast<int>(other));
      }
      if (later.after.size() == before) {
        throw InputError("{}: .after(\"{}\") names no handler of this spec", later.at.str(), name);
      }
    }
  }

  Declarations& out_;
  std::span<const Fact> rest_;
  std::vector<std::pair<std::size_t, std::string>> order_;
};

bool waits_for(const Declarations& spec, int handler, int target, std::set<int>& seen) {
  return std::ranges::any_of(spec.handlers[handler].after, [&](int earlier) {
    return earlier == target || (seen.insert(earlier).second && waits_for(spec, earlier, target, seen));
  });
}

void validate_handlers(const Declarations& spec) {
  std::int64_t threads = spec.pool + (spec.has_first_call() ? 1 : 0);
  for (int index = 0; const Handler& handler : spec.handlers) {
    if (handler.instances.value_or(1) < 1) {
      throw InputError("{}: '{}' needs at least 1 instance", handler.at.str(), handler.name());
    }
    if (handler.may_be_first && (!spec.pooled(handler) || spec.pool_repeats || handler.repeats)) {
      throw InputError("{}: '{}' can only be .first() if it serves riffle::requests", handler.at.str(), handler.name());
    }
    if (std::set<int> seen; waits_for(spec, index, index, seen)) {
      throw InputError("{}: '{}' is ordered after itself", handler.at.str(), handler.name());
    }
    std::set<int> cells;
    for (const Row& row : handler.rows) {
      if (cells.insert(row.cell).second) continue;
      throw InputError("{}: '{}' has two rows for '{}'", handler.at.str(), handler.name(), spec.cells[row.cell].name);
    }
    threads += spec.instances(handler);
    ++index;
  }
  if (threads > kMaxThreads) {
    throw InputError("{}: {} handler instances; the limit is {}", spec.at.str(), threads, kMaxThreads);
  }
}

void validate_names(const Declarations& spec) {
  if (spec.properties.size() > kMaxProperties) {
    throw InputError("{}: {} properties; the limit is {}", spec.at.str(), spec.properties.size(), kMaxProperties);
  }
  std::set<std::string> cards{"deadlock-free", "assertions", "causal-consistency", kMemorySafe, kDataRaceFree};
  const auto add = [&](const std::string& name, const Location& at) {
    if (!cards.insert(name).second) throw InputError("{}: duplicate card name '{}'", at.str(), name);
  };
  if (spec.serializable) add(kSerializable, *spec.serializable);
  if (spec.serializable && (spec.pool_repeats || std::ranges::any_of(spec.handlers, &Handler::repeats)))
    throw InputError("{}: serializable() speaks of runs that end, and a handler repeats", spec.serializable->str());
  for (const Property& property : spec.properties) {
    if (property.name.empty() || property.name.find(',') != std::string::npos) {
      throw InputError("{}: a property needs a name without commas, not '{}'", property.at.str(), property.name);
    }
    add(property.name, property.at);
    add("stale-read:" + property.name, property.at);
  }
  for (const Cell& cell : spec.cells) {
    if (cell.kind != Cell::Kind::Calls) add("race-free:" + cell.name, cell.at);
  }
  for (const Handler& handler : spec.handlers) {
    if (!handler.rows.empty()) add("binding:" + handler.name(), handler.at);
  }
}

}  // namespace

std::string Range::str() const {
  if (is_any) return "any";
  if (!is_unsigned) return fmt::format("between({}, {})", low, high);
  return fmt::format("between({}, {})", static_cast<std::uint64_t>(low), static_cast<std::uint64_t>(high));
}

bool Declarations::has_first_call() const { return std::ranges::any_of(handlers, &Handler::may_be_first); }

bool Declarations::has_constraint() const {
  return std::ranges::count(properties, Property::Kind::Constraint, &Property::kind) != 0;
}

bool Declarations::constrains(int cell) const {
  return std::ranges::any_of(properties, [&](const Property& one) {
    return one.kind == Property::Kind::Constraint && std::ranges::count(one.cells, cell) != 0;
  });
}

bool Declarations::counts_keys() const {
  return std::ranges::any_of(cells, [](const Cell& cell) {
    return (cell.kind == Cell::Kind::Entry || cell.kind == Cell::Kind::Store) && cell.count != 0;
  });
}

int Declarations::instances(const Handler& handler) const {
  if (pooled(handler)) return 0;
  return handler.instances.value_or(handler.is_main() ? 1 : 2);
}

Declarations declare(std::string name, Location at, std::span<const Fact> facts) {
  Declarations spec{.name = std::move(name), .at = std::move(at)};
  Reader(spec, facts).read();
  validate_handlers(spec);
  validate_names(spec);
  for (Property& property : spec.properties) bind_formulas(spec, property);
  return spec;
}

}  // namespace riffle::spec
