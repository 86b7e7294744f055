#include "extractor/commands/flags.hpp"

#include <clang/Driver/Options.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Option/OptTable.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>

#include <algorithm>
#include <filesystem>

#include "extractor/cache/evidence.hpp"
#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace riffle::extractor {
namespace {

namespace fs = std::filesystem;
namespace options = clang::driver::options;
using llvm::StringRef;
using llvm::opt::Arg;
using Words = std::vector<std::string>;

// How flags begin, with `-fno-x` read as `-fx`. These decide only output, diagnostics, or machine code of equal
// meaning.
constexpr StringRef kHarmless =
    "--coverage --param -H -Wa, -Xassembler -aux-info -dump -fabi-compat-version -falign- "
    "-fanalyzer -fansi-escape -fasynchronous-unwind -fauto-profile -fbranch- -fcallgraph-info -fcanon "
    "-fcolor-diagnostics -fconcepts -fconserve-stack -fconstexpr-cache -fconstexpr-loop -fconstexpr-ops -fcoverage- "
    "-fcrash-diagnostics -fcs-profile -fdebug- -fdeps- -fdevirtualize -fdiagnostics- -fdump- -feliminate-unused "
    "-femit-struct-debug -ferror-limit -ffat-lto -ffile-compilation-dir -fgcse -fgnu-unique -fgraphite -fharden- "
    "-finline -fipa- -fira- -fisolate- -fkeep-inline -flifetime-dse -flive-patching -floop- -flto -fmax-errors "
    "-fmerge- -fmessage-length -fmodule-mapper -fmodules-ts -fopt-info -foptimization-record -fpartial-inlining "
    "-fpatchable -fpch- -fproc-stat -fprofile -frecord- -freorder- -fsanitize- -fsave-optimization -fsched "
    "-fsemantic-interposition -fshow-column -fsplit-lto -fsplit-machine -fstack-reuse -fstack-usage "
    "-fstrict-vtable -ftest-coverage -fthinlto -ftime- -ftoplevel-reorder -ftrack-macro -ftree- -funified-lto "
    "-fuse-cxa-atexit -fuse-ld -fuse-linker -fvar-tracking -fvect-cost -fvirtual-function-elimination "
    "-fwhole-program -gcodeview -gen-cdb -gen-reproducer -mdirect-extern -mfentry -mfunction-return "
    "-mindirect-branch -mllvm -mnop-mcount -mrecord-mcount -mtune -pass-exit-codes -pg -pipe -save-stats -save-temps "
    "-serialize-diagnostic";

// Instrumentation, plugins and modules, and other compilers' flags that Clang accepts without obeying them.
constexpr StringRef kInapplicable =
    "-add-plugin -fcxx-modules -fdelayed-template-parsing -fexperimental-relative -fimplicit-module "
    "-finstrument-function -fmemory-profile -fmodule -fnon-call-exceptions -fopenacc -fpass-plugin -fplugin "
    "-fprebuilt- -fsanitize= -fsingle-precision-constant -funsigned-bitfields -fxray -load -plugin "
    "-specs --specs -Xcompiler";

// Clang's default errors for code that GCC accepts: in any case, in C, and with -fpermissive.
constexpr StringRef kGccAccepts =
    "c++11-narrowing register reserved-user-defined-literal elaborated-enum-base invalid-constexpr "
    "missing-template-arg-list-after-template-kw";
constexpr StringRef kGccAcceptsInC =
    "implicit-function-declaration implicit-int int-conversion incompatible-function-pointer-types return-mismatch";
constexpr StringRef kPermissiveAccepts = "c++11-narrowing address-of-temporary return-mismatch";

bool begins_with_any(StringRef flag, StringRef beginnings) {
  return llvm::any_of(llvm::split(beginnings, ' '), [&](StringRef beginning) { return flag.starts_with(beginning); });
}

bool is_any(const Arg& argument, std::initializer_list<options::ID> kinds) {
  return std::ranges::any_of(kinds, [&](options::ID kind) { return argument.getOption().matches(kind); });
}

void allow(StringRef diagnostics, Flags& flags) {
  for (const StringRef name : llvm::split(diagnostics, ' ')) flags.kept.push_back("-Wno-" + name.str());
}

llvm::opt::InputArgList parse(const Words& words, options::ClangVisibility visibility) {
  std::vector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  unsigned missing_at = 0;
  unsigned missing = 0;
  llvm::opt::InputArgList parsed =
      clang::driver::getDriverOptTable().ParseArgs(pointers, missing_at, missing, llvm::opt::Visibility(visibility));
  if (missing != 0) throw InputError("the compiler flag {} lacks its value", words[missing_at]);
  return parsed;
}

class Sorter {
 public:
  enum class Source : std::uint8_t { Build, User };

  Sorter(Source source, fs::path directory, bool absolute, Digests& read)
      : source_(source), directory_(std::move(directory)), absolute_(absolute), read_(read) {}

