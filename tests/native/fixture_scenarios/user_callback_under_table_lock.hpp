#include "properties.hpp"

Branch branch;
const auto book = std::make_shared<Book>();

extern "C" void scenario() {
  branch.check_out(1, book);
  native::spawn([] { branch.on_renewal(1); });
  native::spawn([] { branch.on_return(1); });
}
