#include "extractor/analysis/place.hpp"

#include <algorithm>
#include <numeric>

namespace riffle::extractor {
namespace {

constexpr std::int64_t kEndOfObject = model::kShadowBase / model::kShadowScale;
constexpr std::int64_t kEndOfShadows = 4 * model::kShadowBase;

std::int64_t last(const model::Offsets& offsets) { return offsets.stride == 0 ? offsets.offset : offsets.end - 1; }
std::int64_t modulo(std::int64_t value, std::int64_t divisor) { return (value % divisor + divisor) % divisor; }

}  // namespace

Place Place::anywhere_in(AbstractObjectId object) { return {object, {-kEndOfObject, 1, kEndOfShadows}}; }

Place Place::moved(std::int64_t distance) const {
  if (offsets.stride == 0) return {object, {offsets.offset + distance, 0, 0}};
  if (offsets.end < kEndOfObject || offsets.offset >= model::kShadowBase)
    return {object, {offsets.offset + distance, offsets.stride, offsets.end + distance}};
  return offsets.stride == 1
             ? *this
             : Place{object, {modulo(offsets.offset + distance, offsets.stride), offsets.stride, offsets.end}};
}

Place Place::indexed(std::int64_t step, std::int64_t count) const {
  if (count == 1 || step == 0) return *this;
  const bool open = offsets.stride != 0 && offsets.end >= kEndOfObject && offsets.offset < model::kShadowBase;
  if (count == 0 || open) return stepped(step);
  return {object, {offsets.offset, std::gcd(offsets.stride, step), last(offsets) + (count - 1) * step + 1}};
}

Place Place::stepped(std::int64_t step) const {
  if (step == 0 || (offsets.stride != 0 && step % offsets.stride == 0)) return *this;
  if (offsets.offset >= model::kShadowBase || offsets.end > kEndOfObject) return anywhere_in(object);
  const std::int64_t stride = std::gcd(offsets.stride, step);
  return {object, {modulo(offsets.offset, stride), stride, kEndOfObject}};
}

Place Place::shadow() const {
  if (offsets.offset < 0 || offsets.offset >= model::kShadowBase || offsets.end > kEndOfObject)
    return anywhere_in(object);
  return {object,
          {model::shadow_of(offsets.offset), offsets.stride * model::kShadowScale,
           offsets.stride == 0 ? 0 : model::shadow_of(last(offsets)) + 1}};
}

std::int64_t Place::open_size() const { return offsets.stride != 0 ? offsets.stride : kEndOfObject; }

bool overlap(const model::Offsets& a, std::int64_t a_size, const model::Offsets& b, std::int64_t b_size) {
  if (a.offset >= last(b) + b_size || b.offset >= last(a) + a_size) return false;
  const std::int64_t period = std::gcd(a.stride, b.stride);
  if (period == 0) return true;
  const std::int64_t distance = modulo(b.offset - a.offset, period);
  return distance < a_size || period - distance < b_size;
}

}  // namespace riffle::extractor
