// What every C++ unit is compiled with.
#pragma once
#pragma clang system_header

#include "asio.hpp"
#include "callables.hpp"
#include "maps.hpp"
#include "pointers.hpp"
#include "sequences.hpp"
#include "stand_ins.hpp"
