#include "interleave/semantics/lookahead.hpp"

#include <algorithm>

namespace riffle::semantics {
namespace {

namespace op = machine::op;

// The loop may be one that only another thread ends. It is left once it has gone this long without a new boundary.
constexpr int kMaxIdleOperations = 64;

}  // namespace

void learn_boundaries_ahead(Semantics& world, machine::LocalId thread, Reader& state) {
  std::map<model::ObjectId, model::Bytes> objects;
  const auto memory = [&](model::ObjectId object) -> model::Bytes& {
    const auto [known, added] = objects.try_emplace(object);
    if (added) known->second = world.slots().contents_of(object, state);
    return known->second;
  };
  std::set<Address>& boundaries = world.refinements().slot_boundaries;
  for (int idle = 0; idle < kMaxIdleOperations; ++idle) {
    if (world.check_budget) world.check_budget();
    const machine::Operation& next = world.machine().pending(thread);
    const auto* read = next.as_if<op::Read>();
    const auto* write = next.as_if<op::Write>();
    if (!next.in_loop || (!read && !write)) return;
    const auto& [address, size, order] = read ? read->target : write->target;
    for (const std::int64_t offset : {address.bits, address.bits + size}) {
      if (boundaries.emplace(address.id, offset).second) idle = 0;
    }
    machine::Answer answer;
    if (write) memory(address.id).write(address.bits, size, write->data);
    if (read) answer.data = memory(address.id).slice(address.bits, size);
    if (std::ranges::any_of(answer.data.pieces(), [](const model::Piece& piece) { return piece.value.symbolic(); }))
      return;
    thread = world.machine().advance(thread, answer);
  }
}

}  // namespace riffle::semantics
