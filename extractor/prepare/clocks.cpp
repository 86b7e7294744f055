#include "extractor/prepare/clocks.hpp"

#include <array>
#include <limits>

#include "extractor/library/primitives.hpp"
#include "extractor/prepare/stubs.hpp"

namespace riffle::extractor {
namespace {

using llvm::Value;
using model::Clock;

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr std::int64_t kMicrosecond = 1000;
// As in Linux.
constexpr std::array<std::pair<int, Clock>, 6> kClocksById{{{0, Clock::Wall},
                                                            {1, Clock::Steady},
                                                            {4, Clock::Raw},
                                                            {5, Clock::CoarseWall},
                                                            {6, Clock::CoarseSteady},
                                                            {7, Clock::Boot}}};
constexpr int kTimeUtc = 1;

Value* read_clock(Builder& builder, Clock clock, const Function& reader) {
  Value* reading = builder.unknown(builder.getInt64Ty(),
                                   {.name = shown_name(reader),
                                    .domain = model::Domain::between(0, std::numeric_limits<std::int64_t>::max()),
                                    .provenance = model::Provenance::Input,
                                    .clock = clock});
  set_text(*llvm::cast<llvm::Instruction>(reading), kClockMetadata, std::to_string(static_cast<int>(clock)));
  return reading;
}

/// Fills a timespec, or with another `unit` a timeval.
void store_reading(Builder& builder, Value* reading, Value* address, std::int64_t unit) {
  Value* second = builder.getInt64(kSecond);
  builder.unseen_store(builder.CreateSDiv(reading, second), address);
  builder.unseen_store(builder.CreateSDiv(builder.CreateSRem(reading, second), builder.getInt64(unit)),
                       builder.at(address, 8));
}

/// Null unless the function sleeps.
Value* nanoseconds_slept(Builder& builder, llvm::Function& stub, llvm::StringRef name) {
  llvm::Type* word = builder.getInt64Ty();
  const auto times = [&](Value* count, std::int64_t unit) {
    return builder.CreateMul(builder.CreateZExt(count, word), builder.getInt64(unit));
  };
  if (name == "sleep") return times(stub.getArg(0), kSecond);
  if (name == "usleep") return times(stub.getArg(0), kMicrosecond);
  if (name != "nanosleep") return nullptr;
  return builder.CreateAdd(times(builder.CreateLoad(word, stub.getArg(0)), kSecond),
                           builder.CreateLoad(word, builder.at(stub.getArg(0), 8)));
}

}  // namespace

bool write_clock_function(Synthesizer& synthesizer, Builder& builder, llvm::Function& stub, const Function& described) {
  if (described.user || !described.has_signature) return false;
  const std::string& name = described.name;
  if (name == "std::chrono::steady_clock::now" || name == "std::chrono::system_clock::now") {
    // libc++'s wall clock counts microseconds.
    const bool steady = name == "std::chrono::steady_clock::now";
    Value* reading = read_clock(builder, steady ? Clock::Steady : Clock::Wall, described);
    const bool coarse = !steady && stub.getName().starts_with("_ZNSt3__1");
    builder.CreateRet(coarse ? builder.CreateSDiv(reading, builder.getInt64(kMicrosecond)) : reading);
    return true;
  }
  if (name == "__riffle::steady_now" || name == "__riffle::wall_now") {
    builder.CreateRet(read_clock(builder, name == "__riffle::steady_now" ? Clock::Steady : Clock::Wall, described));
    return true;
  }
  if (name == "time") {
    Value* reading = read_clock(builder, Clock::WallSeconds, described);
    builder.when(builder.is_object(stub.getArg(0)), [&] { builder.unseen_store(reading, stub.getArg(0)); });
    builder.CreateRet(reading);
    return true;
  }
  if (name == "gettimeofday") {
    builder.when(builder.is_object(stub.getArg(0)), [&] {
      store_reading(builder, read_clock(builder, Clock::Wall, described), stub.getArg(0), kMicrosecond);
    });
  } else if (name == "clock_gettime") {
    for (const auto& [id, clock] : kClocksById) {
      builder.when(builder.CreateICmpEQ(stub.getArg(0), builder.getInt32(id)),
                   [&] { store_reading(builder, read_clock(builder, clock, described), stub.getArg(1), 1); });
    }
  } else if (name == "timespec_get") {
    builder.when(builder.CreateICmpEQ(stub.getArg(1), builder.getInt32(kTimeUtc)),
                 [&] { store_reading(builder, read_clock(builder, Clock::Wall, described), stub.getArg(0), 1); });
  } else if (Value* span = nanoseconds_slept(builder, stub, name)) {
    builder.CreateCall(synthesizer.runtime("sleep_for"), {span});
  }
  return false;
}

}  // namespace riffle::extractor
