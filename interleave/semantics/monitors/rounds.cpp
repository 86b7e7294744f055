// A scan's bound on background threads. One that counts or collects something in each round of its loop has no end of
// states. So once a write of such a thread has given one place many values, a run ends where the thread would change
// that place once too often.
#include "interleave/model/approximation.hpp"
#include "interleave/semantics/action.hpp"
#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

const model::Assumed kChangesInScan{
    "Scans", "A thread that keeps counting or collecting here changes that at most {limit} times.", 3};
constexpr std::size_t kManyValues = 8;

class Rounds final : public Monitor {
 public:
  void after_write(Action& action, const DataWrite& write) override {
    const auto changes = [&](SlotId slot) { return write.before.get(slot) != action.state.get(slot); };
    const auto changed = std::ranges::find_if(write.slots, changes);
    if (action.world.identity(action.thread).parent < 0 || changed == write.slots.end()) return;
    const model::SiteId site = action.operation->site;
    std::set<model::SiteId>& counting = action.world.refinements().counting;
    if (counting.contains(site)) return count(action, site);
    std::set<Content>& values = values_[{site, *changed}];
    if (action.get(*changed).known()) values.insert(action.state.get(*changed));
    if (values.size() <= kManyValues) return;
    counting.insert(site);
    throw Restart{};
  }

 private:
  static void count(Action& action, model::SiteId site) {
    const SlotId slot = action.slots.of(SlotKey::Kind::Changes, action.thread, site);
    const std::int64_t changes = action.get(slot).bits + 1;
    action.set(slot, model::Value::of(changes));
    if (changes <= kChangesInScan.limit) return;
    action.note(kChangesInScan.gap());
    action.state.move.halts = action.state.move.progress = true;
  }

  std::map<std::pair<model::SiteId, SlotId>, std::set<Content>> values_;
};

}  // namespace

std::unique_ptr<Monitor> rounds() { return std::make_unique<Rounds>(); }

}  // namespace riffle::semantics::monitors
