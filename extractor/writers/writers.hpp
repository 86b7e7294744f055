// Who writes each variable and field: the handlers, or code that no handler reaches. The writes come from the catalog,
// which has every function of every unit, linked or not. What other code writes may have any value at the start, and if
// it is a declared cell, that is the gap `unmodeled-write`.
#pragma once

#include <optional>

#include "extractor/bind/bindings.hpp"

namespace riffle::extractor {

class Writers {
 public:
  Writers(const spec::Declarations& spec, const Catalog& catalog, const Bindings& bindings);

  /// Handlers call these. One that no code mentions, such as a comparator that a library calls, thereby stops counting
  /// as other code.
  void add_callees(const std::set<DeclKey>& functions);

  bool by_handlers(const DeclKey& key) const { return by_handlers_.contains(key); }
  /// Whether code that handlers reach names this function or variable.
  bool named_by_handlers(const DeclKey& key) const { return named_by_handlers_.contains(key); }
  /// Only the handlers run: one of them is `main`, or the spec says so.
  bool closed() const { return closed_; }
  /// By code that may have run before the handlers, constructors and destructors aside.
  bool earlier(const DeclKey& key) const { return earlier_.contains(key); }

  struct Write {
    std::string entry;
    Location at;
  };
  /// One of those that `earlier` speaks of, if there is any.
  const Write* earlier_write(const DeclKey& key) const;
  /// For each entry from which a path leads to a write of the cell and passes through no handler: one such write.
  std::vector<Write> unmodeled(const BoundCell& cell) const;

 private:
  /// What a key of Usage::writes changes; empty for nothing.
  DeclKey target_of(const DeclKey& write) const;
  std::map<DeclKey, Location> writes_of(const Usage& usage) const;
  std::map<DeclKey, Write> written_earlier() const;
  void add_to_handlers(const DeclKey& function);

  const Catalog& catalog_;
  std::set<DeclKey> handlers_;
  std::set<DeclKey> given_classes_;     // of the objects that handlers are given
  std::map<DeclKey, DeclKey> lasting_;  // globals, and the fields of those objects and of globals, with their class
  std::set<DeclKey> replaced_;
  std::vector<DeclKey> entries_;   // of other code
  std::set<DeclKey> of_handlers_;  // the functions that they lead to, and `replaced_`
  std::set<DeclKey> callees_;
  std::set<DeclKey> by_handlers_;
  std::set<DeclKey> named_by_handlers_;
  std::map<DeclKey, Write> earlier_;
  bool closed_ = false;
};

}  // namespace riffle::extractor
