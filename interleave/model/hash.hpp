// Hashes of values and their containers. A class takes part through `hash()`, which may leave out members that seldom
// differ, or by having no padding and no pointers.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <tuple>
#include <type_traits>

namespace riffle::model {

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  return (std::rotl(hash, 26) ^ word) * 0x9e3779b97f4a7c15;
}

template <class T>
std::uint64_t hash_of(const T& value);

template <class... Parts>
  requires(sizeof...(Parts) > 1)
std::uint64_t hash_of(const Parts&... parts) {
  std::uint64_t hash = 0;
  ((hash = mix(hash, hash_of(parts))), ...);
  return hash;
}

template <class T>
std::uint64_t hash_of(const T& value) {
  std::uint64_t hash = 1;
  if constexpr (requires { value.hash(); }) {
    hash = value.hash();
  } else if constexpr (requires { value.intervals(); }) {
    hash = hash_of(value.intervals());
  } else if constexpr (std::ranges::range<T>) {
    for (const auto& element : value) hash = mix(hash, hash_of(element));
  } else if constexpr (requires { value.has_value(); }) {
    if (value) hash = mix(hash, hash_of(*value));
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    hash = std::apply([](const auto&... parts) { return hash_of(parts...); }, value);
  } else {
    static_assert(std::has_unique_object_representations_v<T>);
    std::array<std::uint64_t, (sizeof(T) + 7) / 8> words{};
    std::memcpy(words.data(), &value, sizeof(T));
    for (const std::uint64_t word : words) hash = mix(hash, word);
  }
  return hash;
}

struct Hash {
  template <class T>
  std::size_t operator()(const T& value) const {
    return hash_of(value) >> 16;
  }
};

}  // namespace riffle::model
