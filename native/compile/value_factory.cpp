#include "native/compile/value_factory.hpp"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/LambdaCapture.h>
#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>

#include <algorithm>
#include <bit>

#include "native/outcome.hpp"

namespace riffle::native {

using namespace clang;
using model::ValueType;
using Source = Unknown::Source;

namespace {

/// For an object whose class the unit only declares.
constexpr int kOpaqueBytes = 4096;

std::string literal(std::string_view text) {
  std::string escaped;
  llvm::raw_string_ostream(escaped).write_escaped(text);
  return '"' + escaped + '"';
}

bool shares_itself(const RecordDecl* record) {
  const auto* derived = dyn_cast<CXXRecordDecl>(record);
  return derived && !derived->forallBases([](const CXXRecordDecl* base) {
    return base->getName() != "enable_shared_from_this" || !base->isInStdNamespace();
  });
}

std::vector<spec::Constant> initial_value(const ValueDecl* decl) {
  const auto* variable = dyn_cast<VarDecl>(decl);
  const auto* field = dyn_cast<FieldDecl>(decl);
  const Expr* given = field                                 ? field->getInClassInitializer()
                      : variable && !isa<ParmVarDecl>(decl) ? variable->getInit()
                                                            : nullptr;
  if (!given || given->isValueDependent()) return {};
  given = given->IgnoreUnlessSpelledInSource();
  Expr::EvalResult result;
  if (const auto* call = dyn_cast<CXXConstructExpr>(given); call && call->getNumArgs() == 1) given = call->getArg(0);
  if (!given->EvaluateAsRValue(result, decl->getASTContext())) return {};
  if (result.Val.isInt()) return {result.Val.getInt().getExtValue()};
  if (result.Val.isFloat()) return {result.Val.getFloat().convertToDouble()};
  return {};
}

}  // namespace

std::string ValueFactory::ask(const Request& request, ValueType type, std::int64_t fallback) {
  const bool real = type.kind == ValueType::Kind::Real;
  return fmt::format("__riffle_{}({})", real ? "real" : "integer",
                     append(program_.unknowns, {request.name, request.source, std::move(type), fallback}));
}

std::string ValueFactory::one_of(const Request& request,
                                 const std::vector<std::pair<std::string, std::string>>& options) {
  if (options.size() == 1) return options[0].second;
  ValueType labels;
  std::string chain;
  for (const auto& [label, expression] : options) {
    const std::int64_t index = std::ssize(labels.enumerators);
    labels.enumerators[index] = label;
    chain +=
        index + 1 == std::ssize(options) ? expression : fmt::format("__riffle_pick == {} ? {} : ", index, expression);
  }
  return fmt::format("({{ long __riffle_pick = {}; {}; }})", ask(request, labels, 0), chain);
}

std::string ValueFactory::scalar(QualType type, const Request& request) {
  ValueType values = value_type(type, origins_.context());
  std::int64_t fallback =
      values.enumerators.empty() || values.enumerators.contains(0) ? 0 : values.enumerators.begin()->first;
  if (values.kind == ValueType::Kind::Real) values.size = sizeof(double);
  if (!request.choices.empty()) {
    fallback = values.kind == ValueType::Kind::Real ? std::bit_cast<std::int64_t>(number_in<double>(request.choices[0]))
                                                    : number_in<std::int64_t>(request.choices[0]);
  }
  return fmt::format("({}){}", harness_.name_of(type), ask(request, std::move(values), fallback));
}

std::string ValueFactory::text(const Request& request) {
  std::vector<std::pair<std::string, std::string>> options;
  const auto offer = [&](std::string label, std::string_view letters) {
    options.emplace_back(std::move(label), "(const char*)" + literal(letters));
  };
  for (const spec::Constant& choice : request.choices) {
    if (const auto* letters = std::get_if<std::string>(&choice)) offer('"' + *letters + '"', *letters);
  }
  if (options.empty()) {
    offer("empty", "");
    offer("not empty", "riffle");
    offer("another text", "riffle");
  }
  return one_of(request, options);
}

// A request or a message, rather than state that handlers share.
bool ValueFactory::is_plain_data(const RecordDecl* record) {
  const auto* with_methods = dyn_cast<CXXRecordDecl>(record);
  if (!with_methods || !with_methods->isAggregate() || record->isUnion()) return false;
  const Layout& layout = program_.layouts[layouts_.of(record)];
  return std::ranges::none_of(layout.members, [&](const Member& member) {
    return std::ranges::any_of(demand_.cells, [&](const std::string& name) { return designates(name, member.path); });
  });
}

std::string ValueFactory::pointer_to(QualType type, const Request& request) {
  type = type.getUnqualifiedType();
  const std::string name = harness_.name_of(type);
  if (type->isFunctionType()) throw CannotRun("riffle cannot choose a function for {}.", request.name);
  if (!sema_.isCompleteType({}, type)) return fmt::format("({}*)__riffle_blank({})", name, kOpaqueBytes);
  const RecordDecl* record = type->getAsRecordDecl();
  if (record && origins_.is_user(record) && !is_plain_data(record)) return shared_object(type, request);
  const std::string blank = fmt::format("({0}*)__riffle_blank(sizeof({0}))", name);
  if (type->isArrayType() || (record && harness_.is_c())) return blank;
  if (harness_.is_c())
    return fmt::format("({{ {}* __riffle_new = {}; *__riffle_new = {}; __riffle_new; }})", name, blank,
                       value(type, request));
  // What is made from its parts need not be movable.
  const std::string made = value(type, request);
  return made.starts_with(name + "(") || made.starts_with(name + "{") ? fmt::format("(::new {})", made)
                                                                      : fmt::format("(::new {}({}))", name, made);
}

std::string ValueFactory::library_object(QualType type, const Request& request) {
  const std::string name = harness_.name_of(type);
  const llvm::StringRef standard = standard_name(type);
  const auto is_absent = [](const spec::Constant& one) { return std::holds_alternative<std::monostate>(one); };
  if ((standard == "basic_string" || standard == "basic_string_view") && first_template_argument(type)->isCharType())
    return fmt::format("{}({})", name, text(request));
  if (standard == "function") return layouts_.idle_callback(type).value_or(name + "()");
  if (!request.choices.empty() && (standard == "atomic" || (standard == "optional" && !is_absent(request.choices[0]))))
    return fmt::format("{}({})", name, value(first_template_argument(type), request));
  const bool points = standard == "unique_ptr" || standard == "shared_ptr" || standard == "weak_ptr";
  if (points && request.choices.empty() && !first_template_argument(type)->isArrayType()) {
    const std::string target = pointer_to(first_template_argument(type), request);
    if (standard == "unique_ptr") return fmt::format("{}({})", name, target);
    // It has an owner that never lets go.
    return fmt::format("{}(*::new ::std::shared_ptr<{}>(::std::shared_ptr<int>(::new int), {}))", name,
                       harness_.name_of(first_template_argument(type)), target);
  }
  return name + initializer(type->getAsCXXRecordDecl(), request.source, false);
}

std::string ValueFactory::value(QualType type, const Request& request) {
  if (type->isReferenceType())
    return fmt::format("static_cast<{}>(*{})", harness_.name_of(type), pointer_to(type->getPointeeType(), request));
  type = type.getAtomicUnqualifiedType();
  const std::string name = harness_.name_of(type);
  if (type->isPointerType()) {
    const bool null = !request.choices.empty() && !std::holds_alternative<std::string>(request.choices[0]);
    if (null) return fmt::format("({})0", name);
    const QualType target = type->getPointeeType();
    const std::string set =
        target->isCharType() && target.isConstQualified() ? text(request) : pointer_to(target, request);
    return one_of(request, {{"set", fmt::format("({}){}", name, set)}, {"null", fmt::format("({})0", name)}});
  }
  if (type->isIntegralOrEnumerationType() || type->isRealFloatingType()) return scalar(type, request);
  if (!sema_.isCompleteType({}, type)) throw CannotRun("{} is an incomplete type.", origins_.name(type));
  CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record) return fmt::format(fmt::runtime(harness_.is_c() ? "({}){{0}}" : "{}()"), name);
  return origins_.is_user(record) ? name + initializer(record, request.source, true) : library_object(type, request);
}

