#include "extractor/writers/writers.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "extractor/writers/entries.hpp"
#include "extractor/writers/indirect_writes.hpp"

namespace riffle::extractor {

DeclKey Writers::target_of(const DeclKey& write) const {
  auto [function, target] = split_handed_key(write);
  const auto usage = catalog_.usage.find(function);
  const bool defined = usage != catalog_.usage.end() && !usage->second.name.empty();
  return !function.empty() && (defined || replaced_.contains(function)) ? DeclKey() : target;
}

std::map<DeclKey, Location> Writers::writes_of(const Usage& usage) const {
  std::map<DeclKey, Location> writes;
  for (const auto& [written, at] : usage.writes) {
    if (const DeclKey target = target_of(written); usage.special_member_of.empty() && !target.empty())
      writes.try_emplace(target, at);
  }
  return writes;
}

Writers::Writers(const spec::Declarations& spec, const Catalog& catalog, const Bindings& bindings) : catalog_(catalog) {
  for (const std::vector<std::string>& symbols : bindings.handlers) {
    for (const std::string& symbol : symbols) {
      const Function& handler = *catalog.function(symbol);
      handlers_.insert(handler.key);
      for (const Parameter& parameter : handler.parameters)
        given_classes_.insert(catalog.type(catalog.type(parameter.type).element).key);
    }
  }
  std::set<DeclKey> classes = given_classes_;
  for (const auto& [symbol, global] : catalog.globals) {
    lasting_[global.key];
    classes.insert(catalog.type(global.type).key);
  }
  for (const auto& [key, type] : catalog.types) {
    if (!type.user || !classes.contains(type.key)) continue;
    for (const Field& field : type.fields) lasting_[field.key] = type.key;
  }
  closed_ = spec.closed_world || handlers_.contains("main");
  for (const auto& [key, usage] : catalog.usage) {
    const auto replaces = [&](const spec::Directive& directive) {
      const bool cuts =
          directive.kind == spec::Directive::Kind::Ignore || directive.kind == spec::Directive::Kind::Returns;
      return cuts && named(directive.name, {.name = usage.name});
    };
    if (std::ranges::any_of(spec.directives, replaces)) replaced_.insert(key);
  }
  for (const auto& [symbol, uses] : bindings.stores) replaced_.insert(catalog.function(symbol)->key);
  for (const auto& [symbol, strand] : bindings.spawns) replaced_.insert(catalog.function(symbol)->key);
  for (const auto& [symbol, directive] : bindings.replaced) replaced_.insert(catalog.function(symbol)->key);
  std::set<DeclKey> known = replaced_;
  known.insert(handlers_.begin(), handlers_.end());
  if (!closed_ || !spec.cells.empty())
    entries_ = find_entries(catalog.usage, known, [](const DeclKey&, const DeclKey&) { return true; });
  std::erase_if(entries_, [&](const DeclKey& entry) { return known.contains(entry); });

  of_handlers_ = replaced_;
  for (const DeclKey& handler : handlers_) add_to_handlers(handler);
  earlier_ = written_earlier();
}

void Writers::add_to_handlers(const DeclKey& function) {
  walk_calls(catalog_.usage, function, of_handlers_, [&](const DeclKey&, const Usage& usage) {
    for (const auto& [written, at] : writes_of(usage)) by_handlers_.insert(written);
    named_by_handlers_.insert(usage.mentions.begin(), usage.mentions.end());
    return &usage.mentions;
  });
}

void Writers::add_callees(const std::set<DeclKey>& functions) {
  callees_.insert(functions.begin(), functions.end());
  const auto is_called = [&](const DeclKey& entry) { return functions.contains(entry); };
  for (const DeclKey& entry : entries_ | std::views::filter(is_called)) add_to_handlers(entry);
  if (std::erase_if(entries_, is_called) != 0) earlier_ = written_earlier();
}

std::map<DeclKey, Writers::Write> Writers::written_earlier() const {
  std::map<DeclKey, Write> writes;
  if (closed_) return writes;
  std::set<DeclKey> seen = replaced_;
  seen.insert(handlers_.begin(), handlers_.end());
  for (const DeclKey& entry : entries_) {
    walk_calls(catalog_.usage, entry, seen, [&](const DeclKey&, const Usage& usage) {
      const std::string& name = catalog_.usage.at(entry).name;
      for (const auto& [written, at] : writes_of(usage)) writes.try_emplace(written, name, at);
      // `writes_of` skips constructors and destructors, which set up their own object. But those that other code runs
      // may also write a global or a field of a long-lived object, such as a count of instances, and that does count.
      if (catalog_.usage.at(entry).special_member_of.empty() && !given_classes_.contains(usage.special_member_of)) {
        for (const auto& [written, at] : usage.writes) {
          const auto state = lasting_.find(written);
          if (state != lasting_.end() && state->second != usage.special_member_of)
            writes.try_emplace(written, name, at);
        }
      }
      return usage.special_member_of.empty() ? &usage.mentions : nullptr;
    });
  }
  return writes;
}

const Writers::Write* Writers::earlier_write(const DeclKey& key) const {
  const auto found = earlier_.find(key);
  return found == earlier_.end() ? nullptr : &found->second;
}

std::vector<Writers::Write> Writers::unmodeled(const BoundCell& cell) const {
  std::set<DeclKey> seen = replaced_;
  seen.insert(handlers_.begin(), handlers_.end());
  std::vector<Write> writes;
  std::set<DeclKey> started;
  for (const DeclKey& entry : entries_) {
    std::optional<Write> found;
    std::set<DeclKey> walked;
    walk_calls(catalog_.usage, entry, seen, [&](const DeclKey& function, const Usage& usage) {
      walked.insert(function);
      // An object's constructor sets it up, but a thread that it starts goes on beside the handlers.
      if (cell.classes.contains(usage.special_member_of)) {
        started.clear();
        std::ranges::set_difference(usage.hands_on, callees_, std::inserter(started, started.end()));
        return &std::as_const(started);
      }
      for (const auto& [write, at] : usage.writes) {
        const DeclKey written = target_of(write);
        if (!found && !written.empty() && (written == cell.key || cell.classes.contains(written)))
          found = {catalog_.usage.at(entry).name, at};
      }
      if (!found && std::ranges::find_first_of(usage.mentions, cell.writers) != usage.mentions.end())
        found = {catalog_.usage.at(entry).name, usage.at};
      return found ? nullptr : &usage.mentions;
    });
    if (!found) continue;
    writes.push_back(*std::move(found));
    // Another entry may lead to the same write.
    for (const DeclKey& function : walked) seen.erase(function);
  }
  return writes;
}

}  // namespace riffle::extractor
