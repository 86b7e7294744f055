// What an optional, a variant or the like holds lives only while its *tag* says so. A loan into such a holder remembers
// the tag, and each use reads it again. So it does not matter which code changes the tag, and the pointer is good again
// once a value of the old type has taken the old one's place ([basic.life]).
#pragma once

#include <vector>

#include "interleave/machine/lifetimes.hpp"

namespace riffle::machine {

struct Tag {
  /// Holders may lie in each other.
  static constexpr int kMaxInLoan = 4;
  static constexpr std::int64_t kSize = 16;

  model::Value address;
  model::Value expected;  // a number, of which the lowest byte counts, or a function

  std::int64_t width() const { return expected.known() ? 1 : 8; }
};

/// A loan's object has its tags behind the Loan.
inline constexpr std::int64_t kSizeOfLoanWithTags = Loan::kSize + Tag::kMaxInLoan * Tag::kSize;

std::vector<Tag> tags_in(const model::Bytes& loan);
/// False if the loan has no room for it.
bool add_tag(model::Bytes& loan, const Tag& tag);

}  // namespace riffle::machine
