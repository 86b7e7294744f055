// The C library's functions of numbers whose results no locale or state decides.
#pragma once
#pragma clang system_header

#include "base.hpp"

namespace __riffle {

constexpr bool kSwapsBytes = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
// What glibc gives for true.
constexpr int kDigit = 0x800;
constexpr int kHexDigit = 0x1000;

inline bool is_among(int letter, unsigned first, unsigned count) { return letter - first < count; }

// clang-format off
RIFFLE_REPLACES(htonl, unsigned, unsigned word) { return kSwapsBytes ? __builtin_bswap32(word) : word; }
RIFFLE_REPLACES(ntohl, unsigned, unsigned word) { return kSwapsBytes ? __builtin_bswap32(word) : word; }
RIFFLE_REPLACES(htons, unsigned short, unsigned short word) { return kSwapsBytes ? __builtin_bswap16(word) : word; }
RIFFLE_REPLACES(ntohs, unsigned short, unsigned short word) { return kSwapsBytes ? __builtin_bswap16(word) : word; }
RIFFLE_REPLACES(isdigit, int, int letter) { return is_among(letter, '0', 10) ? kDigit : 0; }
RIFFLE_REPLACES(isxdigit, int, int letter) { return is_among(letter, '0', 10) || is_among(letter | 0x20, 'a', 6) ? kHexDigit : 0; }
RIFFLE_REPLACES(difftime, double, long later, long earlier) { return later - earlier; }
// clang-format on

}  // namespace __riffle
