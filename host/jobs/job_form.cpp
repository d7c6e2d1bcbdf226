#include "host/jobs/job_form.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/graphs/layer.h"
#include "host/graphs/network.h"
#include "host/jobs/job.h"
#include "isa/dtype_aliases.h"
#include "isa/support/limits.h"
#include "kernels/ops/attribute_text.h"

namespace aicsim::host {
namespace {

using configs::Form;
using configs::Key;

constexpr const char* kOptional = Key::kOptional;

Form dtype_form() { return Form::choice(tensor_dtype_names(), dtype_aliases()).titled("type"); }
Form format_form() { return Form::choice(kernels::format_names()).titled("format"); }
Form shape_form() { return Form::one_or_list(Form::whole(0)).titled("shape"); }
Form names_form() { return Form::one_or_list(Form::text()); }
Form open_map_form() { return Form::map_of({}); }

// Makes the forms, and notes which keys each part of a job may have.
class JobTable {
 public:
  JobTable() : job(make_job().titled("job")) {}

  std::map<JobPart, std::vector<std::string>> keys;
  Form job;

 private:
  using enum JobPart;

  struct Row {
    std::vector<JobPart> parts;
    Key key;
  };

  Form map(std::vector<Row> rows) {
    Form form = Form::map({});
    for (Row& row : rows) {
      for (const JobPart part : row.parts)
        std::ranges::move(row.key.each_name(), std::back_inserter(keys[part]));
      form.keys.push_back(std::move(row.key));
    }
    return form;
  }

  Form map(JobPart part, std::vector<Key> members) {
    Form form = Form::map(std::move(members));
    keys[part] = form.names();
    return form;
  }

  Form make_input() {
    const Form pair = Form::list(Form::either({Form::real(), Form::flag()}), 2, 2);
    const Form random = map(
        RandomFill, {{"uniform", pair, "`[low, high]`. An integer range has both ends", kOptional},
                     {"normal", pair, "`[mean, deviation]`", kOptional}});
    const std::vector both{Input, RandomModelInput};
    const Form described = map({
        {both,
         {"shape", shape_form(),
          "Its sizes; `[]` is a scalar. A blocked format gives its stored shape", kOptional}},
        {both, {"dtype", dtype_form(), "The type of its elements", kOptional}},
        {{Input}, {"format", format_form(), "How the data already lies", kOptional}},
        {both,
         {"fill", Form::either({Form::real(), Form::flag(), random}),
          "One value for every element, or a random distribution", kOptional}},
        {both,
         {"file", Form::file(), "A `.npy`, ONNX `.pb` or raw file, in place of `fill`", kOptional}},
        {{Input},
         {"initializer", Form::text(),
          "With an ONNX model as `file`, the name of one of its tensors", kOptional}},
        {{Input}, original_shape()},
        {{Input}, original_format()},
        {{RandomModelInput},
         {"constant", Form::flag(),
          "In a network, makes it a weight, which can be folded and is not copied in", "false"}},
    });
    return Form::either({described.titled("input"), Form::file()});
  }

  static Key original_shape() {
    return {"ori_shape", shape_form(),
            "Its shape before blocking, for an implementation that reads it", kOptional};
  }

  static Key original_format() {
    return {"ori_format", format_form(), "Its format before blocking", kOptional};
  }

  Form make_output() {
    return map(Output,
               {{"shape", shape_form(), "Its sizes, where nothing else gives them", kOptional},
                {"dtype", dtype_form(), "The type of its elements, likewise", kOptional},
                {"format", format_form(), "How the data lies", kOptional},
                {"expect", Form::file(), "A file to compare it with, in place of the reference",
                 kOptional},
                original_shape(),
                original_format()});
  }

  Form make_workspace() {
    return map(Workspace,
               {{"bytes", Form::whole(1), "Its size, in place of `shape` and `dtype`", kOptional},
                {"shape", shape_form(), "Its sizes", kOptional},
                {"dtype", dtype_form(), "The type of its elements", kOptional}});
  }

