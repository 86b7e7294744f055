#include "extractor/frontend/commands.hpp"

#include <clang/Driver/Options.h>
#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Option/OptTable.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "support/error.hpp"

namespace riffle::extractor {
namespace {

namespace fs = std::filesystem;
namespace options = clang::driver::options;

fs::path absolute_in(const fs::path& directory, const fs::path& file) { return fs::weakly_canonical(directory / file); }

void require_file(const std::string& file) {
  std::error_code error;
  if (fs::is_directory(file, error)) throw InputError("{}: is a directory, not a source file", file);
  if (!fs::is_regular_file(file, error)) throw InputError("{}: no such file", file);
}

// A build's flags may be GCC's, and most are about output. Those that decide what the code means are kept.
bool decides_meaning(const llvm::opt::Option& option) {
  static const std::set<unsigned> kKept{options::OPT_D,
                                        options::OPT_U,
                                        options::OPT_isystem,
                                        options::OPT_iquote,
                                        options::OPT_idirafter,
                                        options::OPT_include,
                                        options::OPT_imacros,
                                        options::OPT_isysroot,
                                        options::OPT__sysroot_EQ,
                                        options::OPT_std_EQ,
                                        options::OPT_stdlib_EQ,
                                        options::OPT_nostdinc,
                                        options::OPT_nostdincxx,
                                        options::OPT_pthread,
                                        options::OPT_march_EQ,
                                        options::OPT_fno_exceptions,
                                        options::OPT_fexceptions,
                                        options::OPT_fno_rtti,
                                        options::OPT_frtti,
                                        options::OPT_funsigned_char,
                                        options::OPT_fsigned_char,
                                        options::OPT_fshort_enums,
                                        options::OPT_fshort_wchar,
                                        options::OPT_fms_extensions,
                                        options::OPT_fchar8__t,
                                        options::OPT_fno_char8__t,
                                        options::OPT_fcoroutines,
                                        options::OPT_fno_threadsafe_statics,
                                        options::OPT_fpack_struct_EQ,
                                        options::OPT_ftemplate_depth_EQ};
  return kKept.contains(option.getUnaliasedOption().getID()) || option.matches(options::OPT_m_x86_Features_Group);
}

std::vector<std::string> meaningful_flags(const std::vector<std::string>& line) {
  std::vector<const char*> words;
  for (const std::string& word : llvm::ArrayRef(line).drop_front()) words.push_back(word.c_str());
  unsigned missing_at = 0;
  unsigned missing = 0;
  const llvm::opt::InputArgList parsed = clang::driver::getDriverOptTable().ParseArgs(
      words, missing_at, missing, llvm::opt::Visibility(options::ClangOption));
  llvm::opt::ArgStringList kept;
  for (const llvm::opt::Arg* argument : parsed) {
    if (argument->getOption().matches(options::OPT_I)) {
      kept.append({"-I", argument->getValue()});
    } else if (decides_meaning(argument->getOption())) {
      argument->render(parsed, kept);
    }
  }
  return {kept.begin(), kept.end()};
}

std::vector<Command> load_database(const fs::path& given) {
  const fs::path file = fs::is_directory(given) ? given / "compile_commands.json" : given;
  const auto text = llvm::MemoryBuffer::getFile(file.string());
  if (!text) throw InputError("{}: {}", file.string(), text.getError().message());
  std::string error;
  std::unique_ptr<clang::tooling::CompilationDatabase> database =
      clang::tooling::JSONCompilationDatabase::loadFromBuffer((*text)->getBuffer(), error,
                                                              clang::tooling::JSONCommandLineSyntax::AutoDetect);
  if (!database) throw InputError("{}: {}", file.string(), error);
  database = clang::tooling::expandResponseFiles(std::move(database), llvm::vfs::getRealFileSystem());
  std::vector<Command> commands;
  std::set<fs::path> seen;
  for (const clang::tooling::CompileCommand& entry : database->getAllCompileCommands()) {
    const fs::path directory = absolute_in(fs::absolute(file).parent_path(), entry.Directory);
    const fs::path path = absolute_in(directory, entry.Filename);
    if (entry.CommandLine.empty() || !seen.insert(path).second) continue;
    const bool is_c = path.extension() == ".c";
    Command& command = commands.emplace_back(Command{path, directory, meaningful_flags(entry.CommandLine), is_c});
    if (!is_c) command.flags.insert(command.flags.begin(), "-std=gnu++17");
  }
  if (commands.empty()) throw InputError("{}: lists no source file", file.string());
  return commands;
}

bool in_identifier(char letter) { return llvm::isAlnum(letter) || letter == '_'; }

template <class Test>
bool any_mention(std::string_view text, std::string_view word, Test test) {
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::string_view rest = text.substr(at + word.size());
    if ((at == 0 || !in_identifier(text[at - 1])) && (rest.empty() || !in_identifier(rest[0])) && test(rest))
      return true;
  }
  return false;
}

}  // namespace

bool mentions(std::string_view text, std::string_view identifier) {
  return !identifier.empty() && any_mention(text, identifier, [](std::string_view) { return true; });
}

