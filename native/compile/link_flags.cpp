#include "native/compile/link_flags.hpp"

#include <clang/Driver/Options.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Option/OptTable.h>

#include <map>

namespace riffle::native {

namespace options = clang::driver::options;

std::vector<std::string> take_link_flags(std::vector<std::string>& flags) {
  std::vector<const char*> words;
  for (const std::string& flag : flags) words.push_back(flag.c_str());
  unsigned missing_at = 0;
  unsigned missing = 0;
  const llvm::opt::InputArgList parsed = clang::driver::getDriverOptTable().ParseArgs(
      words, missing_at, missing, llvm::opt::Visibility(options::ClangOption));
  std::map<unsigned, bool> links_from;
  for (const llvm::opt::Arg* argument : parsed) {
    const llvm::opt::Option& option = argument->getOption();
    links_from[argument->getIndex()] = option.hasFlag(options::LinkerInput) ||
                                       option.matches(options::OPT_Link_Group) ||
                                       option.matches(options::OPT_fuse_ld_EQ) || option.matches(options::OPT_INPUT);
  }
  std::vector<std::string> compiling;
  std::vector<std::string> linking;
  bool links = false;
  for (unsigned index = 0; index < flags.size(); ++index) {
    if (links_from.contains(index)) links = links_from[index];
    (links ? linking : compiling).push_back(flags[index]);
  }
  flags = std::move(compiling);
  return linking;
}

}  // namespace riffle::native
