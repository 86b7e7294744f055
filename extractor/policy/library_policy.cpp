// The standard library is treated by the table in `standard_classes`, Asio by asio_policy.cpp, and any other code from
// a system header by `treatment_of_third_party`. Standard code that is not in the table is followed,
// unless its name or its signature marks it as opaque, as with streams. Opaque code counts as having no body.
//
// A row of the table says two separate things. Its `Family` tells later stages what kind of value the class is, as when
// they make an unknown one. Its string names the namespace in library/models that has the models of its members.
#include "extractor/policy/library_policy.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Path.h>

#include <algorithm>

#include "extractor/policy/asio_policy.hpp"
#include "extractor/policy/globals.hpp"
#include "extractor/policy/lock_wrappers.hpp"
#include "extractor/policy/registry.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

using Kind = Registration;

constexpr Kind kOpaque{Family::Opaque, {"", false}};

struct Row {
  Kind kind;
  std::initializer_list<const char*> classes;  // of libstdc++ and libc++
};

llvm::StringMap<Kind> standard_classes() {
  // The class's own code is never followed.
  const auto modelled = [](Family family, const char* models) { return Kind{family, {models, false}}; };
  // Its own code is followed for the members that have no model.
  const auto partly = [](Family family, const char* models) { return Kind{family, {models, true}}; };
  // The models or its own code, as the analysis chooses for the whole group. See prepare/representations.hpp.
  const auto either = [](Family family, const char* models, const char* group) {
    return Kind{family, {models, true, group}};
  };
  llvm::StringMap<Kind> classes;
  for (const Row& row : std::initializer_list<Row>{
           {modelled(Family::Sync, "mutex"), {"mutex", "timed_mutex", "shared_mutex", "shared_timed_mutex"}},
           {modelled(Family::Sync, "recursive_mutex"), {"recursive_mutex", "recursive_timed_mutex"}},
           {modelled(Family::Sync, "condition"), {"condition_variable", "condition_variable_any"}},
           {modelled(Family::Sync, "semaphore"), {"counting_semaphore"}},
           {modelled(Family::Sync, "latch"), {"latch"}},
           {modelled(Family::Sync, "barrier"), {"barrier"}},
           {modelled(Family::Handle, "stop_callback"), {"stop_callback"}},
           {modelled(Family::Opaque, "type_info"), {"type_info"}},
           {modelled(Family::Opaque, "error_category"), {"error_category"}},
           {modelled(Family::Opaque, "coded_error"), {"system_error", "future_error"}},
           {partly(Family::None, "error_code"), {"error_code", "error_condition"}},
           {modelled(Family::Sync, "unmodelled"), {"_Sp_atomic", "_Sp_locker"}},
           {partly(Family::Sync, ""), {"once_flag"}},
           {partly(Family::Atomic, "atomic"), {"atomic", "__atomic_base", "__atomic_float", "atomic_flag"}},
           {partly(Family::None, "atomic_ref"), {"atomic_ref", "__atomic_ref", "__atomic_ref_base"}},
           {modelled(Family::Thread, "thread"), {"thread"}},
           {modelled(Family::Thread, "jthread"), {"jthread"}},
           {modelled(Family::Iterator, "stop_token"), {"stop_token"}},
           {modelled(Family::Handle, "stop_source"), {"stop_source"}},
           {modelled(Family::Handle, "exception"), {"exception_ptr"}},
           {modelled(Family::Handle, "future"), {"future", "shared_future", "__basic_future"}},
           {modelled(Family::Handle, "promise"), {"promise"}},
           {modelled(Family::Handle, "packaged_task"), {"packaged_task"}},
           {either(Family::SharedPointer, "shared_ptr", kPointerGroup),
            {"shared_ptr", "__shared_ptr", "__shared_ptr_access"}},
           {either(Family::SharedPointer, "weak_ptr", kPointerGroup), {"weak_ptr", "__weak_ptr"}},
           {either(Family::Handle, "shares_itself", kPointerGroup), {"enable_shared_from_this"}},
           {partly(Family::UniquePointer, ""), {"unique_ptr"}},
           {either(Family::Callable, "function", "functions"), {"function", "move_only_function"}},
           {modelled(Family::Text, "string"), {"basic_string", "__versa_string"}},
           {modelled(Family::None, "string_view"), {"basic_string_view"}},
           {partly(Family::None, "uniform_integers"), {"uniform_int_distribution"}},
           {partly(Family::None, "char_traits"), {"char_traits"}},
           {either(Family::Sequence, "sequence", "vector"), {"vector"}},
           {either(Family::Iterator, kPointerIterator, "vector"), {"__normal_iterator", "__wrap_iter"}},
           {either(Family::Sequence, "sequence", "deque"), {"deque"}},
           {either(Family::Iterator, "sequence_iterator", "deque"), {"_Deque_iterator", "__deque_iterator"}},
           {either(Family::Sequence, "sequence", "list"), {"list"}},
           {either(Family::Iterator, "sequence_iterator", "list"),
            {"_List_iterator", "_List_const_iterator", "__list_iterator", "__list_const_iterator"}},
           {either(Family::Opaque, "", "forward_list"),
            {"forward_list", "_Fwd_list_iterator", "_Fwd_list_const_iterator", "__forward_list_iterator",
             "__forward_list_const_iterator"}},
           {either(Family::Opaque, "", "valarray"), {"valarray"}},
           {either(Family::Map, "map", "tree"), {"map", "set"}},
           {either(Family::Opaque, "", "tree"), {"multimap", "multiset"}},
           {either(Family::Iterator, "map_iterator", "tree"),
            {"_Rb_tree_iterator", "_Rb_tree_const_iterator", "__map_iterator", "__map_const_iterator",
             "__tree_iterator", "__tree_const_iterator"}},
           {either(Family::Map, "map", "hash"), {"unordered_map", "unordered_set"}},
           {either(Family::Opaque, "", "hash"), {"unordered_multimap", "unordered_multiset"}},
           {either(Family::Iterator, "map_iterator", "hash"),
            {"_Node_iterator", "_Node_const_iterator", "_Node_iterator_base", "__hash_iterator",
             "__hash_const_iterator", "__hash_map_iterator", "__hash_map_const_iterator"}},
           {kOpaque,
            {"locale", "ios_base", "basic_ios", "basic_regex", "match_results", "sub_match", "regex_iterator",
             "regex_token_iterator", "regex_traits", "random_device", "seed_seq", "exception", "formatter"}}}) {
    for (const char* name : row.classes) classes[name] = row.kind;
  }
  return classes;
}

