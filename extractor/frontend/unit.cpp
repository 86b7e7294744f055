#include "extractor/frontend/unit.hpp"

#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SHA256.h>

#include <functional>

#include "extractor/frontend/describer.hpp"
#include "extractor/frontend/embedded.hpp"
#include "extractor/frontend/library_policy.hpp"
#include "extractor/frontend/spec_reader.hpp"
#include "extractor/frontend/usage.hpp"
#include "extractor/frontend/vtables.hpp"
#include "spec/error.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

constexpr const char* kEmbeddedFolder = "/<built-in>";
constexpr unsigned kMaxErrors = 5;

/// Keeps what the parser hands over until the spec says what code is needed.
class Backlog final : public ASTConsumer {
 public:
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl* decl : group) {
      events_.emplace_back(decl, Event::TopLevel);
      // From here on, the compiler asks the models which promise a coroutine has.
      const auto* space = dyn_cast<NamespaceDecl>(decl);
      if (space && space->getName() == "__riffle_coroutines")
        sema->StdCoroutineTraitsCache = cast<ClassTemplateDecl>(*space->decls_begin());
    }
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl* function) override {
    events_.emplace_back(function, Event::Inline);
  }
  void HandleTagDeclDefinition(TagDecl* tag) override { events_.emplace_back(tag, Event::Tag); }
  void HandleCXXStaticMemberVarInstantiation(VarDecl* variable) override {
    events_.emplace_back(variable, Event::StaticMember);
  }
  void CompleteTentativeDefinition(VarDecl* variable) override { events_.emplace_back(variable, Event::Tentative); }
  void HandleVTable(CXXRecordDecl* record) override { events_.emplace_back(record, Event::Vtable); }
  ASTMutationListener* GetASTMutationListener() override { return &used; }

  // The standard library's bodies are most of what a unit parses, and most of them are never followed.
  bool shouldSkipFunctionBody(Decl* decl) override {
    const FunctionDecl* function = decl->getAsFunction();
    if (!function || !is_standard(function) || top_namespace(function) == "__riffle" || origins->is_user(function))
      return false;
    const Treatment treatment = treatment_of(function, *origins);
    const llvm::StringRef name = model_name(function);
    return !treatment.follow && treatment.models != "string_view" && !name.contains("begin") && !name.contains("end");
  }

  void replay(ASTConsumer& generator) const {
    for (const auto& [decl, event] : events_) {
      switch (event) {
        case Event::TopLevel: hand_over(decl, generator); break;
        case Event::Inline:
          if (decl->isUsed()) generator.HandleInlineFunctionDefinition(cast<FunctionDecl>(decl));
          break;
        case Event::Tag:
          if (origins->is_user(decl)) generator.HandleTagDeclDefinition(cast<TagDecl>(decl));
          break;
        case Event::StaticMember: generator.HandleCXXStaticMemberVarInstantiation(cast<VarDecl>(decl)); break;
        case Event::Tentative: generator.CompleteTentativeDefinition(cast<VarDecl>(decl)); break;
        case Event::Vtable:
          if (origins->is_user(decl)) generator.HandleVTable(cast<CXXRecordDecl>(decl));
          break;
      }
    }
  }

  UsedFunctions used;
  const Origins* origins = nullptr;
  Sema* sema = nullptr;

 private:
  enum class Event : std::uint8_t { TopLevel, Inline, Tag, StaticMember, Tentative, Vtable };

  // Even to note a definition for later, the generator mangles its name, so it only hears of those in use.
  void hand_over(Decl* decl, ASTConsumer& generator) const {
    if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(decl) && !origins->is_user(decl)) {
      for (Decl* inner : cast<DeclContext>(decl)->decls()) {
        if (!inner->isTemplated() && !(isa<CXXRecordDecl>(decl) && isa<FunctionDecl>(inner)))
          hand_over(inner, generator);
      }
      return;
    }
    const auto* function = dyn_cast<FunctionDecl>(decl);
    const bool model = function && function->getIdentifier() && function->getName().starts_with("__riffle_model_");
    if (model || origins->is_user(decl) || (isa<FunctionDecl, VarDecl>(decl) && decl->isUsed()))
      generator.HandleTopLevelDecl(DeclGroupRef(decl));
  }

  std::vector<std::pair<Decl*, Event>> events_;
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files_for(const Command& command) {
  auto embedded = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  for (const EmbeddedFile& file : kEmbedded) {
    embedded->addFile(fmt::format("{}/{}", kEmbeddedFolder, file.path), 0, llvm::MemoryBuffer::getMemBuffer(file.text));
  }
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::createPhysicalFileSystem().release());
  files->pushOverlay(embedded);
  if (const std::error_code error = files->setCurrentWorkingDirectory(command.directory)) {
    throw InputError("{}: cannot be compiled in {}: {}", command.file, command.directory, error.message());
  }
  return files;
}

}  // namespace

