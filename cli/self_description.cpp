#include "cli/self_description.hpp"

#include <fmt/format.h>

namespace riffle::cli {
namespace {

std::string replaced(std::string_view text, char special, std::string_view by) {
  std::string out;
  for (const char letter : text) out += letter == special ? by : std::string_view(&letter, 1);
  return out;
}

std::string roff(std::string_view text) { return replaced(text, '-', "\\-"); }

std::string names_of(const std::vector<Synopsis>& commands) {
  std::string names;
  for (const Synopsis& command : commands) names += command.name + ' ';
  return names + "--help --version";
}

std::string switches_of(const Synopsis& command) {
  std::string names;
  for (const Synopsis::Option& option : command.options) names += option.name.starts_with('-') ? option.name + ' ' : "";
  return names + "--help";
}

std::string for_bash(const std::vector<Synopsis>& commands) {
  std::string cases;
  for (const Synopsis& command : commands)
    cases += fmt::format("      {}) words='{}' ;;\n", command.name, switches_of(command));
  return fmt::format(R"(_riffle() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{}'
  elif [[ $current == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _riffle riffle
)",
                     names_of(commands), cases);
}

std::string for_zsh(const std::vector<Synopsis>& commands) {
  std::string cases;
  for (const Synopsis& command : commands)
    cases += fmt::format("    {}) compadd -- {} ;;\n", command.name, switches_of(command));
  return fmt::format(R"(#compdef riffle
if ((CURRENT == 2)); then
  compadd -- {}
elif [[ $PREFIX == -* ]]; then
  case $words[2] in
{}  esac
else
  _files
fi
)",
                     names_of(commands), cases);
}

std::string for_fish(const std::vector<Synopsis>& commands) {
  std::string out;
  for (const Synopsis& command : commands) {
    out += fmt::format("complete -c riffle -f -n __fish_use_subcommand -a {} -d '{}'\n", command.name,
                       replaced(command.description, '\'', "\\'"));
    for (const Synopsis::Option& option : command.options) {
      if (!option.name.starts_with('-')) continue;
      const bool is_long = option.name.starts_with("--");
      out += fmt::format("complete -c riffle -n '__fish_seen_subcommand_from {}' -{} {}{} -d '{}'\n", command.name,
                         is_long ? 'l' : 's', option.name.substr(is_long ? 2 : 1), option.value.empty() ? "" : " -r",
                         replaced(option.description, '\'', "\\'"));
    }
  }
  return out;
}

}  // namespace

std::string manual_page(const std::string& summary, const std::vector<Synopsis>& commands) {
  std::string synopsis;
  std::string sections;
  for (const Synopsis& command : commands) {
    synopsis += fmt::format(".B riffle {}\n", command.name);
    sections += fmt::format(".SS {}\n{}.\n", command.name, roff(command.description));
    for (const Synopsis::Option& option : command.options) {
      if (!option.name.starts_with('-'))
        synopsis += fmt::format(fmt::runtime(option.required ? "\\fI{}\\fR\n" : "[\\fI{}\\fR]\n"), option.name);
      sections += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n\\&{}.\n", roff(option.name), option.value,
                              roff(option.description));
    }
    synopsis += "[\\fIOPTION\\fR...]\n.br\n";
  }
  return fmt::format(R"(.TH RIFFLE 1 "" "riffle {}"
.SH NAME
riffle \- a static interleaving analyzer for C++ handlers
.SH SYNOPSIS
{}.SH DESCRIPTION
{}
Where a command compiles, whatever follows \fB\-\-\fR is passed to the compiler.
.SH COMMANDS
{}.SH EXIT STATUS
.TP
0
The gate passed, or the trace reproduces.
.TP
1
It did not.
.TP
2
Nothing was done; standard error says why.
.SH FILES
.TP
.I $XDG_CACHE_HOME/riffle
The cache, by default under \fI~/.cache\fR. It can be deleted at any time.
)",
                     RIFFLE_VERSION, synopsis, summary, sections);
}

std::string completion_script(const std::string& shell, const std::vector<Synopsis>& commands) {
  return shell == "bash" ? for_bash(commands) : shell == "zsh" ? for_zsh(commands) : for_fish(commands);
}

}  // namespace riffle::cli