bool has_opaque_name(llvm::StringRef name) {
  return (name.starts_with("basic_") && (name.ends_with("stream") || name.ends_with("buf"))) ||
         name.ends_with("_engine") || name.ends_with("_distribution") || name.ends_with("_error") ||
         name.ends_with("buf_iterator") || name.starts_with("bad_");
}

bool in_opaque_namespace(const Decl* decl) {
  for (const DeclContext* scope = decl->getDeclContext(); scope; scope = scope->getParent()) {
    const auto* space = dyn_cast<NamespaceDecl>(scope);
    if (space && (space->getName() == "filesystem" || space->getName() == "__format")) return true;
  }
  return false;
}

const Kind& kind_by_name(llvm::StringRef name) {
  static const llvm::StringMap<Kind> classes = standard_classes();
  static const Kind plain;
  const auto found = classes.find(name);
  return found != classes.end() ? found->second : has_opaque_name(name) ? kOpaque : plain;
}

bool is_opaque(const Kind& kind) { return kind.family == Family::Opaque && kind.treatment.group.empty(); }

Kind kind_of(const RecordDecl* record) {
  if (in_asio(record)) return {family_in_asio(record), treatment_in_asio(record)};
  if (!is_standard(record)) return registration_of(record) ? *registration_of(record) : Kind();
  if (in_opaque_namespace(record)) return kOpaque;
  const Kind& kind = kind_by_name(record->getName());
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
      instance && kind.family != Family::None) {
    const TemplateArgument& first = instance->getTemplateArgs()[0];
    const QualType type = first.getKind() == TemplateArgument::Type ? first.getAsType() : QualType();
    if (record->getName() == "vector" && type->isBooleanType()) return {Family::Opaque, {"", true, "vector"}};
    if (kind.family == Family::Text && !type->isCharType()) return kOpaque;
    if (kind.family == Family::Atomic && !type.isNull() && type->getAsRecordDecl() &&
        kind_of(type->getAsRecordDecl()).family == Family::SharedPointer)
      return kind_by_name("_Sp_atomic");
  }
  const auto* outer = dyn_cast<RecordDecl>(record->getDeclContext());
  return kind.family == Family::None && outer && is_opaque(kind_of(outer)) ? kOpaque : kind;
}

