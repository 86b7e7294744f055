// A library's lock that has no model, no attributes and no `mutex_class` locks nothing, which would be a false alarm.
// So what looks like one is a gap, and what could be one makes a run doubtful in which two threads are inside it.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// Whether the last identifier of the name, in any style of spelling, has one of the words.
bool has_word(const std::string& name, std::initializer_list<llvm::StringRef> words);

class UnknownLocks {
 public:
  UnknownLocks(Program& program, Synthesizer& synthesizer);

  /// Whether the names say that a library's function with no body takes a lock or waits.
  bool synchronizes(const Function& function) const;
  /// Whether its name says that a method of the user's with no body waits, and its object has the means.
  bool waits(const Function& function) const;
  /// For its stub, if it could be one end of a critical section.
  void watch_for_overlap(Builder& builder, llvm::Function& stub, const Function& described) const;

 private:
  /// The class whose object it is given with nothing else, by a function that gives nothing; otherwise null.
  const TypeKey* bracketed_by(const Function& function) const;

  Program& program_;
  const Catalog& catalog_;
  Synthesizer& synthesizer_;
  std::map<TypeKey, std::set<std::string>> ends_;  // the names of such functions
  std::set<TypeKey> ended_;                        // the classes with a destructor that has no body
};

}  // namespace riffle::extractor
