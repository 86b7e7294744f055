#include "properties.hpp"

struct DiscardDrafts : DraftWriter {
  void write_draft() override {}
};

extern "C" void scenario() {
  native::no_timeouts();
  native::spawn([] { Autosave(std::make_unique<DiscardDrafts>()).close(); });
}
