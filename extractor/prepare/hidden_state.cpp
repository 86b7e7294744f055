#include "extractor/prepare/hidden_state.hpp"

#include "extractor/bind/types.hpp"
#include "extractor/prepare/lifetimes.hpp"
#include "interleave/model/library_words.hpp"

namespace riffle::extractor {

using llvm::Value;
using Kind = Type::Kind;
using Role = Function::Role;

namespace {

const model::Wider kHidden{"Libraries",
                           "It rests on state that a library's object hides. Define the functions that are called on "
                           "it in the spec file, or in a header that it includes."};
const model::Wider kLeftOut{"Libraries",
                            "It rests on the result of a library's function that is too costly to follow. Settle it "
                            "with riffle::returns, or with a definition in the spec file."};
const model::Wider kManyQuestions{
    "Libraries",
    "{function} has been given more than {limit} different arguments, and its later results may not agree.", 4};
const model::Assumed kSameAnswer{"Libraries",
                                 "{function} gives one value for equal arguments, until the object that came from "
                                 "outside is handed on as non-const."};

const Type* pointee_of(const Catalog& catalog, const Parameter& parameter) {
  const Type& type = catalog.type(parameter.type);
  return type.kind == Kind::Pointer && catalog.type(type.element).kind == Kind::Record ? &catalog.type(type.element)
                                                                                       : nullptr;
}

/// Whether it only looks at the object that is its first argument.
bool asks(const Catalog& catalog, const Function& function) {
  const Type* object =
      function.has_signature && !function.parameters.empty() ? pointee_of(catalog, function.parameters[0]) : nullptr;
  return object && object->size != 0 && object->family == Family::None &&
         catalog.type(function.parameters[0].type).to_const &&
         (function.library ? object->library : function.user && function.role == Role::Method && !object->closure);
}

void store_quietly(Builder& builder, Value* value, Value* address) {
  llvm::StoreInst* store = builder.CreateStore(value, address);
  set_text(*store, kBookkeepingMetadata, "yes");
  set_text(*store, kUnseenMetadata, "yes");
}

Value* load_quietly(Builder& builder, Value* address) {
  llvm::LoadInst* load = builder.CreateLoad(builder.getPtrTy(), address);
  set_text(*load, kBookkeepingMetadata, "yes");
  return load;
}

}  // namespace

HiddenState::HiddenState(Program& program, Synthesizer& synthesizer)
    : program_(program), catalog_(program.catalog), synthesizer_(synthesizer) {
  for (const llvm::Function& code : program.module) {
    const Function* function = program.described(code);
    if (!function || function->standard) continue;
    const bool stub = code.isDeclaration() || program.library_code.choose(code) != LibraryCode::Choice::Follow;
    if (stub && asks(catalog_, *function)) asked_.insert(catalog_.type(function->parameters[0].type).element);
    for (const Parameter& parameter : function->library ? function->parameters : std::vector<Parameter>()) {
      if (pointee_of(catalog_, parameter) && !catalog_.type(parameter.type).to_const)
        changed_.insert(catalog_.type(parameter.type).element);
    }
  }
}

// The shadow of its first bytes may be a map's table.
Value* HiddenState::slot(Builder& builder, Value* object, const Type& type) const {
  return emit(builder, "shadow", builder.getPtrTy(), {builder.at(object, type.size - 1)});
}

void HiddenState::start_answers(Builder& builder, Value* object, const Type& type) const {
  store_quietly(builder, builder.allocate(), slot(builder, object, type));
}

void HiddenState::change(Builder& builder, Value* object, const Type& type, bool hidden) const {
  Value* word = slot(builder, object, type);
  builder.when(builder.is_object(load_quietly(builder, word)),
               [&] { store_quietly(builder, hidden ? builder.null() : builder.allocate(), word); });
}

void HiddenState::change_parameters(Builder& builder, llvm::Function& function, const Function& described) const {
  if (!described.has_signature || described.standard || described.role == Role::Destructor) return;
  for (const Parameter& parameter :
       llvm::drop_begin(described.parameters, described.role == Role::Constructor ? 1 : 0)) {
    const Type& pointer = catalog_.type(parameter.type);
    if (pointer.kind != Kind::Pointer || pointer.to_const || !is_asked(pointer.element)) continue;
    const Type& type = catalog_.type(pointer.element);
    const bool hidden = described.library;
    llvm::Function* changes = synthesizer_.function(
        (hidden ? "hide." : "change.") + pointer.element, synthesizer_.nothing(), {synthesizer_.pointer()},
        [this, &type, hidden](Builder& inner) {
          inner.when(inner.is_object(inner.argument(0)), [&] { change(inner, inner.argument(0), type, hidden); });
        });
    builder.CreateCall(changes, {function.getArg(parameter.first)})->setDoesNotThrow();
  }
}

std::vector<std::size_t> HiddenState::subjects_of(const Function& function) const {
  std::vector<std::size_t> subjects;
  for (std::size_t index = 0; function.library && index < function.parameters.size(); ++index) {
    const Parameter& parameter = function.parameters[index];
    const TypeKey& key = pointee_of(catalog_, parameter) ? catalog_.type(parameter.type).element : parameter.type;
    const auto related = [&](const TypeKey& other) { return base_offset(catalog_, other, key).has_value(); };
    if (catalog_.type(key).library && std::ranges::any_of(changed_, related)) subjects.push_back(index);
  }
  return subjects;
}

Value* HiddenState::digest_of_arguments(Builder& builder, llvm::Function& stub, const Function& described,
                                        bool of_all) const {
  llvm::Type* word = builder.getInt64Ty();
  const auto text = [&](Value* letters, Value* length) {
    return builder.CreateCall(synthesizer_.runtime("riffle_text"), {letters, length});
  };
  Value* digest = nullptr;
  for (const Parameter& parameter : llvm::drop_begin(described.parameters, asks(catalog_, described) ? 1 : 0)) {
    const Type& type = catalog_.type(parameter.type);
    const bool refers = type.kind == Kind::Pointer && type.to_const;
    const Type& value = refers ? catalog_.type(type.element) : type;
    Value* first = parameter.count == 0 ? nullptr : stub.getArg(parameter.first);
    const bool is_letters =
        value.kind == Kind::Array ? catalog_.type(value.element).size == 1 : value.size == 1 && !type.reference;
    Value* part = nullptr;
    if (value.family == Family::Text) {
      part = builder.CreateLoad(word, first);
    } else if (refers && is_letters) {
      part = text(first, builder.getInt64(model::kUpToNull));
    } else if (value.name.find("string_view") != std::string::npos && parameter.count == 2) {
      Value* second = stub.getArg(parameter.first + 1);
      part = first->getType()->isPointerTy() ? text(first, second) : text(second, first);
    } else if (is_scalar(value) && (!refers || type.reference)) {
      llvm::Type* bits =
          builder.getIntNTy(refers ? model::bits_in(value.size) : first->getType()->getScalarSizeInBits());
      part = builder.CreateSExt(refers ? builder.CreateLoad(bits, first) : builder.CreateBitCast(first, bits), word);
    } else if (of_all) {
      return nullptr;
    } else {
      continue;
    }
    digest = !digest ? part
                     : emit(builder, "combine", word,
                            {digest, part, builder.getInt32(static_cast<int>(model::Combination::Tuple))});
  }
  return digest ? digest : builder.getInt64(0);
}

void HiddenState::write_cases(Builder& builder, llvm::Function& stub, const Function& described,
                              const Rest& rest) const {
  const std::vector<std::size_t> subjects =
      described.has_signature ? subjects_of(described) : std::vector<std::size_t>();
  const auto split = [&](Value* condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
    builder.when(condition, then, otherwise);
    if (!stub.getReturnType()->isVoidTy()) builder.CreateUnreachable();
  };
  const bool left_out = described.following != Function::Following::Always;
  if (asks(catalog_, described) && (subjects.empty() || subjects.back() == 0)) {
    const Parameter& self = described.parameters[0];
    Value* object = stub.getArg(self.first);
    Value* answers = builder.scratch(8);
    builder.CreateStore(builder.null(), answers);
    builder.when(builder.is_object(object), [&] {
      builder.CreateStore(load_quietly(builder, slot(builder, object, *pointee_of(catalog_, self))), answers);
    });
    answers = builder.load_pointer(answers);
    return split(
        builder.is_object(answers), [&] { rest(nullptr, answers); },
        [&] {
          rest(!subjects.empty() ? &kHidden : left_out ? &kLeftOut : nullptr, nullptr);
        });
  }
  if (!subjects.empty()) return rest(&kHidden, nullptr);
  if (!left_out || !described.has_signature || described.parameters.empty()) return rest(nullptr, nullptr);
  // What is computed from an unknown value is one too, until it is computed again.
  Value* question =
      emit(builder, "combine", builder.getInt64Ty(),
           {digest_of_arguments(builder, stub, described, false), builder.getInt64(model::text_token(described.name)),
            builder.getInt32(static_cast<int>(model::Combination::Tuple))});
  split(
      builder.CreateIsNotNull(builder.CreateCall(synthesizer_.runtime("riffle_is_first_reading"), {question})),
      [&] { rest(nullptr, nullptr); }, [&] { rest(&kLeftOut, nullptr); });
}

void HiddenState::answer(Builder& builder, llvm::Function& stub, const Function& described, Value* answers,
                         Value* memory, const std::function<void()>& make) {
  const std::int64_t size = catalog_.type(described.result).size;
  const bool in_its_bytes = !contains(catalog_, described.result, [&](const TypeKey& key, const Type& part) {
    return part.family == Family::Map || part.family == Family::UniquePointer || is_asked(key);
  });
  Value* digest = size != 0 && in_its_bytes ? digest_of_arguments(builder, stub, described, true) : nullptr;
  if (!digest) return make();
  program_.assumptions.insert(kSameAnswer.sentence(described.name));
  // A row is a flag, the digest and the result.
  const std::int64_t stride = 16 + static_cast<std::int64_t>(llvm::alignTo(size, 8));
  const std::int64_t rows = llvm::isa<llvm::Constant>(digest) ? 1 : kManyQuestions.limit;
  const std::int64_t table = std::exchange(table_size_, table_size_ + rows * stride);
  Value* fresh = builder.scratch(size);
  const std::function<void(std::int64_t)> look = [&](std::int64_t index) {
    if (index == rows) {
      builder.approximate(kManyQuestions, described.name);
      builder.CreateMemCpy(memory, {}, fresh, {}, size);
      return;
    }
    Value* row = builder.at(answers, table + index * stride);
    builder.when(builder.CreateIsNull(builder.CreateLoad(builder.getInt8Ty(), row)), [&] {
      builder.CreateMemCpy(builder.at(row, 16), {}, fresh, {}, size);
      builder.CreateStore(digest, builder.at(row, 8));
      builder.CreateStore(builder.getInt8(1), row);
    });
    const auto recall = [&] { builder.CreateMemCpy(memory, {}, builder.at(row, 16), {}, size); };
    if (rows == 1) return recall();
    builder.when(builder.CreateICmpEQ(builder.CreateLoad(builder.getInt64Ty(), builder.at(row, 8)), digest), recall,
                 [&] { look(index + 1); });
  };
  make();
  builder.CreateMemCpy(fresh, {}, memory, {}, size);
  look(0);
}

}  // namespace riffle::extractor
