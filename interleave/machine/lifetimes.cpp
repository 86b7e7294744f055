#include "interleave/machine/lifetimes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace riffle::machine {

using model::Bytes;
using model::Fault;
using model::LifeEvent;
using model::Value;

namespace {

// Handlers that repeat would otherwise never come back to a state.
const model::Assumed kFewGenerations{
    "Lifetimes",
    "Where handlers repeat, no pointer into this container is kept while it is invalidated and lends again {limit} "
    "times.",
    2};
const model::Assumed kManyGenerations{
    "Lifetimes", "No pointer into this container is kept while it is invalidated and lends again {limit} times.", 64};

const model::Assumed& generations_in(const spec::Declarations& spec) {
  const bool repeats = spec.pool_repeats || std::ranges::any_of(spec.handlers, &spec::Handler::repeats) ||
                       std::ranges::any_of(spec.directives, &spec::Directive::repeats);
  return repeats ? kFewGenerations : kManyGenerations;
}

bool invalidates(LifeEvent event) {
  return event == LifeEvent::Invalidate || event == LifeEvent::MayInvalidate || event == LifeEvent::Rehash;
}

struct UseOf {
  using Result = std::optional<Use>;

  static Use data(const Target& target, int flags) {
    return {target.address, target.size, flags,
            target.order == model::Order::Plain ? Use::Kind::Plain : Use::Kind::Atomic};
  }

  Result operator()(const op::Read& read) const { return data(read.target, 0); }
  Result operator()(const op::Write& write) const { return data(write.target, model::kWrites); }
  Result operator()(const op::Update& update) const { return data(update.target, model::kWrites); }
  Result operator()(const op::CompareExchange& exchange) const { return data(exchange.target, model::kWrites); }
  Result operator()(const op::Touch& touch) const { return data(touch.target, touch.flags); }
  Result operator()(const op::Park& park) const { return Use{park.target.address}; }
  Result operator()(const op::Await& await) const { return Use{await.target.address}; }
  Result operator()(const op::Lend& lend) const { return Use{lend.lender}; }
  Result operator()(const op::Redeem& redeem) const {
    if (!redeem.flags || redeem.lending == model::Lending::InPlace) return Use{redeem.lender};
    const int doubt = redeem.lending == model::Lending::Hidden ? model::kMayNotRace : 0;
    return Use{redeem.lender, 1, *redeem.flags | doubt, Use::Kind::Plain};
  }
  Result operator()(const op::ChangeLife& change) const {
    Value address = change.target.address;
    if (invalidates(change.event)) {
      address.bits += change.from;
      const int doubt = change.event == LifeEvent::MayInvalidate ? model::kMayNotRace : 0;
      return Use{address, change.target.size - change.from, model::kWrites | doubt, Use::Kind::Invalidation};
    }
    const bool dies =
        change.event == LifeEvent::Vacate || change.event == LifeEvent::End || change.event == LifeEvent::Free;
    return dies ? Use{address, change.target.size, model::kWrites, Use::Kind::Death} : Use{address};
  }
  template <class Request>
  Result operator()(const Request& request) const {
    if constexpr (requires { request.mutex; }) return Use{request.mutex};
    if constexpr (requires { request.queue; }) return Use{request.queue};
    return std::nullopt;
  }
};

const char* verb_of(const Operation::Request& request, const Use& use) {
  if (const auto* change = std::get_if<op::ChangeLife>(&request))
    return change->event == LifeEvent::Free                                    ? "freed"
           : use.kind == Use::Kind::Death || change->event == LifeEvent::Dying ? "destroyed"
                                                                               : "used";
  if (std::holds_alternative<op::Lock>(request) || std::holds_alternative<op::TryLock>(request)) return "locked";
  if (std::holds_alternative<op::Unlock>(request)) return "unlocked";
  if (std::holds_alternative<op::Notify>(request)) return "notified";
  if (std::holds_alternative<op::Sleep>(request) || std::holds_alternative<op::Enqueue>(request)) return "waited on";
  return use.kind == Use::Kind::NoAccess ? "used" : use.writes() ? "written" : "read";
}

/// Whether it is about all of an allocation, and so not about the field that happens to lie at its start.
bool concerns_whole(const Operation::Request& request) {
  if (const auto* change = std::get_if<op::ChangeLife>(&request)) return change->event == LifeEvent::Free;
  const auto* redeem = std::get_if<op::Redeem>(&request);
  return redeem && redeem->lending == model::Lending::InPlace && redeem->lender.bits < model::kShadowBase;
}

std::string tell(const Fault& fault, const Operation& operation, const Use& use, const model::Model& model,
                 model::ObjectId origin) {
  const model::Object& object = model.objects[origin];
  const Operation::Request& request = operation.request;
  const std::string& given = model.sites[operation.site].verb;
  const std::string verb = given.empty() ? verb_of(request, use) : given;
  const std::string name =
      concerns_whole(request) ? object.name : model::name_in_source(model, origin, use.address.bits);
  const Location& since = model.sites[fault.since].at;
  const std::string where = since.known() ? " at " + since.str() : "";
  if (fault.kind == Fault::Kind::PastTheEnd) {
    const bool before = std::get<op::Redeem>(request).position < use.address.bits;
    return fmt::format("an element {} of {} is used", before ? "before the start" : "past the end", object.name);
  }
  if (fault.kind == Fault::Kind::Invalidated)
    return fmt::format("a pointer, reference or iterator into {} is used, which became invalid{}", name, where);
  const model::Field* field = model.field_at(origin, use.address.bits).first;
  const bool alone =
      name == object.name || (fault.kind == Fault::Kind::Destroyed && field && fault.size <= field->size);
  return fmt::format("{} is {} after {} {}{}{}", name, verb, alone ? "it" : object.name,
                     fault.kind == Fault::Kind::Freed ? "was freed" : "died", where,
                     object.born_at.known() ? "; it was made at " + object.born_at.str() : "");
}

}  // namespace

