#include "extractor/frontend/unit.hpp"

#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/xxhash.h>

#include <filesystem>

#include "extractor/frontend/describer.hpp"
#include "extractor/frontend/locals.hpp"
#include "extractor/frontend/model_loader.hpp"
#include "extractor/frontend/spec_reader.hpp"
#include "extractor/frontend/vtables.hpp"
#include "extractor/library/embedded.hpp"
#include "extractor/policy/library_policy.hpp"
#include "extractor/policy/registry.hpp"
#include "extractor/preamble/preamble.hpp"
#include "extractor/sandbox/confined_files.hpp"
#include "extractor/survey/surveyor.hpp"
#include "extractor/units/symbols.hpp"
#include "extractor/virtual_deletes.hpp"
#include "extractor/writers/usage.hpp"
#include "support/digest.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

constexpr unsigned kMaxErrors = 5;

}  // namespace

struct Unit::State {
  State(Command given, const Cache& store)
      : command(std::move(given)), cache(store), preamble(cache, command, compiler, evidence) {}

  void check() const {
    if (compiler.getDiagnostics().hasErrorOccurred())
      throw CompileError("{} does not compile:\n{}", command.shown(), llvm::StringRef(messages).rtrim().str());
  }

  using Files = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

  Files with_embedded(Files disk);
  bool is_source_of_library(llvm::StringRef start);
  void configure();
  bool begin(bool cached);
  void note_files();
  void record_files(Catalog& catalog, Digests& inputs);
  void instantiate(const Demands& demands, Latent& latent);
  std::unique_ptr<llvm::Module> generate(const std::string& suffix, Catalog& catalog, CompiledUnit::Header& header);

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
  std::unique_ptr<ModelLoader> models;
  std::unique_ptr<Origins> origins;
  std::unique_ptr<Instantiator> instantiator;
  Sema::ModuleImportState imports = Sema::ModuleImportState::NotACXX20Module;
  ReadSpec spec;
  UserCode code;
  Fitted fitted;
  Forced forced;
  llvm::LLVMContext context;
  std::unique_ptr<CodeGenerator> generator;
  std::unique_ptr<llvm::Module> module;
};

Unit::State::Files Unit::State::with_embedded(Files disk) {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(std::move(disk));
  files->pushOverlay(memory);
  if (const std::error_code error = files->setCurrentWorkingDirectory(command.directory)) {
    throw CompileError("{}: cannot be compiled in {}: {}", command.file, command.directory, error.message());
  }
  return files;
}

// A library's own code is the user's to its own authors. Its sources lie among its headers, or beside them in `src`.
bool Unit::State::is_source_of_library(llvm::StringRef start) {
  namespace fs = std::filesystem;
  const fs::path file = (fs::path(command.directory) / command.file).lexically_normal();
  return llvm::any_of(compiler.getHeaderSearchOpts().UserEntries, [&](const HeaderSearchOptions::Entry& entry) {
    const fs::path folder = (fs::path(command.directory) / entry.Path / "").lexically_normal();
    std::error_code ignored;
    if (entry.Group != frontend::Angled || !fs::is_directory(folder / start.str(), ignored)) return false;
    return file.string().starts_with((folder / start.str()).string()) ||
           (file.string().starts_with((folder / "../src/").lexically_normal().string()) &&
            std::ranges::any_of(
                fs::recursive_directory_iterator(folder / start.str(), ignored),
                [&](const fs::directory_entry& header) { return header.path().stem() == file.stem(); }));
  });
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
  if (!invocation) throw CompileError("{}: the compiler flags do not make one compilation", command.file);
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
  for (const llvm::StringRef start : starts_of_library_headers()) {
    if (!is_source_of_library(start)) compiler.getHeaderSearchOpts().AddSystemHeaderPrefix(start, true);
  }
  // The driver needed the whole disk to find the system's headers. From here on the playground's sandbox, if it is on,
  // limits which files the code may include.
  compiler.createFileManager(with_embedded(readable_files(disk, compiler.getHeaderSearchOpts())));
  compiler.createSourceManager(compiler.getFileManager());
  if (!compiler.createTarget() || !compiler.InitializeSourceManager(compiler.getFrontendOpts().Inputs.front())) {
    check();
    throw CompileError("{}: cannot be read", command.file);
  }
  if (compiler.getTarget().getPointerWidth(LangAS::Default) != 64)
    throw CompileError("{}: only 64-bit targets are supported", command.file);
  if (!command.is_c && !compiler.getLangOpts().CPlusPlus11)
    throw CompileError("{}: C++ must be C++11 or later", command.file);
}

Unit::Unit(const Command& command, const Cache& cache, Options options)
    : options_(options), state_(std::make_unique<State>(command, cache)) {}

Unit::~Unit() {
  if (options_.leaks) llvm::BuryPointer(std::move(state_));
}

const Evidence& Unit::evidence() const { return state_->evidence; }

