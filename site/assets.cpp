#include "site/assets.hpp"

#include "support/embedded.hpp"
#include "support/error.hpp"

namespace riffle::site {

extern const EmbeddedFiles kAssets;

std::string_view asset(std::string_view name) {
  const auto found = kAssets.find(name);
  if (found == kAssets.end()) throw InputError("this riffle has no pages: it was built with -DRIFFLE_FRONT_END=OFF");
  return found->second;
}

}  // namespace riffle::site
