#include "host/testing/system_test.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/jobs/sections.h"
#include "host/packages/lookup.h"
#include "host/packages/op_info.h"
#include "host/python/bridge.h"
#include "host/python/values.h"
#include "host/results/json.h"
#include "host/results/output_folder.h"
#include "host/results/report_page.h"
#include "host/runs/host_memory.h"
#include "host/runs/stopwatch.h"
#include "host/system/files.h"
#include "host/tensors/convert.h"
#include "host/testing/case_data.h"
#include "host/testing/case_job.h"

namespace aicsim::host::test_runner {
namespace {

constexpr std::string_view kCaseJobFile = "job.yaml";

std::string_view as_text(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string_view format_name(const TensorDesc& desc) {
  return kernels::name_of(desc.format.value_or(kernels::Format::ND));
}

Json tensor_params(const CaseTensor& tensor, bool is_input) {
  if (tensor.is_absent)
    return {{"name", tensor.name}, {"format", "UNDEFINED"}, {"type", "UNDEFINED"}};
  Json json{{"name", tensor.name},
            {"format", format_name(tensor.desc)},
            {"ori_format", format_name(tensor.original)},
            {"shape", tensor.desc.shape},
            {"ori_shape", tensor.original.shape},
            {"type", tensor.type}};
  if (is_input && tensor.value.is_null()) {
    json["data_distribute"] = distribution_names()[static_cast<size_t>(tensor.distribution)];
    json["value_range"] = {tensor.a, tensor.b};
  } else if (is_input) {
    json["value"] = tensor.value.is_scalar() ? tensor.value.as_string() : "given in the case";
  }
  if (tensor.is_const) json["is_const"] = true;
  return json;
}

// The case with each list reduced to its one choice.
Json op_params(const SystemCase& test) {
  Json json{{"op", test.op},
            {"case_name", test.name},
            {"input_desc", Json::array()},
            {"output_desc", Json::array()}};
  for (const CaseTensor& tensor : test.inputs)
    json["input_desc"].push_back(tensor_params(tensor, true));
  for (const CaseTensor& tensor : test.outputs)
    json["output_desc"].push_back(tensor_params(tensor, false));
  for (const auto& [spec, value] : test.attrs) {
    Json attr{
        {"name", spec.name}, {"type", packages::case_attr_type(spec.type)}, {"value", nullptr}};
    try {
      if (!value.is_null()) attr["value"] = to_python(read_attr(spec, value));
    } catch (const InputError&) {
      // The case's message says so.
    }
    json["attr"].push_back(std::move(attr));
  }
  if (test.expectation) {
    json["calc_expect_func_file"] = test.expectation->file.string();
    json["calc_expect_func_file_func"] = test.expectation->name;
  }
  return json;
}

class SystemTest {
 public:
  SystemTest(const SystemCase& test, const SystemTestOptions& options,
             const std::filesystem::path& folder)
      : test_(test),
        options_(options),
        relative_folder_(folder),
        folder_(options.output / folder),
        thresholds_(options.thresholds.value_or(test.thresholds.value_or(Thresholds{}))),
        result_{.kind = "ST", .file = test.place.file, .name = test.name} {}

  CaseResult run() {
    const Stopwatch watch;
    // Only a fault of the operator's can be the failure that a case expects.
    Outcome if_refused = Outcome::Error;
    try {
      prepare();
      if_refused = Outcome::Failed;
      Job job = load();
      if_refused = Outcome::Error;
      expect(job);
      if_refused = Outcome::Failed;
      Run run = simulate(std::move(job));
      if_refused = Outcome::Error;
      judge(run);
      write(run);
    } catch (const WriteError&) {
      throw;  // it says nothing of the operator, least of all that it failed as expected
    } catch (const InputError& error) {
      fail(if_refused, explain(error));
    } catch (const std::bad_alloc&) {
      fail(Outcome::Error, "out of memory");
    }
    const bool has_failed = result_.is_bad();
    if (test_.expects_failure && result_.outcome == Outcome::Failed) {
      result_.outcome = Outcome::Passed;
      result_.message = "failed as expected: " + result_.message;
    } else if (test_.expects_failure && result_.outcome == Outcome::Passed) {
      result_.outcome = Outcome::Failed;
      result_.message = "it should have failed, but " + result_.message;
    }
    result_.seconds = watch.seconds();
    result_.st_entry = dump_json(st_entry(has_failed));
    return std::move(result_);
  }

 private:
  void begin_stage(const char* name) {
    stages_.push_back({{"status", "success"}, {"result", nullptr}, {"stage_name", name}});
  }

  void fail(Outcome outcome, const std::string& message) {
    stages_.back()["status"] = "failed";
    stages_.back()["result"] = message;
    result_.outcome = outcome;
    result_.message = message;
  }

  // The user wrote the case, not the job that was made from it.
  std::string explain(const InputError& error) const {
    const bool is_in_job =
        error.place().file.empty() || error.place().file == (folder_ / kCaseJobFile).string();
    std::string text = is_in_job ? InputError(test_.place, error.cause()).what() : error.what();
    const auto is_blank = [](const CaseTensor& tensor) { return tensor.desc.shape.empty(); };
    if (is_in_job && op_ != nullptr && std::ranges::all_of(test_.inputs, is_blank) &&
        std::ranges::all_of(test_.outputs, is_blank)) {
      text += " (every shape is [], as in a skeleton that is yet to be filled in)";
    }
    return text;
  }

  void prepare() {
    begin_stage("read_case");
    if (test_.fault) throw InputError(*test_.fault);
    begin_stage("find_operator");
    op_ = kernels::find_operator(test_.op);
    if (op_ == nullptr) {
      throw InputError(fmt::format(
          "unknown operator '{}': no installed package has it, nor is it built in", test_.op));
    }
    begin_stage("gen_input_data");
    names_ = name_tensors(test_, *op_);
    for (size_t i = 0; i < test_.inputs.size(); ++i) {
      const CaseTensor& tensor = test_.inputs[i];
      if (tensor.is_absent) continue;
      if (tensor.desc.elements() * 16 > host_memory_bytes()) throw std::bad_alloc();
      inputs_[names_.inputs[i]] = make_input(tensor, test_.folder(), options_.seed,
                                             fmt::format("{}/{}", test_.seed_name(), i));
    }
    OutputFolder out(folder_);
    for (const auto& [name, bytes] : inputs_) out.stage(input_file_name(name), as_text(bytes));
    stage_job(out);
    out.commit([](const std::string& /*name*/) { return true; });
  }

  void stage_job(OutputFolder& out) const {
    YamlNode job =
        case_job(test_, *op_, names_, options_.chip, test_.expectation && !expected_.empty());
    job.put("tolerance", YamlNode::scalar(fmt::format("{}", thresholds_.error)));
    out.stage(std::string(kCaseJobFile), configs::emit_yaml(job));
  }

  Job load() {
    begin_stage("verify_and_infer");
    Job job = load_job(folder_ / kCaseJobFile);
    job.name = test_.name;
    return job;
  }

  void expect(const Job& job) {
    begin_stage("gen_expect_data");
    if (test_.expectation) {
      call_expectation();
    } else if (op_->reference) {
      kernels::WideTensors inputs;
      for (const auto& [name, bytes] : inputs_) inputs[name] = widen({job.call.input(name), bytes});
      const std::vector<kernels::WideTensor> outputs = op_->reference(job.call, inputs);
      for (size_t i = 0; i < std::min(outputs.size(), job.outputs.size()); ++i) {
        if (std::ranges::count(names_.outputs, job.outputs[i].name) == 0) continue;
        keep_expected(job.outputs[i].name, outputs[i], job.outputs[i].desc);
      }
    }
    OutputFolder out(folder_);
    for (const auto& [name, bytes] : expected_) out.stage(expected_file_name(name), as_text(bytes));
    stage_job(out);
    out.commit([](const std::string& /*name*/) { return false; });
  }

  void keep_expected(const std::string& name, const kernels::WideTensor& values,
                     const TensorDesc& desc) {
    const Bytes& bytes = expected_[name] = cast_to_bytes(values, desc.dtype);
    if (std::ssize(bytes) == desc.bytes()) return;
    throw InputError(fmt::format("{} has {} elements, but {} are expected", name, desc.elements(),
                                 std::ssize(bytes) / bytes_of(desc.dtype)));
  }

  void call_expectation() {
    const auto describe_tensor = [](const CaseTensor& tensor) {
      return Json{{"dtype", aicsim::name_of(tensor.desc.dtype)},
                  {"shape", tensor.desc.shape},
                  {"format", format_name(tensor.desc)},
                  {"ori_shape", tensor.original.shape},
                  {"ori_format", format_name(tensor.original)}};
    };
    Json keywords = Json::object();
    std::vector<TensorView> arrays;
    for (size_t i = 0; i < test_.inputs.size(); ++i) {
      const CaseTensor& tensor = test_.inputs[i];
      if (tensor.is_absent) continue;
      Json& json = keywords[tensor.name.empty() ? names_.inputs[i] : tensor.name] =
          describe_tensor(tensor);
      json["value"] = {{"$array", arrays.size()}};
      arrays.push_back({tensor.desc, inputs_.at(names_.inputs[i])});
    }
    std::vector<size_t> present;
    for (size_t i = 0; i < test_.outputs.size(); ++i) {
      const CaseTensor& tensor = test_.outputs[i];
      if (tensor.is_absent) continue;
      keywords.emplace(tensor.name.empty() ? names_.outputs[i] : tensor.name,
                       describe_tensor(tensor));
      present.push_back(i);
    }
    for (const auto& [spec, value] : test_.attrs) {
      keywords[spec.name] = value.is_null() ? Json() : to_python(read_attr(spec, value));
    }
    const Json request{{"file", test_.expectation->file.string()},
                       {"name", test_.expectation->name},
                       {"keywords", keywords},
                       {"outputs", present.size()}};
    const PythonReply reply =
        call_python("aicsim.system_tests:expect", to_python_json(request), arrays);
    for (size_t i = 0; i < present.size(); ++i) {
      keep_expected(names_.outputs[present[i]], widen(reply.arrays.at(i).view()),
                    test_.outputs[present[i]].desc);
    }
  }

  Run simulate(Job job) {
    begin_stage("run_kernel");
    const RunOptions options{.reference = false, .max_cycles = options_.max_cycles};
    Run run = run_job(std::move(job), options);
    recover_dropped_cores(run, options, {});
    if (run.completed) result_.cycles = run.totals.cycles;
    if (!run.passed()) fail(Outcome::Failed, fmt::format("{}", fmt::join(diagnostics(run), "\n")));
    return run;
  }

  void judge(Run& run) {
    if (!run.completed) return;
    std::vector<std::string> causes;
    for (RunOutput& output : run.outputs) {
      const auto expected = expected_.find(output.name);
      if (expected == expected_.end()) continue;
      const auto [comparison, passed, cause] =
          judge_output(output.tensor, {output.tensor.desc, expected->second}, thresholds_);
      comparisons_.push_back({{"name", output.name},
                              {"passed", passed},
                              {"elements", comparison.elements},
                              {"bad_elements", comparison.mismatches},
                              {"max_abs_error", comparison.max_abs_error}});
      if (!passed) causes.push_back(output.name + cause);
      // A run's own report has no place for bad elements that are few enough.
      if (passed == comparison.passed()) output.comparison = comparison;
    }
    if (!expected_.empty()) begin_stage("compare_data");
    if (!causes.empty()) {
      if (result_.is_bad()) causes.insert(causes.begin(), result_.message);
      fail(Outcome::Failed, fmt::format("{}", fmt::join(causes, "\n")));
    }
    if (result_.is_bad()) return;
    result_.message =
        test_.expectation ? "it matches " + test_.expectation->name : "it matches the reference";
    if (expected_.empty())
      result_.message = "it ran, with no expectation function or reference to compare it with";
  }

  void write(const Run& run) {
    write_run(run, analyse(run), folder_, {.enabled = options_.trace});
    if (options_.trace) result_.report = (relative_folder_ / kReportFile).string();
  }

  Json st_entry(bool has_failed) const {
    const std::filesystem::path folder = std::filesystem::absolute(folder_);
    Json info{{"case_name", test_.name},
              {"op_params", op_params(test_)},
              {"input_data_path", inputs_.empty() ? "" : (folder / "inputs").string()},
              {"expect_data_paths", Json::array()},
              {"planned_output_data_paths", Json::array()}};
    for (const std::string& name : names_.outputs) {
      if (expected_.contains(name))
        info["expect_data_paths"].push_back((folder / expected_file_name(name)).string());
      if (!name.empty())
        info["planned_output_data_paths"].push_back((folder / output_file_name(name)).string());
    }
    const auto package = op_ ? packages::package_of(*op_) : std::nullopt;
    return {{"case_name", test_.name},
            {"status", has_failed ? "failed" : "success"},
            {"expect", test_.expects_failure ? "failed" : "success"},
            {"outcome", outcome_name(result_.outcome)},
            {"message", result_.message},
            {"package", package ? Json(package->string()) : Json()},
            {"cycles", result_.cycles ? Json(*result_.cycles) : Json()},
            {"error_threshold", {thresholds_.error, thresholds_.share}},
            {"comparisons", comparisons_},
            {"trace_detail", {{"st_case_info", info}, {"stage_result", stages_}}}};
  }

  const SystemCase& test_;
  const SystemTestOptions& options_;
  std::filesystem::path relative_folder_;
  std::filesystem::path folder_;
  Thresholds thresholds_;
  CaseResult result_;
  const kernels::Operator* op_ = nullptr;
  TensorNames names_;
  std::map<std::string, Bytes> inputs_;
  std::map<std::string, Bytes> expected_;
  Json stages_ = Json::array();
  Json comparisons_ = Json::array();
};

}  // namespace

CaseResult run_system_test(const SystemCase& test, const SystemTestOptions& options,
                           const std::filesystem::path& folder) {
  return SystemTest(test, options, folder).run();
}

}  // namespace aicsim::host::test_runner
