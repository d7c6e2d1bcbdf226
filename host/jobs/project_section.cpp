#include <fmt/format.h>

#include "host/ascendc/project/project.h"
#include "host/jobs/sections.h"
#include "isa/support/names.h"

namespace aicsim::host {

const kernels::Operator& read_project(const std::filesystem::path& folder, Job& job) {
  const YamlNode& node = job.document.at("project");
  const ascend_c::Project* project = nullptr;
  try {
    project = &ascend_c::load_project(read_path(node, folder));
  } catch (const InputError& error) {
    if (error.place().line > 0) throw;
    node.fail(error.what());
  }
  job.files.insert(job.files.end(), project->files.begin(), project->files.end());
  const std::vector<std::string> names = names_of(project->operators);
  if (const YamlNode* op = job.document.find("op")) return project->operators[op->as_choice(names)];
  if (names.size() > 1)
    node.fail(
        fmt::format("this has the operators {}; choose one with 'op'", fmt::join(names, ", ")));
  return project->operators.front();
}

}  // namespace aicsim::host
