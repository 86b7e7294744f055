#include "interleave/model/outline.hpp"

#include <algorithm>
#include <map>

namespace riffle::model {
namespace {

constexpr std::size_t kMaxCalls = 20'000;

std::vector<std::uint32_t> successors(const Function& function, std::uint32_t pc) {
  const Instruction& instruction = function.code[pc];
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::Throw) return {instruction.targets.begin() + 1, instruction.targets.end()};
  if (!instruction.targets.empty()) return instruction.targets;
  return ends_path(opcode) || pc + 1 == function.code.size() ? std::vector<std::uint32_t>() : std::vector{pc + 1};
}

// Reverse postorder, which has a branch's arms before what follows them.
std::vector<std::uint32_t> program_order(const Function& function) {
  std::vector<std::uint32_t> order;
  std::vector<bool> seen(function.code.size());
  seen[0] = true;
  for (std::vector<std::pair<std::uint32_t, std::vector<std::uint32_t>>> stack{{0, successors(function, 0)}};
       !stack.empty();) {
    auto& [pc, rest] = stack.back();
    if (rest.empty()) {
      order.push_back(pc);
      stack.pop_back();
      continue;
    }
    const std::uint32_t next = rest.back();
    rest.pop_back();
    if (!seen[next]) stack.emplace_back(next, successors(function, next));
    seen[next] = true;
  }
  std::ranges::reverse(order);
  return order;
}

bool is_operation(const Model& model, const Instruction& instruction, bool with_checks = false) {
  const Site& site = model.sites[instruction.site];
  switch (instruction.opcode) {
    // One line of source gives them all one site, so these may have the site of an operation without being it.
    case Opcode::Move:
    case Opcode::Compute:
    case Opcode::Compare:
    case Opcode::CompareReals:
    case Opcode::Convert:
    case Opcode::Select:
    case Opcode::Index:
    case Opcode::Unknown:
    case Opcode::Input:
    case Opcode::Time:
    case Opcode::Elapse:
    case Opcode::Jump:
    case Opcode::Switch:
    case Opcode::Call:
    case Opcode::Return:
    case Opcode::Throw:
    case Opcode::MayThrow:
    case Opcode::Land:
    case Opcode::Round:
    case Opcode::ExitTest:
    case Opcode::Allocate:
    case Opcode::ThreadLocal:
    case Opcode::Gap:
    case Opcode::Pass: return false;
    default: return !site.action.empty() || (with_checks && site.checks.any());
  }
}

/// Inlines every call into one control-flow graph, and then keeps only the nodes that are operations.
class Outliner {
 public:
  explicit Outliner(const Model& model, bool with_checks = false) : model_(model), with_checks_(with_checks) {}

  Outline run(FunctionId entry) && {
    const std::size_t start = add_point();
    expand(entry, {}, start, std::nullopt);
    for (const std::size_t first : operations_after(start)) outline_.operations[first].first = true;
    for (const auto& [point, operation] : operations_) outline_.operations[operation].next = operations_after(point);
    for (const auto& [operation, point] : spawns_) outline_.operations[operation].spawns = operations_after(point);
    return std::move(outline_);
  }

  std::vector<Outline::Operation> operations(FunctionId entry) && {
    expand(entry, {}, add_point(), std::nullopt);
    return std::move(outline_.operations);
  }

 private:
  std::size_t add_point() {
    edges_.emplace_back();
    return edges_.size() - 1;
  }

  void expand(FunctionId id, const Location& caller, std::size_t from, std::optional<std::size_t> back) {
    const Function& function = model_.functions[id];
    if (std::ranges::count(active_, id) != 0 || ++calls_ > kMaxCalls) {
      outline_.complete = outline_.complete && calls_ <= kMaxCalls;
      if (back) edges_[from].push_back(*back);
      return;
    }
    active_.push_back(id);
    const std::size_t base = edges_.size();
    edges_.resize(base + function.code.size());
    edges_[from].push_back(base);
    for (const std::uint32_t pc : program_order(function)) {
      const Instruction& instruction = function.code[pc];
      const Site& site = model_.sites[instruction.site];
      const Location& at = site.user ? site.at : caller;
      std::size_t point = base + pc;
      if (const auto* met = instruction.as_if<payload::Gap>();
          met && model_.gaps[met->gap].effect == Gap::Effect::Spoils) {
        Gap gap = model_.gaps[met->gap];
        gap.at = at;
        outline_.gaps.insert(std::move(gap));
      }
      if (is_operation(model_, instruction, with_checks_)) {
        operations_[point] = outline_.operations.size();
        outline_.operations.push_back({instruction.site, at});
      }
      if (instruction.opcode == Opcode::Spawn || instruction.opcode == Opcode::Post) {
        const std::size_t start = add_point();
        spawns_.emplace_back(outline_.operations.size() - 1, start);
        for (const FunctionId callee : site.callees) expand(callee, at, start, std::nullopt);
      } else if (instruction.opcode == Opcode::Call && !site.callees.empty()) {
        point = add_point();
        for (const FunctionId callee : site.callees) expand(callee, at, base + pc, point);
      }
      const bool memos = instruction.opcode == Opcode::Return ||
                         (instruction.opcode == Opcode::Throw && instruction.targets.size() < 2);
      if (memos && back) edges_[point].push_back(*back);
      for (const std::uint32_t next : successors(function, pc)) edges_[point].push_back(base + next);
    }
    active_.pop_back();
  }

  std::set<std::size_t> operations_after(std::size_t point) const {
    std::set<std::size_t> found;
    std::set<std::size_t> seen;
    for (std::vector<std::size_t> open = edges_[point]; !open.empty();) {
      const std::size_t next = open.back();
      open.pop_back();
      if (const auto operation = operations_.find(next); operation != operations_.end()) {
        found.insert(operation->second);
      } else if (seen.insert(next).second) {
        open.insert(open.end(), edges_[next].begin(), edges_[next].end());
      }
    }
    return found;
  }

  const Model& model_;
  bool with_checks_;
  Outline outline_;
  std::vector<std::vector<std::size_t>> edges_;
  std::map<std::size_t, std::size_t> operations_;  // by point
  std::vector<std::pair<std::size_t, std::size_t>> spawns_;
  std::vector<FunctionId> active_;
  std::size_t calls_ = 0;
};

void number(Model& model, FunctionId id, std::vector<bool>& seen, int& last) {
  if (seen[id]) return;
  seen[id] = true;
  for (const std::uint32_t pc : program_order(model.functions[id])) {
    const Instruction& instruction = model.functions[id].code[pc];
    Site& site = model.sites[instruction.site];
    if (is_operation(model, instruction) && site.op == 0) site.op = ++last;
    for (const FunctionId callee : site.callees) number(model, callee, seen, last);
  }
}

}  // namespace

Outline outline(const Model& model, FunctionId entry, bool with_checks) {
  return Outliner(model, with_checks).run(entry);
}

std::vector<Outline::Operation> operations_of(const Model& model, FunctionId entry) {
  return Outliner(model).operations(entry);
}

void number_operations(Model& model) {
  std::vector<bool> seen(model.functions.size());
  int last = 0;
  for (const std::optional<FunctionId>& handler : model.handlers) {
    if (handler) number(model, *handler, seen, last);
  }
}

}  // namespace riffle::model
