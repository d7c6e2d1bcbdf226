// What `aicsim ops --json` and `aicsim chips --json` print, which Python also shows.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/graphs/layer.h"
#include "host/results/json.h"
#include "kernels/ops/operator.h"

namespace aicsim::host {

Json operator_json(const kernels::Operator& op, const configs::Chip& chip);
Json layer_json(const graphs::Layer& layer);
// In the shape of a chip file.
Json chip_json(const std::string& name);
Json attr_value_json(const kernels::AttrValue& value);

// The text of an array of those.
std::string operators_json(const std::vector<const kernels::Operator*>& operators,
                           const configs::Chip& chip);
std::string builtin_chips_json();

template <typename Enum>
std::vector<std::string_view> spell(const std::vector<Enum>& values) {
  std::vector<std::string_view> names;
  names.reserve(values.size());
  for (const Enum value : values) names.push_back(name_of(value));
  return names;
}

}  // namespace aicsim::host
