#include "cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <utility>

#include "cli/output_file.hpp"
#include "support/progress_log.hpp"
#include "verdicts/judge.hpp"
#include "verdicts/text.hpp"

namespace riffle::cli {
namespace {

// What ends sooner shows only its result.
constexpr auto kQuiet = std::chrono::milliseconds(500);
constexpr auto kBetweenUpdates = std::chrono::milliseconds(100);
constexpr auto kBetweenLogLines = std::chrono::seconds(10);

}  // namespace

void StatusLine::show(const std::function<std::string()>& text) {
  static const bool terminal = is_smart_terminal(STDERR_FILENO);
  const Clock::time_point now = Clock::now();
  if (now - start_ < kQuiet || now - last_ < (terminal ? kBetweenUpdates : kBetweenLogLines)) return;
  last_ = now;
  const auto elapsed = std::chrono::duration_cast<std::chrono::seconds>(now - start_);
  std::cerr << (terminal ? fmt::format("\r{} s: {}; Ctrl-C stops\x1b[K", elapsed.count(), task_ + text())
                         : progress_line(elapsed, task_ + text()))
            << std::flush;
  drawn_ = terminal;
}

void StatusLine::erase() {
  if (std::exchange(drawn_, false)) std::cerr << "\r\x1b[K" << std::flush;
}

void Progress::show_violations() {
  // Whether a property also breaks under atomic steps is not known yet. It is broken either way.
  unshown_->atomic_steps = unshown_->capture;
  verdicts::Report report = verdicts::judge(model_, *std::exchange(unshown_, std::nullopt));
  std::erase_if(report.cards, [&](const verdicts::Card& card) {
    return card.verdict != verdicts::Verdict::Violated || !card.gates || !card.trace ||
           !shown_.insert(card.name).second;
  });
  if (report.cards.empty()) return;
  status_.erase();
  (cards_are_printed_ ? std::cout : std::cerr)
      << verdicts::render_early_cards(
             report, is_smart_terminal(cards_are_printed_ ? STDOUT_FILENO : STDERR_FILENO) && colour_is_welcome())
      << std::flush;
}

void Progress::tick(const Exploration& exploration) {
  if (StatusLine::Clock::now() - start_ < kQuiet) return;
  if (unshown_) show_violations();
  status_.show([&] { return fmt::format("searching, with {} states so far", exploration.states); });
}

}  // namespace riffle::cli