// A type as a template's pattern spells it: `basic_string<C>` has a name, and a bare `T` has none.
const Kind& kind_as_written(QualType type) {
  type = type.getNonReferenceType();
  if (const RecordDecl* record = type->getAsRecordDecl()) return kind_by_name(record->getName());
  const auto* instance = type->getAs<TemplateSpecializationType>();
  const TemplateDecl* pattern = instance ? instance->getTemplateName().getAsTemplateDecl() : nullptr;
  return kind_by_name(pattern ? pattern->getName() : "");
}

/// Whether a type from outside the standard library is a part of its name.
bool names_other_type(QualType type) {
  while (!type->getPointeeType().isNull()) type = type->getPointeeType();
  const TagDecl* tag = type->getBaseElementTypeUnsafe()->getAsTagDecl();
  if (!tag || !is_standard(tag)) return tag != nullptr;
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(tag);
  const auto names = [](const TemplateArgument& one) {
    return one.getKind() == TemplateArgument::Type && names_other_type(one.getAsType());
  };
  return instance && std::ranges::any_of(instance->getTemplateArgs().asArray(), [&](const TemplateArgument& one) {
           return one.getKind() == TemplateArgument::Pack ? std::ranges::any_of(one.pack_elements(), names)
                                                          : names(one);
         });
}

bool is_parallel_algorithm(const FunctionDecl* function) {
  const RecordDecl* first =
      function->param_empty() ? nullptr : function->getParamDecl(0)->getType().getNonReferenceType()->getAsRecordDecl();
  return first && function->getNumParams() > 1 && !isa<CXXMethodDecl>(function) && is_standard(first) &&
         is_standard(function) && first->getName().starts_with("parallel_") && first->getName().ends_with("_policy");
}

Treatment treatment_of_standard(const FunctionDecl* function) {
  if (const auto* method = dyn_cast<CXXMethodDecl>(function)) return kind_of(method->getParent()).treatment;
  if (in_opaque_namespace(function)) return kOpaque.treatment;
  Treatment treatment{function->isOverloadedOperator() ? "" : "functions"};
  const FunctionDecl* pattern = function->getTemplateInstantiationPattern(false);
  if (!pattern) pattern = function;
  const auto note = [&](QualType type) {
    const Kind& kind = kind_as_written(type);
    if (is_opaque(kind) || kind.family == Family::Text || kind.treatment.models == "string_view")
      treatment.follow = false;
  };
  note(pattern->getReturnType());
  for (const ParmVarDecl* parameter : pattern->parameters()) note(parameter->getType());
  if (function->getOverloadedOperator() != OO_LessLess) return treatment;
  // Writing to a temporary stream, or writing a smart pointer, calls the user's own operator if there is one.
  const QualType written = function->parameters().back()->getType().getNonReferenceType();
  const Family family = kind_as_written(written).family;
  if (family == Family::SharedPointer || family == Family::UniquePointer) treatment.follow = true;
  const RecordDecl* stream = function->parameters().front()->getType().getNonReferenceType()->getAsRecordDecl();
  if (stream && kind_of(stream).family == Family::Opaque && !names_other_type(written)) treatment.follow = false;
  return treatment;
}

const RecordDecl* class_opened_in(const Stmt* node) {
  if (!node) return nullptr;
  const auto* member = dyn_cast<MemberExpr>(node);
  if (const auto* field = member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr) {
    const Treatment treatment = kind_of(field->getParent()).treatment;
    if (!treatment.group.empty() && treatment.models != kPointerIterator) return field->getParent();
  }
  for (const Stmt* child : node->children()) {
    if (const RecordDecl* opened = class_opened_in(child)) return opened;
  }
  return nullptr;
}

