// What every C++ unit is compiled with.
#pragma once
#pragma clang system_header

#include "callables.hpp"
#include "maps.hpp"
#include "pointers.hpp"
#include "sequences.hpp"

#undef RIFFLE_DETECT
#undef RIFFLE_MODEL
#undef RIFFLE_PASS
