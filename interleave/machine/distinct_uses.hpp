// How many keys of one kind of map, or paths to objects of one class, a thread has used. That is how many the model
// needs, if each is to be free to differ from all the others.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "interleave/model/model.hpp"

namespace riffle::machine {

template <class Use>
using Uses = std::vector<std::pair<model::ObjectId, Use>>;

/// How many there are with these too. It stops one past the most that riffle raises a count to.
template <class Use>
int count_with(const Uses<Use>& uses, model::ObjectId kind, std::initializer_list<Use> more) {
  const auto known = std::ranges::count(uses, kind, &Uses<Use>::value_type::first);
  const auto added =
      std::ranges::count_if(more, [&](const Use& use) { return std::ranges::count(uses, std::pair(kind, use)) == 0; });
  return std::min(static_cast<int>(known + added), model::kMaxRaised + 1);
}

template <class Use>
void add_use(Uses<Use>& uses, model::ObjectId kind, const Use& use) {
  if (count_with(uses, kind, {use}) > count_with(uses, kind, {})) uses.emplace_back(kind, use);
}

}  // namespace riffle::machine
