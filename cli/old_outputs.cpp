#include "cli/old_outputs.hpp"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <exception>
#include <vector>

#include "cli/output_file.hpp"
#include "cli/shard.hpp"

namespace riffle::cli {
namespace {

namespace fs = std::filesystem;

struct Named {
  std::vector<OutputFile> outputs;
  std::vector<fs::path> artifact_folders;
  std::set<std::string> others;  // whatever else on the line could be a file
};

std::optional<std::string> shard_among(std::span<char*> words) {
  for (std::size_t index = 2; index < words.size(); ++index) {
    llvm::StringRef word = words[index];
    if (word == "--") break;
    if (word.consume_front("--shard=")) return word.str();
    if (word == "--shard" && index + 1 < words.size()) return words[index + 1];
  }
  return std::nullopt;
}

/// Nothing if the path depends on a shard that is wrong, which the scan itself reports.
std::optional<std::string> path_in_scan(const std::string& path, std::span<char*> words) {
  try {
    return path_for_shard(path, shard_among(words));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Named pick_out(std::span<char*> words) {
  Named named;
  const llvm::StringRef command = words.size() > 1 ? words[1] : "";
  if (command != "check" && command != "scan" && command != "merge" && command != "suite") return {};
  const fs::path here = fs::current_path();  // A suite moves to its own folder.
  bool for_compiler = false;
  for (std::size_t index = 2; index < words.size(); ++index) {
    const llvm::StringRef word = words[index];
    for_compiler = for_compiler || word == "--";
    if (!for_compiler && (word == "--help" || word == "-h")) return {};
    auto [option, value] = word.split('=');
    const bool output = !for_compiler && (command == "suite" ? option == "--junit" || option == "--artifacts"
                                                             : option == "--output" || option == "--sarif");
    if (!output) {
      for (const llvm::StringRef path : {word.ltrim('@'), value, word.starts_with("-p") ? word.substr(2) : word})
        named.others.insert(here / path.str());
      continue;
    }
    if (option == word && ++index == words.size()) break;
    if (option == word) value = words[index];
    if (option == "--artifacts") {
      named.artifact_folders.push_back(here / value.str());
    } else if (const auto path = command == "scan" ? path_in_scan(value.str(), words) : value.str()) {
      named.outputs.emplace_back(option.str(), *path);
    }
  }
  return named;
}

/// One that is wrong does not save the others.
void clear_all(const Named& named) {
  std::exception_ptr first;
  for (const OutputFile& output : named.outputs) {
    try {
      output.spare(named.others);
      output.clear();
    } catch (const InputError&) {
      if (!first) first = std::current_exception();
    }
  }
  if (first) std::rethrow_exception(first);
}

/// For when the suite's cases are not known. An artifact of a suite lies in a folder with the name of its spec.
void remove_artifacts_in(const fs::path& root) {
  std::error_code ignored;
  for (const fs::directory_entry& folder : fs::directory_iterator(root, ignored)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      const OutputFile file("--artifacts", entry.path());
      if (file.is_named_like_a_result() && file.spec_of_artifact() == folder.path().filename()) file.remove();
    }
  }
}

void remove_what_is_left(const Named& named) {
  std::ranges::for_each(named.artifact_folders, remove_artifacts_in);
  for (const OutputFile& output : named.outputs) {
    output.spare(named.others);
    if (output.is_named_like_a_result()) output.remove();
  }
}

}  // namespace

int without_old_outputs(std::span<char*> words, const std::function<int()>& run) {
  const Named named = pick_out(words);
  try {
    clear_all(named);
    return run();
  } catch (const OutputIsInput&) {
    std::ranges::for_each(named.artifact_folders, remove_artifacts_in);
    throw;
  } catch (const std::exception&) {
    remove_what_is_left(named);
    throw;
  }
}

}  // namespace riffle::cli
