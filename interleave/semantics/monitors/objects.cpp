// By default one object stands for all of its class. This raises `several-objects` where a second one could change a
// verdict, and learns which objects the handlers use.
#include <algorithm>

#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

using model::Reason;
using ObjectKind = model::Object::Kind;

const model::Narrower kTwoPaths{"Objects", Reason::SeveralObjects,
                                "This handler reaches {class} along two paths, which may be two objects, and one is "
                                "modelled. Give their number with "
                                ".objects<N>() or riffle::objects(\"{class}\", n)."};
const model::Narrower kLockOfOneObject{"Objects", Reason::SeveralObjects,
                                       "{cell} is shared by all objects, but guarded only by {mutex}, of which each "
                                       "object has its own. Give the number of "
                                       "objects with riffle::objects."};

void check_path(Action& action, const model::Value& address, model::Criteria criteria) {
  const model::Object& object = action.model.objects[action.world.machine().origin(address.id)];
  if (address.path() == 0 || object.kind != ObjectKind::Assumed) return;
  auto& paths = action.self.paths;
  const auto first = std::ranges::find(paths, address.id, [](const auto& path) { return path.first; });
  if (first == paths.end()) {
    paths.emplace_back(address.id, address.path());
  } else if (first->second != address.path()) {
    action.note(kTwoPaths.gap(object.name, object.name), criteria);
  }
}

/// The object that stands for its whole class and holds this lock, if there is one. A lock that set-up has allocated
/// may belong to any such object.
const model::Object* stand_in_with(Action& action, SlotId lock) {
  const std::vector<model::Object>& objects = action.model.objects;
  const model::ObjectId id = action.slots[lock].address().first;
  const model::Object& object = objects[action.world.machine().origin(id)];
  if (object.kind == ObjectKind::Assumed) return &object;
  if (object.kind != ObjectKind::Made || action.world.machine().maker(id) != Semantics::kSetupThread ||
      std::ranges::count(objects, ObjectKind::Counted, &model::Object::kind) != 0)
    return nullptr;
  const auto owner = std::ranges::find(objects, ObjectKind::Assumed, &model::Object::kind);
  return owner != objects.end() ? &*owner : nullptr;
}

void check_locks(Action& action, const Instance& instance, bool atomic) {
  const spec::Cell::Kind kind = action.model.spec.cells[instance.cell].kind;
  if (instance.live || action.model.objects[instance.object].kind != ObjectKind::Global ||
      kind == spec::Cell::Kind::Calls || kind == spec::Cell::Kind::Store)
    return;
  const std::vector<SlotId> locks = action.world.locks_guarding(action.self, atomic);
  if (locks.empty() || !std::ranges::all_of(locks, [&](SlotId lock) { return stand_in_with(action, lock) != nullptr; }))
    return;
  action.note(kLockOfOneObject.gap(instance.name, action.world.name_of(action.slots[locks[0]].address()))
                  .about(model::GapSubject::of_class(stand_in_with(action, locks[0])->name)),
              action.model.cells[instance.cell].influence);
}

class Objects final : public Monitor {
 public:
  void before_cell_access(Action& action, const DataAccess& access) override {
    for (const int index : access.instances) {
      const Instance& instance = action.instance(index);
      const auto contested = [&](const Instance& one) { return one.object == instance.object && one.contested; };
      if (action.world.refinements().used.insert(instance.object).second &&
          std::ranges::any_of(action.cells.instances(), contested))
        throw Restart{};
      check_path(action, access.target.address, action.model.cells[instance.cell].influence);
      check_locks(action, instance, access.atomic());
    }
  }

  void before_lock(Action& action, const model::Value& mutex) override {
    check_path(action, mutex, model::kScheduling);
  }
};

}  // namespace

std::unique_ptr<Monitor> objects() { return std::make_unique<Objects>(); }

}  // namespace riffle::semantics::monitors