Bytes Loan::pack() const {
  Bytes bytes = Bytes::of(pointer, 8);
  bytes.write(8, 8, Bytes::of(lender, 8));
  bytes.write(16, 8, Bytes::of(Value::of(generation << 8 | static_cast<int>(lending)), 8));
  bytes.write(24, 8, Bytes::of(published, 8));
  return bytes;
}

Loan Loan::unpack(const Bytes& bytes) {
  const auto word = [&](std::int64_t offset) { return bytes.slice(offset, 8).whole(8).value_or(Value::unknown()); };
  const std::int64_t terms = word(16).bits;
  return {word(0), word(8), static_cast<int>(terms >> 8), static_cast<model::Lending>(terms & 0xff), word(24)};
}

std::optional<Use> use_of(const Operation::Request& request) { return std::visit(UseOf{}, request); }

LifeOutcome apply(model::Life& life, const Operation& operation, const model::Model& model, model::ObjectId origin) {
  const Operation::Request& request = operation.request;
  const Use use = *use_of(request);
  const model::Assumed& generations = generations_in(model.spec);
  LifeOutcome outcome;
  const auto lend = [&](std::int64_t lender) {
    bool wrapped = false;
    const int generation = life.lend(lender, static_cast<int>(generations.limit), wrapped);
    if (wrapped) outcome.assumption = generations.gap();
    return generation;
  };
  std::optional<Fault> fault;
  if (const auto* change = std::get_if<op::ChangeLife>(&request)) {
    const std::int64_t offset = change->target.address.bits;
    const std::optional<int> before = life.current(offset);
    outcome.answer = -1;
    if (change->event != LifeEvent::Rehash || !change->borrows)
      fault = life.change(change->event, offset, change->target.size, change->from, operation.at);
    if (change->borrows && before && change->from != 0) outcome.answer = *before << 8 | lend(offset);
  } else if (const auto* redeem = std::get_if<op::Redeem>(&request)) {
    fault = life.redeem(use.address.bits, redeem->generation, redeem->position, redeem->flags.has_value());
    if (!fault && redeem->lending != model::Lending::InPlace) fault = life.use(use.address.bits, 1, false);
    if (fault && (redeem->flags.value_or(0) & model::kMayNotUse) != 0) fault->doubtful = true;
    if (!fault && !redeem->flags) outcome.answer = lend(use.address.bits);
  } else if (std::holds_alternative<op::Lend>(request)) {
    outcome.answer = lend(use.address.bits);
  } else {
    const bool open = use.address.offset_unknown() || use.size >= model::kWholeObject;
    fault = life.use(use.address.bits, open ? 1 : use.size, use.writes() && use.kind == Use::Kind::Plain);
  }
  if (!fault) return outcome;
  outcome.since = fault->since;
  outcome.error = {.message = tell(*fault, operation, use, model, origin),
                   .memory_error = true,
                   .doubtful = fault->doubtful || (use.flags & model::kMayNotUse) != 0};
  return outcome;
}

}  // namespace riffle::machine
