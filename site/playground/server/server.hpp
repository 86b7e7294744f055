#pragma once

#include <functional>
#include <string>

namespace riffle::site {

/// Serves the playground on the loopback address until SIGINT, SIGTERM or SIGHUP. Port 0 is any free one. `announce` is
/// given the page's address once it can be opened. Throws InputError.
void serve(int port, const std::function<void(const std::string& address)>& announce);

}  // namespace riffle::site
