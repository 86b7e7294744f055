#include "extractor/analysis/representation_choice.hpp"

#include <llvm/IR/InstIterator.h>

#include "extractor/bind/types.hpp"
#include "extractor/library/layouts.hpp"

namespace riffle::extractor {

namespace {

// The library's code allocates without end where a model reuses its memory.
bool runs_for_ever(const spec::Declarations& spec) {
  return spec.pool_repeats || std::ranges::any_of(spec.handlers, &spec::Handler::repeats);
}

bool has_several_threads(const spec::Declarations& spec, const Slice::Functions& running) {
  int threads = spec.pool;
  for (const spec::Handler& handler : spec.handlers) threads += spec.instances(handler);
  return threads > 1 || std::ranges::any_of(running, [](const llvm::Function* function) {
           return std::ranges::any_of(llvm::instructions(*function),
                                      [](const llvm::Instruction& one) { return is(one, Intrinsic::Spawn); });
         });
}

bool replaces_operator_new(const llvm::Module& module) {
  const llvm::Function* allocator = module.getFunction("_Znwm");
  return allocator && !allocator->isDeclaration();
}

}  // namespace

bool RepresentationChoice::revise(const Program& program, const PointsTo& points_to, const Slice& slice,
                                  const Slice::Functions& running) {
  if (runs_for_ever(program.spec)) return false;
  const Representations& used = program.representations;
  Groups required = used.required;
  for (const BoundCell& cell : program.bindings.cells)
    required.insert(unwrapped(program.catalog, program.catalog.type(cell.type)).group);

  // The model of a map holds few keys, in no particular order. It is worth that where threads contend for the map.
  Groups preferred = used.inexact;
  Groups contended;
  std::map<std::string, std::vector<const llvm::Value*>> keys;
  const bool concurrent = has_several_threads(program.spec, running);
  for (const llvm::Function* function : points_to.functions()) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      if (!is(instruction, Intrinsic::View)) continue;
      if (const llvm::StringRef group = text_of(instruction, kKeyMetadata); !group.empty())
        keys[group.str()].push_back(instruction.getOperand(0));
      const std::string group = text_of(instruction, kMapMetadata).str();
      for (const Place& map : group.empty() ? std::vector<Place>() : points_to.places(*instruction.getOperand(0))) {
        if (slice.readers_of(map.shadow(), layout::kTableSize) != 0) preferred.insert(group);
        if (concurrent && slice.changes(map.shadow(), layout::kTableSize)) contended.insert(group);
      }
    }
  }
  std::erase_if(preferred,
                [&](const std::string& group) { return contended.contains(group) && !used.inexact.contains(group); });

  // A model makes up the elements that it might hide, which requires their model in turn.
  for (const auto& [key, outer] : program.catalog.types) {
    const auto blocked = [&](const TypeKey&, const Type& inner) {
      return inner.family != Family::Opaque && used.missing.contains(inner.group) && required.contains(inner.group);
    };
    if (used.called.contains(outer.group) && contains(program.catalog, outer.element, blocked))
      preferred.insert(outer.group);
  }

  Groups wanted = used.missing;
  if (used.broken || replaces_operator_new(program.module))
    (used.broken ? wanted : preferred).merge(Groups(used.called));
  needed_.insert(wanted.begin(), wanted.end());
  // The library's code means compiling again, which a scan can afford only where it is needed.
  if (program.spec.scan_rules) preferred.clear();
  for (const std::string& group : preferred) {
    const auto unknown = [&](const llvm::Value* key) { return slice.may_be_unknown(*key); };
    if (!required.contains(group) && !used.unhashable.contains(group) && std::ranges::none_of(keys[group], unknown))
      wanted.insert(group);
  }

  const Groups before = followed_;
  for (const std::string& group : required) {
    if (followed_.erase(group) != 0) refused_.insert(group);
  }
  for (const std::string& group : wanted) {
    if (!required.contains(group) && !refused_.contains(group)) followed_.insert(group);
  }
  return followed_ != before;
}

void RepresentationChoice::prefer_models_of_sequences() {
  std::erase_if(followed_, [&](const std::string& group) {
    return (group.starts_with("vector") || group.starts_with("deque")) && !needed_.contains(group);
  });
}

}  // namespace riffle::extractor
