// Expressions that make what a handler is called with, or what a function that is stood in for returns.
#pragma once

#include <span>

#include "native/compile/layouts.hpp"

namespace riffle::native {

/// Members throw CannotRun for a type that cannot be made.
class ValueFactory {
 public:
  struct Request {
    std::string name;
    Unknown::Source source = Unknown::Source::Argument;
    std::span<const spec::Constant> choices;  // any value, if there are none
  };

  ValueFactory(const Demand& demand, const extractor::Origins& origins, const extractor::UserCode& code,
               clang::Sema& sema, Harness& harness, Layouts& layouts, Program& program)
      : demand_(demand),
        origins_(origins),
        code_(code),
        sema_(sema),
        harness_(harness),
        layouts_(layouts),
        program_(program) {}

  std::string value(clang::QualType type, const Request& request);
  /// Points to one of the objects of that class that all handlers share.
  std::string shared_object(clang::QualType type, const Request& request);

 private:
  std::string ask(const Request& request, model::ValueType type, std::int64_t fallback);
  /// One of the expressions, by the label that the trace chose.
  std::string one_of(const Request& request, const std::vector<std::pair<std::string, std::string>>& options);
  std::string scalar(clang::QualType type, const Request& request);
  std::string text(const Request& request);
  std::string pointer_to(clang::QualType type, const Request& request);
  std::string library_object(clang::QualType type, const Request& request);
  /// What follows the type's name in a new-expression.
  std::string initializer(clang::CXXRecordDecl* record, Unknown::Source source, bool by_fields);
  std::string captured(const clang::LambdaCapture& capture, clang::QualType type);
  /// Statements that leave a new object in `__riffle_made`.
  std::string construction(clang::RecordDecl* record);
  /// The name of a function that gives the shared object with a number.
  std::string maker(clang::RecordDecl* record);
  bool is_plain_data(const clang::RecordDecl* record);
  int count_of(const clang::RecordDecl* record) const;

  const Demand& demand_;
  const extractor::Origins& origins_;
  const extractor::UserCode& code_;
  clang::Sema& sema_;
  Harness& harness_;
  Layouts& layouts_;
  Program& program_;
  std::map<const clang::Decl*, std::string> made_;
  std::set<const clang::Decl*> under_way_;
};

}  // namespace riffle::native
