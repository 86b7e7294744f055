#include "properties.hpp"

std::function<int(const web::Request&)> charge;
void web::Router::post(const std::string&, std::function<int(const Request&)> route) { charge = std::move(route); }
std::optional<std::string> web::json_field(const std::string& body, const char*) { return body; }
void web::log(const std::string&) {}
void close_relay(const std::string&) {}
Depot depot;

extern "C" void scenario() {
  web::Router router;
  depot.mount(router);
  native::spawn([] { charge({"north"}); });
  native::spawn([] { charge({"south"}); });
  native::at_end([] { return depot.chargers_.size() <= 1; });
}
