// The parts of read_chip(). Their limits are far from any real chip, and keep the simulator's
// arithmetic and memory in bounds whatever a file says.
#pragma once

#include "configs/chip.h"
#include "configs/yaml.h"

namespace aicsim::configs {

inline constexpr int64_t kMostLineBytes = 4096;

Cycle read_cycles(const YamlNode& node, int64_t min = 0);
int read_count(const YamlNode& node, int64_t min, int64_t max);
double read_real(const YamlNode& node, double min, double max);
int64_t read_power_of_two(const YamlNode& node, int64_t min, int64_t max);
int64_t read_multiple(const YamlNode& node, int64_t unit, int64_t max, std::string_view of_what);

CoreKind read_core_kind(const YamlNode& node);

}  // namespace aicsim::configs
