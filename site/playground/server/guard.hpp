#pragma once

#include <httplib.h>

#include <optional>
#include <string>

namespace riffle::site {

struct Refusal {
  int status;
  std::string message;
};

/// Decides from a request's head, before its body is read, whether it comes from the playground's own page.
class Guard {
 public:
  /// Draws a new token.
  explicit Guard(int port);

  /// "/TOKEN/": every address starts with it.
  const std::string& prefix() const { return prefix_; }
  std::optional<Refusal> refusal(const httplib::Request& request) const;

 private:
  bool is_own_host(const std::string& host) const;
  bool has_token(const std::string& path) const;

  int port_;
  std::string prefix_;
};

}  // namespace riffle::site
