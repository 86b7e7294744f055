#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace riffle::model {

/// Numbers distinct values from 0, in the order in which they are first seen. References stay valid.
template <class T>
class Interner {
 public:
  Interner() = default;
  Interner(const Interner&) = delete;
  Interner& operator=(const Interner&) = delete;
  Interner(Interner&&) noexcept = default;
  Interner& operator=(Interner&&) noexcept = default;
  ~Interner() = default;

  std::uint32_t intern(const T& value) {
    const auto [found, added] = ids_.try_emplace(value, static_cast<std::uint32_t>(values_.size()));
    if (added) values_.push_back(&found->first);
    return found->second;
  }

  const T& operator[](std::uint32_t id) const { return *values_[id]; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(values_.size()); }

 private:
  std::map<T, std::uint32_t> ids_;
  std::vector<const T*> values_;
};

}  // namespace riffle::model
