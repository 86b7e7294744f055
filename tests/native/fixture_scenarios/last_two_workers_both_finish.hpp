#include "properties.hpp"

struct Farm : RenderFarm {
  void render_tile(int, std::shared_ptr<Context> context, Done done) override { done(context); }
} farm;
std::atomic<int> publications;
struct CountingGallery : Gallery {
  void publish(const std::string&) override { ++publications; }
};
Compositor compositor(farm, std::make_shared<CountingGallery>());
Picture picture("dusk", 2);

extern "C" void scenario() {
  // A pointer that owns nothing has no count, whose updates would multiply the schedules.
  native::handler(2, [] { compositor.dispatch(std::shared_ptr<Picture>(std::shared_ptr<void>(), &picture), 0); });
  native::at_end([] { return publications == 1; });
}