  Form make_launch() {
    const std::vector any{AssemblyLaunch, AscendCLaunch, PythonLaunch};
    const std::vector explicit_launch{AssemblyLaunch, AscendCLaunch};
    return map({
        {any,
         {"source", Form::file(), "Assembly (`.s`), Ascend C (`.cpp`, `.asc`) or Python (`.py`)"}},
        {any, {"entry", Form::text(), "Which of the file's kernels, if it has several", kOptional}},
        {explicit_launch,
         {"blocks", Form::whole(1, limits::kBlocks.most), "More than the chip has cores is fine",
          "1"}},
        {explicit_launch,
         {"defines", open_map_form(),
          "Integers that override assembly's `.equ` lines, or Ascend C's macros. One that the "
          "source never mentions gets a warning",
          kOptional}},
        {explicit_launch,
         {"args", Form::list({}), "Tensors by name, and scalars, in order", kOptional}},
        {{AscendCLaunch},
         {"include", Form::one_or_list(Form::file()), "Ascend C: folders of headers", kOptional}},
        {{AscendCLaunch},
         {"tiling_data", open_map_form(), "Ascend C: the fields of the tiling struct", kOptional}},
        {{AscendCLaunch},
         {"tiling_struct", Form::text(),
          "Ascend C: that struct's type, if the kernel neither registers it nor has it as a "
          "parameter",
          kOptional}},
        {{AscendCLaunch},
         {"tiling_key", Form::whole(0), "Ascend C: what `TILING_KEY_IS` tests", "0"}},
        {{AscendCLaunch},
         {"auto_sync", Form::flag(),
          "Ascend C: `false` inserts no synchronisation that the kernel does not ask for", "true"}},
    });
  }

  Form make_node() {
    return map(
        Node,
        {{"op", Form::text(),
          "An operator, a layer, or `Reshape`, a free view whose attribute `shape` may have one "
          "-1"},
         {"inputs", Form::either({Form::list({}), open_map_form(), Form::text()}),
          "Tensors in the operation's order, with null for one left out; or a map from its names "
          "for them",
          kOptional},
         {"outputs", Form::either({Form::list({}), Form::text()}),
          "Names for its first outputs, with null for one that is not wanted. A name may be "
          "written again, and then means the new value"},
         {"attrs params", open_map_form(), "Its attributes or parameters", kOptional},
         {"name", Form::text(),
          "For reports. It defaults to `op`, and is prefixed with its layers' names, as in "
          "`attention/query`",
          kOptional},
         {"engine", Form::choice({"ai_core", "ai_cpu"}), "Where it runs. A layer passes this on",
          kOptional}});
  }

  Form make_layer() {
    return map(
        Layer,
        {{"inputs", names_form(),
          "Names; an optional one ends in `?`. Those of a job's `graph` default to the job's",
          kOptional},
         {"outputs", names_form(), "Names"},
         {"nodes", Form::list(make_node().titled("node")), "Each after those that it reads"},
         {"attrs params", open_map_form(),
          "Each parameter's default, or null for one that must be given. `$NAME` stands for one in "
          "a node's attributes",
          kOptional},
         {"internals", names_form(), "If this is there, nodes may write only these and the outputs",
          kOptional},
         {"shapes", open_map_form(),
          "What outputs must be: `y: x` for like an input, or `y: {shape: [...], dtype: ...}`",
          kOptional},
         {"name description", Form::text(), "For reports and listings", kOptional}});
  }

  Form make_space() {
    const Form range =
        map(Range, {{"min max", Form::real(), "An end of the range"},
                    {"step", Form::real(0), "What is added from one value to the next", kOptional},
                    {"factor", Form::real(1), "What they are multiplied by instead", kOptional}});
    // A map that is no range leads to dotted keys.
    const Form values = Form::either({Form::list({}), range.titled("range"), {}}).titled("values");
    return Form::map_of(
        values, {{"algorithm", names_form(), "The algorithms to try", kOptional},
                 {"shapes", {}, "Several shapes, each with a search of its own", kOptional}});
  }

