#include "extractor/bind/bindings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "extractor/bind/types.hpp"
#include "spec/names.hpp"
#include "support/error.hpp"

namespace riffle::extractor {
namespace {

using model::Reason;
using CellKind = spec::Cell::Kind;

/// A variable or a field that a name may mean.
struct Candidate {
  std::string name;
  DeclKey key;
  Home home;
  const Field* field = nullptr;
  TypeKey type;
  bool external = false;
};

[[noreturn]] void ambiguous(const std::string& written, const Location& at, const std::set<std::string>& candidates) {
  throw InputError("{}: '{}' is ambiguous; it could mean:\n  {}", at.str(), written, fmt::join(candidates, "\n  "));
}

/// A whole name wins over names that merely end in it.
template <class Item, class Name>
void prefer_exact(std::vector<Item>& items, std::string_view written, Name name) {
  const auto inexact = [&](const Item& item) { return !spec::names("::" + std::string(written), name(item)); };
  if (!std::ranges::all_of(items, inexact)) std::erase_if(items, inexact);
}

class Binder {
 public:
  Binder(const spec::Declarations& spec, const Catalog& catalog) : spec_(spec), catalog_(catalog) {}

  Bindings bind(const model::Raised& raised) && {
    for (const spec::Directive& directive : spec_.directives) bind_directive(directive);
    for (std::size_t index = 0; index < spec_.handlers.size(); ++index) bound_.handlers.push_back(bind_handler(index));
    for (std::size_t index = 0; index < spec_.cells.size(); ++index) bound_.cells.push_back(bind_cell(index));
    for (const spec::Handler& constructor : spec_.constructors) bind_constructor(constructor);
    if (spec_.scan_rules) find_subjects();
    add_counts(raised);
    return std::move(bound_);
  }

  std::vector<std::string> symbols_of(const spec::Handler& handler) const {
    const std::vector<Match> matches = matches_of(handler);
    std::vector<std::string> symbols = lambdas_of(handler, matches);
    for (const Match match : matches) {
      if (handler.lambda.empty() && is_defined(match)) symbols.push_back(match->first);
    }
    if (handler.is_destructor()) keep_complete_destructors(symbols);
    return symbols;
  }

 private:
  using Match = const std::pair<const std::string, Function>*;

  /// The class of the user's that a pointer or a shared pointer leads to, if there is one.
  const TypeKey* pointee(const TypeKey& key) const {
    const Type& type = catalog_.type(key);
    if (type.kind != Type::Kind::Pointer && type.family != Family::SharedPointer) return nullptr;
    return catalog_.type(type.element).user ? &type.element : type.reference ? pointee(type.element) : nullptr;
  }

  void find_subjects() {
    for (const BoundConstructor& constructor : bound_.constructors) bound_.subjects.insert(constructor.type);
    for (const std::vector<std::string>& symbols : bound_.handlers) {
      for (const std::string& symbol : symbols) {
        const Function& handler = *catalog_.function(symbol);
        const TypeKey* first = handler.parameters.empty() ? nullptr : pointee(handler.parameters[0].type);
        const auto synchronizes = [](const TypeKey&, const Type& part) {
          return is_lock(part) || part.family == Family::Atomic;
        };
        if (!first || (handler.role == Function::Role::Free && !contains(catalog_, *first, synchronizes))) continue;
        if (!catalog_.type(*first).closure) bound_.subjects.insert(*first);
        for (const Field& capture :
             catalog_.type(*first).closure ? catalog_.type(*first).fields : std::vector<Field>()) {
          if (const TypeKey* captured = pointee(capture.type)) bound_.subjects.insert(*captured);
        }
      }
    }
    bound_.subjects.erase(TypeKey());
  }

