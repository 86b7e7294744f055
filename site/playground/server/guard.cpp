#include "site/playground/server/guard.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/RandomNumberGenerator.h>

#include <array>
#include <system_error>

#include "support/digest.hpp"

namespace riffle::site {

Guard::Guard(int port) : port_(port) {
  std::array<std::uint8_t, 16> token{};
  if (const std::error_code error = llvm::getRandomBytes(token.data(), token.size())) throw std::system_error(error);
  prefix_ = fmt::format("/{}/", llvm::toHex(token, /*LowerCase=*/true));
}

// Any other name may be one that a web site has pointed at the loopback address.
bool Guard::is_own_host(const std::string& host) const {
  constexpr int kUnwrittenPort = 80;
  const std::string port = port_ == kUnwrittenPort ? "" : fmt::format(":{}", port_);
  return host == "127.0.0.1" + port || host == "localhost" + port;
}

// Digests, so that the time that it takes says nothing about the token.
bool Guard::has_token(const std::string& path) const {
  return digest_of(path.substr(0, prefix_.size())) == digest_of(prefix_);
}

std::optional<Refusal> Guard::refusal(const httplib::Request& request) const {
  const std::string host = request.get_header_value("Host");
  const bool only_reads = request.method == "GET" || request.method == "HEAD";
  if (!is_own_host(host)) return Refusal{403, "The Host is not the playground's."};
  if ((!only_reads || request.has_header("Origin")) && request.get_header_value("Origin") != "http://" + host)
    return Refusal{403, "The Origin is not the playground's."};
  if (!has_token(request.path)) return Refusal{403, "Open the address that riffle serve printed. It is new each run."};
  if (only_reads) return std::nullopt;

  // The size of a body in chunks, or of a compressed one, is not known until it has been read.
  std::uint64_t size = 0;
  if (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding") ||
      !llvm::to_integer(request.get_header_value("Content-Length"), size, 10))
    return Refusal{411, "A request needs a Content-Length, and no encoding."};
  return std::nullopt;
}

}  // namespace riffle::site
