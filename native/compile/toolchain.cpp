#include "native/compile/toolchain.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "extractor/library/embedded.hpp"
#include "native/outcome.hpp"
#include "support/files.hpp"

namespace riffle::native {

/// The files of runtime/.
extern const EmbeddedFiles kRuntimeFiles;

namespace {

namespace fs = std::filesystem;

/// As GNU ld, gold, lld and mold name them.
std::vector<std::string> undefined_symbols(llvm::StringRef complaints) {
  const llvm::Regex pattern("undefined (reference to [`']|(hidden )?symbol: )([^' ]+)");
  std::set<std::string> symbols;
  for (const llvm::StringRef line : llvm::split(complaints, '\n')) {
    if (llvm::SmallVector<llvm::StringRef> groups; pattern.match(line, &groups)) symbols.insert(groups.back().str());
  }
  return {symbols.begin(), symbols.end()};
}

}  // namespace

std::vector<const char*> flags_for(Sanitizer sanitizer) {
  switch (sanitizer) {
    // With these, libstdc++ poisons the part of a vector's buffer that holds no element.
    case Sanitizer::Address:
      return {"-fsanitize=address", "-D_GLIBCXX_SANITIZE_STD_ALLOCATOR", "-D_GLIBCXX_SANITIZE_VECTOR"};
    // With this, the members of its string are compiled here, and not taken from the shared library.
    case Sanitizer::Thread: return {"-fsanitize=thread", "-D_GLIBCXX_ASSERTIONS"};
    default: return {};
  }
}

std::string Toolchain::symbolizer() { return fs::path(RIFFLE_CLANG).replace_filename("llvm-symbolizer"); }

Toolchain::Toolchain(fs::path folder, std::vector<std::string> link_flags, Sanitizer sanitizer)
    : folder_(std::move(folder)), link_flags_(std::move(link_flags)), sanitizer_(sanitizer) {
  if (!llvm::sys::fs::can_execute(RIFFLE_CLANG))
    throw CannotRun("it takes {} to build the handlers. Install clang-19.", RIFFLE_CLANG);
  if (sanitizer != Sanitizer::None && !llvm::sys::fs::can_execute(symbolizer()))
    throw CannotRun("it takes {} to read the reports of {}. Install llvm-19.", symbolizer(), name_of(sanitizer));
  for (const char* subfolder : {"riffle", "runtime"}) fs::create_directory(folder_ / subfolder);
  for (const auto& [path, text] : extractor::kEmbedded) {
    if (fs::path(path).parent_path() == "riffle") write_file(folder_ / path, {text});
  }
  std::string whole;
  for (const auto& [path, text] : kRuntimeFiles) {
    write_file(folder_ / path, {text});
    if (path.ends_with(".cpp")) whole += fmt::format("#include \"{}\"\n", path);
  }
  write_file(folder_ / "runtime.cpp", {whole});
  std::vector<std::string> arguments{"-std=c++17", "-c", folder_ / "runtime.cpp", "-o", folder_ / "runtime.o"};
  std::ranges::copy_if(link_flags_, std::back_inserter(arguments),
                       [](const std::string& flag) { return flag.starts_with("-stdlib="); });
  if (const auto complaints = run_clang(arguments))
    throw CannotRun("riffle's runtime does not compile here.").with_output(*complaints);
}

std::optional<std::string> Toolchain::run_clang(const std::vector<std::string>& arguments) const {
  std::vector<llvm::StringRef> words{RIFFLE_CLANG, "--driver-mode=g++", "-w", "-pthread"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  // The linker's complaints are read, so they must be in English.
  std::vector<llvm::StringRef> environment;
  for (char** variable = environ; *variable; ++variable) {
    if (!llvm::StringRef(*variable).starts_with("LC_ALL=")) environment.emplace_back(*variable);
  }
  environment.emplace_back("LC_ALL=C");
  const std::string log = folder_ / "clang.log";
  fs::remove(log);
  std::string failure;
  if (llvm::sys::ExecuteAndWait(RIFFLE_CLANG, words, environment, {{""}, {log}, {log}}, 0, 0, &failure) == 0)
    return std::nullopt;
  return read_file(log).value_or("") + failure;
}

std::vector<std::string> Toolchain::link(const llvm::Module& module) {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  write_file(folder_ / "handlers.bc", {bitcode});
  std::vector<std::string> arguments{folder_ / "handlers.bc", folder_ / "runtime.o", "-o", executable(),
                                     "-Wl,--no-demangle"};
  std::ranges::copy(flags_for(sanitizer_), std::back_inserter(arguments));
  arguments.insert(arguments.end(), link_flags_.begin(), link_flags_.end());
  arguments.insert(arguments.end(), {"-Wl,--as-needed", "-latomic", "-ldl"});
  const std::optional<std::string> complaints = run_clang(arguments);
  if (!complaints) return {};
  std::vector<std::string> missing = undefined_symbols(*complaints);
  if (missing.empty() && sanitizer_ != Sanitizer::None && llvm::StringRef(*complaints).contains("libclang_rt."))
    throw CannotRun("it takes the runtime of {}. Install libclang-rt-19-dev.", name_of(sanitizer_))
        .with_output(*complaints);
  if (missing.empty())
    throw CannotRun("the handlers do not link. Check the link flags after --.").with_output(*complaints);
  return missing;
}

}  // namespace riffle::native
