#include "scan/spec_writer.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <ranges>

namespace riffle::scan {
namespace {

using spec::Directive;

constexpr int kCallsAtOnce = 2;

std::string literal(std::string_view text) {
  std::string out;
  llvm::raw_string_ostream(out).write_escaped(text);
  return '"' + out + '"';
}

std::string text_of(const spec::Constant& constant) {
  if (const auto* text = std::get_if<std::string>(&constant)) return literal(*text);
  if (const auto* real = std::get_if<double>(&constant)) return fmt::format("{:#}", *real);
  if (const auto* range = std::get_if<spec::Range>(&constant)) return "riffle::" + range->str();
  const auto* integer = std::get_if<std::int64_t>(&constant);
  if (!integer) return "std::nullopt";
  return *integer == std::numeric_limits<std::int64_t>::min() ? "-0x7fffffffffffffff - 1" : std::to_string(*integer);
}

std::string text_of(const spec::Argument& argument) {
  return argument.choices.empty() ? "riffle::any" : text_of(argument.choices[0]);
}

template <class Items>
std::string list_of(const Items& items) {
  return fmt::to_string(fmt::join(items | std::views::transform([](const auto& one) { return text_of(one); }), ", "));
}

std::string text_of(const char* item, const spec::Handler& handler) {
  std::string text = fmt::format("{}({}{})", item, literal(handler.function),
                                 handler.lambda.empty() ? "" : ", " + literal(handler.lambda));
  if (!handler.file.empty()) text += fmt::format(".in({})", literal(handler.file));
  if (handler.arguments) text += fmt::format(".args({})", list_of(*handler.arguments));
  if (handler.instances && !handler.is_destructor()) text += fmt::format(".instances({})", *handler.instances);
  return handler.may_be_first ? text + ".first()" : text;
}

std::string text_of(const Directive& directive) {
  const std::string name = literal(directive.name);
  const std::vector<spec::Constant>& values = directive.values;
  switch (directive.kind) {
    case Directive::Kind::Objects: return fmt::format("objects({}, {})", name, list_of(values));
    case Directive::Kind::Returns: return fmt::format("returns({}, {})", name, list_of(values));
    case Directive::Kind::Ignore: return fmt::format("ignore({})", name);
    case Directive::Kind::MayThrow: return fmt::format("may_throw({})", name);
    case Directive::Kind::MayIdle: return fmt::format("may_idle({})", name);
    case Directive::Kind::Benign: return fmt::format("benign({})", name);
    case Directive::Kind::Spawns:
      return fmt::format("spawns({}){}{}", name, values.empty() ? "" : ".on(" + list_of(values) + ")",
                         directive.repeats ? ".repeats()" : "");
    case Directive::Kind::Mutex: break;
  }
  std::string text = fmt::format("mutex_class({})", name);
  for (std::size_t index = 0; index < values.size(); index += 2)
    text += fmt::format(".{}({})", std::get<std::string>(values[index]), text_of(values[index + 1]));
  return directive.repeats ? text + ".recursive()" : text;
}

}  // namespace

std::string identifier_for(const std::string& subject) {
  std::string name;
  for (const char letter : subject) {
    if (llvm::isAlnum(letter) || (!name.empty() && name.back() != '_')) name += llvm::isAlnum(letter) ? letter : '_';
  }
  constexpr std::size_t kMaxLength = 120;
  return "scan_" + name.substr(0, kMaxLength);
}

spec::Declarations declare(const Subject& subject, const spec::Declarations& facts) {
  spec::Declarations spec{.name = identifier_for(subject.name),
                          .at = subject.at,
                          .directives = facts.directives,
                          .pool = subject.is_program || subject.entries.empty() ? 0 : kCallsAtOnce,
                          .no_timeouts = facts.no_timeouts,
                          .sequential = facts.sequential,
                          .closed_world = true,
                          .constructors = subject.constructors,
                          .serializable = subject.at,
                          .scan_rules = true};
  for (const Entry& entry : subject.entries) spec.handlers.push_back(entry.handler);
  spec.handlers.insert(spec.handlers.end(), subject.destructors.begin(), subject.destructors.end());
  return spec;
}

std::string spec_text(const spec::Declarations& spec, const std::string& facts_file) {
  std::string items;
  const auto add = [&](const std::string& item) { items += fmt::format("    riffle::{},\n", item); };
  add("scan_rules()");
  add("serializable()");
  for (const spec::Handler& constructor : spec.constructors) add(text_of("constructor", constructor));
  if (spec.pool != 0) {
    items += "    // Any two of these run at once, and one with .first() may come before them.\n";
    add(fmt::format("requests({})", spec.pool));
  }
  for (const spec::Handler& handler : spec.handlers) add(text_of("handler", handler));
  for (const Directive& directive : spec.directives) add(text_of(directive));
  if (spec.no_timeouts) add("no_timeouts()");
  if (spec.sequential) add("assume_sequential_consistency()");
  return fmt::format(R"(// Check this with the sources and flags that it was made from, and in the same folder.
#include <riffle/spec.hpp>
{}
constexpr riffle::Spec {}{{
{}    // Say what else must be true, as in:
    // riffle::invariant("never-negative", riffle::cell<int>("stock"), [](int stock) {{ return stock >= 0; }}),
}};
)",
                     facts_file.empty() ? "" : fmt::format("\n#include \"{}\"\n", facts_file), spec.name, items);
}

}  // namespace riffle::scan
