// What the functions with no body know of the objects that they are called on.
//
// A library's object that the program can change has *hidden state*, so what such a function says of it is a guess.
// One that came from outside, as a handler's parameter does, may be in any state, so that is a free choice; and a const
// method gives the same again. Such an object has *answers*: a table that a word in its shadow points to, for as long
// as nothing has changed the object.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

class HiddenState {
 public:
  HiddenState(Program& program, Synthesizer& synthesizer);

  /// Whether objects of the class have answers.
  bool is_asked(const TypeKey& key) const { return asked_.contains(key); }
  void start_answers(Builder& builder, llvm::Value* object, const Type& type) const;
  /// For an object that has been changed: by a library, which is hidden, or in any way.
  void change(Builder& builder, llvm::Value* object, const Type& type, bool hidden) const;
  /// At the start of a function that is followed, for each object that it may change.
  void change_parameters(Builder& builder, llvm::Function& function, const Function& described) const;

  /// Writes the rest of a stub. With a `doubt`, all that it makes up is a guess; `answers` may be null.
  using Rest = std::function<void(const model::Wider* doubt, llvm::Value* answers)>;
  /// Calls `rest` for each case that the stub tells apart.
  void write_cases(Builder& builder, llvm::Function& stub, const Function& described, const Rest& rest) const;
  /// Leaves the result in `memory`: the one that these arguments had before, or else what `make` puts there.
  void answer(Builder& builder, llvm::Function& stub, const Function& described, llvm::Value* answers,
              llvm::Value* memory, const std::function<void()>& make);

 private:
  llvm::Value* slot(Builder& builder, llvm::Value* object, const Type& type) const;
  /// The parameters through which a library's function may see hidden state.
  std::vector<std::size_t> subjects_of(const Function& function) const;
  /// One word for the numbers and texts among the arguments. With `of_all`, null if there are others but the object.
  llvm::Value* digest_of_arguments(Builder& builder, llvm::Function& stub, const Function& described,
                                   bool of_all) const;

  Program& program_;
  const Catalog& catalog_;
  Synthesizer& synthesizer_;
  std::set<TypeKey> asked_;
  std::set<TypeKey> changed_;
  std::int64_t table_size_ = 0;
};

}  // namespace riffle::extractor
