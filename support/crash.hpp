// A crash, in riffle or in Clang, ends in a message and an exit code, since a signal could be taken for anything.
#pragma once

#include <functional>
#include <string>

namespace riffle {

void exit_on_crash(int exit_code);

/// False if `work` crashed. Its destructors have then not run, and what it was changing must not be used again.
bool survives_crash(const std::function<void()>& work);

/// While it lives, a crash of this thread is told in these words, even one that has used up the stack.
class CrashNote {
 public:
  explicit CrashNote(std::string words);
  ~CrashNote();
  CrashNote(const CrashNote&) = delete;
  CrashNote& operator=(const CrashNote&) = delete;

 private:
  std::string words_;
  const std::string* outer_;
};

}  // namespace riffle
