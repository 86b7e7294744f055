#include "extractor/commands/commands.hpp"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "extractor/catalog.hpp"
#include "extractor/commands/unity.hpp"
#include "extractor/library/embedded.hpp"
#include "interleave/model/approximation.hpp"
#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace riffle::extractor {
namespace {

namespace fs = std::filesystem;

const model::Assumed kNoNdebug{"Build",
                               "The code is checked without NDEBUG, so each assert runs, side effects and all."};
const model::Assumed kUnapplied{"Build", "The code is checked without {flag}, which riffle cannot apply."};
const model::Assumed kFirstEntry{"Build",
                                 "The first entry in the build counts for {files}. Another differs in {flags}."};
const model::Assumed kLikeNeighbour{"Build", "{file} is not in the build, and is compiled like {neighbour}."};

fs::path absolute_in(const fs::path& directory, const fs::path& file) { return fs::weakly_canonical(directory / file); }

void require_file(const std::string& file) {
  std::error_code error;
  if (fs::is_directory(file, error)) throw InputError("{}: is a directory, not a source file", file);
  if (!fs::is_regular_file(file, error)) throw InputError("{}: no such file", file);
}

/// Calls `visit` with each include folder's option and absolute path.
void for_each_folder(auto& flags, const std::string& directory, auto visit) {
  for (std::size_t index = 0; index + 1 < flags.kept.size(); ++index) {
    auto& option = flags.kept[index];
    if (option == "-I" || option == "-iquote" || option == "-isystem")
      visit(option, (fs::path(directory) / flags.kept[index + 1]).lexically_normal());
  }
}

/// Whether it is an `include` folder beside the source or beside a folder above it.
bool is_include_folder_of(const fs::path& folder, const fs::path& source) {
  const fs::path whole = (folder / "").parent_path();
  const fs::path project = whole.parent_path();
  return whole.filename() == "include" && std::ranges::mismatch(project, source).in1 == project.end();
}

bool has_header_of_any(const fs::path& folder, const std::set<fs::path>& stems) {
  std::error_code ignored;
  return std::ranges::any_of(fs::recursive_directory_iterator(folder, ignored),
                             [&](const fs::directory_entry& header) { return stems.contains(header.path().stem()); });
}

// Some projects pass their own headers with -isystem, to spare their users the warnings.
void adopt_own_headers(auto& database) {
  std::map<fs::path, std::set<fs::path>> own;  // each folder, with the stems of the sources that may own it
  for (const auto& entry : database) {
    for_each_folder(entry.flags, entry.directory, [&](const std::string& option, const fs::path& folder) {
      if (option == "-isystem" && is_include_folder_of(folder, entry.file))
        own[folder].insert(fs::path(entry.file).stem());
    });
  }
  std::erase_if(own, [](const auto& one) { return !has_header_of_any(one.first, one.second); });
  for (auto& entry : database) {
    for_each_folder(entry.flags, entry.directory, [&](std::string& option, const fs::path& folder) {
      if (option == "-isystem" && own.contains(folder)) option = "-I";
    });
  }
}

/// The flags that only one of them has. A macro's value may be a secret, and is left out.
std::string difference(const Flags& first, const Flags& second) {
  const auto words = [](const Flags& flags) {
    std::set<std::string> all(flags.kept.begin(), flags.kept.end());
    all.insert(flags.unapplied.begin(), flags.unapplied.end());
    if (flags.ndebug.value_or(false)) all.insert("-DNDEBUG");
    if (flags.optimization) all.insert("-O" + *flags.optimization);
    return all;
  };
  std::vector<std::string> either;
  std::ranges::set_symmetric_difference(words(first), words(second), std::back_inserter(either));
  std::set<std::string> shown;
  for (const std::string& word : either) shown.insert(word.starts_with("-D") ? word.substr(0, word.find('=')) : word);
  return shown.empty() ? "its folder or the order of its flags" : llvm::join(shown, " ");
}

/// riffle needs unoptimized code, but the sources may ask whether they are optimized.
std::vector<std::string> in_place_of_optimization(const std::string& level) {
  if (level == "0") return {};
  // Fortified headers only add checks for undefined behaviour, under other names for the C library's functions.
  std::vector<std::string> flags{"-D__OPTIMIZE__", "-U_FORTIFY_SOURCE"};
  if (level == "s" || level == "z") flags.emplace_back("-D__OPTIMIZE_SIZE__");
  if (level == "fast") flags.emplace_back("-ffast-math");
  return flags;
}

/// The runtime has the spec's flags, but none of the user's code.
Command runtime_beside(Command spec) {
  // A forced include is four words: -Xclang -include -Xclang HEADER.
  for (auto option = spec.flags.end(); (option = std::ranges::find(spec.flags, "-include")) != spec.flags.end();)
    spec.flags.erase(option - 1, option + 3);
  spec.file = fmt::format("{}/riffle/runtime_unit.hpp", kEmbeddedFolder);
  spec.role = Command::Role::Runtime;
  return spec;
}

}  // namespace