struct Unit::State {
  explicit State(Command given) : command(std::move(given)) {}

  void check() const {
    if (compiler.getDiagnostics().hasErrorOccurred())
      throw InputError("{} does not compile:\n{}", command.file, llvm::StringRef(messages).rtrim().str());
  }

  void configure();
  void record_files(Catalog& catalog) const;

  Command command;
  std::string messages;
  llvm::raw_string_ostream stream{messages};
  CompilerInstance compiler;
  Backlog* backlog = nullptr;
  std::unique_ptr<Parser> parser;
  std::unique_ptr<Origins> origins;
  std::unique_ptr<Instantiator> instantiator;
  Sema::ModuleImportState imports = Sema::ModuleImportState::NotACXX20Module;
  ReadSpec spec;
  UserCode code;
  Wanted wanted;
};

void Unit::State::configure() {
  auto* options = new DiagnosticOptions;
  compiler.setDiagnostics(
      CompilerInstance::createDiagnostics(options, new TextDiagnosticPrinter(stream, options)).get());
  std::vector<const char*> arguments{RIFFLE_CLANG, "-isystem", kEmbeddedFolder};
  for (const std::string& flag : command.flags) arguments.push_back(flag.c_str());
  arguments.insert(arguments.end(), {"--", command.file.c_str()});
  const auto files = files_for(command);
  std::shared_ptr<CompilerInvocation> invocation =
      createInvocation(arguments, {.Diags = &compiler.getDiagnostics(), .VFS = files});
  check();
  if (!invocation) throw InputError("{}: the compiler flags do not make one compilation", command.file);
  compiler.setInvocation(std::move(invocation));

  compiler.getLangOpts().RecoveryAST = false;
  compiler.getLangOpts().Sanitize.clear();
  CodeGenOptions& generation = compiler.getCodeGenOpts();
  generation.CXXCtorDtorAliases = false;
  generation.DiscardValueNames = false;
  generation.DisableO0ImplyOptNone = true;
  generation.DebugCompilationDir = command.directory;
  compiler.getDiagnosticOpts().ShowColors = false;
  compiler.getDiagnosticOpts().ErrorLimit = kMaxErrors;
  compiler.getDiagnosticOpts().TemplateBacktraceLimit = 4;
  compiler.createDiagnostics(new TextDiagnosticPrinter(stream, &compiler.getDiagnosticOpts()));
  compiler.createFileManager(files);
  compiler.createSourceManager(compiler.getFileManager());
  if (!compiler.createTarget() || !compiler.InitializeSourceManager(compiler.getFrontendOpts().Inputs.front())) {
    check();
    throw InputError("{}: cannot be read", command.file);
  }
  if (compiler.getTarget().getPointerWidth(LangAS::Default) != 64)
    throw InputError("{}: only 64-bit targets are supported", command.file);
  if (!command.is_c && !compiler.getLangOpts().CPlusPlus11)
    throw InputError("{}: C++ must be C++11 or later", command.file);
}

Unit::Unit(const Command& command) : state_(std::make_unique<State>(command)) {}
Unit::~Unit() = default;