std::string ValueFactory::initializer(CXXRecordDecl* record, Source source, bool by_fields) {
  const std::string name = origins_.name(origins_.context().getRecordType(record));
  if (!under_way_.insert(record).second) throw CannotRun("it takes a {0} to construct a {0}.", name);
  const auto finished = llvm::make_scope_exit([&] { under_way_.erase(record); });
  const CXXConstructorDecl* plain = sema_.LookupDefaultConstructor(record);
  const bool has_default = plain && !plain->isDeleted();
  const bool has_fields = record->isAggregate() && !record->isUnion() && record->getNumBases() == 0;
  if (has_default && !(by_fields && has_fields)) return "()";
  std::vector<std::string> parts;
  if (has_fields) {
    for (const FieldDecl* field : record->fields()) {
      if (field->isUnnamedBitField()) continue;
      const std::vector<spec::Constant> own = by_fields ? std::vector<spec::Constant>() : initial_value(field);
      const bool blank = field->getType()->isArrayType() || field->isAnonymousStructOrUnion();
      const std::string made =
          blank ? "{}" : value(field->getType(), {name + "::" + field->getName().str(), source, own});
      // A member that cannot be moved is initialized from a list of the arguments.
      const std::string type = harness_.name_of(field->getType().getUnqualifiedType());
      parts.push_back(made == type + "()"                           ? "{}"
                      : standard_name(field->getType()) == "atomic" ? "{" + made.substr(type.size()) + "}"
                                                                    : made);
    }
    return fmt::format("{{{}}}", fmt::join(parts, ", "));
  }
  std::vector<const CXXConstructorDecl*> constructors;
  for (const CXXConstructorDecl* one : record->ctors()) {
    if (!one->isDeleted() && !one->isCopyOrMoveConstructor()) constructors.push_back(one);
  }
  std::ranges::sort(constructors, {}, &CXXConstructorDecl::getMinRequiredArguments);
  std::string obstacle = "it has no constructor that riffle can call.";
  // A library's constructors may open or connect to whatever they are given.
  if (!origins_.is_user(record)) constructors.clear();
  for (const CXXConstructorDecl* constructor : constructors) {
    try {
      parts.clear();
      for (const ParmVarDecl* one : constructor->parameters().take_front(constructor->getMinRequiredArguments()))
        parts.push_back(value(one->getType(), {one->getName().str(), source}));
      return fmt::format("({})", fmt::join(parts, ", "));
    } catch (const CannotRun& error) {
      obstacle = error.what();
    }
  }
  throw CannotRun("there is no way to construct {}: {}", name, obstacle);
}