  Flags run(const Words& words) && {
    sort(words, options::ClangOption);
    // The compiler gets these after the driver's own.
    sort(Words(for_preprocessor_), options::ClangOption);
    sort(Words(for_frontend_), options::CC1Option);
    for (const fs::path& precompiled : precompiled_) include_source_of(precompiled);
    return std::move(flags_);
  }

 private:
  void keep(const Words& words) { flags_.kept.insert(flags_.kept.end(), words.begin(), words.end()); }

  std::string path(StringRef given) const { return absolute_ ? (directory_ / given.str()).string() : given.str(); }

  void sort(const Words& words, options::ClangVisibility visibility) {
    const llvm::opt::InputArgList parsed = parse(words, visibility);
    for (const Arg* argument : parsed) {
      llvm::opt::ArgStringList rendered;
      argument->render(parsed, rendered);
      if (translate(*argument) || drop(*argument, rendered.empty() ? "" : rendered[0])) continue;
      for (const char* word : rendered) keep(visibility == options::CC1Option ? Words{"-Xclang", word} : Words{word});
    }
  }

  void pass_to_preprocessor(const Arg& argument) {
    for (const StringRef word : argument.getValues()) {
      // Here, unlike for the driver, these are followed by a file.
      for_preprocessor_.push_back(word == "-MD" || word == "-MMD" ? "-MF" : word.str());
    }
  }

  /// False unless it is one that needs other words.
  bool translate(const Arg& argument) {
    const StringRef value = argument.getNumValues() == 0 ? "" : argument.getValue();
    const std::string name = argument.getOption().getPrefixedName().str();
    if (is_any(argument, {options::OPT_Wp_COMMA, options::OPT_Xpreprocessor})) {
      pass_to_preprocessor(argument);
    } else if (is_any(argument, {options::OPT_Xclang})) {
      for_frontend_.push_back(value.str());
    } else if (is_any(argument, {options::OPT_D, options::OPT_U})) {
      if (value.split('=').first == "NDEBUG") {
        flags_.ndebug = name == "-D";
      } else {
        keep({name + value.str()});
      }
    } else if (is_any(argument, {options::OPT_I, options::OPT_isystem, options::OPT_iquote, options::OPT_idirafter,
                                 options::OPT_isysroot})) {
      keep({name, value.starts_with("=") ? value.str() : path(value)});
    } else if (is_any(argument, {options::OPT__sysroot_EQ})) {
      keep({name + path(value)});
    } else if (is_any(argument, {options::OPT_include, options::OPT_imacros})) {
      force(name, value);
    } else if (is_any(argument, {options::OPT_include_pch})) {
      precompiled_.emplace_back(value.str());
    } else if (is_any(argument, {options::OPT_x})) {
      flags_.is_c = value == "none" ? std::nullopt : std::optional(value == "c" || value == "c-header");
    } else if (is_any(argument, {options::OPT_O_Group})) {
      flags_.optimization = name.substr(2) + value.str();
    } else if (is_any(argument, {options::OPT_fopenmp, options::OPT_fopenmp_EQ})) {
      keep({"-fopenmp=libomp"});  // For any other runtime, Clang ignores the directives.
    } else if (is_any(argument, {options::OPT_ffile_prefix_map_EQ})) {
      keep({"-fmacro-prefix-map=" + value.str()});  // Traces need the true paths.
    } else if (name == "-fpermissive") {
      allow(kPermissiveAccepts, flags_);
    } else {
      return false;
    }
    return true;
  }

  bool drop(const Arg& argument, StringRef flag) {
    const bool negated = flag.starts_with("-fno-") || flag.starts_with("-mno-");
    const std::string positive = negated ? (flag.take_front(2) + flag.substr(5)).str() : flag.str();
    if (is_any(argument, {options::OPT_Diag_Group}) || flag.starts_with("-W")) return !flag.starts_with("-Wno-");
    if (is_any(argument, {options::OPT_INPUT})) {
      if (source_ == Source::User) return false;
      // Anything but a file may be a flag in another compiler's style, such as /DFAST.
      const bool file = fs::path(flag.str()).has_extension() && !flag.contains('=');
      if (!file) flags_.unapplied.insert(flag.split('=').first.str());
      return true;
    }
    if (begins_with_any(positive, kHarmless)) return true;
    if (begins_with_any(positive, kInapplicable)) {
      if (!negated) flags_.unapplied.insert(flag.str());
      return true;
    }
    const llvm::opt::Option& option = argument.getOption();
    if (is_any(argument, {options::OPT_UNKNOWN}) || option.hasFlag(options::Unsupported)) {
      if (source_ == Source::Build) flags_.unapplied.insert(flag.str());
      return source_ == Source::Build;
    }
    return option.hasFlag(options::LinkerInput) ||
           is_any(argument, {options::OPT_o, options::OPT_v, options::OPT__DASH_DASH, options::OPT_Action_Group,
                             options::OPT_M_Group, options::OPT_DebugInfo_Group, options::OPT_Link_Group,
                             options::OPT_pedantic_Group, options::OPT_clang_ignored_gcc_optimization_f_Group});
  }

