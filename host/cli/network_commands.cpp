#include "host/cli/network_commands.h"

#include <fmt/format.h>

#include <cstdio>

#include "host/cli/output.h"
#include "host/cli/terminal.h"
#include "host/results/network.h"
#include "host/tuning/bank.h"

namespace aicsim::host {
namespace {

using configs::YamlNode;

// Makes the keys that options stand for. An error in one then names its option.
class JobOverrides {
 public:
  void put(const std::string& key, const char* option, const std::string& text) {
    keys.put(key, YamlNode::scalar(text, {option}));
  }

  // For each NAME=VALUE, sets `section`.NAME to what `make` makes of VALUE.
  void put_each(const char* section, const char* option, const char* form,
                const std::vector<std::string>& pairs,
                const std::function<YamlNode(const YamlNode&)>& make) {
    for (const std::string& pair : pairs) {
      const size_t equals = pair.find('=');
      if (equals == std::string::npos || equals == 0) {
        throw InputError({option}, fmt::format("expected {}, not '{}'", form, pair));
      }
      YamlNode entries =
          keys.find(section) ? keys.at(section) : YamlNode(YamlNode::Kind::Map, {option});
      const std::string name = pair.substr(0, equals);
      if (entries.find(name)) throw InputError({option}, fmt::format("'{}' is given twice", name));
      entries.put(name, make(YamlNode::scalar(pair.substr(equals + 1), {option})));
      keys.put(section, std::move(entries));
    }
  }

