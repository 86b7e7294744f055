// The main file of the unit that holds the models of the C and C++ runtimes. It is linked into every program.
#include <riffle/models/posix.hpp>