Commands::Commands(const Sources& sources) {
  if (!sources.spec.empty()) require_file(sources.spec);
  std::ranges::for_each(sources.files, require_file);
  given_ = given_flags(sources.flags, false, read_);
  given_absolute_ = given_flags(sources.flags, true, read_);
  if (sources.build_directory) load_database(*sources.build_directory);

  const Command spec = command_for(for_spec(sources), Command::Role::Spec);
  if (!sources.spec.empty()) commands_.push_back(spec);
  std::set<fs::path> seen{fs::weakly_canonical(sources.spec)};
  for (const std::string& file : sources.files) {
    if (!seen.insert(fs::canonical(file)).second) continue;
    Entry entry = for_file(file);
    if (!entry.fault.empty() && !sources.scans) throw InputError("{}", entry.fault);
    if (const std::string path = absolute_in(fs::current_path(), file); !database_.empty() && entry.file != path)
      assumptions_.insert(kLikeNeighbour.sentence(display_path(path), display_path(std::exchange(entry.file, path))));
    commands_.push_back(command_for(entry, sources.scans ? Command::Role::InBuild : Command::Role::Named));
  }
  for (const Entry& entry : database_) {
    if (!seen.contains(entry.file)) commands_.push_back(command_for(entry, Command::Role::InBuild));
  }
  commands_.push_back(runtime_beside(spec));
}

void Commands::load_database(const std::string& given) {
  const fs::path file = fs::is_directory(given) ? fs::path(given) / "compile_commands.json" : fs::path(given);
  const auto text = llvm::MemoryBuffer::getFile(file.string());
  if (!text)
    throw InputError("{}: {}. CMake writes it when given -DCMAKE_EXPORT_COMPILE_COMMANDS=ON.", file.string(),
                     text.getError().message());
  read_[fs::absolute(file)] = digest_of((*text)->getBuffer());
  std::string error;
  const auto database = clang::tooling::JSONCompilationDatabase::loadFromBuffer(
      (*text)->getBuffer(), error, clang::tooling::JSONCommandLineSyntax::AutoDetect);
  if (!database) throw InputError("{}: {}", file.string(), error);
  std::map<std::string, std::size_t> places;
  std::map<std::string, std::set<std::string>> rivals;  // the files with a second entry, by how it differs
  for (const clang::tooling::CompileCommand& listed : database->getAllCompileCommands()) {
    if (listed.CommandLine.empty()) continue;
    const fs::path directory = absolute_in(fs::absolute(file).parent_path(), listed.Directory);
    Entry entry{absolute_in(directory, listed.Filename), directory};
    try {
      entry.flags = build_flags(listed.CommandLine, directory, read_);
    } catch (const InputError& fault) {
      entry.fault = fmt::format("{}: the entry for {}: {}", file.string(), display_path(entry.file), fault.what());
    }
    entry.is_c = std::exchange(entry.flags.is_c, std::nullopt).value_or(entry.file.ends_with(".c"));
    if (!entry.is_c) entry.flags.kept.insert(entry.flags.kept.begin(), "-std=gnu++17");
    for (const fs::path& source : sources_behind(entry.file, read_)) {
      entry.file = source;
      const auto [place, added] = places.try_emplace(entry.file, database_.size());
      if (added) database_.push_back(entry);
      const Entry& first = database_[place->second];
      if (first.flags != entry.flags || first.directory != entry.directory)
        rivals[difference(first.flags, entry.flags)].insert(display_path(entry.file));
    }
  }
  for (const auto& [flags, files] : rivals) assumptions_.insert(kFirstEntry.sentence(llvm::join(files, ", "), flags));
  if (database_.empty()) throw InputError("{}: lists no source file", file.string());
  adopt_own_headers(database_);
}

// A file that the build does not list, such as a header or the spec, gets the entry of its nearest neighbour. Clang's
// inferMissingCompileCommands does much the same, but gives only flags, and the output must name the entry.
Commands::Entry Commands::for_file(const std::string& file) const {
  const bool is_c = file.ends_with(".c");
  if (database_.empty()) return {.file = file, .directory = fs::current_path(), .is_c = is_c};
  const std::string path = absolute_in(fs::current_path(), file);
  const auto likeness = [&](const Entry& other) {
    return std::tuple(other.file == path, other.fault.empty(), other.is_c == is_c,
                      std::ranges::mismatch(other.file, path).in1 - other.file.begin());
  };
  Entry entry = *std::ranges::max_element(database_, {}, likeness);
  if (entry.file != path) entry.is_c = is_c;
  return entry;
}