bool defines(std::string_view text, std::string_view qualified_function) {
  const auto [scope, name] = llvm::StringRef(qualified_function).rsplit("::");
  const llvm::StringRef owner = scope.substr(scope.rfind(':') + 1).split('<').first;
  if (!name.empty() && !mentions(text, owner)) return false;
  return any_mention(text, name.empty() ? scope : name, [](llvm::StringRef rest) {
    rest = rest.ltrim();
    int depth = 0;
    do {
      depth += rest.starts_with("(") ? 1 : rest.starts_with(")") ? -1 : 0;
      rest = rest.substr(1);
    } while (depth > 0 && !rest.empty());
    rest = rest.ltrim();
    return rest.starts_with("{") || rest.starts_with(": ") || rest.starts_with(":\n") || rest.starts_with("const") ||
           rest.starts_with("noexcept") || rest.starts_with("try") || rest.starts_with("-> ") || rest.starts_with("//");
  });
}

Commands::Commands(const Sources& sources) : sources_(sources) {
  if (!sources.spec.empty()) require_file(sources.spec);
  std::ranges::for_each(sources.files, require_file);
  if (sources.build_directory) database_ = load_database(*sources.build_directory);
  picked_.resize(database_.size());
}

// A file that the build does not list, such as a header or the spec, is compiled like its nearest neighbour.
Command Commands::for_file(const std::string& file) const {
  Command command{file, fs::current_path(), {}, fs::path(file).extension() == ".c"};
  if (database_.empty()) return command;
  command.file = absolute_in(fs::current_path(), file);
  const auto likeness = [&](const Command& other) {
    return std::tuple(other.file == command.file, other.is_c == command.is_c,
                      std::ranges::mismatch(other.file, command.file).in1 - other.file.begin());
  };
  const Command& nearest = *std::ranges::max_element(database_, {}, likeness);
  command.directory = nearest.directory;
  command.flags = nearest.flags;
  return command;
}

Command Commands::finish(Command command) const {
  std::vector<std::string> flags = std::move(command.flags);
  const bool elsewhere = command.directory != fs::current_path();
  bool path_follows = false;
  for (const std::string& flag : sources_.flags) {
    const bool joined = flag.starts_with("-I") && flag.size() > 2;
    flags.push_back(!elsewhere     ? flag
                    : joined       ? "-I" + fs::absolute(flag.substr(2)).string()
                    : path_follows ? fs::absolute(flag).string()
                                   : flag);
    path_follows = flag == "-I" || flag == "-isystem" || flag == "-iquote" || flag == "-idirafter";
  }
  command.flags = {"-x", command.is_c ? "c" : "c++", command.is_c ? "-std=gnu17" : "-std=c++20"};
  for (std::string& flag : flags) {
    if (flag.starts_with("-std=")) {
      if ((flag.find("++") == std::string::npos) != command.is_c) continue;
      if (command.is_spec && flag.find("++2") == std::string::npos) flag.replace(flag.size() - 2, 2, "20");
    }
    command.flags.push_back(std::move(flag));
  }
  if (command.is_spec) command.flags.emplace_back("-fno-access-control");
  command.flags.insert(command.flags.end(), {"-UNDEBUG", "-w", "-Wno-everything", "-O0", "-gline-tables-only"});
  return command;
}

Command Commands::spec() const {
  const auto first =
      std::ranges::find_if(sources_.files, [](const std::string& file) { return !file.ends_with(".c"); });
  Command command = for_file(first == sources_.files.end() ? sources_.spec : *first);
  command.file = database_.empty() ? sources_.spec : absolute_in(fs::current_path(), sources_.spec).string();
  command.is_c = false;
  command.is_spec = true;
  // The spec may include the headers of any part of the build.
  std::set<std::string> folders;
  for (const Command& other : database_) {
    for (std::size_t index = 0; index + 1 < other.flags.size(); ++index) {
      if (other.flags[index] != "-I" && other.flags[index] != "-isystem") continue;
      const std::string folder = absolute_in(other.directory, other.flags[index + 1]);
      if (folders.insert(folder).second) command.flags.insert(command.flags.end(), {other.flags[index], folder});
    }
  }
  return finish(std::move(command));
}

std::vector<Command> Commands::given() const {
  std::vector<Command> commands;
  std::set<fs::path> seen{fs::weakly_canonical(sources_.spec)};
  for (const std::string& file : sources_.files) {
    if (seen.insert(fs::canonical(file)).second) commands.push_back(finish(for_file(file)));
  }
  return commands;
}

std::string Command::identity() const {
  const char separator = '\0';
  return llvm::join_items(separator, file, directory, is_spec ? "spec" : "source", std::to_string(flags.size()),
                          llvm::join(flags, {&separator, 1}), "");
}

std::string Commands::identity() const {
  std::string all = spec().identity();
  for (const Command& command : given()) all += command.identity();
  for (const Command& command : picks() ? database_ : std::vector<Command>()) all += "?" + finish(command).identity();
  return all;
}

std::vector<Command> Commands::pick(const std::function<bool(std::string_view)>& wanted, Evidence& evidence) {
  const auto files = watched_files(evidence);
  std::vector<Command> commands;
  for (std::size_t index = 0; index < database_.size(); ++index) {
    if (picked_[index] || database_[index].file == fs::canonical(sources_.spec)) continue;
    const auto text = files->getBufferForFile(database_[index].file);
    picked_[index] = text && wanted((*text)->getBuffer());
    if (picked_[index]) commands.push_back(finish(database_[index]));
  }
  return commands;
}

}  // namespace riffle::extractor
