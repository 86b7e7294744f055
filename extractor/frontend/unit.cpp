#include "extractor/frontend/unit.hpp"

#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/EnterExpressionEvaluationContext.h>

#include <functional>

#include "extractor/frontend/confined_files.hpp"
#include "extractor/frontend/describer.hpp"
#include "extractor/frontend/embedded.hpp"
#include "extractor/frontend/library_policy.hpp"
#include "extractor/frontend/locals.hpp"
#include "extractor/frontend/preamble.hpp"
#include "extractor/frontend/spec_reader.hpp"
#include "extractor/frontend/usage.hpp"
#include "extractor/frontend/vtables.hpp"
#include "support/digest.hpp"
#include "support/error.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

constexpr const char* kEmbeddedFolder = "/<built-in>";
constexpr unsigned kMaxErrors = 5;

}  // namespace

struct Unit::State {
  State(Command given, const Cache& store)
      : command(std::move(given)), cache(store), preamble(cache, command, compiler, evidence) {}

  void check() const {
    if (compiler.getDiagnostics().hasErrorOccurred())
      throw InputError("{} does not compile:\n{}", command.file, llvm::StringRef(messages).rtrim().str());
  }

  using Files = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

  Files with_embedded(Files disk);
  void configure();
  void add_models();
  bool begin(bool cached);
  void note_files();
  void record_files(Catalog& catalog);

  Command command;
  const Cache& cache;
  std::string messages;
  llvm::raw_string_ostream stream{messages};
  Evidence evidence;
  llvm::IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem> memory =
      llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  Preamble preamble;
  CompilerInstance compiler;
  FilesRead files_read;
  Backlog* backlog = nullptr;
  std::unique_ptr<Parser> parser;
  std::unique_ptr<Origins> origins;
  std::unique_ptr<Instantiator> instantiator;
  Sema::ModuleImportState imports = Sema::ModuleImportState::NotACXX20Module;
  ReadSpec spec;
  UserCode code;
  Wanted wanted;
};

Unit::State::Files Unit::State::with_embedded(Files disk) {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(std::move(disk));
  files->pushOverlay(memory);
  if (const std::error_code error = files->setCurrentWorkingDirectory(command.directory)) {
    throw InputError("{}: cannot be compiled in {}: {}", command.file, command.directory, error.message());
  }
  return files;
}

// Ahead of the user's macros, which could be any word that the models use.
void Unit::State::add_models() {
  std::string predefines = compiler.getPreprocessor().getPredefines();
  predefines.insert(
      predefines.find("# 1 \"<command line>\""),
      fmt::format("#include \"{}/riffle/models/{}.hpp\"\n", kEmbeddedFolder, command.is_spec ? "posix" : "all"));
  compiler.getPreprocessor().setPredefines(std::move(predefines));
}

