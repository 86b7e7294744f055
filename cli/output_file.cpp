#include "cli/output_file.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Regex.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <iostream>

#include "support/files.hpp"

namespace riffle::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;
constexpr std::size_t kHeadBytes = 1024;

bool in_proc(const fs::path& path) { return path.string().starts_with("/proc/"); }

/// The last link may lead nowhere. One in /proc stands for an open descriptor, and is not followed.
fs::path follow_links(fs::path path) {
  std::error_code ignored;
  for (int links = 0;; ++links) {
    path = fs::weakly_canonical(fs::absolute(path, ignored).parent_path(), ignored) / path.filename();
    if (links == kMaxLinks || in_proc(path) || !fs::is_symlink(path, ignored)) return path;
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
}

// A terminal or /dev/null can take the cards as well.
bool leads_to_standard_output(const std::string& path) {
  struct stat file = {};
  struct stat out = {};
  return stat(path.c_str(), &file) == 0 && fstat(STDOUT_FILENO, &out) == 0 && file.st_dev == out.st_dev &&
         file.st_ino == out.st_ino && !S_ISCHR(file.st_mode);
}

// As when the file's name was forgotten, and `--output` took the spec's.
bool is_named_like_an_input(const fs::path& file) {
  static const std::set<fs::path> kExtensions{".c",  ".cc",  ".cpp", ".cxx", ".c++", ".C",   ".cu",  ".cppm", ".h",
                                              ".hh", ".hpp", ".hxx", ".h++", ".ipp", ".inl", ".tpp", ".tcc"};
  return kExtensions.contains(file.extension()) || file.filename() == "compile_commands.json";
}

}  // namespace

OutputFile::OutputFile(std::string option, std::string path)
    : option_(std::move(option)), path_(std::move(path)), target_(follow_links(path_)) {
  std::error_code ignored;
  if (path_ == "-" || leads_to_standard_output(path_)) {
    kind_ = Kind::StandardOutput;
  } else if (in_proc(target_) || (fs::exists(target_, ignored) && !fs::is_regular_file(target_, ignored))) {
    kind_ = Kind::Stream;
  }
}

bool OutputFile::collides_with(const OutputFile& other) const {
  return kind_ == other.kind_ && (kind_ == Kind::StandardOutput || (kind_ == Kind::File && target_ == other.target_));
}

/// How the file begins, without white space.
std::string OutputFile::head() const {
  if (kind_ != Kind::File) return {};
  std::string text(kHeadBytes, ' ');
  std::ifstream(target_).read(text.data(), std::ssize(text));
  std::erase_if(text, llvm::isSpace);
  return text;
}

bool OutputFile::has_contents() const {
  std::error_code ignored;
  return kind_ == Kind::File && fs::exists(target_, ignored) && !fs::is_empty(target_, ignored);
}

std::string OutputFile::spec_of_artifact() const {
  const llvm::Regex artifact(R"re(^\{"schemaVersion":[0-9]+,"tool":\{"name":"riffle"[^}]*\},"spec":"([^"]+)")re");
  const std::string text = head();
  llvm::SmallVector<llvm::StringRef> groups;
  return artifact.match(text, &groups) ? groups[1].str() : "";
}

bool OutputFile::is_named_like_a_result() const {
  const fs::path extension = target_.extension();
  return !is_named_like_an_input(target_) &&
         (option_ == "--junit" ? extension == ".xml" : extension == ".json" || extension == ".sarif");
}

void OutputFile::clear() const {
  if (is_standard_output()) return;
  if (is_named_like_an_input(path_) || is_named_like_an_input(target_) ||
      (option_ == "--junit" && target_.extension() == ".json"))
    throw InputError("{} {}: that is the name of an input", option_, path_);
  std::error_code error;
  if (path_.empty() || fs::is_directory(target_, error))
    throw InputError("{} '{}': needs the name of a file", option_, path_);
  if (kind_ == Kind::Stream) return;
  if (fs::is_symlink(target_, error)) throw InputError("{} {}: the link leads round in a circle", option_, path_);
  if (access(target_.parent_path().c_str(), W_OK) != 0 || !fs::is_directory(target_.parent_path(), error))
    throw InputError("{} {}: cannot write in {}", option_, path_, target_.parent_path().string());
  const llvm::Regex report(R"re(^(\{"\$schema":.*"driver":\{"name":|<\?xml[^>]*><testsuitesname=)"riffle")re");
  const llvm::Regex scan(R"re(^\{"schemaVersion":[0-9]+,"tool":\{"name":"riffle"[^}]*\},"kind":"scan")re");
  const bool is_ours = !spec_of_artifact().empty() || report.match(head()) || scan.match(head());
  if (is_ours && !fs::remove(target_, error) && error) throw InputError("{} {}: {}", option_, path_, error.message());
}

void OutputFile::spare(const std::set<std::string>& inputs) const {
  std::error_code ignored;
  if (kind_ != Kind::File || !fs::exists(target_, ignored)) return;
  for (const std::string& input : inputs) {
    if (fs::equivalent(input, target_, ignored)) throw OutputIsInput("{} {}: that is an input", option_, path_);
  }
}

void OutputFile::remove() const {
  if (std::error_code ignored; kind_ == Kind::File && !fs::is_symlink(target_, ignored)) fs::remove(target_, ignored);
}

void OutputFile::write(std::string_view text) const {
  if (kind_ == Kind::StandardOutput) return print(text);
  if (kind_ == Kind::File) return write_file(target_, {text});
  if (!(std::ofstream(target_, std::ios::app) << text << std::flush)) throw InputError("cannot write to {}", path_);
}

void print(std::string_view text) {
  if (!(std::cout << text << std::flush)) throw InputError("cannot write to standard output");
}

bool is_smart_terminal(int descriptor) {
  return isatty(descriptor) != 0 && llvm::sys::Process::GetEnv("TERM") != "dumb";
}

bool colour_is_welcome() { return llvm::sys::Process::GetEnv("NO_COLOR").value_or("").empty(); }

}  // namespace riffle::cli
