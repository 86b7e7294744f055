#include "native/compile/unit.hpp"

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>

#include <deque>
#include <functional>

#include "extractor/frontend/forcing.hpp"
#include "native/compile/entries.hpp"
#include "native/compile/marks.hpp"
#include "native/compile/toolchain.hpp"
#include "native/outcome.hpp"

namespace riffle::native {

using namespace clang;

namespace {

/// Declared after the source's last line. The parser has read the second semicolon, and no further, when it is seen.
constexpr const char* kEndOfSource = "__riffle_end_of_source";
constexpr unsigned kMaxErrors = 3;

struct Job {
  const extractor::Command& command;
  const Demand& demand;
  llvm::LLVMContext& context;
  Program& program;
  bool reached_harness = false;
  std::unique_ptr<llvm::Module> module;
};

/// Holds code generation back until the declarations have their annotations.
class Generator : public ASTConsumer {
 public:
  Generator(CompilerInstance& compiler, Job& job) : compiler_(compiler), job_(job) {}

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    later(&ASTConsumer::HandleTopLevelDecl, group);
    const auto* alias = group.isSingleDecl() ? dyn_cast<TypedefDecl>(group.getSingleDecl()) : nullptr;
    if (alias && alias->getName() == kEndOfSource && !failed()) add_harness();
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl* decl) override {
    later(&ASTConsumer::HandleInlineFunctionDefinition, decl);
  }
  void HandleTagDeclDefinition(TagDecl* decl) override { later(&ASTConsumer::HandleTagDeclDefinition, decl); }
  void HandleCXXStaticMemberVarInstantiation(VarDecl* decl) override {
    later(&ASTConsumer::HandleCXXStaticMemberVarInstantiation, decl);
  }
  void CompleteTentativeDefinition(VarDecl* decl) override { later(&ASTConsumer::CompleteTentativeDefinition, decl); }
  void HandleVTable(CXXRecordDecl* decl) override { later(&ASTConsumer::HandleVTable, decl); }

  void HandleTranslationUnit(ASTContext& context) override {
    if (failed()) return;
    const std::unique_ptr<CodeGenerator> generator(CreateLLVMCodeGen(
        compiler_.getDiagnostics(), job_.command.file, &compiler_.getVirtualFileSystem(),
        compiler_.getHeaderSearchOpts(), compiler_.getPreprocessorOpts(), compiler_.getCodeGenOpts(), job_.context));
    generator->Initialize(context);
    // Generating code can add to the backlog.
    for (std::size_t index = 0; index < backlog_.size(); ++index) backlog_[index](*generator);
    generator->HandleTranslationUnit(context);
    if (failed()) return;
    for (llvm::Function& function : *generator->GetModule()) {
      const Decl* decl = generator->GetDeclForMangledName(function.getName());
      if (const auto callee = callees_.find(decl ? decl->getCanonicalDecl() : nullptr); callee != callees_.end())
        function.addFnAttr(kCalleeMark, std::to_string(callee->second));
    }
    job_.module.reset(generator->ReleaseModule());
  }

 private:
  bool failed() const { return compiler_.getDiagnostics().hasErrorOccurred(); }

  template <class Member, class Argument>
  void later(Member member, Argument argument) {
    backlog_.emplace_back([=](ASTConsumer& consumer) { (consumer.*member)(argument); });
  }