void Unit::State::configure() {
  auto* options = new DiagnosticOptions;
  compiler.setDiagnostics(
      CompilerInstance::createDiagnostics(options, new TextDiagnosticPrinter(stream, options)).get());
  std::vector<const char*> arguments{RIFFLE_CLANG, "-isystem", kEmbeddedFolder};
  for (const std::string& flag : command.flags) arguments.push_back(flag.c_str());
  arguments.insert(arguments.end(), {"--", command.file.c_str()});
  for (const auto& [path, text] : kEmbedded)
    memory->addFile(fmt::format("{}/{}", kEmbeddedFolder, path), 0, llvm::MemoryBuffer::getMemBuffer(text));
  const Files disk = watched_files(evidence);
  std::shared_ptr<CompilerInvocation> invocation =
      createInvocation(arguments, {.Diags = &compiler.getDiagnostics(), .VFS = with_embedded(disk)});
  check();
  if (!invocation) throw InputError("{}: the compiler flags do not make one compilation", command.file);
  compiler.setInvocation(std::move(invocation));

  compiler.getLangOpts().RecoveryAST = false;
  compiler.getLangOpts().Sanitize.clear();
  CodeGenOptions& generation = compiler.getCodeGenOpts();
  generation.CXXCtorDtorAliases = false;
  generation.DiscardValueNames = true;
  generation.DisableO0ImplyOptNone = true;
  generation.DebugCompilationDir = command.directory;
  // Whatever the flags ask for, nothing is written.
  compiler.getDependencyOutputOpts() = {};
  compiler.getDiagnosticOpts().DiagnosticLogFile.clear();
  compiler.getDiagnosticOpts().DiagnosticSerializationFile.clear();
  compiler.getDiagnosticOpts().ShowColors = false;
  compiler.getDiagnosticOpts().ErrorLimit = kMaxErrors;
  compiler.getDiagnosticOpts().TemplateBacktraceLimit = 4;
  compiler.createDiagnostics(new TextDiagnosticPrinter(stream, &compiler.getDiagnosticOpts()));
  // The driver had to look around for the system's headers. The code itself may be allowed less.
  compiler.createFileManager(with_embedded(readable_files(disk, compiler.getHeaderSearchOpts())));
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

Unit::Unit(const Command& command, const Cache& cache) : state_(std::make_unique<State>(command, cache)) {}
Unit::~Unit() = default;

/// Starts from the preamble that was found, or from nothing. False if the preamble does not restore.
bool Unit::State::begin(bool cached) {
  compiler.createPreprocessor(TU_Complete);
  Preprocessor& preprocessor = compiler.getPreprocessor();
  compiler.getDiagnosticClient().BeginSourceFile(compiler.getLangOpts(), &preprocessor);
  compiler.createASTContext();
  if (cached) return preamble.attach();
  preamble.watch();
  if (!command.is_c) add_models();
  preprocessor.getBuiltinInfo().initializeBuiltins(preprocessor.getIdentifierTable(), compiler.getLangOpts());
  return true;
}

void Unit::parse() {
  state_->configure();
  bool cached = state_->preamble.find(*state_->memory);
  if (!state_->begin(cached)) {
    state_ = std::make_unique<State>(state_->command, state_->cache);
    state_->configure();
    state_->begin(cached = false);
  }
  State& unit = *state_;
  CompilerInstance& compiler = unit.compiler;
  Preprocessor& preprocessor = compiler.getPreprocessor();
  unit.origins = std::make_unique<Origins>(compiler.getASTContext(), unit.command.directory);
  auto backlog = std::make_unique<Backlog>(*unit.origins);
  unit.backlog = backlog.get();
  compiler.getASTContext().setASTMutationListener(&backlog->used);
  compiler.setASTConsumer(std::move(backlog));
  compiler.createSema(TU_Complete, nullptr);
  unit.backlog->sema = &compiler.getSema();
  unit.instantiator = std::make_unique<Instantiator>(compiler.getSema(), *unit.origins, unit.backlog->used);

  // As clang::ParseAST, but stopping short of the end of the unit, where all templates would be instantiated.
  unit.parser = std::make_unique<Parser>(preprocessor, compiler.getSema(), /*SkipFunctionBodies=*/true);
  preprocessor.EnterMainSourceFile();
  unit.parser->Initialize();
  if (cached) unit.preamble.restore(*unit.backlog, unit.files_read);
  compiler.getSema().ActOnStartOfTranslationUnit();
  const EnterExpressionEvaluationContext evaluated(compiler.getSema(),
                                                   Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
  const SourceManager& sources = compiler.getSourceManager();
  bool in_preamble = !cached;
  for (Parser::DeclGroupPtrTy group; unit.parser->getCurToken().isNot(tok::eof);) {
    const Token& next = unit.parser->getCurToken();
    if (in_preamble && sources.isWrittenInMainFile(sources.getExpansionLoc(next.getLocation()))) {
      in_preamble = false;
      unit.note_files();
      unit.preamble.save(next, *unit.backlog, unit.files_read);
    }
    unit.parser->ParseTopLevelDecl(group, unit.imports);
    if (group) unit.backlog->HandleTopLevelDecl(group.get());
  }
  unit.check();
}

spec::Declarations Unit::read_spec(const std::optional<std::string>& name) {
  state_->spec = extractor::read_spec(state_->command.file, name, *state_->origins, *state_->instantiator);
  return state_->spec.declarations;
}

void Unit::instantiate(const spec::Declarations& spec, bool library_code) {
  State& unit = *state_;
  Sema& sema = unit.compiler.getSema();
  const EnterExpressionEvaluationContext evaluated(sema, Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
  adopt_named(spec, *unit.origins);
  unit.instantiator->role_of = roles_in(spec, *unit.origins);
  unit.instantiator->library_code = library_code;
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

void Unit::State::note_files() {
  const SourceManager& sources = compiler.getSourceManager();
  for (unsigned index = 0; index < sources.local_sloc_entry_size(); ++index) {
    const SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(index);
    if (!entry.isFile() || !entry.getFile().getContentCache().OrigEntry) continue;
    const std::string path = origins->absolute(entry.getFile().getName());
    const auto text = entry.getFile().getContentCache().getBufferDataIfLoaded();
    const bool own = !path.starts_with(kEmbeddedFolder) && !SrcMgr::isSystem(entry.getFile().getFileCharacteristic());
    std::string& digest = files_read[path];
    if (own && text) digest = digest_of(*text);
  }
}

void Unit::State::record_files(Catalog& catalog) {
  note_files();
  const SourceManager& sources = compiler.getSourceManager();
  for (const FileID adopted : origins->adopted()) {
    const OptionalFileEntryRef file = sources.getFileEntryRefForID(adopted);
    if (file && !file->getName().starts_with(kEmbeddedFolder))
      files_read[origins->absolute(file->getName())] = digest_of(sources.getBufferData(adopted));
  }
  for (const auto& [path, digest] : files_read) {
    if (digest.empty()) {
      catalog.system_files.insert(path);
    } else {
      catalog.inputs[display_path(path)] = digest;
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
  annotate_locals(unit.code);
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
  name_locals(*generator->GetModule());

  Describer describer(*unit.origins, *unit.instantiator, *generator, index, output.catalog);
  describer.describe_module();
  describer.describe_user_code(unit.code, unit.wanted);
  if (unit.spec.variable) output.spec_symbol = describer.symbol(unit.spec.variable);
  for (const FunctionDecl* callable : unit.spec.callables) output.callables.push_back(describer.symbol(callable));
  output.evidence.insert(unit.evidence.begin(), unit.evidence.end());
  return std::unique_ptr<llvm::Module>(generator->ReleaseModule());
}

}  // namespace riffle::extractor