  YamlNode keys;
};

YamlNode under_key(const std::string& key, const YamlNode& value) {
  YamlNode map(YamlNode::Kind::Map, value.place());
  map.put(key, value);
  return map;
}

// "1,3,224,224", also with x between them or within brackets
YamlNode shape_entry(const YamlNode& text) {
  YamlNode shape(YamlNode::Kind::List, text.place());
  std::string extent;
  for (const char letter : text.as_string() + ",") {
    if (std::string_view(",x []()").find(letter) == std::string_view::npos) {
      extent += letter;
    } else if (!extent.empty()) {
      shape.append(YamlNode::scalar(std::exchange(extent, ""), text.place()));
    }
  }
  return under_key("shape", shape);
}

YamlNode overrides_for(const NetworkArguments& arguments) {
  JobOverrides overrides;
  const auto as_it_is = [](const YamlNode& value) { return value; };
  overrides.put_each("inputs", "--input", "NAME=FILE", arguments.inputs,
                     [](const YamlNode& file) { return under_key("file", file); });
  overrides.put_each("inputs", "--input-shape", "NAME=1,3,224,224", arguments.shapes, shape_entry);
  overrides.put_each("dims", "--dim", "NAME=N", arguments.dims, as_it_is);
  overrides.put_each("outputs", "--expect", "NAME=FILE", arguments.expected,
                     [](const YamlNode& file) { return under_key("expect", file); });
  if (!arguments.fetched.empty()) {
    YamlNode names(YamlNode::Kind::List, {"--fetch"});
    for (const std::string& name : arguments.fetched)
      names.append(YamlNode::scalar(name, {"--fetch"}));
    overrides.keys.put("fetch", names);
  }
  if (arguments.precision) overrides.put("precision", "--precision", *arguments.precision);
  if (arguments.streams) overrides.put("streams", "--streams", *arguments.streams);
  if (!arguments.fuses) overrides.put("fusion", "--no-fusion", "false");
  if (!arguments.fuses_scopes) overrides.put("scope_fusion", "--no-scope-fusion", "false");
  return overrides.keys;
}

}  // namespace

void add_network_options(Command& command, NetworkArguments& arguments) {
  command.begin_group("For a model or a graph");
  command.add("--input", "NAME=FILE", arguments.inputs, "An input's values; others are random");
  command.add("--input-shape", "NAME=1,3,...", arguments.shapes, "The shape of a random input");
  command.add("--dim", "NAME=N", arguments.dims, "A symbolic extent of a model");
  command.add("--fetch", "NAME", arguments.fetched,
              "A tensor to give in place of a model's outputs");
  command.add("--precision", "fp16|model", arguments.precision,
              "The type that a network computes in [model]");
  command.add("--streams", "N", arguments.streams,
              "Let this many of a network's branches overlap [1]");
  command.add_flag("--no-fusion", arguments.fuses, "Give each of a network's nodes its own launch",
                   false);
  command.add_flag("--no-scope-fusion", arguments.fuses_scopes,
                   "Import TensorFlow's name scopes node by node", false);
}

void add_dump_graph_option(Command& command, NetworkArguments& arguments) {
  command.add_flag("--dump-graph", arguments.dumps_graph,
                   "Also write a network after each pass, as ONNX in graph/");
}

void add_network_run_options(Command& command, NetworkArguments& arguments) {
  command.add("--expect", "NAME=FILE", arguments.expected, "What an output should be");
  command.add("--trace-node", "NAME", arguments.traced_nodes,
              "Give this node of a network a report of its own; may have * and ?");
  command.add_flag("--drift", arguments.measures_drift,
                   "Also say how far a network's outputs are from its whole reference");
}

Job load_job_or_model(const JobArguments& arguments, const NetworkArguments& network) {
  JobOptions options = arguments.options;
  options.overrides = overrides_for(network);
  Job job = load_job(arguments.file, options);
  const char* stray = network.dumps_graph             ? "--dump-graph"
                      : network.measures_drift        ? "--drift"
                      : !network.traced_nodes.empty() ? "--trace-node"
                                                      : nullptr;
  if (job.network || stray == nullptr) return job;
  throw InputError({stray}, "this is for a model or a graph, and the job has neither");
}

ExitStatus run_network_command(Job job, const JobArguments& arguments, const RunArguments& run,
                               const NetworkArguments& network) {
  if (run.trace_cores || run.trace.budget) {
    throw InputError({run.trace_cores ? "--trace-cores" : "--trace-budget"},
                     "this is for one operator's job, such as `aicsim compile` writes for each of "
                     "a network's kernels");
  }
  const std::filesystem::path folder = choose_folder(arguments, job);
  check_run_folder(job, run.options.timing_only, folder);
  const std::optional<Bank> bank = run.bank ? std::optional(Bank(*run.bank)) : std::nullopt;
  graphs::NetworkOptions options{run.options,
                                 {bank ? &*bank : nullptr, network.dumps_graph},
                                 network.traced_nodes,
                                 network.measures_drift};
  options.run.trace = run.trace.enabled;
  std::optional<ProgressLine> line(std::in_place);
  if (!arguments.quiet) line->follow(options.run);
  const graphs::NetworkRun done = run_network(std::move(job), options);
  line.reset();

  const Uninterrupted guard;
  const Written written = write_network_run(done, folder, run.trace.enabled);
  mention_backups(written);
  if (!arguments.quiet) {
    fmt::print("{}", summary_text(done));
    print_files(written, folder);
    std::fflush(stdout);
  }
  for (const std::string& text : diagnostics(done)) fmt::print(stderr, "{}\n", text);
  return done.passed() ? ExitStatus::Fine : ExitStatus::KernelIsWrong;
}

ExitStatus compile_network_command(const Job& job, const JobArguments& arguments,
                                   const NetworkArguments& network) {
  const std::filesystem::path folder = choose_folder(arguments, job);
  const graphs::CompiledNetwork compiled =
      graphs::compile_network(job, graphs::load_model(job), {.keeps_stages = network.dumps_graph});
  const Uninterrupted guard;
  const Written written = write_network_compilation(job, compiled, folder);
  mention_backups(written);
  if (arguments.quiet) return ExitStatus::Fine;
  fmt::print("{}", compilation_text(job, compiled));
  print_files(written, folder);
  return ExitStatus::Fine;
}

}  // namespace aicsim::host
