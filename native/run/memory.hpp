// What lies where in the child, as its objects have made known.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "native/program.hpp"
#include "native/run/child.hpp"

namespace riffle::native {

/// A Member of one object.
struct Slot {
  const Member* member = nullptr;
  std::uint64_t address = 0;
  bool preexisting = false;  // it was there before the handlers started

  auto place() const { return std::pair(address, member->bit_offset); }
};

class Memory {
 public:
  explicit Memory(Child& child) : child_(child) {}

  void add(std::uint64_t address, const Layout& layout, bool in_setup);
  /// The address of an object that set-up has made, or 0.
  std::uint64_t object(const std::string& type, std::size_t number) const;
  std::vector<Slot> touched_by(const Event& event) const;
  /// In the order of their making, each once.
  std::vector<Slot> preexisting(std::string_view name) const;

  /// Sign-extended, as the model has it.
  std::int64_t read(const Slot& slot);
  void write(const Slot& slot, std::int64_t value);

 private:
  Child& child_;
  std::set<std::pair<std::uint64_t, const Layout*>> known_;
  std::multimap<std::uint64_t, Slot> slots_;
  std::vector<Slot> preexisting_;
  std::int64_t widest_ = 0;
  std::map<std::string, std::vector<std::uint64_t>> objects_;
};

}  // namespace riffle::native
