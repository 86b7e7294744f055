#pragma once

#include <functional>

namespace CLI {
class App;
}

namespace riffle::cli {

/// Adds `site` and `serve`. If the arguments choose one, parsing sets `chosen` to what runs it and gives the exit code.
void add_site_commands(CLI::App& app, std::function<int()>& chosen);

}  // namespace riffle::cli
