// Run-time type information as the Itanium C++ ABI lays it out: which clauses catch what, and where casts lead.
// The answers are worked out here, type by type, so that the analysis sees constant offsets.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

using TypeInfo = llvm::GlobalVariable;

/// A class as a part of a most derived one, along one line of inheritance.
struct Subobject {
  struct Step {
    TypeInfo* base = nullptr;
    std::int64_t offset = 0;  // for a virtual base: where the virtual table has its offset
    bool is_virtual = false;
    bool is_public = true;
  };

  TypeInfo* type = nullptr;
  std::vector<Step> path;

  /// Empty if a virtual base lies on the way.
  std::optional<std::int64_t> offset() const;
  llvm::Value* address_in(Builder& builder, llvm::Value* object) const;
};

std::vector<TypeInfo*> type_infos(llvm::Module& module);
/// `mangled` is as libstdc++ spells a standard type, and libc++'s spelling is taken if the module has that.
TypeInfo* type_info(llvm::Module& module, llvm::StringRef mangled);
/// Takes mangled classes, with spaces between them, of which each has the next as its only base. Gives the first.
llvm::StringRef declare_bases(llvm::Module& module, llvm::StringRef line);
bool is_pointer(const TypeInfo& type);
/// False if the type information of it or of a base is in a source that riffle was not given.
bool has_known_bases(TypeInfo& type);

/// The part of a thrown object, or of what a thrown pointer points to, that a clause binds. Empty if it does not catch.
std::optional<Subobject> caught_part(TypeInfo& thrown, TypeInfo& clause);
/// The other types whose clauses catch it.
std::vector<TypeInfo*> catchers_of(TypeInfo& thrown);

/// A function from a pointer to `from` to the result of a `dynamic_cast` to `to`.
llvm::Function* dynamic_cast_between(Program& program, TypeInfo& from, TypeInfo& to);

}  // namespace riffle::extractor
