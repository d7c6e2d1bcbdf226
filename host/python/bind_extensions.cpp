// What the library has, what Python adds to it, and the pages that Python writes.
#include <sstream>

#include "host/cli/listings.h"
#include "host/jobs/job.h"
#include "host/python/bindings.h"
#include "host/python/layers.h"
#include "host/python/plugins.h"
#include "host/python/python_operator.h"
#include "host/results/output_folder.h"
#include "isa/dtype_aliases.h"
#include "kernels/ops/attribute_text.h"
#include "traces/page/page.h"

namespace aicsim::host {
namespace {

std::string describe_operators_for_python(const std::optional<std::string>& name,
                                          const std::optional<std::string>& chip_name) {
  const InLibrary inside;
  const configs::Chip chip = configs::load_chip(chip_name.value_or(std::string(kDefaultChip)));
  if (!name) return operators_json(kernels::all_operators(), chip);
  const kernels::Operator* op = kernels::find_operator(*name);
  if (op == nullptr) throw InputError(unknown_operator(*name));
  return operators_json({op}, chip);
}

std::map<std::string, std::string> spell_out_dtype_aliases() {
  std::map<std::string, std::string> names;
  for (const std::string& alias : dtype_aliases())
    names[alias] = name_of(kernels::read_dtype(configs::YamlNode::scalar(alias)));
  return names;
}

void register_operator_from_python(const std::string& declaration) {
  kernels::register_operator(read_python_operator(declaration));
}

// `name` is that of a script and a style sheet in traces/page, which get `json` as "report".
py::str make_page_for_python(const std::string& title, const std::string& name,
                             const std::string& json) {
  std::ostringstream text;
  traces::write_page({title, name + ".js", {name + ".css"}, {{.id = "report", .content = json}}},
                     text);
  return to_python_text(text.view());
}

// Returns the new names of the user's files that were in the way.
std::vector<std::string> write_files_for_python(
    const std::string& folder, const std::vector<std::pair<std::string, std::string>>& files) {
  const InLibrary inside;
  OutputFolder out(folder);
  for (const auto& [name, text] : files) out.stage(name, text);
  const auto set_aside = out.commit([](const std::string& /*name*/) { return false; });
  return {set_aside.begin(), set_aside.end()};
}

}  // namespace

void bind_extensions(py::module_& module) {
  module.def("describe_operators", describe_operators_for_python);
  module.def("dtype_names", tensor_dtype_names);
  module.def("dtype_aliases", spell_out_dtype_aliases);
  module.def("describe_chips", builtin_chips_json);
  const py::call_guard<InLibrary> inside;
  module.def("register_operator", register_operator_from_python, inside);
  module.def("register_layer", register_python_layer, inside);
  module.def("describe_layers", describe_layers, inside);
  module.def("register_plugin", register_python_plugin, inside);

  module.def("make_page", make_page_for_python);
  module.def("write_files", write_files_for_python);

  // The library has called the Python that calls these, so their thread is inside it already.
  module.def("add_layer_node", add_layer_node);
  module.def("add_layer_constant", [](py::handle array, const std::string& name) {
    return add_layer_constant(unpack_array(array), name);
  });
  module.def("add_imported_node", add_imported_node);
  module.def("add_imported_constant",
             [](py::handle array) { return add_imported_constant(unpack_array(array)); });
  module.def("reshape_imported", reshape_imported);
  module.def("read_imported", [](size_t id) { return pack_array(read_imported(id).view()); });
  module.def("read_scope_constant", read_scope_constant);
}

}  // namespace aicsim::host