bool is_posix_sync(const RecordDecl* record) {
  const TypedefNameDecl* alias = record->getTypedefNameForAnonDecl();
  const llvm::StringRef name = alias ? alias->getName() : "";
  return name == "pthread_mutex_t" || name == "pthread_cond_t" || name == "pthread_rwlock_t" ||
         name == "pthread_barrier_t" || name == "sem_t" || name == "mtx_t" || name == "cnd_t";
}

template <class Test>
bool any_record(llvm::ArrayRef<TemplateArgument> arguments, const Test& test) {
  return std::ranges::any_of(arguments, [&](const TemplateArgument& argument) {
    if (argument.getKind() == TemplateArgument::Pack) return any_record(argument.pack_elements(), test);
    if (argument.getKind() != TemplateArgument::Type) return false;
    const TagDecl* tag = argument.getAsType().getNonReferenceType()->getAsTagDecl();
    const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(tag);
    return tag &&
           (test(tag) || (instance && !is_standard(tag) && any_record(instance->getTemplateArgs().asArray(), test)));
  });
}

bool holds_text(QualType type) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition()) return false;
  return family_of(record) == Family::Text || std::ranges::any_of(record->fields(), holds_text, &FieldDecl::getType) ||
         std::ranges::any_of(record->bases(), holds_text, &CXXBaseSpecifier::getType);
}

bool is_callable(const TagDecl* tag) {
  const auto* record = dyn_cast<CXXRecordDecl>(tag);
  return record && record->hasDefinition() &&
         !record->lookup(record->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call)).empty();
}

bool calls_anything(const Stmt* statement) {
  return statement && (isa<CallExpr, CXXConstructExpr, CXXThrowExpr, AsmStmt>(statement) ||
                       std::ranges::any_of(statement->children(), calls_anything));
}

// A third party's function is always followed if it deals with a wrapper (see `is_wrapper`), if it is instantiated with
// a callable of the user's, or if it is a free function that calls nothing.
bool follows_third_party(const FunctionDecl* function, const Origins& origins) {
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  // glibc's pthread_cleanup_push declares one of these.
  if (method && method->getParent()->getName() == "__pthread_cleanup_class") return true;
  if (method && is_wrapper(method->getParent(), origins)) return true;
  if (const auto* outer = dyn_cast_or_null<FunctionDecl>(function->getParentFunctionOrMethod()))
    return follows_third_party(outer, origins);
  const TemplateArgumentList* arguments = function->getTemplateSpecializationArgs();
  const auto users_callable = [&](const TagDecl* tag) { return origins.is_user(tag) && is_callable(tag); };
  if (arguments && any_record(arguments->asArray(), users_callable)) return true;
  const auto wraps = [&](QualType type) {
    const RecordDecl* record = type.getNonReferenceType()->getAsRecordDecl();
    return lock_wrapper(type) != LockWrapper::No ||
           (record && !origins.is_user(record) && !is_standard(record) && is_wrapper(record, origins));
  };
  const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
  const bool generic = pattern && std::ranges::any_of(pattern->parameters(),
                                                      [](const ParmVarDecl* one) { return one->isParameterPack(); });
  if (!method && (wraps(function->getReturnType()) ||
                  (!generic && std::ranges::any_of(function->parameters(),
                                                   [&](const ParmVarDecl* one) { return wraps(one->getType()); })))) {
    return true;
  }
  const Stmt* body = (pattern ? pattern : function)->getBody();
  return !method && body && !calls_anything(body);
}

// One that is not followed counts as having no body, so it is still a gap if it is handed tracked state.
Treatment treatment_of_third_party(const FunctionDecl* function, const Origins& origins) {
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  if (const Registration* known = method ? registration_of(method->getParent()) : nullptr) return known->treatment;
  // A friend would read the real fields of a class that has the model's.
  const bool befriended = std::ranges::any_of(function->redecls(), [](const FunctionDecl* one) {
    const auto* record = dyn_cast<RecordDecl>(one->getLexicalDeclContext());
    const Registration* known = record ? registration_of(record) : nullptr;
    return known && known->family == Family::Map;
  });
  if (befriended) return {.follow = false};
  const bool reserved =
      function->getDeclContext()->getRedeclContext()->isTranslationUnit() &&
      (function->isOverloadedOperator() || (function->getIdentifier() && function->getName().starts_with("__")));
  const bool always = reserved || follows_third_party(function, origins) || reaches_globals(function, origins);
  const bool on_demand = !always && !is_left_out(function) && is_third_party(function, origins);
  return {
      .models = method ? "" : models_of_free_function(function), .follow = always || on_demand, .on_demand = on_demand};
}

