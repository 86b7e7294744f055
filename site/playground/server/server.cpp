#include "site/playground/server/server.hpp"

#include <httplib.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "site/assets.hpp"
#include "site/playground/server/guard.hpp"
#include "site/playground/server/limits.hpp"
#include "site/playground/server/workspace.hpp"
#include "support/error.hpp"

namespace riffle::site {
namespace {

using httplib::Request;
using httplib::Response;
using Json = nlohmann::json;

constexpr const char* kLoopback = "127.0.0.1";

// httplib compresses the types that it knows by their exact names, which on loopback only takes time.
void answer(Response& response, int status, const Json& body) {
  response.status = status;
  response.set_content(body.dump(-1, ' ', false, Json::error_handler_t::replace), "application/json; charset=utf-8");
}

void add_asset(httplib::Server& server, const std::string& path, std::string_view name, const char* type) {
  server.Get(path, [text = asset(name), type](const Request&, Response& response) {
    response.set_content_provider(text.size(), type, [text](std::size_t from, std::size_t size, auto& sink) {
      return from <= text.size() && sink.write(text.data() + from, std::min(size, text.size() - from));
    });
  });
}

void add_routes(httplib::Server& server, const std::string& prefix, Workspace& workspace) {
  add_asset(server, prefix, "playground.html", "text/html; charset=utf-8");
  for (const char* name : {"page.css", "palette.css", "playground.css"})
    add_asset(server, prefix + name, name, "text/css");
  for (const char* name : {"riffle-cards.js", "playground.js"})
    add_asset(server, prefix + name, name, "text/javascript");
  server.Post(prefix + "check", [&workspace](const Request& request, Response& response) {
    const Json files = Json::parse(request.body, nullptr, /*allow_exceptions=*/false);
    const auto is_given = [&](const char* name) { return files.contains(name) && files[name].is_string(); };
    if (files.size() != kPlaygroundFiles.size() || !std::ranges::all_of(kPlaygroundFiles, is_given))
      return answer(response, 400, {{"error", "A check needs the text of each editor, by its file's name."}});
    std::uint64_t number = 0;
    if (request.has_param("number") && !llvm::to_integer(request.get_param_value("number"), number, 10))
      return answer(response, 400, {{"error", "A check's number must be a whole number."}});
    try {
      answer(response, 200, workspace.check(files, number));
    } catch (const std::exception& error) {
      answer(response, 500, {{"error", error.what()}});
    }
  });
}

void add_protection(httplib::Server& server, const Guard& guard) {
  server.set_pre_routing_handler([&guard](const Request& request, Response& response) {
    const std::optional<Refusal> refusal = guard.refusal(request);
    if (!refusal) return httplib::Server::HandlerResponse::Unhandled;
    answer(response, refusal->status, {{"error", refusal->message}});
    return httplib::Server::HandlerResponse::Handled;
  });
  server.set_payload_max_length(kMaxRequestBytes);
  // Or the unread body of a refused request would be taken for the next request.
  server.set_keep_alive_max_count(1);
  server.set_keep_alive_timeout(1);
  // CodeMirror writes its styles into the page.
  server.set_default_headers({{"Content-Security-Policy",
                               "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; "
                               "form-action 'none'; frame-ancestors 'none'"},
                              {"Referrer-Policy", "same-origin"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"Cache-Control", "no-store"}});
}

int listen_on(httplib::Server& server, int port) {
  // The default, SO_REUSEPORT, would let a second server share the port.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_tcp_nodelay(true);
  const int bound = port == 0 ? server.bind_to_any_port(kLoopback) : server.bind_to_port(kLoopback, port) ? port : -1;
  if (bound < 0) throw InputError("cannot listen on {}:{}. Without --port, riffle picks a free one.", kLoopback, port);
  return bound;
}

sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void run_until(const sigset_t& signals, httplib::Server& server) {
  std::atomic<bool> ended = false;
  const std::jthread listener([&] {
    server.listen_after_bind();
    ended = true;
    kill(getpid(), SIGTERM);
  });
  int signal = 0;
  sigwait(&signals, &signal);
  // A server that has not started yet ignores stop().
  while (!ended && !server.is_running()) std::this_thread::yield();
  server.stop();
}

}  // namespace

void serve(int port, const std::function<void(const std::string&)>& announce) {
  const sigset_t signals = block_stop_signals();
  Workspace workspace;
  httplib::Server server;
  const int bound = listen_on(server, port);
  const Guard guard(bound);
  add_protection(server, guard);
  add_routes(server, guard.prefix(), workspace);
  announce(fmt::format("http://{}:{}{}", kLoopback, bound, guard.prefix()));
  run_until(signals, server);
}

}  // namespace riffle::site
