#include "extractor/prepare/stand_ins.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "extractor/bind/types.hpp"
#include "extractor/library/layouts.hpp"

namespace riffle::extractor {

using llvm::Value;
using Kind = spec::StoreFunction::Kind;

namespace {

constexpr auto kOrder = llvm::AtomicOrdering::SequentiallyConsistent;

int skipped(const Function& function) { return function.role == Function::Role::Free ? 0 : 1; }

/// The positions that may say which row is meant: numbers and strings that have no other job.
std::vector<int> key_positions(const Program& program, const Function& function, const StoreUse& use) {
  std::vector<int> positions;
  for (int position = 0; position + skipped(function) < std::ssize(function.parameters); ++position) {
    const Type& given = program.catalog.type(function.parameters[position + skipped(function)].type);
    const Type& type = given.reference ? program.catalog.type(given.element) : given;
    const bool text =
        type.family == Family::Text || type.name.starts_with("std::basic_string_view<") || type.name == "const char *";
    const auto& literals = program.spec.cells[use.cell].keys;
    if ((is_scalar(type) || text) && std::ranges::count(use.function->positions, position) == 0 &&
        std::ranges::count(literals, position, &std::pair<int, std::string>::first) == 0) {
      positions.push_back(position);
    }
  }
  return positions;
}

// The key is made of the parameters that all of the store's functions have. That leaves out, say, a time to live that
// only the writer takes.
std::size_t parts_of_key(const Program& program, int cell) {
  std::optional<std::size_t> parts;
  for (const auto& [symbol, uses] : program.bindings.stores) {
    for (const StoreUse& use : uses) {
      if (use.cell != cell) continue;
      const std::size_t own = key_positions(program, *program.catalog.function(symbol), use).size();
      parts = std::min(parts.value_or(own), own);
    }
  }
  return parts.value_or(0);
}

/// If riffle has raised the number of keys, each part of a key has that many values, and each combination a row.
int values_per_part(const Program& program) { return program.spec.counts_keys() ? 1 : program.bindings.keys; }

class Operator {
 public:
  Operator(Program& program, Synthesizer& synthesizer, Builder& builder, const Function& function)
      : program_(program), synthesizer_(synthesizer), builder_(builder), function_(function) {}

  void perform(const StoreUse& use) {
    Value* matches = builder_.getTrue();
    for (const auto& [position, literal] : program_.spec.cells[use.cell].keys) {
      matches = builder_.CreateAnd(
          matches, builder_.CreateICmpEQ(argument(position), builder_.getInt64(model::text_token(literal))));
    }
    builder_.when(matches, [&] { builder_.CreateRet(operate(use, row(use))); });
  }

 private:
  Value* argument(int position) {
    return builder_.CreateLoad(builder_.getInt64Ty(),
                               builder_.at(builder_.argument(0), std::int64_t{8} * (position + skipped(function_))));
  }

  Value* row(const StoreUse& use) {
    std::vector<int> positions = key_positions(program_, function_, use);
    positions.resize(parts_of_key(program_, use.cell));
    llvm::GlobalVariable* rows = synthesizer_.counter(use.cell);
    Value* index = builder_.getInt64(0);
    for (std::size_t part = 0; part < positions.size(); ++part) {
      Value* kind = synthesizer_.variable(fmt::format("key.{}.{}", use.cell, part), synthesizer_.pointer());
      Value* selected =
          emit(builder_, "key", builder_.getInt64Ty(), {rows, kind, argument(positions[part]), builder_.getInt32(-1)});
      index = builder_.CreateAdd(builder_.CreateMul(index, builder_.getInt64(values_per_part(program_))), selected);
    }
    // Signed, since with one row an unsigned remainder would fold away, and the check of the keys with it.
    Value* count = builder_.getInt64(rows_of_store(program_, use.cell));
    Value* fitting =
        builder_.CreateSelect(builder_.CreateICmpSLT(index, count), index, builder_.CreateURem(index, count));
    return builder_.CreateGEP(rows->getValueType(), rows, {builder_.getInt64(0), fitting});
  }

  Value* operate(const StoreUse& use, Value* address) {
    const std::vector<int>& positions = use.function->positions;
    if (use.function->kind == Kind::Read) {
      llvm::LoadInst* value = builder_.CreateLoad(builder_.getInt64Ty(), address);
      value->setAtomic(kOrder);
      return value;
    }
    if (use.function->kind == Kind::Write) {
      builder_.CreateStore(argument(positions[0]), address)->setAtomic(kOrder);
      return builder_.getInt64(layout::kAnything);
    }
    Value* outcome =
        builder_.CreateAtomicCmpXchg(address, argument(positions[0]), argument(positions[1]), {}, kOrder, kOrder);
    return builder_.CreateZExt(builder_.CreateExtractValue(outcome, 1), builder_.getInt64Ty());
  }

  Program& program_;
  Synthesizer& synthesizer_;
  Builder& builder_;
  const Function& function_;
};

}  // namespace

int rows_of_store(const Program& program, int cell) {
  const spec::Cell& declared = program.spec.cells[cell];
  if (declared.kind != spec::Cell::Kind::Store) return 0;
  int rows = std::max(declared.count, 1);
  for (std::size_t parts = parts_of_key(program, cell); parts != 0; --parts) rows *= values_per_part(program);
  return rows;
}

void write_stand_in(Program& program, Synthesizer& synthesizer, Builder& builder, llvm::Function& function) {
  const std::string symbol = function.getName().str();
  const Function& described = *program.described(function);
  llvm::Function* model = program.module.getFunction(described.stand_in);
  if (!model) {
    builder.unsupported(builder.null(),
                        "this function as a store's or a spawn, unless the spec file declares it and it takes a fixed "
                        "number of arguments");
    builder.CreateUnreachable();
    return;
  }
  llvm::Constant* null = llvm::ConstantPointerNull::get(builder.getPtrTy());
  std::array<llvm::Constant*, 4> role{null, builder.getInt64(0), null, builder.getInt64(0)};
  if (const auto uses = program.bindings.stores.find(symbol); uses != program.bindings.stores.end()) {
    role[0] = synthesizer.function("operate." + symbol, builder.getInt64Ty(), {synthesizer.pointer()},
                                   [&, &uses = uses->second](Builder& inner) {
                                     for (const StoreUse& use : uses)
                                       Operator(program, synthesizer, inner, described).perform(use);
                                     inner.CreateRet(inner.getInt64(layout::kAnything));
                                   });
    const StoreUse& use = uses->second.front();
    const spec::Cell& cell = program.spec.cells[use.cell];
    role[1] = builder.getInt64(use.function->kind == Kind::Write             ? 0
                               : use.function->kind == Kind::CompareExchange ? 1
                               : cell.floating                               ? -1
                                                                             : cell.size);
  } else {
    const spec::Directive& spawns = *program.bindings.spawns.at(symbol);
    role[3] = builder.getInt64(spawns.repeats ? 1 : 0);
    if (!spawns.values.empty()) role[2] = synthesizer.strand(std::get<std::string>(spawns.values[0]));
  }
  llvm::Constant* fields = llvm::ConstantStruct::getAnon(role);
  llvm::GlobalVariable* global = synthesizer.variable("role." + symbol, fields->getType());
  global->setInitializer(fields);
  global->setConstant(true);
  std::vector<Value*> arguments;
  for (llvm::Argument& parameter : function.args()) arguments.push_back(&parameter);
  arguments.push_back(global);
  Value* result = builder.CreateCall(model, arguments);
  if (!result->getType()->isVoidTy()) builder.CreateRet(result);
}

}  // namespace riffle::extractor
