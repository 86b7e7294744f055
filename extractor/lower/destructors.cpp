#include "extractor/lower/destructors.hpp"

#include <algorithm>

#include "extractor/bind/types.hpp"
#include "support/error.hpp"

namespace riffle::extractor {
namespace {

/// The classes whose objects a handler's caller keeps alive: those of `this` and of its parameters. A lambda is a
/// callback, which keeps alive only what it owns.
std::set<TypeKey> classes_kept_by(const Program& program, std::size_t handler) {
  std::set<TypeKey> kept;
  const Catalog& catalog = program.catalog;
  for (const std::string& symbol : program.bindings.handlers[handler]) {
    for (const Parameter& parameter : catalog.function(symbol)->parameters) {
      const Type& given = catalog.type(parameter.type);
      if (given.kind == Type::Kind::Pointer) kept.insert(given.element);
      contains(catalog, given.kind == Type::Kind::Pointer ? given.element : parameter.type,
               [&](const TypeKey&, const Type& part) {
                 const bool is_own = catalog.type(given.element).closure || !catalog.type(given.element).user ||
                                     given.kind != Type::Kind::Pointer;
                 if (is_own && part.family == Family::SharedPointer) kept.insert(part.element);
                 return false;
               });
    }
  }
  return kept;
}

}  // namespace

void order_destructors(const Program& program, Objects& objects, model::Model& model) {
  std::vector<spec::Handler>& handlers = model.spec.handlers;
  for (std::size_t index = 0; index < handlers.size(); ++index) {
    if (!handlers[index].is_destructor() || program.bindings.handlers[index].empty()) continue;
    const TypeKey& dying = receiver_of(program.catalog, program.bindings.handlers[index][0]);
    handlers[index].instances = objects.population().residence(dying).count;
    const auto related = [&](const TypeKey& kept) {
      return !offsets_of(program.catalog, dying, kept).empty() || base_offset(program.catalog, kept, dying);
    };
    for (int other = 0; other < std::ssize(handlers); ++other) {
      const spec::Handler& earlier = handlers[other];
      if (earlier.is_destructor() || std::ranges::none_of(classes_kept_by(program, other), related)) continue;
      if (earlier.repeats || (model.spec.pool_repeats && model.spec.pooled(earlier))) {
        throw InputError("{}: '{}' would never run, since '{}' repeats for ever", handlers[index].at.str(),
                         handlers[index].name(), earlier.name());
      }
      handlers[index].after.push_back(other);
    }
  }
}

void add_keepers(Lowering& lowering, Objects& objects) {
  const Analysis& analysis = lowering.analysis();
  const Program& program = analysis.program;
  for (int handler = 0; handler < std::ssize(program.spec.handlers); ++handler) {
    if (program.spec.handlers[handler].is_destructor()) continue;
    for (const TypeKey& kept : classes_kept_by(program, handler)) {
      for (const llvm::GlobalVariable* slot : objects.slots_of(kept)) {
        for (const Place& place : analysis.points_to.stored_in({analysis.points_to.object(*slot), {}}, 8)) {
          const llvm::Value* origin = analysis.points_to.origin(place.object);
          if (!origin || !llvm::isa<llvm::Instruction>(origin)) continue;
          const model::ObjectId object = lowering.object(*origin);
          lowering.model().objects[object].keepers.push_back({handler, place.offsets.offset});
        }
      }
    }
  }
}

}  // namespace riffle::extractor
