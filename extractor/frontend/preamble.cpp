#include "extractor/frontend/preamble.hpp"

#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Serialization/ASTReader.h>
#include <clang/Serialization/ASTWriter.h>
#include <clang/Serialization/InMemoryModuleCache.h>

namespace riffle::extractor {

using namespace clang;

namespace {

constexpr const char* kPath = "/<built-in>/preamble.pch";

class MacroStackWatcher final : public PPCallbacks {
 public:
  MacroStackWatcher(const Preprocessor& preprocessor, std::multiset<std::string>& pushed)
      : preprocessor_(preprocessor), pushed_(pushed) {}

  // Called with the pragma's name still to be lexed. Clang's own predefines push two macros for good.
  void PragmaDirective(SourceLocation, PragmaIntroducerKind) override {
    const auto* lexer = static_cast<const Lexer*>(preprocessor_.getCurrentLexer());
    if (!lexer || lexer->getFileID() == preprocessor_.getPredefinesFileID()) return;
    const llvm::StringRef rest =
        lexer->getBuffer().substr(lexer->getBufferLocation() - lexer->getBuffer().data()).ltrim();
    const auto macro = [&] { return rest.split('"').second.split('"').first.str(); };
    if (rest.starts_with("push_macro")) pushed_.insert(macro());
    if (rest.starts_with("pop_macro")) pushed_.extract(macro());
  }

 private:
  const Preprocessor& preprocessor_;
  std::multiset<std::string>& pushed_;
};

}  // namespace

Preamble::Preamble(const Cache& cache, const Command& command, CompilerInstance& compiler, Evidence& evidence)
    : cache_(cache), key_{"preamble", command.identity()}, compiler_(compiler), evidence_(evidence) {}

llvm::StringRef Preamble::text() const {
  return compiler_.getSourceManager().getBufferData(compiler_.getSourceManager().getMainFileID());
}

bool Preamble::find(llvm::vfs::InMemoryFileSystem& memory) {
  if (!cache_.enabled()) return false;
  // The reader lets a file differ from what it was only if its contents were given, not read.
  SourceManager& sources = compiler_.getSourceManager();
  sources.overrideFileContents(*sources.getFileEntryRefForID(sources.getMainFileID()),
                               llvm::MemoryBuffer::getMemBufferCopy(text()));
  entry_ = cache_.load(key_);
  if (!entry_) return false;
  const auto& head = entry_->data.at("head").get_ref<const std::string&>();
  if (!text().starts_with(head)) return false;
  memory.addFile(kPath, 0, llvm::MemoryBuffer::getMemBuffer(entry_->blob, kPath, /*RequiresNullTerminator=*/false));
  compiler_.getPreprocessorOpts().PrecompiledPreambleBytes = {head.size(), true};
  evidence_.merge(entry_->evidence);
  return true;
}

// The evidence has been checked by contents; the reader would go by times.
void Preamble::attach() {
  compiler_.createPCHExternalASTSource(kPath, DisableValidationForModuleKind::PCH, false, nullptr, false);
  if (!compiler_.getASTContext().getExternalSource()) throw std::logic_error("a cached preamble cannot be read");
  compiler_.getPreprocessor().setCounterValue(entry_->data.at("counter"));
}

void Preamble::watch() {
  Preprocessor& preprocessor = compiler_.getPreprocessor();
  preprocessor.addPPCallbacks(std::make_unique<MacroStackWatcher>(preprocessor, pushed_macros_));
}

void Preamble::restore(Backlog& backlog, FilesRead& files) {
  ASTReader& reader = *compiler_.getASTReader();
  serialization::ModuleFile& file = reader.getModuleManager().getPrimaryModule();
  const auto decl = [&](const nlohmann::json& id) {
    return reader.GetLocalDecl(file, LocalDeclID::get(reader, file, id.get<std::uint64_t>()));
  };
  for (const nlohmann::json& event : entry_->data.at("events")) {
    if (Decl* subject = decl(event[0])) backlog.add(subject, event[1].get<Backlog::Event>());
  }
  for (const nlohmann::json& id : entry_->data.at("used")) {
    if (const Decl* used = decl(id)) backlog.used.DeclarationMarkedUsed(used);
  }
  llvm::SmallVector<Sema::PendingImplicitInstantiation> pending;
  reader.ReadPendingInstantiations(pending);
  compiler_.getSema().PendingInstantiations.assign(pending.begin(), pending.end());
  entry_->data.at("files").get_to(files);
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
  // A precompiled header keeps neither the file's own #line directives nor the stacks of push_macro.
  if (sources.getSLocEntry(sources.getMainFileID()).getFile().hasLineDirectives() || !pushed_macros_.empty()) return;

  llvm::SmallVector<char, 0> bytes;
  llvm::BitstreamWriter stream(bytes);
  InMemoryModuleCache modules;
  ASTWriter writer(stream, bytes, modules, {}, /*IncludeTimestamps=*/false);
  for (const auto& tell : backlog.used.for_writer) tell(writer);
  writer.WriteAST(compiler_.getSema(), kPath, nullptr, "");
  nlohmann::json data{
      {"head", head.str()}, {"files", files}, {"counter", compiler_.getPreprocessor().getCounterValue()}};
  data["events"] = data["used"] = nlohmann::json::array();
  for (const auto& [decl, event] : backlog.events_for_preamble())
    data["events"].push_back({writer.getDeclID(decl).getRawValue(), event});
  for (const Decl* decl : backlog.used.all) data["used"].push_back(writer.getDeclID(decl).getRawValue());

  llvm::SmallString<256> own(sources.getFileEntryRefForID(sources.getMainFileID())->getName());
  compiler_.getFileManager().makeAbsolutePath(own);
  Evidence of_includes = evidence_;
  std::erase_if(of_includes, [&](const auto& fact) { return std::get<std::string>(fact) == own; });
  cache_.save(key_, of_includes, data, {bytes.data(), bytes.size()});
}

}  // namespace riffle::extractor