  void bind_constructor(const spec::Handler& declared) {
    using Kind = BoundConstructor::Kind;
    const std::size_t before = bound_.constructors.size();
    for (const std::string& symbol : symbols_of(declared)) {
      const Function& function = *catalog_.function(symbol);
      check_arguments(declared, symbol);
      const TypeKey* made =
          catalog_.type(function.result).kind == Type::Kind::Pointer ? pointee(function.result) : nullptr;
      const TypeKey* given = function.parameters.empty() ? nullptr : pointee(function.parameters[0].type);
      if (function.role == Function::Role::Constructor) {
        if (given && catalog_.type(*given).constructors.contains(symbol))
          bound_.constructors.push_back({Kind::Constructs, symbol, *given, &declared});
      } else if (made && function.role == Function::Role::Free) {
        bound_.constructors.push_back({Kind::Returns, symbol, *made, &declared});
      } else {
        bound_.constructors.push_back({given ? Kind::SetsUp : Kind::RunsOnce, symbol, given ? *given : "", &declared});
      }
    }
    if (bound_.constructors.size() == before) {
      throw InputError("{}: the constructor '{}' is not defined in the sources.{}", declared.at.str(),
                       declared.function, nearest_function(declared.function));
    }
  }

  void add_counts(const model::Raised& raised) {
    bound_.keys = std::max({bound_.keys, raised.keys, spec_.scan_rules ? 2 : 1});
    for (const auto& [key, type] : catalog_.types) {
      const auto count = type.user ? raised.objects.find(type.name) : raised.objects.end();
      if (count != raised.objects.end() && bound_.populations.try_emplace(key, count->second).second)
        bound_.raised.insert(key);
    }
  }

  /// The name by which a function was matched, which for an override is that of what it overrides.
  static const std::string& family_of(const std::string& written, const Function& function) {
    const std::string_view name = spec::split_parameters(written).name;
    const auto base = std::find_if(function.overridden.rbegin(), function.overridden.rend(),
                                   [&](const std::string& one) { return spec::names(name, one); });
    return base == function.overridden.rend() ? function.name : *base;
  }

  // A scan means one function by a name, and not also its overrides.
  std::vector<Match> matches_of(const spec::Handler& handler) const {
    return functions_named(handler.function, handler.at, handler.lambda.empty(), [&](const Function& function) {
      return (handler.file.empty() || std::filesystem::path(handler.file).lexically_normal() == function.at.file) &&
             (!spec_.scan_rules || spec::names(spec::split_parameters(handler.function).name, function.name));
    });
  }

  std::vector<Match> functions_named(const std::string& written, const Location& at, bool one_overload,
                                     const std::function<bool(const Function&)>& wanted = {}) const {
    // Testing the end of a name first saves most of the time.
    const std::string_view whole = spec::split_parameters(written).name;
    const std::string_view end = whole.substr(whole.find_last_of(":*>~") + 1);
    std::vector<Match> matches;
    for (const auto& entry : catalog_.functions) {
      const Function& function = entry.second;
      if ((function.name.ends_with(end) || function.role == Function::Role::Constructor ||
           function.role == Function::Role::Destructor) &&
          named(written, function) && !function.name.starts_with("__riffle") && (!wanted || wanted(function)))
        matches.push_back(&entry);
    }
    if (spec::split_parameters(written).name.find('*') != std::string::npos) return matches;
    if (std::ranges::any_of(matches, [](Match one) { return one->second.user; }))
      std::erase_if(matches, [](Match one) { return !one->second.user; });
    prefer_exact(matches, spec::split_parameters(written).name,
                 [&](Match one) { return family_of(written, one->second); });
    // Instantiations of one template are one function, and a const overload gives way unless it was asked for.
    std::map<std::string, std::string> meanings;
    for (const Match match : matches) {
      const Function& function = match->second;
      const std::string& family = family_of(written, function);
      const bool by_place = one_overload && function.role == Function::Role::Free;
      const std::string identity = by_place ? function.key
                                            : spec::without_template_arguments(family) +
                                                  (one_overload && !function.instantiated ? function.signature : "");
      meanings.try_emplace(identity, fmt::format("{}{}{}", family, function.signature,
                                                 function.at.known() ? " at " + function.at.str() : ""));
    }
    if (meanings.size() > 1 && one_overload && !spec::split_parameters(written).parameters.empty()) {
      const auto constant = [&](Match one) {
        return one->second.signature.ends_with("const") && !written.ends_with("const");
      };
      if (meanings.size() == 2 && std::ranges::any_of(matches, constant) && !std::ranges::all_of(matches, constant)) {
        std::erase_if(matches, constant);
        return matches;
      }
    }
    if (meanings.size() > 1) {
      std::set<std::string> candidates;
      for (const auto& [identity, shown] : meanings) candidates.insert(shown);
      ambiguous(written, at, candidates);
    }
    return matches;
  }

