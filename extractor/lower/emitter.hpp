// Lowers one function. function.cpp has its blocks and branches, failures.cpp what ends a run, and instructions.cpp
// everything else.
#pragma once

#include <llvm/IR/IntrinsicInst.h>

#include "extractor/analysis/loops.hpp"
#include "extractor/lower/lowering.hpp"

namespace riffle::extractor {

namespace payload = model::payload;

class Emitter {
 public:
  Emitter(const llvm::Function& source, Lowering& lowering);

  model::Function run() &&;

 private:
  using Operand = model::Operand;
  using Opcode = model::Opcode;
  using Edge = std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>;

  // function.cpp
  Operand temporary(int count = 1);
  Operand registers_of(const llvm::Value& value);
  Operand constant(const model::Value& value);
  Operand number(std::int64_t bits) { return constant(model::Value::of(bits)); }
  std::vector<Operand> parts(const llvm::Value& value);
  Operand operand(const llvm::Value& value);
  model::Instruction& add(Opcode opcode, std::vector<Operand> operands = {}, model::Payload payload = {});
  model::Instruction& add_result(Opcode opcode, Operand result, std::vector<Operand> operands,
                                 model::Payload payload = {});
  void move(Operand first, const std::vector<Operand>& from);
  void add_gap(model::Gap gap);
  void unsupported(const std::string& what, bool stops = true);
  /// Adds a target to the last instruction. Null returns from the function.
  void go(const llvm::BasicBlock* to);
  void find_exit_tests();
  void find_open_loops();
  void mark_exit_test();
  /// Before the phis of its header get their next values. Gives the operands of the Round that follows them.
  std::vector<Operand> watch_accumulators(const llvm::Loop& loop, const llvm::BasicBlock& from);
  void mark_round(const llvm::Loop& loop, const llvm::BasicBlock& from);
  void emit_edge(const Edge& edge);
  void emit_block(const llvm::BasicBlock& block);
  void emit_end(const llvm::BasicBlock& block, const BlockFlow& flow);
  void add_call_targets(const llvm::CallBase& call);

  // failures.cpp
  void find_preconditions();
  void mark_preconditions(const Edge& edge);
  void emit_failure(const llvm::CallBase& call, const Primitive& primitive, const std::string& message);
  void emit_dead_end(const llvm::Instruction& terminator);
  model::Instruction& add_abandon(model::Gap assumption, bool has_pass = false);

  // instructions.cpp
  int width_of(const llvm::Type* type) const;
  /// These give `to`.
  Operand compute(model::Arithmetic operation, Operand to, Operand left, Operand right, int width = 64);
  Operand convert(model::Conversion conversion, Operand to, Operand value, int from_width, int to_width);
  Operand offset(Operand pointer, std::int64_t distance);
  void emit(const llvm::Instruction& instruction);
  void emit_address(const llvm::GetElementPtrInst& address);
  std::optional<model::GapId> gap_if_unwatched(const llvm::Value& pointer);
  void add_write_bounds(const llvm::Value& pointer, std::int64_t size);
  void emit_memory(const llvm::Instruction& instruction);
  void emit_touch(const llvm::Instruction& instruction);
  void emit_atomic(const llvm::Instruction& instruction);
  void emit_comparison(const llvm::ICmpInst& comparison);
  void emit_cast(const llvm::CastInst& cast);
  void emit_aggregate(const llvm::Instruction& instruction);
  void emit_lane(const llvm::Instruction& instruction);
  void emit_call(const llvm::CallBase& call);
  void emit_intrinsic(const llvm::IntrinsicInst& call);
  bool is_called_by_user(const llvm::Instruction& instruction) const;
  void emit_primitive(const llvm::CallBase& call, const Primitive& primitive);

  const llvm::Function& source_;
  Lowering& lowering_;
  const Analysis& analysis_;
  const llvm::DataLayout& layout_;
  Loops loops_;
  model::Function out_;
  const llvm::Instruction* current_ = nullptr;
  std::optional<model::SiteId> site_;  // of `current_`
  std::string_view action_;
  llvm::DenseMap<const llvm::Value*, Operand> registers_;
  std::map<model::Value, Operand> constants_;
  llvm::MapVector<const llvm::Instruction*, Operand> exit_tests_;  // each with the register that counts it
  /// A loop that unknown values may keep going while it changes known numbers.
  struct OpenLoop {
    Operand tested = 0;
    Operand rounds = 0;
    std::vector<Loops::Accumulator> accumulators;
  };
  llvm::DenseMap<const llvm::Loop*, OpenLoop> open_loops_;
  /// Targets are indexes into `edges_` until all code is placed. An edge from nowhere is a block itself.
  llvm::MapVector<Edge, std::uint32_t> edges_;

  /// An assertion, and the paths on which its failure is only a broken precondition.
  struct Check {
    Precondition precondition;
    Operand excused = 0;     // a register: whether an excusing edge has been taken
    model::SiteId site = 0;  // of its Abandon and its Pass
  };
  llvm::MapVector<const llvm::Instruction*, Check> checks_;
  std::vector<std::size_t> forks_;  // the instructions whose targets are places in the code from the start
};

/// The scalars that a type is made of, with their offsets.
std::vector<std::pair<llvm::Type*, std::int64_t>> scalars_of(llvm::Type* type, const llvm::DataLayout& layout);

}  // namespace riffle::extractor
