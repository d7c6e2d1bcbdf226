// The parts of read_chip(). chip_form.cpp has the keys, with their ranges and defaults.
#pragma once

#include "configs/chip.h"
#include "configs/form.h"

namespace aicsim::configs {

// Of a key whose unit is not fixed, but follows from other keys: `of_what` names them.
int64_t read_multiple(const Section& section, std::string_view key, int64_t unit,
                      std::string_view of_what);

CoreKind read_core_kind(const Section& section);

}  // namespace aicsim::configs
