#include "extractor/frontend/spec_reader.hpp"

#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>

#include "spec/names.hpp"
#include "support/error.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

void find_specs(const DeclContext* scope, const Origins& origins, std::vector<VarDecl*>& found) {
  for (Decl* decl : scope->decls()) {
    if (!isa<NamespaceDecl, VarDecl>(decl) || !origins.is_user(decl)) continue;
    if (const auto* space = dyn_cast<NamespaceDecl>(decl)) find_specs(space, origins, found);
    auto* variable = dyn_cast<VarDecl>(decl);
    const RecordDecl* record = variable ? variable->getType()->getAsRecordDecl() : nullptr;
    if (record && record->getName() == "Spec" && top_namespace(record) == "riffle") found.push_back(variable);
  }
}

VarDecl* choose_spec(const std::string& file, const std::optional<std::string>& wanted, const Origins& origins) {
  std::vector<VarDecl*> specs;
  find_specs(origins.context().getTranslationUnitDecl(), origins, specs);
  if (specs.empty())
    throw InputError("{}: holds no `constexpr riffle::Spec`; the spec file comes first on the command line", file);
  std::vector<std::string> names;
  for (const VarDecl* one : specs) names.push_back(origins.name(one));
  if (wanted) std::erase_if(specs, [&](const VarDecl* one) { return !spec::names(*wanted, origins.name(one)); });
  if (specs.empty()) throw InputError("{}: holds no spec '{}', only {}", file, *wanted, fmt::join(names, ", "));
  // A spec may include another's file for its definitions.
  const auto is_included = [&](const VarDecl* one) {
    return !origins.context().getSourceManager().isInMainFile(one->getLocation());
  };
  if (!std::ranges::all_of(specs, is_included)) std::erase_if(specs, is_included);
  if (specs.size() > 1)
    throw InputError("{}: holds several specs; pick one with --spec: {}", file, fmt::join(names, ", "));
  return specs[0];
}

std::string text_of(const APValue& pointer) {
  const auto start = static_cast<std::size_t>(pointer.getLValueOffset().getQuantity());
  const APValue::LValueBase base = pointer.getLValueBase();
  if (const auto* literal = dyn_cast_or_null<StringLiteral>(base.dyn_cast<const Expr*>())) {
    return literal->getString().substr(start).split('\0').first.str();
  }
  const auto* variable = dyn_cast_or_null<VarDecl>(base.dyn_cast<const ValueDecl*>());
  const APValue* letters = variable ? variable->evaluateValue() : nullptr;
  if (!letters || !letters->isArray())
    throw InputError("a name in the spec is neither a string literal nor a constexpr array of char");
  std::string text;
  for (auto at = static_cast<unsigned>(start); at < letters->getArrayInitializedElts(); ++at) {
    const std::int64_t letter = letters->getArrayInitializedElt(at).getInt().getExtValue();
    if (letter == 0) break;
    text += static_cast<char>(letter);
  }
  return text;
}

/// How a value of the type that a riffle::detail::kTypeTag stands for is written.
std::string spelling_of(std::int64_t word, const APValue& tag, const Origins& origins) {
  const auto* variable = cast<VarTemplateSpecializationDecl>(tag.getLValueBase().get<const ValueDecl*>());
  const QualType type = variable->getTemplateArgs()[0].getAsType();
  if (type->isBooleanType()) return word != 0 ? "true" : "false";
  if (const auto* enumeration = type->getAs<EnumType>()) {
    for (const EnumConstantDecl* one : enumeration->getDecl()->enumerators()) {
      if (one->getInitVal().extOrTrunc(64).getSExtValue() == word)
        return fmt::format("{}{}", enumeration->getDecl()->getIdentifier() ? origins.name(type) + "::" : "",
                           one->getNameAsString());
    }
  }
  return type->isUnsignedIntegerOrEnumerationType() ? std::to_string(static_cast<std::uint64_t>(word))
                                                    : std::to_string(word);
}

// The fields are those of riffle::detail::Fact, in order.
spec::Fact fact_of(const APValue& value, const Origins& origins) {
  spec::Fact fact{.key = text_of(value.getStructField(0))};
  const std::string type = text_of(value.getStructField(2));
  const bool describes_type = fact.key.ends_with("type");
  fact.type = type;
  if (type == "text") fact.value = text_of(value.getStructField(1));
  if (type == "real") fact.value = value.getStructField(4).getFloat().convertToDouble();
  if (type == "integer" || describes_type) fact.value = value.getStructField(3).getInt().getSExtValue();
  if (fact.key == "member")
    fact.spelling = spelling_of(std::get<std::int64_t>(fact.value), value.getStructField(1), origins);
  const APValue& where = value.getStructField(5);
  const auto number = [&](unsigned field) {
    return static_cast<int>(where.getStructField(field).getInt().getSExtValue());
  };
  if (number(1) != 0)
    fact.at = {display_path(origins.absolute(text_of(where.getStructField(0)))), number(1), number(2)};
  if (type == "empty range")
    throw InputError("{}: between(low, high) needs low <= high, and one integer type that holds both", fact.at.str());
  if (type == "any" || type.ends_with("range")) {
    fact.value = spec::Range{value.getStructField(3).getInt().getSExtValue(),
                             value.getStructField(6).getInt().getSExtValue(), type == "unsigned range", type == "any"};
  }
  return fact;
}

}  // namespace

ReadSpec read_spec(const std::string& file, const std::optional<std::string>& wanted, const Origins& origins,
                   Instantiator& instantiator) {
  VarDecl* variable = choose_spec(file, wanted, origins);
  const Location at = origins.locate(variable->getLocation());
  const APValue* value = variable->isConstexpr() ? variable->evaluateValue() : nullptr;
  if (!value) throw InputError("{}: spec '{}' must be constexpr", at.str(), variable->getNameAsString());
  const APValue& array = value->getStructField(0).getStructField(0);
  std::vector<spec::Fact> facts;
  for (unsigned index = 0; index < array.getArrayInitializedElts(); ++index)
    facts.push_back(fact_of(array.getArrayInitializedElt(index), origins));

  ReadSpec read{spec::declare(variable->getNameAsString(), at, facts), variable, {}};
  ASTContext& context = origins.context();
  auto* evaluate = cast<FunctionTemplateDecl>(instantiator.lookup({"riffle", "detail", "evaluate"}));
  for (int index = 0; index < read.declarations.callables; ++index) {
    read.callables.push_back(instantiator.specialize(
        evaluate, {TemplateArgument(variable->getType().getUnqualifiedType().getCanonicalType()),
                   TemplateArgument(context, context.MakeIntValue(index, context.IntTy), context.IntTy)}));
  }
  return read;
}

}  // namespace riffle::extractor