void Unit::parse() {
  State& unit = *state_;
  unit.configure();
  CompilerInstance& compiler = unit.compiler;
  compiler.createPreprocessor(TU_Complete);
  Preprocessor& preprocessor = compiler.getPreprocessor();
  if (!unit.command.is_c) {
    // Ahead of the user's macros, which could be any word that the models use.
    std::string predefines = preprocessor.getPredefines();
    predefines.insert(
        predefines.find("# 1 \"<command line>\""),
        fmt::format("#include \"{}/riffle/models/{}.hpp\"\n", kEmbeddedFolder, unit.command.is_spec ? "posix" : "all"));
    preprocessor.setPredefines(std::move(predefines));
  }
  preprocessor.getBuiltinInfo().initializeBuiltins(preprocessor.getIdentifierTable(), compiler.getLangOpts());
  compiler.getDiagnosticClient().BeginSourceFile(compiler.getLangOpts(), &preprocessor);
  compiler.createASTContext();
  unit.origins = std::make_unique<Origins>(compiler.getASTContext(), unit.command.directory);
  auto backlog = std::make_unique<Backlog>();
  unit.backlog = backlog.get();
  backlog->origins = unit.origins.get();
  compiler.getASTContext().setASTMutationListener(&backlog->used);
  compiler.setASTConsumer(std::move(backlog));
  compiler.createSema(TU_Complete, nullptr);
  unit.backlog->sema = &compiler.getSema();
  unit.instantiator = std::make_unique<Instantiator>(compiler.getSema(), *unit.origins, unit.backlog->used);

  // As clang::ParseAST, but stopping short of the end of the unit, where all templates would be instantiated.
  unit.parser = std::make_unique<Parser>(preprocessor, compiler.getSema(), /*SkipFunctionBodies=*/true);
  preprocessor.EnterMainSourceFile();
  unit.parser->Initialize();
  compiler.getSema().ActOnStartOfTranslationUnit();
  const EnterExpressionEvaluationContext evaluated(compiler.getSema(),
                                                   Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
  for (Parser::DeclGroupPtrTy group; unit.parser->getCurToken().isNot(tok::eof);) {
    unit.parser->ParseTopLevelDecl(group, unit.imports);
    if (group) unit.backlog->HandleTopLevelDecl(group.get());
  }
  unit.check();
}

spec::Declarations Unit::read_spec(const std::optional<std::string>& name) {
  state_->spec = extractor::read_spec(state_->command.file, name, *state_->origins, *state_->instantiator);
  return state_->spec.declarations;
}

void Unit::instantiate(const spec::Declarations& spec) {
  State& unit = *state_;
  Sema& sema = unit.compiler.getSema();
  const EnterExpressionEvaluationContext evaluated(sema, Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
  adopt_named(spec, *unit.origins);
  unit.instantiator->role_of = roles_in(spec, *unit.origins);
  unit.instantiator->instantiate_pending();
  unit.check();

  sema.getDiagnostics().setSuppressAllDiagnostics(true);
  unit.wanted = force_wanted(spec, index_user_code(*unit.origins), *unit.origins, sema);
  unit.instantiator->instantiate_models();
  sema.UndefinedButUsed.clear();
  Parser::DeclGroupPtrTy none;
  unit.parser->ParseTopLevelDecl(none, unit.imports);
  unit.code = index_user_code(*unit.origins);
}

void Unit::State::record_files(Catalog& catalog) const {
  const SourceManager& sources = compiler.getSourceManager();
  for (unsigned index = 0; index < sources.local_sloc_entry_size(); ++index) {
    const SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(index);
    if (!entry.isFile() || !entry.getFile().getContentCache().OrigEntry) continue;
    const std::string path = origins->absolute(entry.getFile().getName());
    if (path.starts_with(kEmbeddedFolder) || !origins->is_user(SourceLocation::getFromRawEncoding(entry.getOffset()))) {
      catalog.system_files.insert(path);
    } else if (const auto text = entry.getFile().getContentCache().getBufferDataIfLoaded()) {
      std::string& digest = catalog.inputs[display_path(path)];
      if (digest.empty())
        digest = llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(*text)), /*LowerCase=*/true);
    }
  }
}

std::unique_ptr<llvm::Module> Unit::generate(llvm::LLVMContext& context, std::size_t index, Output& output) {
  State& unit = *state_;
  CompilerInstance& compiler = unit.compiler;
  compiler.getDiagnostics().setSuppressAllDiagnostics(false);
  record_usage(unit.code, *unit.origins, unit.command.is_spec, output.catalog);
  unit.record_files(output.catalog);

  const std::unique_ptr<CodeGenerator> generator(CreateLLVMCodeGen(
      compiler.getDiagnostics(), unit.command.file, &compiler.getVirtualFileSystem(), compiler.getHeaderSearchOpts(),
      compiler.getPreprocessorOpts(), compiler.getCodeGenOpts(), context));
  generator->Initialize(compiler.getASTContext());
  for (VarDecl* variable : unit.code.variables) initialize_by_models(variable);
  unit.instantiator->redirect(*generator);
  unit.backlog->replay(*generator);
  std::vector<GlobalDecl> forced = unit.wanted.decls;
  for (FunctionDecl* extra : unit.instantiator->extras()) forced.emplace_back(extra);
  forced.insert(forced.end(), unit.spec.callables.begin(), unit.spec.callables.end());
  if (unit.spec.variable) forced.emplace_back(unit.spec.variable);
  for (const GlobalDecl decl : forced) generator->GetAddrOfGlobal(decl, false);
  Vtables vtables(unit.code, compiler.getASTContext(), *generator);
  generator->HandleTranslationUnit(compiler.getASTContext());
  unit.check();
  vtables.complete();

  Describer describer(*unit.origins, *unit.instantiator, *generator, index, output.catalog);
  describer.describe_module();
  describer.describe_user_code(unit.code, unit.wanted);
  if (unit.spec.variable) output.spec_symbol = describer.symbol(unit.spec.variable);
  for (const FunctionDecl* callable : unit.spec.callables) output.callables.push_back(describer.symbol(callable));
  return std::unique_ptr<llvm::Module>(generator->ReleaseModule());
}

}  // namespace riffle::extractor
