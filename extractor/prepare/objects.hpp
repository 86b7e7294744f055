// The set-up code that runs before the handlers: initializers of globals, then a constructor for each
// pre-existing object, then a *havoc*, which gives any value to whatever code that no handler reaches may have written.
// Such code may have run any number of times before the handlers, so that covers all states in which they can start.
//
// Set-up is made on demand: an object is constructed only once the points-to analysis sees it accessed.
#pragma once

#include <memory>

#include "extractor/prepare/unknowns.hpp"

namespace riffle::extractor {

/// On a function that makes pre-existing objects at its first call, and that set-up itself calls in any case. Its other
/// calls matter only where the code around them does.
inline constexpr const char* kCalledBySetup = "riffle.called-by-setup";

class Objects {
 public:
  Objects(Program& program, Synthesizer& synthesizer, const Writers& writers);

  Unknowns& unknowns() { return unknowns_; }
  Population& population() { return population_; }
  /// A pointer to any of the class's pre-existing objects.
  llvm::Value* any(Builder& builder, const TypeKey& key, const std::string& name, FillOptions options);
  /// The class's object with that number, once every shared_ptr to it that riffle can see has let go.
  llvm::Value* take_last(Builder& builder, const TypeKey& key, llvm::Value* number);
  /// The globals that hold the addresses of the class's pre-existing objects, as far as code uses them.
  std::vector<const llvm::GlobalVariable*> slots_of(const TypeKey& key) const;
  /// What a pointer holds until its constructor sets it. Outside code is taken to have set one that none does.
  static llvm::Value* unset_pointer(Builder& builder) {
    return builder.CreateIntToPtr(builder.getInt64(-4096), builder.getPtrTy());
  }
  /// The local variable that lambdas capture by reference, which all of them share.
  llvm::Value* captured(Builder& builder, const Field& capture, bool setup);
  /// Makes the class's objects exist, although no handler is given one.
  void require(const TypeKey& key);
  /// Adds the set-up of a global, now that code is known to access it.
  void touch(const llvm::GlobalVariable& global);

  /// The steps of set-up that have been asked for since the last call.
  std::vector<llvm::Function*> take_new_steps();
  /// A havoc is not written before this global is touched, since the analysis may yet find that the code which it
  /// stands for is part of the handlers. Null if none has been asked for since the last call.
  llvm::GlobalVariable* take_gate_of_havocs() { return std::exchange(gate_, nullptr); }
  /// All steps, in order.
  llvm::Function* setup();
  /// The name and the number of the objects that an allocation marked as pre-existing makes.
  struct Made {
    std::string name;
    TypeKey type;
    int count = 1;
    model::Object::Kind kind = model::Object::Kind::Assumed;
    bool constructed = false;  // set-up runs a constructor and a havoc on them
    int peers = 1;             // see model::Object
  };
  const Made* made_by(const llvm::Value& allocation) const;
  /// Whether the function is one with which a havoc follows a pointer, and has nothing to do for these objects.
  bool is_needless_visit(const llvm::Function& function, const llvm::Value& origin) const;

 private:
  struct Step {
    int stage;
    std::size_t size;
    llvm::Function* function;
  };

  void add_step(int stage, std::size_t size, llvm::Function* function);
  /// The global that holds the address of a pre-existing object.
  llvm::GlobalVariable* slot(const TypeKey& key, int index);
  /// A function that makes the class's pre-existing objects, unless that has been done.
  llvm::Function* ensure(const TypeKey& key);
  llvm::Value* make(Builder& builder, Made made);
  llvm::Value* older(Builder& builder, const TypeKey& key, llvm::Value* object);
  /// A flag that is set if pointers which riffle makes up may lead to objects of the class.
  llvm::GlobalVariable* handed_out(const TypeKey& key);
  void pin_if_handed_out(Builder& builder, llvm::Value* address, const Type& pointer);
  /// If a handler destroys the class's one object, and that can share itself: the count of its owners.
  llvm::GlobalVariable* outside_owner(const TypeKey& key);
  bool needs_havoc(const TypeKey& key, std::set<TypeKey>& seen) const;
  std::vector<const BoundConstructor*> declared(BoundConstructor::Kind kind, const TypeKey& key) const;
  /// `object` is null unless it is handed one.
  llvm::CallInst* run_constructor(Builder& builder, const BoundConstructor& constructor, llvm::Value* object);
  void make_by_factory(Builder& builder, const TypeKey& key);
  void construct_later(Builder& builder, const TypeKey& key, llvm::Value* object);
  void construct(Builder& builder, const TypeKey& key, llvm::Value* object);

  struct Context {
    DeclKey key;  // of the innermost variable or field of the user's
    std::string name;
    bool overwritten = false;  // earlier code may have assigned to an object that contains it
    bool owning = false;       // it is reached through a unique_ptr
  };
  using Havoc = std::function<void(Builder&, llvm::Value* address)>;
  /// Runs `body`, which asks who writes `keys`. Where earlier code seems to, it waits at the gate for a final answer.
  void once_writers_are_known(Builder& builder, llvm::Value* address, llvm::ArrayRef<DeclKey> keys, Havoc body);
  void initialize_captured(Builder& builder, llvm::Value* address, const Field& capture);
  void havoc_global(Builder& builder, llvm::Value* variable, const Global& global);
  void havoc_field(Builder& builder, llvm::Value* member, const Type& type, const Field& field, bool overwritten);
  void havoc(Builder& builder, llvm::Value* address, const TypeKey& key, Context context);
  FillOptions as_written_earlier(const DeclKey& written);
  void havoc_pointee(Builder& builder, llvm::Value* address, const TypeKey& pointee, const Context& context);
  void havoc_pointer(Builder& builder, llvm::Value* address, const TypeKey& pointee, const Context& context);
  llvm::Function* visitor(const TypeKey& key, bool owning);
  llvm::Function* havoc_function(const TypeKey& key, bool overwritten);
  bool havoc_cell(Builder& builder, llvm::Value* address, const Type& type, const Context& context);

  Program& program_;
  const Catalog& catalog_;
  Synthesizer& synthesizer_;
  const Writers& writers_;
  Population population_;
  Unknowns unknowns_;
  std::vector<Step> steps_;
  std::size_t steps_taken_ = 0;
  llvm::GlobalVariable* gate_ = nullptr;
  int postponed_havocs_ = 0;
  std::map<std::string, Made> made_;
  std::map<const llvm::Function*, TypeKey> visited_classes_;  // by visitor
  std::set<std::string> reasons_;                             // that FillOptions refer to
};

}  // namespace riffle::extractor
