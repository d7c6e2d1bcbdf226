// Public header: see "What stays compatible" in docs/architecture.md.
//
// Tests an operator on a simulated chip, from GoogleTest. Link with aicsim::checker.
//
//   Checker checker("Add");
//   checker.set_chip("ascend310p").set_dtype(DType::Float16);
//   EXPECT_TRUE(checker.run({{"x1", {33, 17}}, {"x2", {17}}}));
//   EXPECT_TRUE(checker.expect({{"x1", {2}, {1, 2}}, {"x2", {}, {5}}}, {{"y", {2}, {6, 7}}}));
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "kernels/tensor_desc.h"

namespace aicsim {

namespace configs {
struct Chip;
}
namespace isa {
struct Program;
}
namespace host {
struct Job;
struct Run;
}  // namespace host

class Checker {
 public:
  struct Tensor {
    std::string name;
    kernels::Shape shape;
    std::vector<double> values;  // row-major; an input without them is random
  };
  using Tensors = std::vector<Tensor>;
  using Attr = std::variant<bool, int64_t, double, std::string, std::vector<int64_t>, DType,
                            std::vector<double>, std::vector<std::string>, std::vector<bool>,
                            std::vector<std::vector<int64_t>>>;
  using Knobs = std::map<std::string, int64_t>;
  // Describes what is wrong with one launch, or returns nothing.
  using ProgramCheck =
      std::function<std::string(const isa::Program&, uint32_t blocks, size_t arguments)>;

  // What one algorithm did.
  struct Result {
    std::string algorithm;
    Knobs tiling;
    uint64_t cycles = 0;
    size_t launches = 0;
    int64_t workspace_bytes = 0;
    std::map<std::string, Tensor> outputs;
  };

  explicit Checker(std::string op) : op_(std::move(op)) {}

  // Every setting lasts until it is set again.
  Checker& set_chip(std::string name_or_file);
  Checker& set_chip(const configs::Chip& chip);
  Checker& set_attr(const std::string& name, Attr value);
  Checker& set_attr(const std::string& name, std::initializer_list<int64_t> values);
  // Of each input that takes it and has none of its own; float32 at first. Any other input has the
  // first type that the operator lists for it.
  Checker& set_dtype(DType dtype);
  Checker& set_dtype(const std::string& input, DType dtype);
  Checker& set_format(const std::string& input, std::optional<kernels::Format> format);
  // Uniform, in place of the range that the operator declares.
  Checker& set_range(const std::string& input, double low, double high);
  Checker& set_seed(uint64_t seed);
  // Only this one, which may be "auto", instead of all that apply.
  Checker& set_algorithm(std::optional<std::string> name);
  // Each algorithm gets the knobs that it has. A knob that none has is a failure.
  Checker& set_tiling(Knobs tiling);
  Checker& set_workspace_limit(std::optional<int64_t> bytes);
  // Bounds |got - ref| / max(|ref|, rms of ref). By default it depends on the output's type.
  Checker& set_tolerance(std::optional<double> tolerance);
  // Bounds the mean of those errors with their signs, taken both as upward and as away from zero,
  // beyond what chance gives so few elements. By default it is a tenth of the tolerance.
  Checker& set_bias_limit(std::optional<double> limit);
  // Lets `run` accept NaN where the reference has it. Otherwise that fails, as it tests nothing.
  Checker& allow_nan(bool allowed = true);
  Checker& set_program_check(ProgramCheck check);

  // Runs every algorithm that applies, and compares all outputs with the operator's reference.
  // Outputs and workspaces start as junk. An error among the findings fails, as does a refusal.
  [[nodiscard]] ::testing::AssertionResult run(const Tensors& inputs);
  // The same against the given outputs, which need not be all of them.
  [[nodiscard]] ::testing::AssertionResult expect(const Tensors& inputs, const Tensors& outputs);
  // Of the last `run` or `expect`, up to the first algorithm that failed.
  const std::vector<Result>& results() const { return results_; }

  // These two take the algorithm that a job would, unless one is set.
  // Why the call is refused, as "KEY: cause"; empty if it compiles.
  [[nodiscard]] std::string refusal(const Tensors& inputs) const;
  // Timing only, from a cold L2. Throws if the call is refused or its kernel is at fault.
  [[nodiscard]] uint64_t cycles(const Tensors& inputs) const;

 private:
  DType dtype_of(const std::string& input) const;
  std::string job_text(const Tensors& inputs) const;
  host::Job make_job(const Tensors& inputs) const;
  std::vector<host::Job> job_for_each_algorithm(const Tensors& inputs) const;
  std::string find_fault(const host::Run& run, const Tensors* expected) const;
  ::testing::AssertionResult check(const Tensors& inputs, const Tensors* expected);

  std::string op_;
  std::optional<std::string> chip_name_;
  std::shared_ptr<const configs::Chip> chip_;
  std::map<std::string, Attr> attrs_;
  DType dtype_ = DType::Float32;
  std::map<std::string, DType> dtypes_;
  std::map<std::string, std::optional<kernels::Format>> formats_;
  std::map<std::string, std::pair<double, double>> ranges_;
  uint64_t seed_ = 0;
  std::optional<std::string> algorithm_;
  Knobs tiling_;
  std::optional<int64_t> workspace_limit_;
  std::optional<double> tolerance_;
  std::optional<double> bias_limit_;
  bool allows_nan_ = false;
  ProgramCheck program_check_;
  std::vector<Result> results_;
};

}  // namespace aicsim
