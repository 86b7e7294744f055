// A project for the tests of scans. It has pthreads for locks, whose header is quick to compile.
#pragma once

#include "tests/support.hpp"

namespace riffle::testing {

/// In src/: `shop::Meter` has a likely race and a possible one, `Tickets` checks and then acts, `Till` is right, and
/// `Vault` hands its lock to `audit`, which has no body.
class ScannedProject : public ::testing::Test {
 protected:
  ScannedProject() {
    scratch_.write("src/lock.hpp", R"(#pragma once
#include <pthread.h>
struct Held {
  explicit Held(pthread_mutex_t& mutex) : mutex_(mutex) { pthread_mutex_lock(&mutex_); }
  ~Held() { pthread_mutex_unlock(&mutex_); }
  pthread_mutex_t& mutex_;
};
#define MUTEX pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER
)");
    scratch_.write("src/meter.cpp", R"(#include "lock.hpp"
namespace shop { class Meter { public:
  void tick() { Held held(mutex_); ++ticks_; }
  int peek() { return ticks_; }
  void rename(int name) { name_ = name; }
 private: MUTEX; int ticks_ = 0, name_ = 0; }; }
)");
    scratch_.write("src/tickets.cpp", R"(#include "lock.hpp"
class Tickets { public:
  int left() { Held held(mutex_); return left_; }
  bool take() { if (left() == 0) return false;
    Held held(mutex_); --left_; return true; }
 private: MUTEX; int left_ = 1; };
)");
    scratch_.write("src/till.cpp", R"(#include "lock.hpp"
class Till { public: void open() { Held held(mutex_); open_ = true; } private: MUTEX; bool open_ = false; };
)");
    scratch_.write("src/vault.cpp", R"(#include "lock.hpp"
void audit(pthread_mutex_t*);
class Vault { public: void fill() { audit(&mutex_); Held held(mutex_); full_ = true; } private: MUTEX; bool full_ = false; };
)");
  }

  Result run(const std::string& script) const { return scratch_.run(script); }
  std::string text(const std::string& name) const { return read_file(scratch_.path() / name); }
  Json json(const std::string& name) const { return Json::parse(text(name)); }
  bool exists(const std::string& name) const { return fs::exists(scratch_.path() / name); }

  /// The artifact, which is also left in scan.json.
  Json scan(const std::string& arguments = "src/*.cpp") const {
    const Result result = run("riffle scan --output scan.json " + arguments);
    EXPECT_LE(result.exit, 1) << result.err;
    const Json artifact = json("scan.json");
    EXPECT_EQ(schema_faults(artifact), "");
    return artifact;
  }

  void expect_refusal(const std::string& command, const std::string& cause) const {
    const Result result = run("riffle " + command);
    EXPECT_EQ(result.exit, 2) << command;
    EXPECT_THAT(result.err, ::testing::HasSubstr(cause)) << command;
  }

  Scratch scratch_;
};

/// For each item of the list, the values of these keys with spaces between them.
inline std::vector<std::string> rows_of(const Json& list, std::initializer_list<const char*> keys) {
  std::vector<std::string> rows;
  for (const Json& item : list) {
    std::string& row = rows.emplace_back();
    for (const char* key : keys)
      row += (row.empty() ? "" : " ") + (item.at(key).is_string() ? item[key].get<std::string>() : item[key].dump());
  }
  return rows;
}

}  // namespace riffle::testing