  static bool is_defined(Match match) { return match->second.user && match->second.linkage != Linkage::Undefined; }

  /// A function that has no body and that nothing calls is in the catalog only by its name.
  bool is_declared(const std::string& written) const {
    return std::ranges::any_of(catalog_.function_names,
                               [&](const std::string& name) { return spec::names(written, name); });
  }

  std::string nearest_function(const std::string& written) const {
    const std::vector<std::string> names(catalog_.function_names.begin(), catalog_.function_names.end());
    return spec::suggestion(spec::split_parameters(written).name, names);
  }

  void bind_benign(const spec::Directive& directive) {
    BoundCell bound;
    std::vector<std::string> names;
    for (const Candidate& one : variables_named(directive.name, directive.at, bound, names)) {
      bound_.benign.push_back({.homes = {one.home},
                               .type = one.type,
                               .bit_offset = one.field ? one.field->bit_offset : 0,
                               .bit_width = one.field ? one.field->bit_width : 0});
      bound.found = true;
    }
    if (!bound.found) {
      throw InputError("{}: benign: '{}' matches no field or global.{}", directive.at.str(), directive.name,
                       spec::suggestion(directive.name, names));
    }
  }

  void bind_directive(const spec::Directive& directive) {
    using Kind = spec::Directive::Kind;
    if (directive.kind == Kind::Mutex) return;
    if (directive.kind == Kind::Benign) return bind_benign(directive);
    bool found = false;
    if (directive.kind == Kind::Objects) {
      const std::int64_t count = std::get<std::int64_t>(directive.values.at(0));
      if (count < 1 || count > spec::kMaxThreads)
        throw InputError("{}: objects needs a count from 1 to {}", directive.at.str(), spec::kMaxThreads);
      for (const auto& [key, type] : catalog_.types) {
        if (!type.user || !spec::names(directive.name, type.name)) continue;
        bound_.populations[key] = static_cast<int>(count);
        found = true;
      }
    } else {
      found = is_declared(directive.name);
      for (const Match match : functions_named(directive.name, directive.at, false)) {
        found = true;
        if (directive.kind == Kind::MayThrow) bound_.may_throw.insert(match->first);
        if (directive.kind == Kind::Spawns) bound_.spawns[match->first] = &directive;
        if (directive.kind == Kind::MayIdle) bound_.may_idle.insert(match->first);
        if (directive.kind == Kind::Returns || directive.kind == Kind::Ignore)
          bound_.replaced[match->first] = &directive;
      }
    }
    // If `objects`, `may_throw` or `spawns` matches nothing, runs that the spec asks for would be left out, so that is
    // a gap. Any other directive that matches nothing only leaves more for the search to check.
    if (found ||
        (directive.kind != Kind::Objects && directive.kind != Kind::MayThrow && directive.kind != Kind::Spawns))
      return;
    bound_.gaps.push_back({.reason = Reason::UnknownCell,
                           .at = directive.at,
                           .message = fmt::format("'{}' matches nothing in the sources.{}", directive.name,
                                                  nearest_function(directive.name)),
                           .subject = {directive.kind == Kind::Objects ? model::GapSubject::Kind::Class
                                                                       : model::GapSubject::Kind::Function,
                                       directive.name}});
  }

  static std::vector<std::string> lambdas_of(const spec::Handler& handler, const std::vector<Match>& hosts) {
    if (handler.lambda.empty()) return {};
    std::map<Lambda::Match, std::vector<const Lambda*>> found;
    for (const Match host : hosts) {
      for (const Lambda* lambda : lambdas_after(handler.lambda, host->second.lambdas)) {
        if (!lambda->symbols.empty()) found[lambda->match(handler.lambda)].push_back(lambda);
      }
    }
    if (found.empty()) return {};
    std::set<std::string> places;
    std::set<std::string> symbols;
    for (const Lambda* lambda : found.rbegin()->second) {
      places.insert("the lambda at " + lambda->at.str());
      symbols.insert(lambda->symbols.begin(), lambda->symbols.end());
    }
    if (places.size() > 1) ambiguous(handler.lambda, handler.at, places);
    return {symbols.begin(), symbols.end()};
  }

