#include "verdicts/model_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interleave/model/outline.hpp"
#include "verdicts/assumptions.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::verdicts {
namespace {

using Names = std::vector<std::string>;

Json to_json(const model::Gap& gap) {
  Json json{{"code", model::code_of(gap.reason)}, {"message", gap.message}};
  if (gap.at.known()) json["at"] = verdicts::to_json(gap.at);
  return json;
}

Location location_of(const Json& item) {
  return item.contains("at") ? Location{item["at"]["file"], item["at"]["line"], item["at"]["column"]} : Location{};
}

std::string action_of(const Json& operation) {
  const Names cells = operation["cells"];
  return fmt::format("{}{}{}", operation["primitive"].get<std::string>(), cells.empty() ? "" : " ",
                     fmt::join(cells, " or "));
}

std::string dot_string(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text, true)) {
    escaped += letter == '\n'                    ? "\\n"
               : letter == '&'                   ? "&amp;"
               : letter == '"' || letter == '\\' ? std::string{'\\', letter}
                                                 : std::string{letter};
  }
  return '"' + escaped + '"';
}

}  // namespace

Json describe_model(const model::Model& model) {
  Json json{{"spec", model.spec.name},
            {"handlers", Json::array()},
            {"tracked", Json::array()},
            {"assumptions", model.assumptions},
            {"gaps", Json::array()}};
  std::set<model::Gap> gaps(model.standing_gaps.begin(), model.standing_gaps.end());
  std::set<std::string> tracked;
  for (std::size_t index = 0; const spec::Handler& handler : model.spec.handlers) {
    const std::optional<model::FunctionId> entry = model.handlers[index++];
    const model::Outline outline = entry ? model::outline(model, *entry) : model::Outline{};
    Json described{
        {"name", handler.name()},     {"defined", entry.has_value()}, {"instances", model.spec.instances(handler)},
        {"repeats", handler.repeats}, {"after", Json::array()},       {"complete", outline.complete},
        {"operations", Json::array()}};
    for (const int earlier : handler.after) described["after"].push_back(model.spec.handlers[earlier].name());
    for (const model::Outline::Operation& operation : outline.operations) {
      const model::Site& site = model.sites[operation.site];
      Json one{{"op", site.op},          {"primitive", site.action},
               {"cells", site.subjects}, {"first", operation.first},
               {"next", operation.next}, {"spawns", operation.spawns}};
      if (operation.at.known()) one["at"] = verdicts::to_json(operation.at);
      described["operations"].push_back(std::move(one));
      tracked.insert(site.subjects.begin(), site.subjects.end());
    }
    gaps.insert(outline.gaps.begin(), outline.gaps.end());
    json["handlers"].push_back(std::move(described));
  }
  for (const spec::Cell& cell : model.spec.cells) {
    json["tracked"].push_back({{"name", cell.name}, {"declared", true}});
    tracked.erase(cell.name);
  }
  for (const std::string& name : tracked) json["tracked"].push_back({{"name", name}, {"declared", false}});
  for (const model::Gap& gap : gaps) json["gaps"].push_back(to_json(gap));
  return json;
}

std::string render_model_text(const Json& description) {
  SourceLines sources;
  std::string out;
  const auto line = [&](const std::string& text) { out += printable(text) + '\n'; };
  for (const Json& handler : description["handlers"]) {
    const Names after = handler["after"];
    const Json& operations = handler["operations"];
    line(fmt::format("handler {}{}{}{}{}", handler["name"].get<std::string>(),
                     handler["instances"] == 0 ? "" : fmt::format(" x{}", handler["instances"].get<int>()),
                     handler["repeats"] ? ", repeating" : "",
                     after.empty() ? "" : fmt::format(", after {}", fmt::join(after, " and ")),
                     !handler["defined"]   ? ": not defined"
                     : operations.empty()  ? ": touches no tracked state"
                     : handler["complete"] ? ""
                                           : " (too long to show whole)"));
    const auto numbers = [&](const Json& indexes) {
      Names all;
      for (const std::size_t other : indexes) all.push_back(fmt::format("#{}", operations[other]["op"].get<int>()));
      return fmt::format("{}", fmt::join(all, " or "));
    };
    for (const Json& operation : operations) {
      line(fmt::format("  #{:<3} {}{}{}", operation["op"].get<int>(), action_of(operation),
                       operation["spawns"].empty() ? "" : " starting at " + numbers(operation["spawns"]),
                       operation["next"].empty() ? "" : ", then " + numbers(operation["next"])));
      if (const Location at = location_of(operation); at.known())
        line(fmt::format("         {}  {}", at.str(), sources.at(at)));
    }
    line("");
  }
  for (const Json& state : description["tracked"])
    line(fmt::format("tracked: {}{}", state["name"].get<std::string>(), state["declared"] ? " (declared)" : ""));
  for (const std::string& assumption : grouped_assumptions(description["assumptions"])) line("assumed: " + assumption);
  for (const Json& gap : description["gaps"]) {
    const Location at = location_of(gap);
    line(fmt::format("gap: {}{}: {}", gap["code"].get<std::string>(), at.known() ? " at " + at.str() : "",
                     gap["message"].get<std::string>()));
  }
  return out;
}

std::string render_model_dot(const Json& description) {
  std::string out = fmt::format("digraph {} {{\n  compound=true;\n  node [shape=box];\n",
                                dot_string(description["spec"].get<std::string>()));
  const Json& handlers = description["handlers"];
  for (std::size_t handler = 0; handler < handlers.size(); ++handler) {
    out += fmt::format("  subgraph cluster_{0} {{\n    label={1};\n    start_{0} [shape=point];\n", handler,
                       dot_string(handlers[handler]["name"].get<std::string>()));
    for (std::size_t index = 0; const Json& operation : handlers[handler]["operations"]) {
      const Location at = location_of(operation);
      out += fmt::format("    op_{}_{} [label={}];\n", handler, index,
                         dot_string(fmt::format("#{} {}\n{}", operation["op"].get<int>(), action_of(operation),
                                                at.known() ? at.str() : "")));
      if (operation["first"]) out += fmt::format("    start_{0} -> op_{0}_{1};\n", handler, index);
      for (const std::size_t next : operation["next"])
        out += fmt::format("    op_{0}_{1} -> op_{0}_{2};\n", handler, index, next);
      for (const std::size_t next : operation["spawns"])
        out += fmt::format("    op_{0}_{1} -> op_{0}_{2} [style=dashed, label=spawns];\n", handler, index, next);
      ++index;
    }
    out += "  }\n";
  }
  for (std::size_t later = 0; later < handlers.size(); ++later) {
    for (std::size_t earlier = 0; earlier < handlers.size(); ++earlier) {
      if (std::ranges::count(handlers[later]["after"], handlers[earlier]["name"]) == 0) continue;
      out += fmt::format("  start_{0} -> start_{1} [ltail=cluster_{0}, style=dashed, label=before];\n", earlier, later);
    }
  }
  return out + "}\n";
}

}  // namespace riffle::verdicts
