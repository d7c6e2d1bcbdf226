// A job, read and checked. docs/jobs.md describes the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "configs/chip.h"
#include "configs/yaml.h"
#include "host/tensors/fill.h"
#include "host/tensors/tensor_file.h"
#include "kernels/ops/operator.h"
#include "traces/finding.h"

namespace aicsim::host {

namespace graphs {
struct Network;
}  // namespace graphs

inline constexpr int kJobFormatVersion = 1;
inline constexpr std::string_view kDefaultChip = "ascend910b1";

struct JobInput {
  std::string name;
  TensorDesc desc;
  std::variant<Fill, TensorFile, std::vector<std::byte>> source;
};

// One that has an input's name is that tensor, updated in place.
struct JobOutput {
  std::string name;
  TensorDesc desc;
  std::optional<TensorFile> expect;
  std::shared_ptr<const kernels::WideTensor> expected;  // the same, from the caller's memory
};

// A tensor's name, or the bits of a scalar.
using Argument = std::variant<std::string, uint64_t>;

struct KernelLaunch {
  isa::Program program;
  uint32_t blocks = 1;
  std::vector<Argument> arguments;
  std::optional<isa::Program> partner;        // for the vector cores of a mixed launch
  std::shared_ptr<const isa::Kernel> native;  // runs in place of the programs, if there is one
};

struct Job {
  std::string name;
  configs::YamlNode document;  // with the options applied
  configs::Chip chip;
  std::optional<std::filesystem::path> chip_file;
  std::vector<std::filesystem::path> files;  // all that it was read from, or will read

  // With `launches`, the operator only describes the outputs and gives their reference.
  const kernels::Operator* op = nullptr;
  std::shared_ptr<const kernels::Operator> own_op;  // that one, if a Python `kernel` made it
  kernels::OpCall call;
  std::string algorithm = "auto";
  kernels::Tiling tiling;
  std::optional<int64_t> workspace_limit;  // in bytes

  std::vector<KernelLaunch> launches;  // of the user's own kernels
  std::vector<kernels::Workspace> workspaces;

  // Of a job with `model` or `graph`, which graphs::run_network runs in place of run_job.
  std::shared_ptr<const graphs::Network> network;

  std::vector<JobInput> inputs;
  std::vector<JobOutput> outputs;
  std::optional<double> tolerance;
  bool warm_l2 = false;
  uint64_t seed = 0;
  std::vector<traces::Finding> warnings;  // about the job itself

  bool has_own_kernel() const { return !launches.empty(); }
  const JobInput* find_input(std::string_view tensor) const;
  bool reads(const std::filesystem::path& file) const;

  // Throws InputError at the line of a dotted key, or of the nearest key above it.
  [[noreturn]] void fail_at(const std::string& key, const std::string& cause) const;
};

struct JobOptions {
  std::optional<std::string> chip;    // a name, or a file relative to the working folder
  std::vector<std::string> settings;  // "tiling.cores=8"
  std::optional<uint64_t> seed;
  configs::YamlNode overrides;  // merged into the job after the settings
  // Inputs, and what outputs should hold, in place of what the job says. They are copied.
  std::map<std::string, TensorView> arrays;
  std::map<std::string, TensorView> expected;
};

// These throw InputError.
Job load_job(const std::filesystem::path& file, const JobOptions& options = {});
// As if `text` were the content of `file`.
Job parse_job(std::string_view text, const JobOptions& options = {},
              const std::filesystem::path& file = "job.yaml");

// The cause to give when no operator has that name, with the nearest that does.
std::string unknown_operator(const std::string& name);

// With `_` for each character outside A-Za-z0-9_.-
std::string safe_file_name(std::string_view text);
// "outputs/NAME.npy"
std::string output_file_name(std::string_view tensor);

}  // namespace aicsim::host
