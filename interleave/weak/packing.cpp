// A weak::Memory as a few bytes, which are equal exactly if the memories are.
#include "interleave/weak/memory.hpp"

namespace riffle::weak {
namespace {

constexpr unsigned kMore = 0x80;

class Packer {
 public:
  template <class T>
  void put(T& part) {
    if constexpr (std::is_same_v<T, View>) {
      std::size_t words = part.words.size();
      while (words != 0 && part.words[words - 1] == 0) --words;
      put_number(words);
      for (std::size_t word = 0; word < words; ++word) put_number(part.words[word]);
    } else if constexpr (requires { part.members(); }) {
      std::apply([&](auto&... members) { (put(members), ...); }, part.members());
    } else if constexpr (requires { part.second; }) {
      put(part.first);
      put(part.second);
    } else if constexpr (requires { part.has_value(); }) {
      put_number(part ? 1 : 0);
      if (part) put(*part);
    } else if constexpr (requires { part.begin(); }) {
      put_number(part.size());
      for (auto& element : part) put(element);
    } else {
      put_number(static_cast<std::uint64_t>(part));
    }
  }

  std::string bytes;

 private:
  void put_number(std::uint64_t number) {
    for (; number >= kMore; number /= kMore) bytes.push_back(static_cast<char>(number % kMore + kMore));
    bytes.push_back(static_cast<char>(number));
  }
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : next_(bytes.begin()) {}

  template <class T>
  void get(T& part) {
    if constexpr (std::is_same_v<T, View>) {
      for (std::size_t word = 0, words = number(); word < words; ++word) part.words[word] = number();
    } else if constexpr (requires { part.members(); }) {
      std::apply([&](auto&... members) { (get(members), ...); }, part.members());
    } else if constexpr (requires { part.second; }) {
      get(part.first);
      get(part.second);
    } else if constexpr (requires { part.has_value(); }) {
      if (number() != 0) get(part.emplace());
    } else if constexpr (requires { typename T::key_type; }) {
      for (std::size_t left = number(); left != 0; --left) {
        typename T::key_type key{};
        get(key);
        if constexpr (requires { typename T::mapped_type; }) {
          get(part[key]);
        } else {
          part.insert(key);
        }
      }
    } else if constexpr (requires { part.begin(); }) {
      part.resize(number());
      for (auto& element : part) get(element);
    } else {
      part = static_cast<T>(number());
    }
  }

 private:
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (std::uint64_t weight = 1;; weight *= kMore) {
      const auto byte = static_cast<unsigned char>(*next_++);
      value += byte % kMore * weight;
      if (byte < kMore) return value;
    }
  }

  std::string_view::iterator next_;
};

}  // namespace

std::string Memory::pack() {
  renumber_marks();
  drop_empty_parts();
  Packer packer;
  packer.put(*this);
  return std::move(packer.bytes);
}

Memory Memory::unpack(Fences fences, std::string_view packed) {
  Memory memory(fences, {});
  Unpacker(packed).get(memory);
  return memory;
}

}  // namespace riffle::weak
