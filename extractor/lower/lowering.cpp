#include "extractor/lower/lowering.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "extractor/lower/names.hpp"
#include "extractor/lower/outside_text.hpp"
#include "extractor/prepare/lifetimes.hpp"
#include "extractor/prepare/marks.hpp"
#include "extractor/prepare/type_infos.hpp"
#include "extractor/variable_names.hpp"
#include "spec/names.hpp"

namespace riffle::extractor {

using model::Value;
using ObjectKind = model::Object::Kind;

namespace {

constexpr std::int64_t kUnknownExtent = 1 << 20;
constexpr std::size_t kMaxListedNames = 3;

/// By line. The name is empty for a handler or a lambda, and where several share a line.
std::map<Location, std::string> replaceable_functions(const Program& program) {
  std::set<std::string> handlers;
  for (const std::vector<std::string>& symbols : program.bindings.handlers)
    handlers.insert(symbols.begin(), symbols.end());
  std::map<Location, std::string> names;
  for (const auto& [symbol, function] : program.catalog.functions) {
    if (!function.user || function.linkage == Linkage::Undefined) continue;
    const std::string name = spec::without_template_arguments(function.name);
    std::string& known = names.try_emplace({function.at.file, function.at.line}, name).first->second;
    if (known != name || handlers.contains(symbol) || name.ends_with("operator()")) known.clear();
  }
  return names;
}

}  // namespace

model::FunctionId Lowering::function(const llvm::Function& function) {
  const auto [found, added] = functions_.try_emplace(&function, static_cast<model::FunctionId>(functions_.size()));
  return found->second;
}

std::string Lowering::name_of(const llvm::Value& origin) {
  if (!variable_name(origin).empty()) return variable_name(origin).str();
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&origin);
  const Catalog& catalog = analysis_.program.catalog;
  if (!instruction) {
    const auto global = catalog.globals.find(origin.getName().str());
    if (global != catalog.globals.end()) return global->second.name;
    return origin.getName().starts_with("_ZGV") ? "the guard of a static variable" : origin.getName().str();
  }
  if (const Objects::Made* made = analysis_.objects.made_by(origin)) return made->name;
  if (!holders_) holders_ = names_by_holder(catalog, analysis_.points_to, analysis_.memory);
  if (const auto held = holders_->find(analysis_.points_to.object(origin)); held != holders_->end())
    return held->second;
  // A temporary has no line of its own.
  if (llvm::isa<llvm::AllocaInst>(instruction)) {
    for (const llvm::Instruction& use : llvm::instructions(*instruction->getFunction())) {
      if (!llvm::is_contained(use.operand_values(), instruction) || is(use, Intrinsic::Life)) continue;
      if (const auto [at, user] = locate(use); user)
        return fmt::format("the temporary made at {}:{}", at.file, at.line);
    }
  }
  const auto [at, user] = locate(*instruction);
  return user ? fmt::format("the object made at {}:{}", at.file, at.line) : "an object of the library's";
}

std::string Lowering::names_of(llvm::ArrayRef<Place> places) {
  std::set<std::string> names;
  for (const Place& place : places) {
    const std::optional<model::Field> field = field_at(analysis_.program.catalog, analysis_.memory, place);
    const llvm::Value* origin = analysis_.points_to.origin(place.object);
    const auto* made = llvm::dyn_cast_or_null<llvm::Instruction>(origin);
    // What an unset pointer leads to is of no interest.
    if (made && text_of(*made, kFreshMetadata) == "blank") continue;
    if (field || origin) names.insert(field ? field->name : name_of(*origin));
  }
  return names.size() <= kMaxListedNames ? llvm::join(names, " or ") : "";
}

model::ObjectId Lowering::object(const llvm::Value& origin) {
  const auto [found, added] = objects_.try_emplace(&origin, static_cast<model::ObjectId>(objects_.size()));
  const model::ObjectId id = found->second;
  if (!added) return id;
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&origin);
  const Objects::Made* made = analysis_.objects.made_by(origin);
  const ObjectKind kind = made                   ? made->kind
                          : !global              ? ObjectKind::Made
                          : global->isConstant() ? ObjectKind::Constant
                                                 : ObjectKind::Global;
  const AbstractObjectId abstract = analysis_.points_to.object(origin);
  const auto* instruction = made ? nullptr : llvm::dyn_cast<llvm::Instruction>(&origin);
  model_.objects.push_back({.kind = kind,
                            .name = name_of(origin),
                            .cells = analysis_.memory.cells(abstract),
                            .born_at = instruction ? locate(*instruction).first : Location(),
                            .stride = made && made->count > 1 ? analysis_.program.catalog.type(made->type).size : 0,
                            .ranges = analysis_.memory.ranges(abstract),
                            .peers = made ? made->peers : 1});
  if (made && analysis_.program.catalog.type(made->type).user)
    model_.populations[made->name] = std::max(made->count, made->peers);
  return id;
}

