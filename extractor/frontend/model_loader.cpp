#include "extractor/frontend/model_loader.hpp"

#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "extractor/library/embedded.hpp"
#include "extractor/policy/registry.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

constexpr llvm::StringRef kModels = "riffle/models/";

/// One header's part of a family's namespace.
struct Section {
  llvm::StringRef header;
  llvm::StringRef text;  // from there to the end of the header
};

/// Read from the models' own text, so that a new model needs no registration.
const llvm::StringMap<std::vector<Section>>& sections_by_family() {
  static const auto sections = [] {
    llvm::StringMap<std::vector<Section>> found;
    for (const auto& [path, contents] : kEmbedded) {
      llvm::StringRef text = llvm::StringRef(path).starts_with(kModels) ? contents : "";
      while (!(text = text.split("\nnamespace ").second).empty())
        found[text.take_while([](char letter) { return isAsciiIdentifierContinue(letter); })].push_back({path, text});
    }
    return found;
  }();
  return sections;
}

/// Goes by the text, so a model in `functions` is found only if it is spelled in one of these three ways.
bool declares(llvm::StringRef text, llvm::StringRef name) {
  return llvm::any_of(std::array{"struct {} ", "using {} ", "::{};"},
                      [&](const char* form) { return text.contains(fmt::format(fmt::runtime(form), name.str())); });
}

/// Undefines the user's macros, which could be any word that a model uses, for as long as a model is being read.
class MacroShield final : public PPCallbacks {
 public:
  explicit MacroShield(Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  void LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind, FileID previous,
                        SourceLocation location) override {
    if (reason == LexedFileChangeReason::EnterFile && outermost_.isInvalid() && is_model(file)) {
      outermost_ = file;
      hide(preprocessor_.getSourceManager().getLocForStartOfFile(file));
    } else if (reason == LexedFileChangeReason::ExitFile && outermost_.isValid() && previous == outermost_) {
      outermost_ = {};
      for (const auto& [name, macro] : std::exchange(hidden_, {}))
        preprocessor_.appendDefMacroDirective(name, macro, location);
    }
  }

 private:
  bool is_model(FileID file) const {
    const OptionalFileEntryRef entry = preprocessor_.getSourceManager().getFileEntryRefForID(file);
    return entry && entry->getName().starts_with(kEmbeddedFolder) && entry->getName().contains(kModels);
  }

  void hide(SourceLocation location) {
    std::vector<IdentifierInfo*> names;
    for (const auto& [name, state] : preprocessor_.macros()) {
      if (!name->getName().starts_with("_") && !name->getName().starts_with("RIFFLE_") &&
          !is_read_by_a_model(name->getName()))
        names.push_back(const_cast<IdentifierInfo*>(name));
    }
    for (IdentifierInfo* name : names) {
      MacroInfo* macro = preprocessor_.getMacroInfo(name);
      if (!macro) continue;
      hidden_.emplace_back(name, macro);
      preprocessor_.appendMacroDirective(name,
                                         new (preprocessor_.getPreprocessorAllocator()) UndefMacroDirective(location));
    }
  }

  Preprocessor& preprocessor_;
  FileID outermost_;
  std::vector<std::pair<IdentifierInfo*, MacroInfo*>> hidden_;
};

}  // namespace

ModelLoader::ModelLoader(Parser& parser, ASTConsumer& consumer) : parser_(parser), consumer_(consumer) {
  Preprocessor& preprocessor = parser.getPreprocessor();
  preprocessor.addPPCallbacks(std::make_unique<MacroShield>(preprocessor));
}

void ModelLoader::load(llvm::StringRef family, llvm::StringRef name) {
  const auto sections = sections_by_family().find(family);
  if (sections == sections_by_family().end() || !parser_.getLangOpts().CPlusPlus) return;
  // The standard's free functions are spread over many headers, and most have no model.
  const bool spread = family == "functions";
  if (!loaded_.insert(spread ? (family + "::" + name).str() : family.str()).second) return;
  for (const Section& section : sections->second) {
    if (!spread || declares(section.text, name)) parse(section.header);
  }
}

void ModelLoader::parse(llvm::StringRef header) {
  if (!loaded_.insert(header).second) return;
  Preprocessor& preprocessor = parser_.getPreprocessor();
  SourceManager& sources = preprocessor.getSourceManager();
  DiagnosticsEngine& diagnostics = preprocessor.getDiagnostics();
  const bool quiet = diagnostics.getSuppressAllDiagnostics();
  diagnostics.setSuppressAllDiagnostics(false);
  const std::string text = fmt::format("#pragma pack()\n#include \"{}/{}\"\n", kEmbeddedFolder, header.str());
  const FileID file = sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(text, "<models>"), SrcMgr::C_System, 0,
                                           0, sources.getLocForEndOfFile(sources.getMainFileID()));
  preprocessor.EnterSourceFile(file, nullptr, {});
  parser_.ConsumeToken();
  for (Parser::DeclGroupPtrTy group; parser_.getCurToken().isNot(tok::eof);) {
    auto imports = Sema::ModuleImportState::NotACXX20Module;
    parser_.ParseTopLevelDecl(group, imports);
    if (group) consumer_.HandleTopLevelDecl(group.get());
  }
  diagnostics.setSuppressAllDiagnostics(quiet);
}

}  // namespace riffle::extractor
