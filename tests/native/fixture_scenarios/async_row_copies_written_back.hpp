#include "properties.hpp"

std::atomic<int> votes;
void SqlClient::select(const char*, int, std::function<void(int)> on_value) {
  native::spawn([on_value] { on_value(votes); });
}
void SqlClient::update(const char*, int, int value, std::function<void()> on_done) {
  native::spawn([value, on_done] {
    votes = value;
    on_done();
  });
}
void SqlClient::update_where(const char*, int, int expected, int value, std::function<void(bool)> on_done) {
  native::spawn([=]() mutable { on_done(votes.compare_exchange_strong(expected, value)); });
}
SqlClient client;

extern "C" void scenario() {
  // A pointer that owns nothing has no count, whose updates would multiply the schedules.
  native::handler(2, [] { cast_vote(std::shared_ptr<SqlClient>(std::shared_ptr<void>(), &client), 1); });
  native::at_end([] { return votes == 2; });
}