  // Of Clang's variants of a destructor, D0 also frees the object and D2 leaves out its virtual bases. That of a class
  // which others extend would destroy only a part of them.
  void keep_complete_destructors(std::vector<std::string>& symbols) const {
    const std::vector<std::string> all = symbols;
    std::erase_if(symbols, [&](const std::string& symbol) {
      return std::ranges::any_of(all, [&](const std::string& other) {
        const TypeKey& own = receiver_of(catalog_, symbol);
        if (receiver_of(catalog_, other) != own)
          return base_offset(catalog_, receiver_of(catalog_, other), own).has_value();
        return other != symbol && other.find("D1Ev") != std::string::npos;
      });
    });
  }

  void check_arguments(const spec::Handler& handler, const std::string& symbol) const {
    const Function& function = *catalog_.function(symbol);
    const std::size_t count = function.parameters.size() - (function.role == Function::Role::Free ? 0 : 1);
    if (!handler.arguments || handler.arguments->size() == count || (symbol == "main" && count == 0)) return;
    throw InputError("{}: .args gives {} arguments, and '{}' takes {}", handler.at.str(), handler.arguments->size(),
                     handler.name(), count);
  }

  std::vector<std::string> bind_handler(std::size_t index) {
    const spec::Handler& handler = spec_.handlers[index];
    std::vector<std::string> symbols = symbols_of(handler);
    for (const std::string& symbol : symbols) check_arguments(handler, symbol);
    const auto replaced = [&](const std::string& symbol) { return bound_.replaced.contains(symbol); };
    if (!symbols.empty() && std::ranges::all_of(symbols, replaced)) {
      const spec::Directive& directive = *bound_.replaced.at(symbols[0]);
      throw InputError("{}: '{}' matches the handler '{}', which would leave nothing of it to check",
                       directive.at.str(), directive.name, handler.name());
    }
    if (!symbols.empty()) return symbols;
    const bool defined = std::ranges::any_of(matches_of(handler), is_defined);
    bound_.gaps.push_back(
        {.reason = Reason::UnimplementedOperation,
         .at = handler.at,
         .message =
             defined
                 ? fmt::format("No lambda in '{}' follows the text '{}'. Correct the text, or write the handler.",
                               handler.function, handler.lambda)
                 : fmt::format("Handler '{}' is not defined in the sources. Write it, or add the file that has it.{}",
                               handler.function, nearest_function(handler.function)),
         .handler = static_cast<int>(index),
         .subject = model::GapSubject::function(handler.function)});
    return {};
  }

  std::vector<Candidate> all_variables() const {
    std::vector<Candidate> all;
    for (const auto& [symbol, global] : catalog_.globals) {
      if (global.user)
        all.push_back({global.name, global.key, {symbol, {}, {0}}, nullptr, global.type, global.external});
    }
    for (const auto& [key, type] : catalog_.types) {
      for (const Field& field : type.fields) {
        if (type.user && !type.closure && !field.base && !field.name.empty()) {
          all.push_back({member_name(type, field), field.key, {{}, key, {field.offset}}, &field, field.type});
        }
      }
    }
    return all;
  }

  void spread_over_arrays(Candidate& candidate) const {
    for (const Type* type = nullptr;
         (type = &unwrapped(catalog_, catalog_.type(candidate.type)))->kind == Type::Kind::Array;) {
      std::vector<std::int64_t> offsets;
      if (type->count * std::ssize(candidate.home.offsets) > kMaxElements)
        throw InputError("'{}' has more than {} elements", candidate.name, kMaxElements);
      for (const std::int64_t offset : candidate.home.offsets) {
        for (std::int64_t index = 0; index < type->count; ++index)
          offsets.push_back(offset + index * catalog_.type(type->element).size);
      }
      candidate.home.offsets = std::move(offsets);
      candidate.type = type->element;
    }
  }