  // Past the driver, which would swap the header for a precompiled one that lies beside it.
  void force(const std::string& option, StringRef header) {
    const fs::path file = directory_ / header.str();
    forced_.insert(file.filename());
    const std::optional<std::string> text = file.stem() == "cmake_pch" ? read_file(file) : std::nullopt;
    if (!text) {
      std::error_code ignored;
      return keep({"-Xclang", option, "-Xclang", fs::exists(file, ignored) ? path(header) : header.str()});
    }
    // CMake's list calls itself a system header, which would make the project's own headers a library's.
    read_[file.lexically_normal()] = digest_of(*text);
    for (StringRef line : llvm::split(*text, '\n')) {
      if (line.consume_front("#include ")) keep({"-Xclang", option, "-Xclang", line.trim("\"<> \r").str()});
    }
  }

  // Only the compiler that made a precompiled header can read it, and the project may never have been built.
  void include_source_of(const fs::path& precompiled) {
    if (forced_.contains(precompiled.stem())) return;
    const fs::path header = fs::path(precompiled).replace_extension();
    if (std::error_code ignored; header == precompiled || !fs::is_regular_file(directory_ / header, ignored))
      throw InputError("riffle cannot read the precompiled header {}, and its source {} is not there",
                       precompiled.string(), header.string());
    force("-include", header.string());
  }

  Source source_;
  fs::path directory_;
  bool absolute_;
  Digests& read_;
  Flags flags_;
  Words for_preprocessor_;
  Words for_frontend_;
  std::vector<fs::path> precompiled_;
  std::set<fs::path> forced_;
};

/// What the name says, as in `g++` or `aarch64-linux-gnu-gcc-12`.
Flags implied_by(StringRef compiler) {
  Flags flags;
  if (compiler.contains("++")) flags.is_c = false;
  if (!compiler.contains("clang")) {
    allow(kGccAccepts, flags);
    if (!compiler.contains("++")) allow(kGccAcceptsInC, flags);
  }
  const StringRef unversioned = compiler.rtrim("0123456789.").rtrim('-');
  const llvm::Triple target(unversioned.contains('-') ? unversioned.rsplit('-').first : "");
  if (target.getArch() != llvm::Triple::UnknownArch &&
      target.getArch() != llvm::Triple(llvm::sys::getDefaultTargetTriple()).getArch())
    flags.kept.push_back("--target=" + target.str());
  return flags;
}

}  // namespace

void Flags::append(const Flags& later) {
  kept.insert(kept.end(), later.kept.begin(), later.kept.end());
  unapplied.insert(later.unapplied.begin(), later.unapplied.end());
  if (later.is_c) is_c = later.is_c;
  if (later.ndebug) ndebug = later.ndebug;
  if (later.optimization) optimization = later.optimization;
}

Words expand_response_files(const Words& words, const std::string& directory, Digests& read) {
  if (std::ranges::none_of(words, [](StringRef word) { return word.starts_with("@"); })) return words;
  llvm::SmallVector<const char*> expanded;
  for (const std::string& word : words) {
    // CMake names a map of modules for every C++20 unit, and writes it only during the build.
    if (!word.starts_with("@") || !word.ends_with(".modmap")) expanded.push_back(word.c_str());
  }
  llvm::BumpPtrAllocator memory;
  Evidence evidence;
  const auto files = watched_files(evidence);
  if (llvm::Error error = llvm::cl::ExpansionContext(memory, llvm::cl::TokenizeGNUCommandLine)
                              .setVFS(files.get())
                              .setCurrentDir(directory)
                              .expandResponseFiles(expanded))
    throw InputError("{}", llvm::toString(std::move(error)));
  for (const StringRef word : expanded) {
    if (word.starts_with("@")) throw InputError("{}: no such response file", word.substr(1).str());
  }
  for (const auto& [asked, path, answer] : evidence) {
    if (const auto text = asked == Asked::Contents ? read_file(path) : std::nullopt) read[path] = digest_of(*text);
  }
  return {expanded.begin(), expanded.end()};
}

Flags build_flags(const Words& line, const std::string& directory, Digests& read) {
  Flags flags = implied_by(fs::path(line.front()).filename().string());
  flags.append(Sorter(Sorter::Source::Build, directory, false, read)
                   .run(expand_response_files({line.begin() + 1, line.end()}, directory, read)));
  return flags;
}

Flags given_flags(const Words& words, bool absolute, Digests& read) {
  return Sorter(Sorter::Source::User, fs::current_path(), absolute, read).run(words);
}

}  // namespace riffle::extractor