std::string ValueFactory::captured(const LambdaCapture& capture, QualType type) {
  if (!capture.capturesVariable()) return value(type, {"this"});
  const ValueDecl* variable = capture.getCapturedVar();
  const std::vector<spec::Constant> initial = initial_value(variable);
  const Request request{variable->getName().str(), Source::Argument, initial};
  if (!type->isReferenceType() || !isa<VarDecl>(variable)) return value(type, request);
  // Every lambda that captures the variable sees the same one.
  std::string& name = made_[variable];
  if (name.empty()) {
    const std::string pointer = pointer_to(type->getPointeeType(), request);
    name = harness_.fresh_name();
    harness_.define(fmt::format(
        "static {0}* {1}() {{ static {0}* __riffle_made = {2}; __riffle_object((const void*)__riffle_made, {3}); "
        "return __riffle_made; }}",
        harness_.name_of(type->getPointeeType()), name, pointer, layouts_.of(cast<VarDecl>(variable))));
  }
  return fmt::format("*{}()", name);
}

std::string ValueFactory::construction(RecordDecl* record) {
  const std::string type = harness_.name_of(origins_.context().getRecordType(record));
  auto* with_methods = dyn_cast<CXXRecordDecl>(record);
  if (with_methods && !with_methods->isLambda()) {
    const std::string made = fmt::format("__riffle_made = ::new {}{}; __riffle_own(__riffle_made);", type,
                                         initializer(with_methods, Source::Argument, false));
    return shares_itself(record)
               ? fmt::format("{0} ::new ::std::shared_ptr<{1}>(__riffle_made, []({1}*) {{}});", made, type)
               : made;
  }
  std::string statements = fmt::format("__riffle_made = ({0}*)__riffle_blank(sizeof({0}));", type);
  if (!with_methods) return statements;
  for (const auto& [capture, field] : llvm::zip(with_methods->captures(), record->fields())) {
    statements += harness_.place(field->getType(),
                                 fmt::format("(char*)__riffle_made + {}", origins_.context().getFieldOffset(field) / 8),
                                 captured(capture, field->getType()));
  }
  return statements;
}

