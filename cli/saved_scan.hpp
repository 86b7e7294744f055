// What the subcommands take from a scan: the findings that a name means, and a subject's spec.
#pragma once

#include <filesystem>

#include "verdicts/scan.hpp"

namespace riffle::cli {

struct Chosen {
  const verdicts::Scan::Subject* subject = nullptr;
  std::vector<const verdicts::Scan::Finding*> findings;  // empty if a subject that has none was named
};

/// By subject. The name is a subject's or a tail of it, a card's, or the start of one id. With no name, the likely
/// findings, or else all. Throws InputError for a name that fits nothing or too much.
std::vector<Chosen> choose_findings(const verdicts::Scan& scan, const std::optional<std::string>& name);

/// As a check of the subject's spec would have it, but with the findings as its cards, if there are any.
verdicts::Report report_of(const verdicts::Scan& scan, const Chosen& chosen);

/// The subject's spec, for a file in that folder.
std::string spec_in(const std::filesystem::path& folder, const verdicts::Scan& scan,
                    const verdicts::Scan::Subject& subject);

}  // namespace riffle::cli