std::optional<Value> Lowering::scalar(const llvm::Constant& constant) {
  const llvm::DataLayout& layout = analysis_.program.module.getDataLayout();
  if (layout.getTypeSizeInBits(constant.getType()) > 64) return std::nullopt;
  if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant)) return Value{};
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant))
    return Value::of(model::wrap(integer->getSExtValue(), static_cast<int>(integer->getBitWidth())));
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant))
    return Value::of(real->getValue().bitcastToAPInt().getSExtValue());
  if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant); expression && expression->isCast())
    return scalar(*expression->getOperand(0));
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(constant.getType())) {
    const auto width = static_cast<int>(vector->getScalarSizeInBits());
    std::uint64_t word = 0;
    for (unsigned lane = 0; lane < vector->getNumElements(); ++lane) {
      const llvm::Constant* element = constant.getAggregateElement(lane);
      const std::optional<Value> part = element ? scalar(*element) : std::nullopt;
      if (!part || !part->known()) return std::nullopt;
      word |= model::as_unsigned(part->bits, width) << (lane * width);
    }
    return Value::of(model::wrap(static_cast<std::int64_t>(word), static_cast<int>(vector->getNumElements()) * width));
  }
  if (!constant.getType()->isPointerTy()) return std::nullopt;
  llvm::APInt offset(64, 0);
  const llvm::Value* base = constant.stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true);
  if (const auto* code = llvm::dyn_cast<llvm::Function>(base)) return Value::code(function(*code));
  if (llvm::isa<llvm::GlobalVariable>(base)) return Value::shared(object(*base), offset.getSExtValue());
  std::optional<Value> number = base != &constant ? scalar(*llvm::cast<llvm::Constant>(base)) : std::nullopt;
  if (number) number->bits += offset.getSExtValue();
  return number;
}

void Lowering::lay_out(const llvm::Constant& value, std::int64_t offset, model::Bytes& bytes) {
  if (value.isNullValue() || llvm::isa<llvm::UndefValue>(value)) return;
  const llvm::DataLayout& layout = analysis_.program.module.getDataLayout();
  llvm::Type* type = value.getType();
  if (!type->isAggregateType()) {
    const auto size = static_cast<std::int64_t>(layout.getTypeStoreSize(type));
    return bytes.write(offset, size, model::Bytes::of(scalar(value).value_or(Value::unknown()), size));
  }
  auto* record = llvm::dyn_cast<llvm::StructType>(type);
  for (unsigned index = 0; const llvm::Constant* part = value.getAggregateElement(index); ++index) {
    const std::uint64_t within = record ? layout.getStructLayout(record)->getElementOffset(index)
                                        : index * layout.getTypeAllocSize(part->getType());
    lay_out(*part, offset + static_cast<std::int64_t>(within), bytes);
  }
}

std::optional<Location> Lowering::line_of(const llvm::DILocation& place) {
  const auto [file, added] = files_.try_emplace(place.getFile());
  if (added) {
    const std::string path = path_of(place);
    file->second = {display_path(path), !analysis_.program.catalog.system_files.contains(path)};
  }
  if (!file->second.second || place.getLine() == 0) return std::nullopt;
  return Location{file->second.first, static_cast<int>(place.getLine()), static_cast<int>(place.getColumn())};
}

std::pair<Location, bool> Lowering::locate(const llvm::Instruction& instruction) {
  for (const llvm::DILocation* place = instruction.getDebugLoc().get(); place; place = place->getInlinedAt()) {
    if (std::optional<Location> line = line_of(*place)) return {*std::move(line), true};
  }
  return {};
}

std::string Lowering::replaceable_around(const llvm::Instruction& instruction) {
  const llvm::DILocation* place = instruction.getDebugLoc().get();
  while (place && !line_of(*place)) place = place->getInlinedAt();
  if (!place) return {};
  if (!replaceable_) replaceable_ = replaceable_functions(analysis_.program);
  const auto found =
      replaceable_->find({line_of(*place)->file, static_cast<int>(place->getScope()->getSubprogram()->getLine())});
  return found == replaceable_->end() ? "" : found->second;
}

std::optional<model::Field> Lowering::name_field(const Place& place) {
  const model::ObjectId id = object(*analysis_.points_to.origin(place.object));
  const auto add = [&](const Place& where) {
    std::optional<model::Field> field = field_at(analysis_.program.catalog, analysis_.memory, where);
    if (field && std::ranges::count(model_.objects[id].fields, field->where, &model::Field::where) == 0)
      model_.objects[id].fields.push_back(*field);
    return field;
  };
  // The search will know which member it is, though the analysis does not.
  if (place.offsets.stride != 0 && wholly_named_.insert(place.object).second)
    std::ranges::for_each(members_of(analysis_.program.catalog, analysis_.memory, place.object), add);
  return add(place);
}

