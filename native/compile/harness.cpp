#include "native/compile/harness.hpp"

#include <fmt/core.h>

#include "native/compile/marks.hpp"

namespace riffle::native {

using namespace clang;

namespace {

constexpr const char* kRuntime = R"(
long __riffle_integer(long);
double __riffle_real(long);
void* __riffle_blank(long);
void* __riffle_find(long, long);
void __riffle_object(const void*, long);
void __riffle_own(const void*);
long __riffle_owns(const void*);
)";

constexpr const char* kHelpers = R"(
struct __riffle_place { void* address; };
inline void* operator new(__SIZE_TYPE__, __riffle_place place) { return place.address; }
template <class __Result> struct __riffle_callback {
  template <class... __Arguments> __Result operator()(__Arguments&&...) const { return __Result(); }
};
)";

}  // namespace

Harness::Harness(Sema& sema, Program& program) : sema_(sema), program_(program) {
  define(is_c() ? kRuntime : fmt::format("extern \"C\" {{{}}}{}", kRuntime, kHelpers));
}

std::string Harness::fresh_name() { return fmt::format("__riffle_{}", names_++); }

std::string Harness::name_of(QualType type) {
  type = type.getCanonicalType();
  std::string& name = types_[type.getAsOpaquePtr()];
  if (!name.empty()) return name;
  name = fresh_name();
  ASTContext& context = sema_.getASTContext();
  sema_.PushOnScopeChains(TypedefDecl::Create(context, context.getTranslationUnitDecl(), {}, {},
                                              &context.Idents.get(name), context.getTrivialTypeSourceInfo(type)),
                          sema_.TUScope);
  return name;
}

int Harness::routine(const std::string& body) {
  define(fmt::format("{}long {}{}(void* __riffle_address) {{ {} return 0; }}", is_c() ? "" : "extern \"C\" ",
                     kRoutinePrefix, program_.routines, body));
  return program_.routines++;
}

std::string Harness::place(QualType type, const std::string& address, const std::string& expression) {
  if (type->isReferenceType())
    return fmt::format(
        "{{ auto&& __riffle_target = {1}; *(const volatile void**)({0}) = "
        "(const volatile void*)__builtin_addressof(__riffle_target); }}",
        address, expression);
  return fmt::format(fmt::runtime(is_c() ? "*({0}*)({1}) = {2};" : "::new (__riffle_place{{{1}}}) {0}({2});"),
                     name_of(type.getUnqualifiedType()), address, expression);
}

}  // namespace riffle::native
