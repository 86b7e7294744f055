#include "native/run/trace.hpp"

#include <algorithm>

#include "native/outcome.hpp"
#include "verdicts/story.hpp"

namespace riffle::native {

Trace::Trace(const verdicts::Report& report, const verdicts::Card& card, const spec::Declarations& spec)
    : report_(report), card_(card), spec_(spec), handlers_(report.handlers.size()) {
  for (const Step& step : steps()) {
    const auto found = std::ranges::find(spec.handlers, report.handlers[step.handler], &spec::Handler::name);
    if (found == spec.handlers.end())
      throw CannotRun("the spec no longer has the handler {}. Run riffle check again.", report.handlers[step.handler]);
    handlers_[step.handler] = &*found;
  }
}

std::string Trace::instance(const spec::Handler& handler, int number) const {
  return spec_.pooled(handler) ? fmt::format("request {}", number) : fmt::format("{}[{}]", handler.name(), number);
}

std::string Trace::thread_name(const Step& step) const {
  return (step.task.empty() ? "" : step.task + " of ") + instance(handler(step), step.instance);
}

std::string Trace::describe(const Step& step) const {
  return fmt::format("step {} ({}: {}{})", index_of(step) + 1, report_.label(step), verdicts::action_of(step),
                     step.at.known() ? " at " + step.at.str() : "");
}

}  // namespace riffle::native
