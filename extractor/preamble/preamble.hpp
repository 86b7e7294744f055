// The includes at the head of a file are most of its parse, and seldom change. The compiler's state after them is
// cached.
//
// A precompiled header does not hold all of that state, and Clang's own PrecompiledPreamble, made for editors, lives
// with the losses. So one is used only where each kind of directive is accounted for:
//
//   #define, #undef   the restored table of macros must have the digest of the saved one
//   #pragma           only those on a list, with every push popped
//   #if               none is open
//   #line             none in the file itself
//   #include          the header keeps which files are read only once, and the evidence what they held
#pragma once

#include <clang/Frontend/CompilerInstance.h>

#include <map>

#include "extractor/cache/cache.hpp"
#include "extractor/commands/commands.hpp"
#include "extractor/frontend/backlog.hpp"

namespace riffle::extractor {

/// The files that a unit has read, by absolute path. The user's own have their SHA-256.
using FilesRead = std::map<std::string, std::string>;

class Preamble {
 public:
  /// What the pragmas so far have done.
  struct Pragmas {
    bool all_known = true;
    std::map<std::string, int> open;  // pushes less pops, by what is pushed
  };

  /// What is saved beside the precompiled header.
  struct Notes {
    std::string head;  // the file's text up to its own first token
    FilesRead files;
    unsigned counter = 0;      // __COUNTER__
    std::uint64_t macros = 0;  // their digest
    std::vector<std::pair<std::uint64_t, Backlog::Event>> events;
    std::vector<std::uint64_t> used;  // this and the events name declarations by their IDs in the header
  };

  /// `evidence` is the unit's.
  Preamble(const Cache& cache, const Command& command, clang::CompilerInstance& compiler, Evidence& evidence);

  /// Before there is a preprocessor. Whether the cache has one that the file still begins with.
  bool find(llvm::vfs::InMemoryFileSystem& memory);
  /// If it was found: once there is an ASTContext. False if it does not restore, and then the compiler is spoiled.
  bool attach();
  /// And then, once the parser is initialized.
  void restore(Backlog& backlog, FilesRead& files);

  /// If it was not: before the first token, and then at the file's own first one.
  void watch();
  void save(const clang::Token& first, const Backlog& backlog, const FilesRead& files) const;

 private:
  llvm::StringRef text() const;
  void pin_text() const;
  bool pragmas_left_nothing() const;

  const Cache& cache_;
  Cache::Key key_;
  clang::CompilerInstance& compiler_;
  Evidence& evidence_;
  std::optional<Cache::Entry> entry_;
  Notes notes_;  // of that entry
  Pragmas pragmas_;
};

}  // namespace riffle::extractor
