#include "cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <utility>

#include "cli/output_file.hpp"
#include "verdicts/judge.hpp"
#include "verdicts/text.hpp"

namespace riffle::cli {
namespace {

// A search that ends sooner shows only its cards.
constexpr auto kQuiet = std::chrono::milliseconds(500);
constexpr auto kBetweenUpdates = std::chrono::milliseconds(100);

}  // namespace

void Progress::erase_line() {
  if (std::exchange(line_drawn_, false)) std::cerr << "\r\x1b[K" << std::flush;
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
  erase_line();
  (cards_are_printed_ ? std::cout : std::cerr)
      << verdicts::render_early_cards(
             report, is_smart_terminal(cards_are_printed_ ? STDOUT_FILENO : STDERR_FILENO) && colour_is_welcome())
      << std::flush;
}

void Progress::tick(const Exploration& exploration) {
  const Clock::time_point now = Clock::now();
  if (now - start_ < kQuiet || now - last_ < kBetweenUpdates) return;
  last_ = now;
  if (unshown_) show_violations();
  if (!is_smart_terminal(STDERR_FILENO)) return;
  std::cerr << fmt::format("\r{} states, {} s; Ctrl-C stops the search\x1b[K", exploration.states,
                           std::chrono::duration_cast<std::chrono::seconds>(now - start_).count())
            << std::flush;
  line_drawn_ = true;
}

}  // namespace riffle::cli