Commands::Entry Commands::for_spec(const Sources& sources) const {
  const auto first = std::ranges::find_if(sources.files, [](const std::string& file) { return !file.ends_with(".c"); });
  Entry entry = for_file(first == sources.files.end() ? sources.spec : *first);
  entry.file = database_.empty() ? sources.spec : absolute_in(fs::current_path(), sources.spec).string();
  if (!entry.fault.empty()) throw InputError("{}", entry.fault);
  // The spec may include the headers of any part of the build.
  std::set<std::string> folders;
  for (const Entry& other : database_) {
    for_each_folder(other.flags, other.directory, [&](const std::string& option, const fs::path& folder) {
      if (option != "-iquote" && folders.insert(folder).second)
        entry.flags.kept.insert(entry.flags.kept.end(), {option, folder});
    });
  }
  return entry;
}

Command Commands::command_for(const Entry& entry, Command::Role role) {
  const bool is_spec = role == Command::Role::Spec;
  Flags flags = entry.flags;
  flags.append(entry.directory == fs::current_path() ? given_ : given_absolute_);
  const bool is_c = !is_spec && flags.is_c.value_or(entry.is_c);
  Command command{entry.file, entry.directory, {"-x", is_c ? "c" : "c++", is_c ? "-std=gnu17" : "-std=c++20"}, is_c,
                  role,       entry.fault};
  for (std::string& flag : flags.kept) {
    if (flag.starts_with("-std=")) {
      if ((flag.find("++") == std::string::npos) != is_c) continue;
      if (is_spec && flag.find("++2") == std::string::npos) flag.replace(flag.size() - 2, 2, "20");
    }
    // A spec's items find their own lines with __builtin_FILE.
    if (is_spec && flag.starts_with("-fmacro-prefix-map=")) continue;
    if (is_c || flag != "-fgnu89-inline") command.flags.push_back(std::move(flag));
  }
  std::ranges::copy(in_place_of_optimization(flags.optimization.value_or("0")), std::back_inserter(command.flags));
  if (is_spec) command.flags.emplace_back("-fno-access-control");
  // -w leaves Clang's default errors. The one turned off here is new to Clang, and also hits widespread system headers.
  command.flags.insert(command.flags.end(),
                       {"-w", "-Wno-enum-constexpr-conversion", "-Qunused-arguments", "-O0", "-gline-tables-only"});
  if (flags.ndebug.value_or(false)) assumptions_.insert(kNoNdebug.sentence());
  for (const std::string& flag : flags.unapplied) assumptions_.insert(kUnapplied.sentence(flag));
  return command;
}

std::string Command::shown() const { return display_path(fs::path(directory) / file); }

std::string Command::identity() const {
  const char separator = '\0';
  return llvm::join_items(separator, file, directory, role == Role::Spec ? "spec" : "source", fault,
                          std::to_string(flags.size()), llvm::join(flags, {&separator, 1}), "");
}

std::string Commands::identity() const {
  std::string all = llvm::join(assumptions_, "\n");
  for (const Command& command : commands_) all += static_cast<char>(command.role) + command.identity();
  return all;
}

Footprint Commands::footprint(const Digests& inputs, Digests others, const Evidence& evidence) const {
  Footprint footprint;
  for (const auto& [path, digest] : read_) {
    footprint.build_inputs[display_path(path)] = digest;
    footprint.read.insert(path);
  }
  std::set<fs::path> folders;
  const auto add_folder = [&](const std::string& option, const fs::path& folder) {
    if (option != "-isystem") folders.insert((folder / "").parent_path());
  };
  for (const Digests* files : {&inputs, &std::as_const(others)}) {
    for (const auto& [path, digest] : *files) add_folder("", fs::absolute(path).lexically_normal().parent_path());
  }
  footprint.build_inputs.merge(others);
  for_each_folder(given_, fs::current_path(), add_folder);
  for (const Entry& entry : database_) {
    for_each_folder(entry.flags, entry.directory, add_folder);
    footprint.read.insert(entry.file);
    const std::string shown = display_path(entry.file);
    if (inputs.contains(shown) || footprint.build_inputs.contains(shown)) continue;
    // It did not compile.
    if (const std::optional<std::string> text = read_file(entry.file)) {
      footprint.build_inputs[shown] = digest_of(*text);
    } else {
      footprint.absent.insert(shown);
    }
  }
  const auto in_users_folder = [&](fs::path path) {
    while (path.has_relative_path() && !folders.contains(path)) path = path.parent_path();
    return path.has_relative_path();
  };
  for (const auto& [asked, path, answer] : evidence) {
    if (asked == Asked::Contents) footprint.read.insert(path);
    if (asked != Asked::Kind || answer != kAbsent) continue;
    // A path through a missing folder may name, once it is shortened, a file that is there.
    const fs::path shortened = fs::path(path).lexically_normal();
    if (std::error_code ignored; in_users_folder(shortened) && (shortened == path || !fs::exists(shortened, ignored)))
      footprint.absent.insert(display_path(path));
  }
  return footprint;
}

}  // namespace riffle::extractor
