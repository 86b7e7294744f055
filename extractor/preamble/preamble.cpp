#include "extractor/preamble/preamble.hpp"

#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Serialization/ASTReader.h>
#include <clang/Serialization/ASTWriter.h>
#include <clang/Serialization/InMemoryModuleCache.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include "extractor/cache/codec.hpp"

namespace cereal {
RIFFLE_MEMBERS(riffle::extractor::Preamble::Notes, head, files, counter, macros, events, used)
}

namespace riffle::extractor {

using namespace clang;

namespace {

constexpr const char* kPath = "/<built-in>/preamble.pch";

// The pragmas after which a preamble may be saved. Each has no lasting effect, or one that a precompiled header keeps,
// or one that `pragmas_left_nothing` checks. The last four set GCC's options, and Clang ignores them.
constexpr llvm::StringRef kKnownPragmas =
    "once system_header diagnostic message warning deprecated region endregion mark unroll nounroll ivdep loop pack "
    "visibility attribute fp float_control STDC push_options pop_options optimize target";

class PragmaWatcher final : public PPCallbacks {
 public:
  PragmaWatcher(const Preprocessor& preprocessor, Preamble::Pragmas& pragmas)
      : preprocessor_(preprocessor), pragmas_(pragmas) {}

  // Called with the pragma's name still to be lexed. Clang's own predefines push two macros for good.
  void PragmaDirective(SourceLocation, PragmaIntroducerKind introducer) override {
    const auto* lexer = static_cast<const Lexer*>(preprocessor_.getCurrentLexer());
    if (!lexer || introducer == PIK___pragma) {
      pragmas_.all_known = false;
    } else if (lexer->getFileID() != preprocessor_.getPredefinesFileID()) {
      note(lexer->getBuffer().substr(lexer->getBufferLocation() - lexer->getBuffer().data()).split('\n').first);
    }
  }

 private:
  void note(llvm::StringRef rest) {
    const auto next = [&] {
      const llvm::StringRef word =
          (rest = rest.ltrim()).take_while([](char c) { return isAsciiIdentifierContinue(c); });
      rest = rest.substr(word.size());
      return word;
    };
    llvm::StringRef name = next();
    const bool clangs = name == "clang";
    if (clangs || name == "GCC") name = next();
    if (name == "push_macro" || name == "pop_macro") {
      count(rest.split('"').second.split('"').first.str(), name == "push_macro");
    } else if (const llvm::StringRef verb = next(); name == "diagnostic" && (verb == "push" || verb == "pop")) {
      count("#diagnostic", verb == "push");
    } else if (name == "omp"
                   ? preprocessor_.getLangOpts().OpenMP != 0
                   : !llvm::is_contained(llvm::split(kKnownPragmas, ' '), name) || (clangs && name == "optimize")) {
      pragmas_.all_known = false;
    }
  }

  // A pop with no push does nothing.
  void count(const std::string& subject, bool pushes) {
    int& open = pragmas_.open[subject];
    open = std::max(0, open + (pushes ? 1 : -1));
  }

