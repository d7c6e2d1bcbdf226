#pragma once

#include <span>
#include <string_view>

namespace aicsim::configs {

struct BuiltinChip {
  std::string_view name;
  std::string_view text;
};

// The files of configs/chips/, which the build embeds so that the program needs no checkout.
std::span<const BuiltinChip> builtin_chips();

}  // namespace aicsim::configs
