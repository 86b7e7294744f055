#include "cli/output_file.hpp"

#include <llvm/Support/Process.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>

#include "support/error.hpp"
#include "support/files.hpp"

namespace riffle::cli {

namespace fs = std::filesystem;

void clear_output(std::string_view option, const std::string& path) {
  if (path == "-") return;
  // As when the file's name was forgotten, and `--output` took the spec's.
  static const std::set<fs::path> kSources{".c", ".cc", ".cpp", ".cxx", ".c++", ".C",
                                           ".h", ".hh", ".hpp", ".hxx", ".ipp", ".inl"};
  const fs::path file = path;
  std::error_code error;
  if (kSources.contains(file.extension()) || file.filename() == "compile_commands.json" ||
      (option == "--junit" && file.extension() == ".json"))
    throw InputError("{} {}: that is the name of an input", option, path);
  if (path.empty() || fs::is_directory(file, error))
    throw InputError("{} '{}': needs the name of a file", option, path);
  if (fs::exists(file, error) && !fs::is_regular_file(file, error)) return;
  const fs::path folder = fs::absolute(file).parent_path();
  if (access(folder.c_str(), W_OK) != 0) throw InputError("{} {}: cannot write in {}", option, path, folder.string());
  if (!fs::remove(file, error) && error) throw InputError("{} {}: {}", option, path, error.message());
}

void write_output(const std::string& path, std::string_view text) {
  std::error_code ignored;
  if (path == "-" || fs::exists(path, ignored)) {
    std::ofstream device;
    if (path != "-") device.open(path);
    if (!((path == "-" ? std::cout : device) << text << std::flush))
      throw InputError("cannot write to {}", path == "-" ? "standard output" : path);
    return;
  }
  write_file(path, {text});
}

bool is_smart_terminal(int descriptor) {
  return isatty(descriptor) != 0 && llvm::sys::Process::GetEnv("TERM") != "dumb";
}

bool colour_is_welcome() { return llvm::sys::Process::GetEnv("NO_COLOR").value_or("").empty(); }

}  // namespace riffle::cli