/// Whether it is one of the C library's or the kernel's, by the names of their headers.
bool in_system_header(const Decl* decl) {
  static const llvm::StringSet<> kFolders{"bits", "sys", "arpa", "net", "netinet", "linux", "asm", "asm-generic"};
  static const llvm::StringSet<> kHeaders{
      "aio",       "dirent",  "dlfcn",   "execinfo", "fcntl",  "fenv",   "ftw",    "getopt",  "glob",
      "grp",       "iconv",   "ifaddrs", "inttypes", "locale", "malloc", "math",   "mntent",  "mqueue",
      "netdb",     "poll",    "pthread", "pwd",      "regex",  "resolv", "sched",  "search",  "semaphore",
      "setjmp",    "shadow",  "signal",  "spawn",    "stdio",  "stdlib", "string", "strings", "syslog",
      "termios",   "threads", "time",    "ucontext", "unistd", "utime",  "wchar",  "wordexp", "ctype",
      "stdatomic", "assert",  "errno",   "uchar",    "wctype"};
  if (!top_namespace(decl).empty()) return false;
  const SourceManager& sources = decl->getASTContext().getSourceManager();
  const llvm::StringRef path = sources.getFilename(sources.getExpansionLoc(decl->getLocation()));
  const llvm::StringRef folder = llvm::sys::path::parent_path(path);
  const llvm::StringRef last = llvm::sys::path::filename(folder);
  return path.empty() || kFolders.contains(last) || folder.ends_with("/bits/types") ||
         (last == "include" && kHeaders.contains(llvm::sys::path::stem(path)));
}

}  // namespace

bool is_standard(const Decl* decl) {
  const llvm::StringRef space = top_namespace(decl);
  return in_asio(decl) || space == "std" || space.starts_with("__") || space == "riffle";
}

QualType member_type(const RecordDecl* any, llvm::StringRef name) {
  const auto* record = dyn_cast_or_null<CXXRecordDecl>(any->getDefinition());
  if (!record) return {};
  if (const auto* own = record->lookup(&record->getASTContext().Idents.get(name)).find_first<TypedefNameDecl>())
    return own->getUnderlyingType();
  const RecordDecl* base = record->getNumBases() == 1 ? record->bases_begin()->getType()->getAsRecordDecl() : nullptr;
  return base && registration_of(base) ? member_type(base, name) : QualType();
}

bool is_third_party(const Decl* decl, const Origins& origins) {
  return !origins.is_user(decl) && !is_standard(decl) && !in_system_header(decl);
}

bool has_code(const RecordDecl* any) {
  const auto* record = dyn_cast<CXXRecordDecl>(any);
  if (const Registration* known = registration_of(any)) return known->treatment.follow;
  if (!record || is_left_out(record)) return false;
  return isa<RecordDecl>(record->getDeclContext()) || record->getTemplateInstantiationPattern() ||
         std::ranges::any_of(record->methods(), [](const CXXMethodDecl* method) {
           return method->isUserProvided() && method->getMostRecentDecl()->isInlined();
         });
}

Family family_of(const RecordDecl* record) { return is_posix_sync(record) ? Family::Sync : kind_of(record).family; }

Treatment treatment_of(const RecordDecl* record) { return kind_of(record).treatment; }

std::optional<Group> group_of(const RecordDecl* record) {
  const Kind kind = kind_of(record);
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
  if (kind.treatment.group.empty() || !instance) return std::nullopt;
  if (kind.family == Family::SharedPointer || kind.family == Family::Handle || kind.family == Family::Callable)
    return Group{kind.treatment.group, {}};
  const QualType value = member_type(record, "value_type");
  return Group{kind.treatment.group, value.isNull() ? instance->getTemplateArgs()[0].getAsType() : value};
}

