#include "extractor/policy/lock_wrappers.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>

#include <algorithm>

#include "extractor/policy/library_policy.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

// A class with more fields, or with its lock further down, does a job of its own.
constexpr int kMaxFields = 4;
constexpr int kMaxDepth = 3;

/// The types of the fields and the bases.
std::vector<QualType> parts_of(const RecordDecl& definition) {
  std::vector<QualType> parts;
  for (const FieldDecl* field : definition.fields()) parts.push_back(field->getType());
  if (const auto* derived = dyn_cast<CXXRecordDecl>(&definition)) {
    for (const CXXBaseSpecifier& base : derived->bases()) parts.push_back(base.getType());
  }
  return parts;
}

bool is_lock(const RecordDecl* record) {
  const RecordDecl* newest = record ? record->getMostRecentDecl() : nullptr;
  return record && (family_of(record) == Family::Sync || newest->hasAttr<CapabilityAttr>());
}

/// What an object holds in its own bytes.
struct Contents {
  bool lock = false;
  int numbers = 0;
  bool other = false;
};

void add_contents(QualType type, Contents& contents) {
  const RecordDecl* record = type->getAsRecordDecl();
  const Family family = record ? family_of(record) : Family::None;
  if (is_lock(record)) {
    contents.lock = true;
  } else if (type->isArithmeticType() || type->isEnumeralType() || type->isAtomicType()) {
    ++contents.numbers;
  } else if (record && record->getDefinition() && (family == Family::None || family == Family::Atomic)) {
    for (const QualType part : parts_of(*record->getDefinition())) {
      if (!contents.other) add_contents(part, contents);
    }
  } else {
    contents.other = true;
  }
}

LockWrapper by_fields(QualType type, int depth) {
  if (type->isAtomicType()) return LockWrapper::OfAtomic;
  if (!type->getPointeeType().isNull()) type = type->getPointeeType();
  const RecordDecl* record = type->getAsRecordDecl();
  const Family family = record ? family_of(record) : Family::None;
  if (is_lock(record)) return LockWrapper::Small;
  if (family == Family::Atomic) return LockWrapper::OfAtomic;
  record = record ? record->getDefinition() : nullptr;
  LockWrapper best = LockWrapper::No;
  if (!record || family != Family::None || depth == 0 || std::ranges::distance(record->fields()) > kMaxFields)
    return best;
  for (const QualType part : parts_of(*record)) best = std::max(best, by_fields(part, depth - 1));
  return best;
}

}  // namespace

LockWrapper lock_wrapper(QualType type) {
  Contents contents;
  add_contents(type, contents);
  if (!contents.lock || contents.other || contents.numbers > 1) return by_fields(type, kMaxDepth);
  return contents.numbers == 0 ? LockWrapper::Pure : LockWrapper::WithNumber;
}

}  // namespace riffle::extractor
