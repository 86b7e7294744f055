// What operations do to a model::Life. The machine applies them to private objects, and the semantics to shared ones.
#pragma once

#include "interleave/machine/operation.hpp"

namespace riffle::machine {

/// A pointer that a library model has lent. It lies in a private object of its own, to which the program's pointer
/// then points, so that it is collected, handed to other threads and published like any other.
struct Loan {
  static constexpr std::int64_t kSize = 32;

  model::Value pointer;
  model::Value lender;
  int generation = 0;
  model::Lending lending = model::Lending::InPlace;
  model::Value published;  // its copy in shared memory, if it has one

  std::int64_t position() const { return lending == model::Lending::InPlace ? pointer.bits : lender.bits; }
  model::Bytes pack() const;
  static Loan unpack(const model::Bytes& bytes);
};

/// The memory that an operation uses.
struct Use {
  enum class Kind : std::uint8_t {
    Plain,
    Atomic,
    Death,
    Invalidation,
    NoAccess,  // it needs the object alive, and cannot race
  };

  model::Value address;
  std::int64_t size = 1;
  int flags = 0;
  Kind kind = Kind::NoAccess;

  bool writes() const { return (flags & model::kWrites) != 0; }
};
std::optional<Use> use_of(const Operation::Request& request);

struct LifeOutcome {
  std::optional<op::Fail> error;
  model::SiteId since = 0;  // of the death or the invalidation that makes it one
  std::optional<model::Gap> assumption;
  std::int64_t answer = 0;
};
/// `origin` is that of the object which the operation uses.
LifeOutcome apply(model::Life& life, const Operation& operation, const model::Model& model, model::ObjectId origin);

}  // namespace riffle::machine