const RecordDecl* subject_of(const FunctionDecl* function) {
  if (const auto* method = dyn_cast<CXXMethodDecl>(function)) return method->getParent();
  const RecordDecl* subject = nullptr;
  for (const ParmVarDecl* parameter : function->parameters()) {
    const RecordDecl* record = parameter->getType().getNonReferenceType()->getAsRecordDecl();
    const bool has_models = record && !kind_of(record).treatment.models.empty();
    // An operator that also takes another class, such as an optional, is that class's.
    if (record && !has_models && function->isOverloadedOperator()) return nullptr;
    if (has_models && !subject) subject = record;
  }
  const RecordDecl* result = function->getReturnType()->getAsRecordDecl();
  return result && kind_of(result).family == Family::SharedPointer ? result : subject;
}

const RecordDecl* class_opened_by(const FunctionDecl* function) {
  return top_namespace(function) == "__riffle" ? nullptr : class_opened_in(function->getBody());
}

bool has_standard_allocator(const RecordDecl* record) {
  const QualType allocator = member_type(record, "allocator_type");
  const RecordDecl* used = allocator.isNull() ? nullptr : allocator->getAsRecordDecl();
  return !used || is_standard(used);
}

bool is_wrapper(const RecordDecl* record, const Origins& origins) {
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
  if (instance &&
      any_record(instance->getTemplateArgs().asArray(), [&](const TagDecl* tag) { return origins.is_user(tag); }))
    return true;
  const auto* outer = dyn_cast<RecordDecl>(record->getDeclContext());
  return lock_wrapper(record->getASTContext().getRecordType(record)) != LockWrapper::No ||
         (isa_and_nonnull<ClassTemplateSpecializationDecl>(outer) && is_wrapper(outer, origins));
}

Treatment treatment_of(const FunctionDecl* function, const Origins& origins) {
  const FunctionDecl* definition = function->getDefinition();
  if (in_asio(function)) return treatment_in_asio(function);
  if (origins.is_user(definition ? definition : function) || top_namespace(function) == "__riffle") return {};
  if (is_standard(function)) return treatment_of_standard(function);
  return treatment_of_third_party(function, origins);
}

void initialize_by_models(VarDecl* variable) {
  if (!variable->hasInit() || variable->isTemplated() || !holds_text(variable->getType())) return;
  EvaluatedStmt& evaluated = *variable->ensureEvaluatedStmt();
  evaluated.WasEvaluated = true;
  evaluated.HasConstantInitialization = false;
  evaluated.Evaluated = APValue();
}

llvm::StringRef model_name(const FunctionDecl* function) {
  if (is_parallel_algorithm(function)) return "parallel_algorithm";
  if (isa<CXXConstructorDecl>(function)) return "construct";
  if (isa<CXXDestructorDecl>(function)) return "destroy";
  if (const auto* conversion = dyn_cast<CXXConversionDecl>(function)) {
    return conversion->getConversionType()->isBooleanType() ? "to_bool" : "convert";
  }
  switch (function->getOverloadedOperator()) {
    case OO_None: {
      const llvm::StringRef name = function->getIdentifier() ? function->getName() : "literal";
      return name.starts_with("async_") && name != "async_initiate" && name != "async_compose" ? "async" : name;
    }
    case OO_Equal: return "assign";
    case OO_Subscript: return "index";
    case OO_Call: return "call";
    case OO_Star: return "deref";
    case OO_Exclaim: return "negate";
    case OO_Arrow: return "arrow";
    case OO_EqualEqual: return "equal";
    case OO_ExclaimEqual: return "unequal";
    case OO_Less: return "less";
    case OO_LessEqual: return "less_equal";
    case OO_Greater: return "greater";
    case OO_GreaterEqual: return "greater_equal";
    case OO_Spaceship: return "three_way";
    case OO_PlusPlus: return "increment";
    case OO_MinusMinus: return "decrement";
    case OO_Plus: return "plus";
    case OO_Minus: return "minus";
    case OO_PlusEqual: return "advance";
    case OO_MinusEqual: return "retreat";
    default: return "operator_with_no_model";
  }
}

}  // namespace riffle::extractor