  const Preprocessor& preprocessor_;
  Preamble::Pragmas& pragmas_;
};

/// A digest of every macro that is defined. It is a sum, so that the order of the macro table makes no difference.
std::uint64_t digest_of_macros(Preprocessor& preprocessor) {
  std::vector<const IdentifierInfo*> names;
  for (const auto& [name, state] : preprocessor.macros()) names.push_back(name);
  std::uint64_t sum = 0;
  llvm::SmallString<256> text;
  for (const IdentifierInfo* name : names) {
    const MacroInfo* macro = preprocessor.getMacroInfo(name);
    if (!macro || macro->isBuiltinMacro()) continue;
    text = name->getName();
    text += macro->isVariadic() ? '.' : macro->isFunctionLike() ? '(' : ' ';
    for (const IdentifierInfo* parameter : macro->params()) text.append({parameter->getName(), ","});
    // A literal is read from its place in a file, and the evidence vouches for the file.
    for (const Token& token : macro->tokens()) {
      text.append({" ", token.getIdentifierInfo() ? token.getIdentifierInfo()->getName() : token.getName()});
      text += static_cast<char>(token.getLength());
    }
    sum += llvm::xxh3_64bits(text.str());
  }
  return sum;
}

}  // namespace

Preamble::Preamble(const Cache& cache, const Command& command, CompilerInstance& compiler, Evidence& evidence)
    : cache_(cache), key_{"preamble", command.identity()}, compiler_(compiler), evidence_(evidence) {}

llvm::StringRef Preamble::text() const {
  return compiler_.getSourceManager().getBufferData(compiler_.getSourceManager().getMainFileID());
}

// The main file may have been edited below its includes since the preamble was saved. Clang's ASTReader accepts a
// changed file only if its contents are overridden from memory, so this overrides them with the same text.
void Preamble::pin_text() const {
  SourceManager& sources = compiler_.getSourceManager();
  const FileEntryRef file = *sources.getFileEntryRefForID(sources.getMainFileID());
  if (!sources.isFileOverridden(file)) sources.overrideFileContents(file, llvm::MemoryBuffer::getMemBufferCopy(text()));
}

bool Preamble::find(llvm::vfs::InMemoryFileSystem& memory) {
  if (!cache_.enabled()) return false;
  pin_text();
  entry_ = cache_.load(key_);
  if (!entry_) return false;
  from_bytes(entry_->parts[1], notes_);
  if (!text().starts_with(notes_.head)) return false;
  memory.addFile(kPath, 0, llvm::MemoryBuffer::getMemBuffer(entry_->parts[0], kPath, /*RequiresNullTerminator=*/false));
  compiler_.getPreprocessorOpts().PrecompiledPreambleBytes = {notes_.head.size(), true};
  evidence_.merge(entry_->evidence);
  return true;
}

// Clang's own validation is off. It goes by modification times, and the cache has already compared the contents of
// every file that the preamble read.
bool Preamble::attach() {
  compiler_.createPCHExternalASTSource(kPath, DisableValidationForModuleKind::PCH, false, nullptr, false);
  if (!compiler_.getASTContext().getExternalSource()) return false;
  Preprocessor& preprocessor = compiler_.getPreprocessor();
  // The reader would have the command line's macros defined again, whatever has become of them since.
  preprocessor.setPredefines("");
  preprocessor.setCounterValue(notes_.counter);
  return digest_of_macros(preprocessor) == notes_.macros;
}

void Preamble::watch() {
  if (!cache_.enabled()) return;
  pin_text();
  Preprocessor& preprocessor = compiler_.getPreprocessor();
  preprocessor.addPPCallbacks(std::make_unique<PragmaWatcher>(preprocessor, pragmas_));
}

bool Preamble::pragmas_left_nothing() const {
  const Sema& sema = compiler_.getSema();
  return pragmas_.all_known && llvm::all_of(pragmas_.open, [](const auto& one) { return one.second == 0; }) &&
         !sema.AlignPackStack.hasValue() && sema.AlignPackStack.Stack.empty() && !sema.FpPragmaStack.hasValue() &&
         sema.FpPragmaStack.Stack.empty() && !sema.VisContext && sema.PragmaAttributeStack.empty();
}

void Preamble::restore(Backlog& backlog, FilesRead& files) {
  // The struct behind va_list is built in, so it is made afresh and does not know of the implicit members that the
  // preamble has. Those merge with ones that are declared before they are read, and clash with any declared later.
  if (auto* tag = llvm::dyn_cast_or_null<CXXRecordDecl>(compiler_.getASTContext().getVaListTagDecl()))
    compiler_.getSema().ForceDeclarationOfImplicitMembers(tag);
  ASTReader& reader = *compiler_.getASTReader();
  serialization::ModuleFile& file = reader.getModuleManager().getPrimaryModule();
  const auto decl = [&](std::uint64_t id) { return reader.GetLocalDecl(file, LocalDeclID::get(reader, file, id)); };
  for (const auto& [id, event] : notes_.events) {
    if (Decl* subject = decl(id)) backlog.add(subject, event);
  }
  for (const std::uint64_t id : notes_.used) {
    if (const Decl* used = decl(id)) backlog.used.DeclarationMarkedUsed(used);
  }
  llvm::SmallVector<Sema::PendingImplicitInstantiation> pending;
  reader.ReadPendingInstantiations(pending);
  compiler_.getSema().PendingInstantiations.assign(pending.begin(), pending.end());
  files = notes_.files;
}

void Preamble::save(const Token& first, const Backlog& backlog, const FilesRead& files) const {
  const PreprocessorLexer* lexer = compiler_.getPreprocessor().getCurrentFileLexer();
  // The rest of the file must make sense by itself: from the start of a line, and outside any #if.
  if (!cache_.enabled() || first.isAnnotation() || first.is(tok::eof) || first.getLocation().isMacroID() || !lexer ||
      lexer->conditional_begin() != lexer->conditional_end() || compiler_.getDiagnostics().hasErrorOccurred())
    return;
  SourceManager& sources = compiler_.getSourceManager();
  const llvm::StringRef head = text().take_front(sources.getFileOffset(first.getLocation())).rtrim(" \t");
  if (!head.ends_with("\n") || !first.isAtStartOfLine() || !head.contains("include")) return;
  if (sources.getSLocEntry(sources.getMainFileID()).getFile().hasLineDirectives() || !pragmas_left_nothing()) return;

  llvm::SmallVector<char, 0> bytes;
  llvm::BitstreamWriter stream(bytes);
  InMemoryModuleCache modules;
  ASTWriter writer(stream, bytes, modules, {}, /*IncludeTimestamps=*/false);
  for (const auto& tell : backlog.used.for_writer) tell(writer);
  writer.WriteAST(compiler_.getSema(), kPath, nullptr, "");
  Notes notes{head.str(), files, compiler_.getPreprocessor().getCounterValue(),
              digest_of_macros(compiler_.getPreprocessor())};
  for (const auto& [decl, event] : backlog.events_for_preamble())
    notes.events.emplace_back(writer.getDeclID(decl).getRawValue(), event);
  for (const Decl* decl : backlog.used.all) notes.used.push_back(writer.getDeclID(decl).getRawValue());

  llvm::SmallString<256> own(sources.getFileEntryRefForID(sources.getMainFileID())->getName());
  compiler_.getFileManager().makeAbsolutePath(own);
  Evidence of_includes = evidence_;
  std::erase_if(of_includes, [&](const auto& fact) { return std::get<std::string>(fact) == own; });
  cache_.save(key_, of_includes, {{bytes.data(), bytes.size()}, to_bytes(notes)});
}

}  // namespace riffle::extractor
