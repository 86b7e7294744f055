// Plain data as bytes, by way of cereal. Only the build of riffle that wrote them reads them.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

/// Lists a struct's members, in namespace cereal. A structured binding must name every member, so one that is added
/// and not listed does not compile.
#define RIFFLE_MEMBERS(Type, ...)                 \
  template <class Archive>                        \
  void serialize(Archive& archive, Type& whole) { \
    auto& [__VA_ARGS__] = whole;                  \
    archive(__VA_ARGS__);                         \
  }

namespace riffle::extractor {

template <class... Parts>
std::string to_bytes(const Parts&... parts) {
  std::ostringstream out;
  cereal::BinaryOutputArchive{out}(parts...);
  return std::move(out).str();
}

template <class... Parts>
void from_bytes(llvm::StringRef bytes, Parts&... parts) {
  struct View : std::streambuf {
    View(char* begin, char* end) { setg(begin, begin, end); }
  } view(const_cast<char*>(bytes.begin()), const_cast<char*>(bytes.end()));
  std::istream in(&view);
  cereal::BinaryInputArchive{in}(parts...);
}

}  // namespace riffle::extractor