int ValueFactory::count_of(const RecordDecl* record) const {
  const auto given = demand_.objects.find(origins_.name(origins_.context().getRecordType(record)));
  return given == demand_.objects.end() ? 1 : std::clamp(given->second, 1, spec::kMaxThreads);
}

std::string ValueFactory::maker(RecordDecl* record) {
  if (const auto known = made_.find(record); known != made_.end()) return known->second;
  const QualType type = origins_.context().getRecordType(record);
  const int kind = append(program_.classes, origins_.name(type));
  std::string statements;
  try {
    statements = construction(record);
  } catch (const CannotRun& error) {
    // A global or a member may yet turn out to be the object.
    program_.no_object[kind] = error.what();
  }
  const std::string name = harness_.fresh_name();
  harness_.define(fmt::format(
      "static {0}* {1}(long __riffle_number) {{ {0}* __riffle_made = ({0}*)__riffle_find({2}, __riffle_number); "
      "if (!__riffle_made) {{ {3} __riffle_object(__riffle_made, {4}); }} return __riffle_made; }}",
      harness_.name_of(type), name, kind, statements, layouts_.of(record)));
  for (int number = 0; number < count_of(record); ++number) {
    program_.setup.emplace(origins_.context().getTypeSizeInChars(type).getQuantity(),
                           harness_.routine(fmt::format("{}({});", name, number)));
  }
  return made_[record] = name;
}

std::string ValueFactory::shared_object(QualType type, const Request& request) {
  RecordDecl* record = type->getAsRecordDecl();
  const std::string name = origins_.name(type.getUnqualifiedType());
  if (under_way_.contains(record)) throw CannotRun("it takes a {0} to construct a {0}.", name);
  std::vector<std::pair<std::string, std::string>> options;
  const auto offer = [&](std::string label, RecordDecl* concrete, int number) {
    options.emplace_back(std::move(label), fmt::format("({}*){}({})", harness_.name_of(type), maker(concrete), number));
  };
  const auto* base = dyn_cast<CXXRecordDecl>(record);
  if (!base || !base->isAbstract()) {
    for (int number = 0; number < count_of(record); ++number) offer(fmt::format("object {}", number), record, number);
    return one_of(request, options);
  }
  for (RecordDecl* other : code_.records) {
    const auto* derived = cast<CXXRecordDecl>(other);
    if (!derived->isAbstract() && !under_way_.contains(other) && derived->isDerivedFrom(base))
      offer("a " + origins_.name(origins_.context().getRecordType(other)), other, 0);
  }
  if (options.empty())
    throw CannotRun("there is no way to construct {}: it is abstract, and the file has no class that implements it.",
                    name);
  return one_of(request, options);
}

}  // namespace riffle::native