  bool enter_member(Candidate& candidate, const TypeKey& key, std::string_view name, std::int64_t base,
                    std::set<DeclKey>& classes) const {
    return std::ranges::any_of(catalog_.type(key).fields, [&](const Field& field) {
      if (field.base || field.name.empty())
        return enter_member(candidate, field.type, name, base + field.offset, classes);
      if (field.name != name) return false;
      classes.insert(catalog_.type(key).key);
      for (std::int64_t& offset : candidate.home.offsets) offset += base + field.offset;
      candidate.field = &field;
      candidate.key = field.key;
      candidate.type = field.type;
      return true;
    });
  }

  /// Follows the dotted part of a name.
  bool descend(Candidate& candidate, std::string_view path, std::set<DeclKey>& classes) const {
    for (spread_over_arrays(candidate); !path.empty(); spread_over_arrays(candidate)) {
      path.remove_prefix(1);
      const std::string_view member = path.substr(0, path.find('.'));
      path.remove_prefix(member.size());
      if (!enter_member(candidate, TypeKey(candidate.type), member, 0, classes)) return false;
    }
    return true;
  }

  void check_type(const spec::Cell& cell, const Type& whole) const {
    const Type& type = unwrapped(catalog_, whole);
    const auto reject = [&](std::string_view wanted) {
      throw InputError("{}: '{}' has type {}, which is not {}", cell.at.str(), cell.name, whole.name, wanted);
    };
    if (cell.kind == CellKind::Size && type.family != Family::Sequence) reject("a vector, deque, list, queue or stack");
    if (cell.kind == CellKind::Entry && type.family != Family::Map) reject("a map or a set");
    if (cell.kind == CellKind::Calls && type.family != Family::Callable &&
        catalog_.type(type.element).kind != Type::Kind::Function) {
      reject("a function, a std::function or a pointer to a function");
    }
    const Type& value = cell.kind == CellKind::Entry ? catalog_.type(type.element) : type;
    if (cell.kind == CellKind::Entry && !is_scalar(value)) {
      if (cell.size != 1 || cell.floating) reject("a map of scalars; use entry<bool>");
    } else if (cell.kind == CellKind::Variable || cell.kind == CellKind::Entry) {
      if (!is_scalar(value)) reject("an enum, an integer, a bool or a floating type");
      if (cell.floating != (value.kind == Type::Kind::Real) || cell.size < std::min<std::int64_t>(value.size, 4))
        reject(fmt::format("the spec's {} type of {} byte{}", cell.floating ? "floating" : "integer", cell.size,
                           cell.size == 1 ? "" : "s"));
    }
    if (cell.kind == CellKind::Entry && cell.count > model::kMapCapacity / 2) {
      throw InputError("{}: at most {} keys of a map can be modelled", cell.at.str(), model::kMapCapacity / 2);
    }
  }

  /// Through references, optionals, futures and awaitables.
  TypeKey scalar_in(const TypeKey& key) const {
    const Type& type = catalog_.type(key);
    if (is_scalar(type) || key.empty()) return key;
    return scalar_in(type.element);
  }

  BoundCell bind_store(std::size_t index) {
    const spec::Cell& cell = spec_.cells[index];
    BoundCell bound{.found = true};
    bound_.keys = std::max(bound_.keys, cell.count);
    for (const spec::StoreFunction& function : cell.functions) {
      const std::vector<Match> matches = functions_named(function.name, cell.at, false);
      for (const Match match : matches) {
        const Function& described = match->second;
        const int self = described.role == Function::Role::Free ? 0 : 1;
        const auto parameter = [&](int position) {
          if (position < 0 || position + self >= std::ssize(described.parameters))
            throw InputError("{}: {} has no argument {}", cell.at.str(), function.name, position);
          return described.parameters[position + self].type;
        };
        for (const auto& [position, literal] : cell.keys) parameter(position);
        for (const int position : function.positions) {
          bound.type = scalar_in(parameter(position));
          if (bound.type.empty())
            throw InputError("{}: argument {} of {} is no enum, number or bool", cell.at.str(), position,
                             function.name);
        }
        if (bound.type.empty()) bound.type = scalar_in(described.result);
        if (!function.positions.empty() && cell.keys.empty()) bound.writers.insert(described.key);
        bound_.stores[match->first].push_back({static_cast<int>(index), &function});
      }
      if (!matches.empty()) continue;
      bound_.gaps.push_back({.reason = Reason::UnknownCell,
                             .at = cell.at,
                             .message = fmt::format("'{}' matches no function in the sources.{}", function.name,
                                                    nearest_function(function.name)),
                             .criteria = model::cell_criterion(index),
                             .subject = model::GapSubject::function(function.name)});
    }
    return bound;
  }

