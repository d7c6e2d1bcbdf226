// One tensor of a job at a time, for readers that know more of it than an operator's do.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "host/jobs/job.h"

namespace aicsim::host {

Shape read_shape(const configs::YamlNode& node);
Fill read_fill(const configs::YamlNode& node, DType dtype);
JobInput read_input(const configs::YamlNode& node, const std::filesystem::path& folder, Job& job);
// `known` is what the operator infers, or the input that this output updates.
JobOutput read_output(const configs::YamlNode& node, std::optional<TensorDesc> known,
                      const std::filesystem::path& folder, Job& job);

// Its values, wherever they come from.
std::vector<std::byte> read_input_bytes(const Job& job, const JobInput& input);

}  // namespace aicsim::host