  void add_harness() {
    Sema& sema = compiler_.getSema();
    const Demand& demand = job_.demand;
    extractor::Origins origins(compiler_.getASTContext(), job_.command.directory);
    extractor::Latent latent;
    extractor::adopt_demanded(extractor::Demands::of(demand.spec), origins, latent);
    sema.PerformPendingInstantiations();
    spec::Declarations only_handlers;
    only_handlers.handlers = demand.spec.handlers;
    extractor::instantiate_demanded(extractor::Demands::of(only_handlers), extractor::index_user_code(origins), origins,
                                    sema, latent);
    sema.PerformPendingInstantiations();
    if (failed()) return;

    job_.reached_harness = true;
    compiler_.getLangOpts().AccessControl = false;
    const extractor::UserCode code = extractor::index_user_code(origins);
    Harness harness(sema, job_.program);
    Layouts layouts(demand, origins, harness, job_.program);
    ValueFactory factory(demand, origins, code, sema, harness, layouts, job_.program);
    layouts.mark(code);
    add_entries(demand, origins, code, harness, factory, job_.program);
    callees_ = add_callees(demand, origins, code, harness, factory, job_.program);
    const FileID file =
        compiler_.getSourceManager().createFileID(llvm::MemoryBuffer::getMemBufferCopy(harness.text(), "<harness>"));
    compiler_.getPreprocessor().EnterSourceFile(file, nullptr, {});
  }

  CompilerInstance& compiler_;
  Job& job_;
  std::deque<std::function<void(ASTConsumer&)>> backlog_;
  std::map<const Decl*, int> callees_;
};

class Action : public ASTFrontendAction {
 public:
  explicit Action(Job& job) : job_(job) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, llvm::StringRef /*file*/) override {
    return std::make_unique<Generator>(compiler, job_);
  }

 private:
  Job& job_;
};

}  // namespace

std::unique_ptr<llvm::Module> compile_unit(const extractor::Command& command, const std::string& headers,
                                           const Demand& demand, llvm::LLVMContext& context, Program& program) {
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  CompilerInstance compiler;
  compiler.createDiagnostics(new TextDiagnosticPrinter(stream, &compiler.getDiagnosticOpts()));
  const llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files(llvm::vfs::createPhysicalFileSystem());
  files->setCurrentWorkingDirectory(command.directory);
  std::vector<const char*> arguments{RIFFLE_CLANG, "-isystem", headers.c_str()};
  for (const std::string& flag : command.flags) arguments.push_back(flag.c_str());
  if (demand.checks_containers)
    arguments.insert(arguments.end(),
                     {"-D_GLIBCXX_ASSERTIONS", "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_FAST"});
  arguments.push_back("-fno-sanitize=all");
  llvm::append_range(arguments, flags_for(demand.sanitizer));
  arguments.insert(arguments.end(), {"--", command.file.c_str()});
  std::shared_ptr<CompilerInvocation> invocation =
      createInvocation(arguments, {.Diags = &compiler.getDiagnostics(), .VFS = files});
  const auto source = files->getBufferForFile(command.file);
  Job job{command, demand, context, program};
  if (invocation && source) {
    compiler.setInvocation(std::move(invocation));
    const std::string text = fmt::format("{}\n\ntypedef int {};;\n", (*source)->getBuffer().str(), kEndOfSource);
    compiler.getPreprocessorOpts().addRemappedFile(command.file, llvm::MemoryBuffer::getMemBufferCopy(text).release());
    compiler.getCodeGenOpts().DebugCompilationDir = command.directory;
    compiler.getCodeGenOpts().CXXCtorDtorAliases = false;
    compiler.getFrontendOpts().DisableFree = false;
    compiler.getDiagnosticOpts().ShowColors = compiler.getDiagnosticOpts().ShowCarets = false;
    compiler.getDiagnosticOpts().ErrorLimit = kMaxErrors;
    compiler.createDiagnostics(new TextDiagnosticPrinter(stream, &compiler.getDiagnosticOpts()));
    compiler.createFileManager(files);
    Action action(job);
    compiler.ExecuteAction(action);
  }
  if (job.module) return std::move(job.module);
  if (job.reached_harness)
    throw CannotRun("riffle finds no way to construct and call what {} defines. {}", command.file, kWriteADriver)
        .with_output(messages);
  throw CannotRun("{} does not compile as a whole. Give the flags that it needs after --.", command.file)
      .with_output(messages);
}

}  // namespace riffle::native
