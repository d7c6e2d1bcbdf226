// System test cases, as msopst's JSON has them. docs/system-tests.md describes the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "configs/yaml.h"
#include "host/tensors/tensor.h"
#include "host/testing/thresholds.h"

namespace aicsim::host::test_runner {

enum class Distribution : uint8_t {
  Uniform,
  Normal,
  Laplace,
  Beta,
  Triangular,
  Relu,
  Sigmoid,
  Tanh,
  Softmax,
};
std::vector<std::string> distribution_names();

struct CaseTensor {
  std::string name;  // may be empty
  Place place;
  bool is_absent = false;  // an optional one that only keeps its position
  std::string type;        // as the file spells it
  TensorDesc desc;         // with the typical shape, if the shape is dynamic
  TensorDesc original;     // ori_shape and ori_format
  Distribution distribution = Distribution::Uniform;
  double a = 0.1;  // value_range
  double b = 1;
  configs::YamlNode value;  // in place of those: elements, or the name of their file
  bool is_const = false;
};

struct CaseAttr {
  kernels::AttrSpec spec;   // its name and type
  configs::YamlNode value;  // null if it is not filled in
};

struct PythonFunction {
  std::filesystem::path file;
  std::string name;
};

// One choice from each of a case's lists.
struct SystemCase {
  std::string name;    // "Test_Add_001_case_001_ND_float16"
  std::string family;  // "Test_Add_001"
  Place place;
  std::string op;
  std::vector<CaseTensor> inputs;
  std::vector<CaseTensor> outputs;
  std::vector<CaseAttr> attrs;
  std::optional<PythonFunction> expectation;
  std::optional<Thresholds> thresholds;
  bool expects_failure = false;
  std::optional<InputError> fault;  // why the case could not be read; the others still can

  // Its name with the type spelt one way, which is what its random data depend on.
  std::string seed_name() const;
  // Where its relative paths start.
  std::filesystem::path folder() const { return std::filesystem::path(place.file).parent_path(); }
};

// Whether a JSON or YAML file that was found in a folder is meant to hold cases.
bool looks_like_cases(const std::filesystem::path& file);
// Throws InputError if the file is not a list of cases. A fuzzing function is called here.
std::vector<SystemCase> load_cases(const std::filesystem::path& file, uint64_t seed);

}  // namespace aicsim::host::test_runner
