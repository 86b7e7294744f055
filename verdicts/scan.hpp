// What a scan has found, ready for any rendering. Its artifact holds all of it.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

struct Scan {
  struct Subject {
    std::string name;
    Location at;
    std::vector<std::string> entries;
    std::string spec;  // as `--specs` writes it
    Report report;     // the artifact keeps its name, counts of objects, assumptions and cards
  };

  struct Finding {
    std::string id;
    std::string subject;
    std::string doubt;  // why it is only `possible`
    bool known = false;
    Card card;
    std::vector<std::string> handlers;  // as its steps number them

    bool is_likely() const { return doubt.empty(); }
    const char* confidence() const { return is_likely() ? "likely" : "possible"; }
    /// With this card alone, for the renderings of a check.
    Report as_report() const { return {.spec = subject, .handlers = handlers, .cards = {card}}; }
  };

  struct Skipped {
    std::string path;
    std::string message;

    bool operator==(const Skipped&) const = default;
  };

  /// From 1.
  struct Shard {
    std::uint64_t index = 1;
    std::uint64_t count = 1;
  };

  std::vector<Subject> subjects;
  std::vector<Finding> findings;
  std::vector<Skipped> skipped;

  Command command;  // its spec is that of `--facts`
  std::string only;
  bool require_all = false;
  Limits limits;
  std::optional<Shard> shard;
  std::map<std::string, std::string> inputs;
  std::map<std::string, std::string> build_inputs;
  std::set<std::string> absent;

  /// Takes the subjects and findings of a scan of other subjects.
  void add(Scan&& other);
  /// Sorts, and keeps one finding of each id, in a way that does not depend on the order in which they were added.
  void settle();
  /// Why it does not pass the gate; empty if it does.
  std::vector<std::string> failures() const;
  std::int64_t inconclusive_cards() const;
  /// There are subjects, all of their cards hold, and no unit is skipped.
  bool is_all_proved() const;
  /// Those that the baseline has come last.
  std::vector<const Finding*> new_findings_first() const;
  /// Null if there is none.
  const Subject* subject(std::string_view name) const;
};

/// `proved`, `faulty` or `not covered`.
std::string_view standing_of(const Scan::Subject& subject);

}  // namespace riffle::verdicts