  Form make_job() {
    const std::vector any{OperatorJob, ModelJob, GraphJob};
    const std::vector networks{ModelJob, GraphJob};
    const std::vector calls{OperatorJob, GraphJob};
    const Form launch = make_launch().titled("launch");
    const Form layer = make_layer().titled("layer");
    const Form chip = Form::choice(configs::builtin_chip_names()).or_file();
    static const std::string kChipName(kDefaultChip);
    return map({
        {calls, {"op", Form::text(), "An operator or a layer; `aicsim ops` lists them", kOptional}},
        {calls, {"attrs", open_map_form(), "Its attributes", kOptional}},
        {any,
         {"inputs", Form::map_of(make_input()),
          "Tensors by name. `x: x.npy` is short for `x: {file: x.npy}`", kOptional}},
        {any,
         {"outputs", Form::map_of(make_output().titled("output")),
          "Expected values, and a kernel's output tensors", kOptional}},
        {any,
         {"chip", Form::either({chip, configs::chip_form()}),
          "A built-in chip, a chip file, or such a file's keys, as in "
          "`{extends: ascend310, hbm: {gb_per_s: 20}}`",
          kChipName.c_str()}},
        {{OperatorJob}, {"algorithm", Form::text(), "One of the operator's algorithms", "auto"}},
        {{OperatorJob},
         {"tiling", Form::map_of(Form::whole()),
          "The algorithm's knobs. The compiler chooses those left out", kOptional}},
        {{OperatorJob},
         {"workspace_limit", Form::whole(0),
          "The most bytes of workspace that the algorithm may take. `auto` passes over those that "
          "need more; if none is left, it is an error",
          kOptional}},
        {{OperatorJob},
         {"tune", make_space(),
          "The values of each knob that `aicsim tune` searches. Other commands ignore it",
          kOptional}},
        {{OperatorJob},
         {"kernel", Form::either({launch, Form::list(launch, 1, limits::kLaunches.most)}),
          "Your own kernel, or a list of launches that run one after another", kOptional}},
        {{OperatorJob},
         {"workspaces",
          Form::map_of(Form::either({make_workspace().titled("workspace"), Form::whole(1)})),
          "Tensors that those launches share, and that are not saved", kOptional}},
        {{OperatorJob},
         {"project", Form::file(), "The folder of an Ascend C operator project that declares `op`",
          kOptional}},
        {{ModelJob},
         {"model", Form::file(), "An ONNX or TensorFlow model, in place of `op`", kOptional}},
        {{GraphJob},
         {"graph", Form::either({layer, Form::text()}),
          "A graph of operations, or a layer's name, in place of `op`", kOptional}},
        {{GraphJob},
         {"layers", Form::either({Form::map_of(layer), Form::one_or_list(Form::file())}),
          "Layers for the graph to use, by name, or Python files that define them", kOptional}},
        {networks,
         {"precision", Form::choice({"model", "fp16"}, {"float16"}),
          "`model` keeps a network's types, and `fp16` computes float32 in float16", "model"}},
        {networks,
         {"streams", Form::whole(1, graphs::kMostStreams),
          "The branches of a network that may run at once", "1"}},
        {networks, {"fusion", Form::flag(), "`false` gives each node its own launch", "true"}},
        {{ModelJob},
         {"scope_fusion", Form::flag(), "`false` imports TensorFlow's name scopes node by node",
          "true"}},
        {{ModelJob},
         {"dims", Form::map_of(Form::whole(0)), "A model's symbolic extents", kOptional}},
        {{ModelJob},
         {"fetch", names_form(), "Tensors to give in place of a model's own outputs", kOptional}},
        {any,
         {"l2", Form::choice({"cold", "warm"}),
          "`warm` runs everything twice, and reports the second time", "cold"}},
        {any, {"seed", Form::whole(0), "Of the random inputs", "0"}},
        {any,
         {"tolerance", Form::real(0),
          "Of the comparison, for every float output, in place of its type's", kOptional}},
        {any,
         {"format_version", Form::whole(1, kJobFormatVersion), "The version of this file's format",
          "1"}},
    });
  }
};

const JobTable& job_table() {
  static const JobTable kTable;
  return kTable;
}

Form attr_form(const kernels::AttrSpec& attr) {
  using enum kernels::AttrType;
  switch (attr.type) {
    case Bool:
      return Form::flag();
    case Int:
      return Form::whole();
    case Float:
      return Form::real();
    case String:
      return Form::choice(attr.choices);
    case Type:
      return dtype_form();
    case Floats:
      return Form::one_or_list(Form::real());
    case Strings:
      return names_form();
    case Bools:
      return Form::one_or_list(Form::flag());
    case Ints:  // paddings may be pairs
    case IntLists:
      break;
  }
  return Form::one_or_list(Form::one_or_list(Form::whole())).titled("integers");
}

// A variadic tensor is offered by its first few names, and leaves the map open to more.
template <typename Spec>
void add_tensor_key(const Spec& spec, std::string meaning, Form& tensors) {
  if (spec.variadic) tensors.parts = {Form{}};
  tensors.keys.push_back({spec.variadic ? fmt::format("{0}0 {0}1 {0}2 {0}3", spec.name) : spec.name,
                          {},
                          std::move(meaning),
                          kOptional});
}

Form form_of_sections(std::vector<Key> sections) {
  for (Key& section : sections) section.fallback = kOptional;
  return Form::map_of({}, std::move(sections));
}

}  // namespace

std::vector<std::string> job_keys(JobPart part) { return job_table().keys.at(part); }

const Form& job_form() { return job_table().job; }

Form job_form(const kernels::Operator& op, const configs::Chip& chip) {
  Form inputs = Form::map({});
  for (const kernels::InputSpec& input : op.inputs) {
    std::string types;
    for (const DType dtype : input.dtypes)
      types += fmt::format("{}{}", types.empty() ? "" : ", ", name_of(dtype));
    add_tensor_key(
        input,
        fmt::format("{} [{}{}]", input.description, types, input.optional ? "; optional" : ""),
        inputs);
  }
  Form outputs = Form::map({});
  for (const kernels::OutputSpec& output : op.outputs)
    add_tensor_key(output, output.description, outputs);
  Form attrs = Form::map({});
  for (const kernels::AttrSpec& attr : op.attrs) {
    const std::string fallback = attr.fallback   ? "default " + kernels::attr_text(*attr.fallback)
                                 : attr.optional ? "optional"
                                                 : "required";
    attrs.keys.push_back({attr.name, attr_form(attr),
                          fmt::format("{} [{}]", attr.description, fallback), kOptional});
  }
  std::vector<std::string> algorithms{"auto"};
  Form tiling = Form::map({});
  Form space = open_map_form();
  for (const kernels::Algorithm& algorithm : op.algorithms) {
    algorithms.push_back(algorithm.name);
    for (const kernels::Knob& knob : algorithm.knobs(chip)) {
      if (tiling.find(knob.name) != nullptr) continue;
      // The ranges follow the chip and the algorithm.
      tiling.keys.push_back({knob.name, {}, knob.description, kOptional});
      space.keys.push_back(tiling.keys.back());
    }
  }
  if (op.ai_cpu) algorithms.emplace_back("ai_cpu");
  return form_of_sections({{"inputs", inputs},
                           {"outputs", outputs},
                           {"attrs", attrs},
                           {"algorithm", Form::choice(algorithms)},
                           {"tiling", tiling},
                           {"tune", space}});
}

Form job_form(const graphs::Layer& layer) {
  Form inputs = Form::map({});
  for (const std::string& input : layer.inputs) {
    inputs.keys.push_back({input.substr(0, input.find('?')),
                           {},
                           input.ends_with('?') ? "Optional" : "Required",
                           kOptional});
  }
  Form outputs = Form::map({});
  for (const std::string& output : layer.outputs)
    outputs.keys.push_back({output, {}, "", kOptional});
  const configs::YamlNode defaults = configs::parse_yaml(layer.parameters, layer.name);
  Form attrs = defaults.entries().empty() ? open_map_form() : Form::map({});
  for (const configs::YamlNode& parameter : defaults.entries()) {
    attrs.keys.push_back({parameter.key(),
                          {},
                          parameter.is_null()     ? "Required"
                          : parameter.is_scalar() ? "Default " + parameter.as_string()
                                                  : "Optional",
                          kOptional});
  }
  return form_of_sections({{"inputs", inputs}, {"outputs", outputs}, {"attrs", attrs}});
}

}  // namespace aicsim::host
