// The main file of the unit that holds the models of the runtimes and of C libraries. It is linked into every program.
#include <riffle/models/c_numbers.hpp>
#include <riffle/models/glib.hpp>
#include <riffle/models/library_stubs.hpp>
#include <riffle/models/libuv.hpp>
#include <riffle/models/posix.hpp>
