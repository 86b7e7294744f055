// By default one object stands for all of its class. This notes `several-objects` where more of them could change a
// verdict, with how many it would take, and learns which objects the handlers use.
#include <algorithm>

#include "interleave/machine/distinct_uses.hpp"
#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

using model::Reason;
using ObjectKind = model::Object::Kind;

const model::Narrower kSeveralPaths{
    "Objects", Reason::SeveralObjects,
    "This handler reaches {class} along more paths than there are objects in the model, and riffle itself goes up to "
    "{limit}. Give their number with .objects<N>() or riffle::objects(\"{class}\", n).",
    model::kMaxRaised};
const model::Narrower kLockOfOneObject{"Objects", Reason::SeveralObjects,
                                       "{cell} is shared by all objects, but guarded only by {mutex}, of which each "
                                       "object has its own. Give the number of "
                                       "objects with riffle::objects."};

void check_path(Action& action, const model::Value& address, model::Criteria criteria) {
  const std::vector<model::Object>& objects = action.model.objects;
  const model::Object& object = objects[action.world.machine().origin(address.id)];
  if (address.path() == 0 || object.kind != ObjectKind::Assumed) return;
  // The objects of a class with subclasses are made one by one, so the first that has its name stands for the class.
  const auto first = std::ranges::find_if(
      objects, [&](const model::Object& other) { return other.kind == object.kind && other.name == object.name; });
  const auto kind = static_cast<model::ObjectId>(first - objects.begin());
  machine::add_use(action.self.paths, kind, address.path());
  std::ranges::sort(action.self.paths);
  if (const int used = machine::count_with(action.self.paths, kind, {}); used > object.peers)
    action.note(kSeveralPaths.gap(object.name, object.name).needing({.objects = used}), criteria);
}

bool stands_alone(const model::Object& object) { return object.kind == ObjectKind::Assumed && object.peers == 1; }

/// The objects that each stand for their whole class, and may hold this lock. One that set-up has allocated may belong
/// to any such object.
std::vector<const model::Object*> stand_ins_with(Action& action, SlotId lock) {
  const std::vector<model::Object>& objects = action.model.objects;
  const model::ObjectId id = action.slots[lock].address().first;
  const model::Object& object = objects[action.world.machine().origin(id)];
  if (stands_alone(object)) return {&object};
  if (object.kind != ObjectKind::Made || action.world.machine().maker(id) != Semantics::kSetupThread ||
      std::ranges::count(objects, ObjectKind::Counted, &model::Object::kind) != 0)
    return {};
  std::vector<const model::Object*> owners;
  for (const model::Object& owner : objects) {
    if (stands_alone(owner)) owners.push_back(&owner);
  }
  return owners;
}

void check_locks(Action& action, const Instance& instance, bool atomic) {
  const spec::Cell::Kind kind = action.model.spec.cells[instance.cell].kind;
  if (instance.live || action.model.objects[instance.object].kind != ObjectKind::Global ||
      kind == spec::Cell::Kind::Calls || kind == spec::Cell::Kind::Store)
    return;
  const std::vector<SlotId> locks = action.world.locks_guarding(action.self, atomic);
  if (std::ranges::any_of(locks, [&](SlotId lock) { return stand_ins_with(action, lock).empty(); })) return;
  for (const SlotId lock : locks) {
    for (const model::Object* owner : stand_ins_with(action, lock)) {
      action.note(kLockOfOneObject.gap(instance.name, action.world.name_of(action.slots[lock].address()))
                      .about(model::GapSubject::of_class(owner->name))
                      .needing({.objects = 2}),
                  action.model.cells[instance.cell].influence);
    }
  }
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
