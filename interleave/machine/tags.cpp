#include "interleave/machine/tags.hpp"

#include <algorithm>

namespace riffle::machine {

using model::Bytes;
using model::Value;

std::vector<Tag> tags_in(const Bytes& loan) {
  const auto word = [&](std::int64_t offset) { return loan.slice(offset, 8).whole(8).value_or(Value::unknown()); };
  std::vector<Tag> tags;
  for (std::int64_t at = Loan::kSize; at < kSizeOfLoanWithTags && word(at).pointer(); at += Tag::kSize)
    tags.push_back({word(at), word(at + 8)});
  return tags;
}

bool add_tag(Bytes& loan, const Tag& tag) {
  const std::vector<Tag> tags = tags_in(loan);
  const auto same = std::ranges::find_if(tags, [&](const Tag& one) { return one.address.same(tag.address); });
  const std::int64_t index = same - tags.begin();
  if (index == Tag::kMaxInLoan) return false;
  loan.write(Loan::kSize + index * Tag::kSize, 8, Bytes::of(tag.address, 8));
  loan.write(Loan::kSize + index * Tag::kSize + 8, 8, Bytes::of(tag.expected, 8));
  return true;
}

}  // namespace riffle::machine
