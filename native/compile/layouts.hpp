// Where the things that a trace names lie in variables and objects, by the compiler's own record layouts.
#pragma once

#include "extractor/frontend/user_code.hpp"
#include "native/compile/harness.hpp"

namespace riffle::native {

/// Of an integer, enum, floating or pointer type.
model::ValueType value_type(clang::QualType type, const clang::ASTContext& context);
/// "vector" for any std::vector, and nothing for a class from elsewhere.
llvm::StringRef standard_name(clang::QualType type);
clang::QualType first_template_argument(clang::QualType type);

class Layouts {
 public:
  Layouts(const Demand& demand, const extractor::Origins& origins, Harness& harness, Program& program)
      : demand_(demand), origins_(origins), harness_(harness), program_(program) {}

  /// Annotates variables and fields, so that the generated code tells where they are.
  void mark(const extractor::UserCode& code);
  /// Places among the Program's layouts.
  int of(const clang::RecordDecl* record);
  int of(const clang::VarDecl* variable);
  /// An expression that sets a std::function to one that does nothing, if its result can be made.
  std::optional<std::string> idle_callback(clang::QualType function);

 private:
  void add(Layout& layout, clang::QualType type, Member member);
  void add_members(Layout& layout, const clang::RecordDecl* record, const Member& whole, const std::string& heir);
  void add_member(Layout& layout, clang::QualType type, Member member);
  bool is_cell(spec::Cell::Kind kind, const Member& member) const;
  void annotate(clang::Decl* decl, int layout, std::int64_t offset);

  const Demand& demand_;
  const extractor::Origins& origins_;
  Harness& harness_;
  Program& program_;
  std::map<const clang::Decl*, int> known_;
};

}  // namespace riffle::native
