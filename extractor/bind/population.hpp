// Which classes have pre-existing objects that all requests share, and where those objects are.
// An unknown pointer to any other class leads to a fresh object with unknown contents.
#pragma once

#include "extractor/writers/writers.hpp"

namespace riffle::extractor {

/// How the objects of a class come to be.
struct Residence {
  /// A place where the source fixes one: in a global, or in or as an object of another class.
  struct Spot {
    std::string global;
    TypeKey host;  // the class itself: set-up makes one
    int host_index = 0;
    std::int64_t offset = 0;
  };

  int count = 1;
  /// For each object, the spots of which one is taken for the whole run. Empty if set-up makes the objects.
  std::vector<std::vector<Spot>> spots;
};

class Population {
 public:
  /// `scans`: under `scan_rules`.
  Population(const Catalog& catalog, const Bindings& bindings, const Writers& writers, bool scans);

  /// It holds a cell or a lock, has virtual functions, or is a handler's class.
  bool essential(const TypeKey& key);
  /// It is essential, or handlers write its fields.
  bool shared(const TypeKey& key);
  /// Whether a handler is given one of the pre-existing objects, and not one of its own.
  bool shared_by_calls(const TypeKey& key);
  const Residence& residence(const TypeKey& key);
  /// Whether a value of one type can hold, or point to, an object of the other.
  bool leads_to(const TypeKey& from, const TypeKey& to) const;
  /// How many classes can be reached from this one; an owner reaches more than what it owns.
  std::size_t reach(const TypeKey& key) const;

 private:
  void close_over(const TypeKey& key, std::set<TypeKey>& seen) const;
  std::vector<TypeKey> concrete_classes(const TypeKey& key) const;
  std::vector<Residence::Spot> fixed_spots(const TypeKey& key);
  bool essential_to_scan(const TypeKey& key) const;
  Residence settle(const TypeKey& key);

  const Catalog& catalog_;
  const Bindings& bindings_;
  const Writers& writers_;
  bool scans_;
  std::set<TypeKey> owners_;
  std::set<TypeKey> receivers_;
  std::set<TypeKey> in_play_;
  std::map<TypeKey, bool> essential_;
  std::map<TypeKey, Residence> residences_;
};

}  // namespace riffle::extractor
