#include "properties.hpp"

constexpr int kAbsent = -1;
std::atomic<int> row{kAbsent};
std::atomic<int> welcomes;
struct Profiles : ProfileRepository {
  std::optional<Plan> find(const std::string&) override {
    const int plan = row;
    return plan == kAbsent ? std::nullopt : std::optional(static_cast<Plan>(plan));
  }
  void put(const std::string&, Plan plan) override { row = static_cast<int>(plan); }
  bool put_if(const std::string&, std::optional<Plan> expected, Plan plan) override {
    int old = expected ? static_cast<int>(*expected) : kAbsent;
    return row.compare_exchange_strong(old, static_cast<int>(plan));
  }
};
void Mailer::send_welcome(const std::string&) { ++welcomes; }
Mailer mailer;
Onboarding onboarding(std::make_shared<Profiles>(), mailer);

extern "C" void scenario() {
  native::handler(2, [] { onboarding.on_login("ann"); });
  native::at_end([] { return welcomes == 1; });
}
