// Lowers the slice of the IR to the Model's functions, objects and sites. It works on demand: referring to a function
// or a global gives it a number, and `finish` lowers those until no new one turns up.
#pragma once

#include "extractor/analysis/gaps.hpp"
#include "extractor/analysis/hazards.hpp"
#include "extractor/analysis/outcomes.hpp"

namespace riffle::extractor {

struct Analysis {
  const Program& program;
  const Objects& objects;
  PointsTo& points_to;
  const Flow& flow;
  const Memory& memory;
  const Slice& slice;
  const CallGaps& gaps;
  const Hazards* hazards;    // only for Scope::Memory
  const Outcomes* outcomes;  // only for Scope::Outcomes
};

class Lowering {
 public:
  Lowering(const Analysis& analysis, model::Model& model) : analysis_(analysis), model_(model) {}

  model::FunctionId function(const llvm::Function& function);
  /// For a global, a local or an allocation.
  model::ObjectId object(const llvm::Value& origin);
  /// Empty if the machine has no such value.
  std::optional<model::Value> scalar(const llvm::Constant& constant);
  model::SiteId site(const llvm::Instruction& instruction, bool in_loop, std::string_view action = {});
  int loop(const llvm::BasicBlock& header) { return loops_.try_emplace(&header, loops_.size()).first->second; }
  model::GapId gap(model::Gap gap) {
    model_.gaps.push_back(std::move(gap));
    return static_cast<model::GapId>(model_.gaps.size() - 1);
  }
  /// The innermost line of the user's, and whether there is one.
  std::pair<Location, bool> locate(const llvm::Instruction& instruction);
  /// The same for one place in a chain of inlined calls. Empty unless it is the user's.
  std::optional<Location> line_of(const llvm::DILocation& place);
  /// As "a or b". Empty if they are too many to be of help.
  std::string names_of(llvm::ArrayRef<Place> places);
  /// The innermost function of the user's around it, if a spec could replace that. Otherwise empty.
  std::string replaceable_around(const llvm::Instruction& instruction);
  /// 0 if it has none.
  model::SiteId site_of(const llvm::Instruction& instruction) const { return sites_.lookup(&instruction); }
  /// Lowers all that has been referred to.
  void finish();

  const Analysis& analysis() const { return analysis_; }
  model::Model& model() { return model_; }

 private:
  void lay_out(const llvm::Constant& value, std::int64_t offset, model::Bytes& bytes);
  std::string name_of(const llvm::Value& origin);
  /// Registers the field there, if it has a name.
  std::optional<model::Field> name_field(const Place& place);

  const Analysis& analysis_;
  model::Model& model_;
  llvm::MapVector<const llvm::Function*, model::FunctionId> functions_;
  llvm::MapVector<const llvm::Value*, model::ObjectId> objects_;
  llvm::DenseMap<const llvm::BasicBlock*, int> loops_;
  llvm::DenseMap<const llvm::Instruction*, model::SiteId> sites_;
  std::set<AbstractObjectId> wholly_named_;
  std::optional<std::map<Location, std::string>> replaceable_;  // by line
  std::optional<std::map<AbstractObjectId, std::string>> holders_;
  llvm::DenseMap<const llvm::DIFile*, std::pair<std::string, bool>> files_;
};

model::Function lower_function(const llvm::Function& function, Lowering& lowering);

}  // namespace riffle::extractor
