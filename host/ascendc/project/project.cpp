#include "host/ascendc/project/project.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "host/ascendc/compiler/cache.h"
#include "host/ascendc/compiler/module.h"
#include "host/ascendc/operator_project.h"
#include "host/ascendc/project/build_files.h"
#include "host/ascendc/project/prototype.h"
#include "host/packages/files.h"

namespace aicsim {
namespace host::ascend_c {
namespace {

// What a library registers as it loads.
struct Registrations {
  struct Declared {
    ::ops::OpDef (*make)();
    Place place;
  };
  std::vector<Declared> operators;
  std::vector<gert::OpImplRegisterV2> functions;
  std::vector<TilingStruct> structs;
};

Registrations& latest_registrations() {
  static Registrations registrations;
  return registrations;
}

// kernel_tiling/kernel_tiling.h has the structs of aicsim's own classes.
void define_struct(const optiling::TilingDef& source, TilingStruct& into) {
  if (is_library_file(source.aicsim_file)) {
    into.definitions.emplace_back("", "#include \"kernel_tiling/kernel_tiling.h\"\n");
    return;
  }
  std::string text = fmt::format("struct {} {{\n", source.aicsim_name);
  for (const optiling::TilingDef::Field& field : source.aicsim_fields) {
    const char* member = reinterpret_cast<const char*>(&source) + field.member;
    std::string type = field.type;
    if (field.is_nested) {
      const auto& nested = *reinterpret_cast<const optiling::TilingDef*>(member);
      define_struct(nested, into);
      type = nested.aicsim_name;
    } else if (field.is_struct) {
      into.definitions.emplace_back("", "#include \"kernel_tiling/kernel_tiling.h\"\n");
      type = type.substr(type.rfind(':') + 1);
    }
    text += fmt::format("  {} {}{}{{}};\n", type, field.name,
                        field.count > 0 ? fmt::format("[{}]", field.count) : "");
  }
  into.definitions.emplace_back(source.aicsim_name, text + "};\n");
}

// The hand-written layer above an operator, and plugins for frameworks, need the vendor's
// libraries.
bool is_tiling_or_prototype(const std::filesystem::path& file) {
  if (!has_source_extension(file)) return false;
  const std::string text = read_bytes(file);
  return std::ranges::none_of(
             std::array{"opdev/", "aclnn/", "aclnn_kernels/", "gtest/", "register/register.h"},
             [&](const char* header) { return text.find(header) != std::string::npos; }) &&
         !file.filename().string().starts_with("aclnn_");
}

std::vector<Unit> host_units(const std::filesystem::path& folder) {
  for (const char* part : {"op_host", "op_kernel"}) {
    if (!std::filesystem::is_directory(folder / part)) {
      throw InputError(
          {folder.string()},
          fmt::format("an operator project has op_host/ and op_kernel/, and this has no {}/",
                      part));
    }
  }
  const BuildSettings build = read_build_files(folder);
  Words flags = include_flags(folder);
  flags.insert(flags.end(), build.host_flags.begin(), build.host_flags.end());
  flags.insert(flags.end(), {"-U__CCE_AICORE__", "-U__NPU_ARCH__"});
  for (std::string& flag : flags_from_environment()) flags.push_back(std::move(flag));
  std::vector<Unit> units;
  const auto is_apart = [](const std::filesystem::path& part) {
    return part.filename() == "op_api";
  };
  for (const std::filesystem::path& name : packages::files_below(folder / "op_host", is_apart)) {
    const std::filesystem::path file = folder / "op_host" / name;
    if (is_tiling_or_prototype(file)) units.push_back({.source = file, .flags = flags});
  }
  if (units.empty())
    throw InputError({(folder / "op_host").string()}, "there is no C++ source here");
  for (const std::filesystem::path& file : build.shared_host_sources) {
    if (is_tiling_or_prototype(file)) units.push_back({.source = file, .flags = flags});
  }
  return units;
}

void add_functions(const gert::OpImplRegisterV2& more, gert::OpImplRegisterV2& to) {
  if (more.tiling != nullptr) to.tiling = more.tiling;
  if (more.infer_shape != nullptr) to.infer_shape = more.infer_shape;
  if (more.infer_type != nullptr) to.infer_type = more.infer_type;
  if (more.parse != nullptr) to.parse = more.parse;
  if (more.make_compile_info != nullptr) to.make_compile_info = more.make_compile_info;
  to.value_inputs.insert(to.value_inputs.end(), more.value_inputs.begin(), more.value_inputs.end());
}

// Where host and device share memory, a tiling function can read an input without ValueDepend.
// Those that it reads so are lists of sizes or axes.
void assume_value_inputs(ProjectOperator& op) {
  const std::deque<::ops::OpParamDef>& inputs = op.definition.inputs;
  std::vector<int32_t>& chosen = op.definition.op_core.functions.value_inputs;
  if (!chosen.empty() || std::ranges::any_of(inputs, &::ops::OpParamDef::needs_values)) return;
  const auto is_index = [](ge::DataType type) {
    return type == ge::DT_INT32 || type == ge::DT_INT64;
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (std::ranges::all_of(inputs[i].types, is_index)) chosen.push_back(static_cast<int32_t>(i));
  }
}

Project assemble_project(const std::filesystem::path& folder, const Module& module,
                         const Registrations& found) {
  if (found.operators.empty())
    throw InputError({(folder / "op_host").string()},
                     "nothing here declares an operator with OP_ADD");
  Project project{.files = module.sources};
  for (const std::filesystem::path& name : packages::files_below(folder / "op_kernel"))
    project.files.push_back(folder / "op_kernel" / name);
  const bool reads_values =
      std::ranges::any_of(module.sources, [](const std::filesystem::path& file) {
        return read_bytes(file).find("GetData<") != std::string::npos;
      });
  for (const auto& [make, place] : found.operators) {
    ProjectOperator declared{make(), place, folder, found.structs};
    for (const gert::OpImplRegisterV2& functions : found.functions) {
      if (functions.name == declared.name())
        add_functions(functions, declared.definition.op_core.functions);
    }
    if (reads_values) assume_value_inputs(declared);
    project.declared.push_back(std::make_shared<const ProjectOperator>(std::move(declared)));
    project.operators.push_back(make_operator(project.declared.back()));
  }
  return project;
}

}  // namespace

const Project& load_project(const std::filesystem::path& folder) {
  static std::map<void*, Registrations> by_library;
  static std::map<std::pair<void*, std::filesystem::path>, Project> projects;
  latest_registrations() = {};
  const Module module = load_module(host_units(folder));
  const Registrations& found =
      by_library.try_emplace(module.handle, latest_registrations()).first->second;
  const std::pair key(module.handle, std::filesystem::absolute(folder));
  if (!projects.contains(key)) projects.emplace(key, assemble_project(folder, module, found));
  return projects.at(key);
}

Words include_flags(const std::filesystem::path& folder) {
  return {"-iquote", folder / "op_kernel", "-iquote", folder / "op_host"};
}

std::string file_name_of(const std::string& operator_name) {
  const auto is_capital = [&](size_t at) {
    return std::isupper(static_cast<unsigned char>(operator_name[at])) != 0;
  };
  std::string name;
  for (size_t at = 0; at < operator_name.size(); ++at) {
    const bool starts_word = at > 0 && is_capital(at) &&
                             (!is_capital(at - 1) ||
                              std::islower(static_cast<unsigned char>(operator_name[at + 1])) != 0);
    if (starts_word) name += '_';
    name += static_cast<char>(std::tolower(static_cast<unsigned char>(operator_name[at])));
  }
  return name;
}

}  // namespace host::ascend_c

std::vector<kernels::Operator> host::load_operator_project(const std::filesystem::path& folder) {
  return ascend_c::load_project(folder).operators;
}

abi::OperatorRegistration::OperatorRegistration(::ops::OpDef (*make)(), const char* file,
                                                int line) {
  host::ascend_c::latest_registrations().operators.push_back({make, {file, line}});
}

abi::OperatorRegistration::OperatorRegistration(const gert::OpImplRegisterV2& functions) {
  host::ascend_c::latest_registrations().functions.push_back(functions);
}

abi::TilingRegistration::TilingRegistration(const char* owner, const optiling::TilingDef& example) {
  host::ascend_c::TilingStruct described{owner, example.aicsim_name};
  host::ascend_c::define_struct(example, described);
  host::ascend_c::latest_registrations().structs.push_back(std::move(described));
}

}  // namespace aicsim

// NOLINTNEXTLINE(readability-identifier-naming)
void optiling::TilingDef::SaveToBuffer(void* buffer, size_t room) const {
  std::vector<char> bytes(GetDataSize());
  size_t offset = 0;
  for (const Field& field : aicsim_fields) {
    offset = round_up(offset, field.alignment);
    field.save(reinterpret_cast<const char*>(this) + field.member, bytes.data() + offset,
               field.bytes);
    offset += field.bytes;
  }
  if (room < bytes.size()) {
    fmt::print(stderr, "aicsim: warning: SaveToBuffer has room for only {} of the {} bytes of {}\n",
               room, bytes.size(), aicsim_name);
  }
  std::copy_n(bytes.begin(), std::min(room, bytes.size()), static_cast<char*>(buffer));
}