/// Starts from the preamble that was found, or from nothing. False if the preamble does not restore.
bool Unit::State::begin(bool cached) {
  compiler.createPreprocessor(TU_Complete);
  Preprocessor& preprocessor = compiler.getPreprocessor();
  compiler.getDiagnosticClient().BeginSourceFile(compiler.getLangOpts(), &preprocessor);
  compiler.createASTContext();
  if (cached) return preamble.attach();
  preamble.watch();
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

  // As clang::ParseAST, but stopping short of the end of the unit, where all templates would be instantiated.
  unit.parser = std::make_unique<Parser>(preprocessor, compiler.getSema(), /*SkipFunctionBodies=*/true);
  unit.models = std::make_unique<ModelLoader>(*unit.parser, *unit.backlog);
  unit.instantiator =
      std::make_unique<Instantiator>(compiler.getSema(), *unit.origins, unit.backlog->used, *unit.models);
  preprocessor.EnterMainSourceFile();
  unit.parser->Initialize();
  if (cached) unit.preamble.restore(*unit.backlog, unit.files_read);
  compiler.getSema().ActOnStartOfTranslationUnit();
  const EnterExpressionEvaluationContext evaluated(compiler.getSema(),
                                                   Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
  const SourceManager& sources = compiler.getSourceManager();
  bool in_preamble = !cached && options_.saves_preamble;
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

void Unit::State::record_files(Catalog& catalog, Digests& inputs) {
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
      inputs[display_path(path)] = digest;
    }
  }
}

void Unit::State::instantiate(const Demands& demands, Latent& latent) {
  Sema& sema = compiler.getSema();
  const EnterExpressionEvaluationContext evaluated(sema, Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
  adopt_demanded(demands, *origins, latent);
  instantiator->instantiate_pending();
  check();

  // From here on it is riffle that asks for code, so an error is not the user's.
  sema.getDiagnostics().setSuppressAllDiagnostics(true);
  if (demands.subjects && !command.is_c) {
    fitted = complete_subjects(*origins, sema, *models);
    instantiator->instantiate_models();
  }
  code = index_user_code(*origins);
  instantiate_demanded(demands, code, *origins, sema, latent);
  forced = force_user_code(code, *origins, sema);
  instantiator->instantiate_models();
  std::vector<FunctionDecl*> functions = code.functions;
  for (Decl* used : backlog->used.all) {
    if (auto* function = dyn_cast<FunctionDecl>(used)) functions.push_back(function);
  }
  add_stand_ins(demands, functions, *origins, *instantiator, forced, latent);
  instantiator->instantiate_models();
  sema.UndefinedButUsed.clear();
  Parser::DeclGroupPtrTy none;
  parser->ParseTopLevelDecl(none, imports);
  sema.getDiagnostics().setSuppressAllDiagnostics(false);
  code = index_user_code(*origins);
}

std::unique_ptr<llvm::Module> Unit::State::generate(const std::string& suffix, Catalog& catalog,
                                                    CompiledUnit::Header& header) {
  generator.reset(CreateLLVMCodeGen(compiler.getDiagnostics(), command.file, &compiler.getVirtualFileSystem(),
                                    compiler.getHeaderSearchOpts(), compiler.getPreprocessorOpts(),
                                    compiler.getCodeGenOpts(), context));
  generator->Initialize(compiler.getASTContext());
  for (VarDecl* variable : code.variables) initialize_by_models(variable);
  annotate_locals(code);
  instantiator->redirect(*generator);
  backlog->replay(*generator);
  std::vector<GlobalDecl> wanted = forced.decls;
  for (FunctionDecl* extra : instantiator->extras()) wanted.emplace_back(extra);
  wanted.insert(wanted.end(), spec.callables.begin(), spec.callables.end());
  if (spec.variable) wanted.emplace_back(spec.variable);
  for (const GlobalDecl decl : wanted) generator->GetAddrOfGlobal(decl, false);
  Vtables vtables(code, compiler.getASTContext(), *generator);
  generator->HandleTranslationUnit(compiler.getASTContext());
  check();
  vtables.complete(suffix);
  name_locals(*generator->GetModule());
  mark_virtual_deletes(*generator->GetModule());

  Describer describer(*origins, *instantiator, *generator, suffix, catalog);
  describer.describe_module();
  describer.describe_user_code(code, forced);
  if (spec.variable) {
    CompiledSpec& compiled = header.spec.emplace(CompiledSpec{spec.declarations, describer.symbol(spec.variable)});
    for (const FunctionDecl* callable : spec.callables) compiled.callables.push_back(describer.symbol(callable));
  }
  return std::unique_ptr<llvm::Module>(generator->ReleaseModule());
}

CompiledUnit Unit::compile(const Demands& demands, bool library_code) {
  State& unit = *state_;
  CompiledUnit::Header header;
  UnitSummary summary;
  unit.instantiator->library_code = library_code;
  unit.instantiate(demands, header.latent);
  header.demands = demands.within(header.latent);
  header.uses_containers = unit.instantiator->uses_two_ways();
  header.has_library_code = library_code && header.uses_containers;
  record_usage(unit.code, *unit.origins, unit.command.role == Command::Role::Spec, summary.catalog);
  if (demands.subjects) header.survey = survey(unit.code, *unit.origins, unit.fitted).bytes();
  unit.record_files(summary.catalog, header.inputs);

  // The suffix keeps this unit's local symbols apart from those of other units. It comes from the path, and not from
  // the unit's position in the build, so that the cached unit stays good when others are added or removed.
  const std::string suffix = fmt::format(".{}", llvm::xxh3_64bits(unit.command.shown()));
  unit.module = unit.generate(suffix, summary.catalog, header);
  summarize_symbols(*unit.module, suffix, summary);
  // Module flags matter only to a back end, and linking fails if those of two units conflict.
  if (llvm::NamedMDNode* flags = unit.module->getModuleFlagsMetadata()) unit.module->eraseNamedMetadata(flags);
  std::string bitcode;
  llvm::raw_string_ostream out(bitcode);
  llvm::WriteBitcodeToFile(*unit.module, out);
  return {std::move(header), summary, std::move(bitcode), unit.evidence};
}

}  // namespace riffle::extractor
