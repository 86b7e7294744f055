#include "spec/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace riffle::spec {
namespace {

bool in_identifier(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// Between stars, the earliest place for a piece leaves the most for the rest.
bool matches(std::string_view pattern, std::string_view text) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  for (; star != std::string_view::npos; star = pattern.find('*')) {
    const std::size_t found = text.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return text.ends_with(pattern);
}

/// Where the keyword starts, after which brackets are part of the name; else the end.
std::size_t operator_in(std::string_view name) {
  constexpr std::string_view kKeyword = "operator";
  for (std::size_t at = 0; (at = name.find(kKeyword, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + kKeyword.size();
    if ((at == 0 || name[at - 1] == ':') && (end == name.size() || !in_identifier(name[end]))) return at;
  }
  return name.size();
}

template <class Test>
bool any_tail(std::string_view qualified, Test test) {
  for (;;) {
    if (test(qualified)) return true;
    const std::size_t scope = qualified.find("::");
    if (scope == std::string_view::npos) return false;
    qualified.remove_prefix(scope + 2);
  }
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos;) {
    const std::size_t end = at + from.size();
    const bool is_whole = !in_identifier(from.back()) || end == text.size() || !in_identifier(text[end]);
    if (is_whole) text.replace(at, from.size(), to);
    at += is_whole ? to.size() : 1;
  }
}

/// Clang spells a string, and a class with no name, in one way in a type and in another in a function's name. The
/// members of an anonymous struct or union are those of the class around it.
std::string in_one_spelling(std::string_view name) {
  std::string text(name);
  if (text.find('<') != std::string::npos || text.starts_with("std::")) {
    replace_all(text, "> >", ">>");
    replace_all(text, "std::string", "std::basic_string<char>");
    replace_all(text, "std::string_view", "std::basic_string_view<char>");
  }
  if (text.find('(') == std::string::npos) return text;
  replace_all(text, "(anonymous)::", "");
  for (const std::string_view kind : {"struct", "class", "union"}) {
    replace_all(text, fmt::format("(anonymous {})", kind), "(unnamed)");
    replace_all(text, fmt::format("(unnamed {})", kind), "(unnamed)");
  }
  return text;
}

bool names_as_spelled(std::string_view written, std::string_view qualified) {
  std::string bare;
  if (qualified.find('<') != std::string_view::npos && written.find('<') == std::string_view::npos) {
    qualified = bare = without_template_arguments(qualified);
  }
  if (written.starts_with("::")) return matches(written.substr(2), qualified);
  return any_tail(qualified, [&](std::string_view tail) { return matches(written, tail); });
}

std::string compact(std::string_view parameters) {
  std::string text;
  std::size_t word = 0;
  for (const char letter : parameters) {
    if (letter == ':') {
      text.resize(word);
    } else if (letter != ' ') {
      text += letter;
    }
    if (!in_identifier(letter)) word = text.size();
  }
  replace_all(text, "basic_string<char>", "string");
  replace_all(text, "basic_string_view<char>", "string_view");
  return text == "(void)" ? "()" : text;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at <= to.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string without_template_arguments(std::string_view name) {
  const std::size_t operator_at = operator_in(name);
  std::string bare;
  int depth = 0;
  for (const char letter : name.substr(0, operator_at)) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) bare += letter;
    depth -= letter == '>' ? 1 : 0;
  }
  return bare.append(name.substr(operator_at));
}

bool names(std::string_view written, std::string_view qualified) {
  if (names_as_spelled(written, qualified)) return true;
  const bool may_differ = written.find_first_of("<(") != std::string_view::npos || written.starts_with("std::string") ||
                          qualified.find('(') != std::string_view::npos;
  return may_differ && names_as_spelled(in_one_spelling(written), in_one_spelling(qualified));
}

FunctionName split_parameters(std::string_view written) {
  const std::size_t operator_at = operator_in(written);
  // Brackets that a scope follows are part of the name: those of a class with no name, or of the function around one.
  std::size_t open = operator_at;
  for (std::size_t at = 0, depth = 0; at < operator_at; ++at) {
    if (depth == 0 && written[at] == '(') open = std::min(open, at);
    if (depth == 0 && written[at] == ':') open = operator_at;
    depth += written[at] == '<' || written[at] == '(' ? 1 : 0;
    depth -= depth > 0 && (written[at] == '>' || written[at] == ')') ? 1 : 0;
  }
  if (constexpr std::string_view kCall = "operator()"; open == operator_at)
    open = std::min(written.find('(', open + (written.substr(open).starts_with(kCall) ? kCall.size() : 0)),
                    written.size());
  return {written.substr(0, open), written.substr(open)};
}

bool same_parameters(std::string_view written, std::string_view declared) {
  const std::string wanted = compact(written);
  const std::string found = compact(declared);
  return wanted == found || wanted + "const" == found;
}

std::string suggestion(std::string_view written, std::span<const std::string> candidates) {
  std::size_t best = written.size() / 3 + 2;
  const std::string* nearest = nullptr;
  for (const std::string& candidate : candidates) {
    any_tail(candidate, [&](std::string_view tail) {
      if (const std::size_t distance = edit_distance(written, tail); distance < best) {
        best = distance;
        nearest = &candidate;
      }
      return false;
    });
  }
  return nearest ? fmt::format(" Did you mean '{}'?", *nearest) : "";
}

}  // namespace riffle::spec