  /// Fills in the classes of `bound`, and `names` with all that could have been meant.
  std::vector<Candidate> variables_named(const std::string& written, const Location& at, BoundCell& bound,
                                         std::vector<std::string>& names) const {
    const std::string_view head = std::string_view(written).substr(0, written.find('.'));
    std::vector<Candidate> candidates = all_variables();
    std::ranges::transform(candidates, std::back_inserter(names), &Candidate::name);
    std::erase_if(candidates, [&](Candidate& one) {
      return !spec::names(head, one.name) || !descend(one, written.substr(head.size()), bound.classes);
    });
    prefer_exact(candidates, head, [](const Candidate& one) { return one.name; });
    std::map<DeclKey, std::string> meanings;
    for (const Candidate& one : candidates)
      meanings.try_emplace(one.key + (one.home.global.empty() ? "" : one.name), one.name);
    if (meanings.size() > 1) {
      std::set<std::string> shown;
      for (const auto& [key, name] : meanings)
        shown.insert(key.find(' ') == std::string::npos ? name : name + " at " + key.substr(0, key.rfind(' ')));
      ambiguous(written, at, shown);
    }
    return candidates;
  }

  BoundCell bind_cell(std::size_t index) {
    const spec::Cell& cell = spec_.cells[index];
    BoundCell bound;
    if (cell.kind == CellKind::Store) return bind_store(index);
    std::vector<std::string> names;
    const std::vector<Candidate> candidates = variables_named(cell.name, cell.at, bound, names);
    for (const Candidate& one : candidates) {
      check_type(cell, catalog_.type(one.type));
      bound.homes.push_back(one.home);
      bound.type = one.type;
      bound.key = one.key;
      bound.external = one.external;
      bound.bit_offset = one.field ? one.field->bit_offset : 0;
      bound.bit_width = one.field ? one.field->bit_width : 0;
      if (!one.home.owner.empty()) bound.classes.insert(catalog_.type(one.home.owner).key);
      const int objects = cell.kind == CellKind::Entry ? 0 : cell.count / static_cast<int>(one.home.offsets.size());
      if (!one.home.owner.empty() && objects > 0) bound_.populations.try_emplace(one.home.owner, objects);
    }
    if (cell.kind == CellKind::Entry) bound_.keys = std::max(bound_.keys, cell.count);
    if (cell.kind == CellKind::Calls && candidates.empty()) {
      for (const Match match : functions_named(cell.name, cell.at, false)) bound.functions.insert(match->first);
      for (const auto& [symbol, function] : catalog_.functions) {
        if (!function.standard) names.push_back(function.name);
      }
    }
    bound.found =
        !candidates.empty() || !bound.functions.empty() || (cell.kind == CellKind::Calls && is_declared(cell.name));
    if (!bound.found) {
      bound_.gaps.push_back(
          {.reason = Reason::UnknownCell,
           .at = cell.at,
           .message =
               fmt::format("'{}' matches nothing in the sources. Correct the name, or add the file that has it.{}",
                           cell.name, spec::suggestion(cell.name.substr(0, cell.name.find('.')), names)),
           .criteria = model::cell_criterion(index),
           .subject = model::GapSubject::cell(cell.name)});
    }
    return bound;
  }

  const spec::Declarations& spec_;
  const Catalog& catalog_;
  Bindings bound_;
};

}  // namespace

Bindings bind(const spec::Declarations& spec, const Catalog& catalog, const model::Raised& raised) {
  return Binder(spec, catalog).bind(raised);
}

bool binds(const spec::Declarations& spec, const spec::Handler& handler, const Catalog& catalog) {
  try {
    return !Binder(spec, catalog).symbols_of(handler).empty();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace riffle::extractor