model::SiteId Lowering::site(const llvm::Instruction& instruction, bool in_loop, std::string_view action) {
  const auto [at, user] = locate(instruction);
  const llvm::DILocation* place = instruction.getDebugLoc().get();
  const llvm::DICompileUnit* unit = place ? place->getScope()->getSubprogram()->getUnit() : nullptr;
  model::Site site{
      .at = at,
      .user = user,
      .in_loop = in_loop,
      .in_c = unit && llvm::dwarf::isC(static_cast<llvm::dwarf::SourceLanguage>(unit->getSourceLanguage())),
      .criteria = analysis_.slice.of(instruction) | analysis_.slice.of_access(instruction)};
  site.changes_outcome = analysis_.outcomes && analysis_.outcomes->counts(instruction);
  if (analysis_.hazards) {
    site.checks = analysis_.hazards->checks(instruction);
    site.verb = text_of(instruction, kVerbMetadata);
    if (site.checks.null) site.pointer = names_of(analysis_.hazards->sources_of_pointers(instruction));
    if (const std::optional<Place> guard = analysis_.hazards->missing_guard(instruction)) {
      const std::optional<model::Field> field = name_field(*guard);
      site.missing_guard =
          field ? field->name : model_.objects[object(*analysis_.points_to.origin(guard->object))].name;
    }
  }
  const std::vector<Access> accesses = analysis_.memory.accesses(instruction);
  bool shared = accesses.empty() && llvm::isa<llvm::CallBase, llvm::FenceInst>(instruction);
  for (const Access& access : accesses) {
    const llvm::Value* origin = analysis_.points_to.origin(access.place.object);
    const std::vector<int> cells = analysis_.memory.cells_in(access.place, access.size);
    const bool synchronizes = !access.reads && !access.writes;
    if (!origin || llvm::isa<llvm::Function>(origin) ||
        (!synchronizes && !analysis_.memory.shared(access.place.object)))
      continue;
    const model::ObjectId id = object(*origin);
    const std::optional<model::Field> field = name_field(access.place);
    site.criteria |= access.reads || access.writes ? analysis_.slice.readers_of(access.place, access.size) : 0;
    if (!synchronizes && cells.empty() && !site.checks.any() && !analysis_.slice.changes(access.place, access.size))
      continue;
    // What the library's models keep for themselves is of no interest to a reader.
    const bool named = field || llvm::isa<llvm::GlobalVariable>(origin) || !variable_name(*origin).empty();
    if (!synchronizes && cells.empty() && !named) continue;
    shared = true;
    site.writes_cell =
        site.writes_cell || (access.writes && !cells.empty() && !instruction.getMetadata(kUnseenMetadata));
    const std::string name = !cells.empty() ? analysis_.program.spec.cells[cells[0]].name
                             : field        ? field->name
                                            : model_.objects[id].name;
    if (std::ranges::count(site.subjects, name) == 0) site.subjects.push_back(name);
  }
  if (shared) site.action = action;
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction); call && !is(*call, Intrinsic::Probe)) {
    for (const llvm::Function* callee : analysis_.points_to.callees(*call)) site.callees.push_back(function(*callee));
  }
  sites_.try_emplace(&instruction, model_.sites.size());
  model_.sites.push_back(std::move(site));
  return static_cast<model::SiteId>(model_.sites.size() - 1);
}

void Lowering::finish() {
  for (std::size_t laid_out = 0; model_.functions.size() < functions_.size() || laid_out < objects_.size();) {
    if (model_.functions.size() < functions_.size()) {
      model_.functions.push_back(lower_function(*functions_.begin()[model_.functions.size()].first, *this));
      continue;
    }
    const auto [origin, id] = objects_.begin()[laid_out++];
    const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(origin);
    model::Bytes bytes;
    std::vector<model::ObjectId> bases;
    if (global && global->getName().starts_with("_ZTI")) {
      for (const TypeInfo* catcher : catchers_of(*const_cast<TypeInfo*>(global))) bases.push_back(object(*catcher));
      if (global->getName() == "_ZTISt9exception") model_.base_exception = id;
    } else if (global && global->hasInitializer()) {
      lay_out(*global->getInitializer(), 0, bytes);
    } else if (global) {
      // A global that is only declared holds anything, unless it is the user's: set-up then gives it a value of its
      // type.
      const auto described = analysis_.program.catalog.globals.find(global->getName().str());
      if (global->isConstant() || described == analysis_.program.catalog.globals.end() || !described->second.user) {
        bytes = model::Bytes::of(Value::unknown(), kUnknownExtent);
        model_.objects[id].kind = ObjectKind::Global;
      }
    }
    model_.objects[id].initial = std::move(bytes);
    model_.objects[id].bases = std::move(bases);
  }
  model_.outside_text = classify_outside_text(*this);
}

}  // namespace riffle::extractor
