// Source text that is appended to a unit, to reach what only that unit can name. It is valid as C++11, or as C.
#pragma once

#include <clang/Sema/Sema.h>

#include <map>
#include <string>

#include "native/program.hpp"

namespace riffle::native {

class Harness {
 public:
  Harness(clang::Sema& sema, Program& program);

  /// A name for any type, even a closure's or a private one.
  std::string name_of(clang::QualType type);
  std::string fresh_name();
  void define(const std::string& definition) { text_ += definition + "\n"; }
  /// Defines a function that the runtime can call. The body may use `__riffle_address`, and return a number.
  int routine(const std::string& body);
  /// A statement that initializes raw memory. For a reference, the expression is what it refers to.
  std::string place(clang::QualType type, const std::string& address, const std::string& expression);

  bool is_c() const { return !sema_.getLangOpts().CPlusPlus; }
  const std::string& text() const { return text_; }

 private:
  clang::Sema& sema_;
  Program& program_;
  std::map<void*, std::string> types_;
  int names_ = 0;
  std::string text_;
};

}  // namespace riffle::native
