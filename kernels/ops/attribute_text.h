// Attributes to and from YAML, as jobs write them.
#pragma once

#include <string>

#include "configs/yaml.h"
#include "kernels/ops/operator.h"

namespace aicsim::kernels {

// In the order of AttrType.
const std::vector<std::string>& attr_type_names();

// These throw InputError at the node's place.
DType read_dtype(const configs::YamlNode& node);
AttrValue read_attr(const AttrSpec& spec, const configs::YamlNode& node);
// A map of the operator's attributes, or nothing.
std::map<std::string, AttrValue> read_attrs(const Operator& op, const configs::YamlNode& node);

// On one line, and read back to the same bits.
std::string yaml_string(const std::string& text);
std::string attr_text(const AttrValue& value);
// A map of those that the call did not leave to their defaults.
std::string attrs_text(const OpCall& call);

}  // namespace aicsim::kernels
