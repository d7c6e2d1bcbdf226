#include "host/ascendc/source_job.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/ascendc/compiler/module.h"
#include "host/ascendc/kernel_call.h"
#include "host/jobs/job_form.h"
#include "host/jobs/sections.h"
#include "isa/support/names.h"

namespace aicsim::host::ascend_c {
namespace {

constexpr std::string_view kTilingKey = "tiling_data";
constexpr std::string_view kWrittenStruct = "AicsimTilingData";

// What the epilogue defines when there is tiling data.
struct TilingLayout {
  const void* defaults;
  size_t bytes;
  const abi::Field* fields;
};

struct FieldSetting {
  std::string path;  // "cube.M"
  const YamlNode* value;
};

// {float16: 0.5}
std::optional<DType> stated_dtype(const YamlNode& node) {
  if (!node.is_map() || node.entries().size() != 1) return std::nullopt;
  const std::optional<DType> dtype = parse_dtype(node.entries().front().key());
  return dtype && aicsim::name_of(*dtype) == node.entries().front().key() ? dtype : std::nullopt;
}

const YamlNode& bare(const YamlNode& node) {
  return stated_dtype(node) ? node.entries().front() : node;
}

void flatten(const YamlNode& map, const std::string& prefix, std::vector<FieldSetting>& fields) {
  for (const YamlNode& node : map.entries()) {
    if (!is_identifier(node.key())) node.fail("this is not the name of a C++ member");
    if (node.is_map() && !stated_dtype(node))
      flatten(node, prefix + node.key() + ".", fields);
    else
      fields.push_back({prefix + node.key(), &node});
  }
}

std::string cpp_type_of(const YamlNode& node) {
  if (const std::optional<DType> dtype = stated_dtype(node)) {
    if (*dtype == DType::Float16 || *dtype == DType::BFloat16)
      node.fail("a field of this type needs a 'tiling_struct' of the kernel's own");
    if (is_float(*dtype)) return *dtype == DType::Float32 ? "float" : "double";
    return *dtype == DType::Bool ? "bool" : fmt::format("{}_t", aicsim::name_of(*dtype));
  }
  if (node.is_list()) {
    std::string widest = "uint32_t";
    for (const YamlNode& item : node.items()) {
      if (widest != "float" && cpp_type_of(item) != "uint32_t") widest = cpp_type_of(item);
    }
    return widest;
  }
  const std::string text = to_lower(node.as_string());
  if (text == "true" || text == "false") return "bool";
  if (!text.starts_with("0x") && text.find_first_of(".en") != std::string::npos) return "float";
  return node.as_integer() >= 0 && node.as_integer() <= UINT32_MAX ? "uint32_t" : "int64_t";
}

// For a kernel that reads its fields by name and has no struct of its own.
std::string members_of(const YamlNode& map) {
  std::string text;
  for (const YamlNode& node : map.entries()) {
    const bool is_nested = node.is_map() && !stated_dtype(node);
    text += fmt::format(
        "{} {}{}; ",
        is_nested ? fmt::format("struct {{ {}}}", members_of(node)) : cpp_type_of(node), node.key(),
        bare(node).is_list() ? fmt::format("[{}]", bare(node).items().size()) : "");
  }
  return text;
}

Bytes read_number(const YamlNode& given, const abi::Type& type) {
  const YamlNode& node = bare(given);
  const std::optional<DType> dtype = dtype_of(type);
  if (!dtype)
    node.fail(fmt::format("the kernel has a {} here, which is not a number", name_of(type)));
  Number number;
  if (is_float(*dtype)) {
    number = node.as_double();
  } else if (name_of(type) == "bool") {
    number = int64_t{node.as_bool() ? 1 : 0};
  } else {
    const auto [least, greatest] = integer_range(*dtype);
    number = node.as_integer(least, greatest);
  }
  return encode(type, number).value();
}

class SourceLaunch {
 public:
  SourceLaunch(const YamlNode& node, Job& job)
      : node_(node), job_(job), data_(node.find(kTilingKey)) {
    if (const YamlNode* args = node.find("args")) args_ = &args->items();
    if (data_ != nullptr) flatten(*data_, "", fields_);
    if (data_ != nullptr && tiling_position() == args_->size())
      data_->fail("nothing takes this: put 'tiling_data' in 'args'");
  }

  KernelLaunch read(const std::filesystem::path& source, const std::filesystem::path& folder) {
    const Module module = load_module({make_unit(source, folder)});
    job_.files.insert(job_.files.end(), module.sources.begin(), module.sources.end());
    KernelCall call = KernelCall::of(module.kernel());
    call.cube_entry = module.cube_kernel();
    if (const YamlNode* key = node_.find("tiling_key")) call.tiling_key = key->as_integer(0);
    if (args_->size() != call.entry.count) fail_count(call);

    KernelLaunch launch{.program = {.name = call.site().name}};
    for (size_t i = 0; i < args_->size(); ++i) {
      const std::optional<std::string> tensor = read_argument(i, module, call);
      if (!tensor) continue;
      call.pointers.push_back(static_cast<int>(i));
      launch.arguments.emplace_back(*tensor);
    }
    launch.native = call.make_kernel(job_.chip);
    return launch;
  }

 private:
  size_t tiling_position() const {
    return std::ranges::find_if(*args_,
                                [](const YamlNode& arg) {
                                  return arg.is_scalar() && arg.as_string() == kTilingKey;
                                }) -
           args_->begin();
  }

  [[noreturn]] void fail_count(const KernelCall& call) const {
    std::vector<std::string> names(call.entry.count);
    for (size_t i = 0; i < names.size(); ++i) names[i] = call.parameter_name(i);
    node_.nearest("args").fail(fmt::format("{}({}) takes {} arguments, but the job gives {}",
                                           call.site().name, fmt::join(names, ", "), names.size(),
                                           args_->size()));
  }

  Unit make_unit(const std::filesystem::path& source, const std::filesystem::path& folder) const {
    Words flags;
    for (const YamlNode& define : entries_of(node_, "defines")) {
      if (!is_identifier(define.key())) define.fail("this is not the name of a macro");
      flags.push_back("-D" + define.key() + (define.is_null() ? "" : "=" + define.as_string()));
    }
    if (const YamlNode* folders = node_.find("include")) {
      for (const YamlNode& path : folders->is_list() ? folders->items() : std::vector{*folders})
        flags.push_back("-I" + read_path(path, folder).string());
    }
    std::string prelude;
    const YamlNode* own = node_.find("tiling_struct");
    if (data_ != nullptr && own == nullptr)
      prelude = fmt::format("struct {} {{ {}}};\n", kWrittenStruct, members_of(*data_));
    Unit unit = kernel_unit(source, flags, prelude);
    if (data_ != nullptr) unit.tiling_struct = own != nullptr ? own->as_string() : kWrittenStruct;
    if (const YamlNode* sync = node_.find("auto_sync")) unit.auto_sync = sync->as_bool();
    unit.epilogue = [this](const Translation& translation) { return epilogue(translation); };
    const YamlNode* entry = node_.find("entry");
    unit.epilogue_key = fmt::format("{} {}", entry ? entry->as_string() : "", tiling_position());
    for (const FieldSetting& field : fields_) unit.epilogue_key += " " + field.path;
    return unit;
  }

  std::string epilogue(const Translation& translation) const {
    const std::vector<std::string> names = names_of(translation.kernels);
    const YamlNode* entry = node_.find("entry");
    if (names.empty()) node_.at("source").fail("this defines no __global__ function");
    if (entry == nullptr && names.size() > 1) {
      node_.fail(fmt::format("the source has the kernels {}; choose one with 'entry'",
                             fmt::join(names, ", ")));
    }
    const std::string text = entry != nullptr ? entry->as_string() : names.front();
    const std::string name = text.substr(0, text.find('<'));
    const YamlNode& place = entry != nullptr ? *entry : node_.at("source");
    const auto kernel = std::ranges::find(translation.kernels, name, &DefinedKernel::name);
    if (kernel == translation.kernels.end())
      place.fail(fmt::format("the source has no kernel '{}'; {}", name, suggest(name, names)));
    if (kernel->is_template && name == text)
      place.fail(fmt::format("'{0}' is a template; give 'entry: {0}<...>'", name));
    return line_marker(place.place()) +
           export_kernel(translation, *kernel, text.substr(name.size())) +
           (data_ == nullptr || translation.pass == Pass::Cube ? "" : export_layout(translation));
  }

  // The compiler says where each field is, so that only their names are part of what is compiled.
  std::string export_layout(const Translation& translation) const {
    const YamlNode* own = node_.find("tiling_struct");
    std::string type = own != nullptr ? own->as_string() : translation.tiling_struct;
    if (type.empty()) {
      type = fmt::format(
          "std::remove_pointer_t<decltype(::aicsim::abi::struct_at<{}>(aicsim_kernel))>",
          tiling_position());
    }
    std::string text =
        line_marker((own != nullptr ? own : data_)->place()) +
        fmt::format(
            "static {} aicsim_tiling{{}}; static_assert(std::is_class_v<decltype(aicsim_tiling)>, "
            "\"the "
            "kernel does not say which struct its tiling data is; name it with 'tiling_struct'\"); "
            "static const ::aicsim::abi::Field aicsim_fields[] = {{",
            type);
    for (const FieldSetting& field : fields_) {
      text += line_marker(field.value->place()) +
              fmt::format("::aicsim::abi::field_of(aicsim_tiling, aicsim_tiling.{}),", field.path);
    }
    return text +
           "{}}; struct AicsimLayout { const void* defaults; size_t bytes; const void* fields; }; "
           "extern \"C\" const AicsimLayout aicsim_layout{&aicsim_tiling, sizeof aicsim_tiling, "
           "aicsim_fields};\n";
  }

  Bytes tiling_bytes(const Module& module) const {
    const auto& layout = *static_cast<const TilingLayout*>(module.find("aicsim_layout"));
    Bytes bytes = bytes_at(layout.defaults, layout.bytes);
    for (size_t i = 0; i < fields_.size(); ++i) {
      const abi::Field& field = layout.fields[i];
      const YamlNode& node = bare(*fields_[i].value);
      const std::vector<YamlNode> items = node.is_list() ? node.items() : std::vector{node};
      if (items.size() > field.count)
        node.fail(fmt::format("the field holds only {}", field.count));
      for (size_t k = 0; k < items.size(); ++k)
        std::ranges::copy(read_number(items[k], field.type),
                          &bytes[field.offset + k * field.type.bytes]);
    }
    return bytes;
  }

  // Returns the tensor that it names, or puts its value in the call.
  std::optional<std::string> read_argument(size_t index, const Module& module, KernelCall& call) {
    const YamlNode& arg = (*args_)[index];
    const abi::Type& type = call.entry.types[index];
    const bool is_pointer = type.kind == abi::Type::Kind::Pointer;
    const std::string wanted = fmt::format("the kernel's '{}' is {}", call.parameter_name(index),
                                           is_pointer ? "a pointer" : "of type " + name_of(type));
    const std::vector<std::string> tensors = tensor_names(job_);
    if (data_ != nullptr && index == tiling_position()) {
      Bytes bytes = tiling_bytes(module);
      if (!is_pointer && bytes.size() != type.bytes) arg.fail(wanted + ", not the tiling struct");
      if (!is_pointer) {
        call.values[index] = std::move(bytes);
        return std::nullopt;
      }
      std::string name(kTilingKey);
      while (std::ranges::count(tensors, name) > 0) name += '_';
      job_.workspaces.push_back({name, static_cast<int64_t>(bytes.size()), std::move(bytes)});
      return name;
    }
    const bool is_tensor = arg.is_scalar() && std::ranges::count(tensors, arg.as_string()) > 0;
    if (!is_pointer && is_tensor) arg.fail(wanted + ", not a tensor");
    if (!is_pointer) call.values[index] = read_number(arg, type);
    if (!is_pointer || arg.is_null()) return std::nullopt;
    if (is_tensor) return arg.as_string();
    if (arg.as_string() == "0" || arg.as_string() == "nullptr") return std::nullopt;
    arg.fail(fmt::format("{}, and there is no tensor '{}'; {}", wanted, arg.as_string(),
                         suggest(arg.as_string(), tensors)));
  }

  inline static const std::vector<YamlNode> kNoArguments;
  const YamlNode& node_;
  Job& job_;
  const YamlNode* data_;
  const std::vector<YamlNode>* args_ = &kNoArguments;
  std::vector<FieldSetting> fields_;
};

}  // namespace

KernelLaunch read_source_launch(const YamlNode& launch, const std::filesystem::path& source,
                                const std::filesystem::path& folder, Job& job) {
  launch.allow_keys(job_keys(JobPart::AscendCLaunch));
  return SourceLaunch(launch, job).read(source, folder);
}

}  // namespace aicsim::host::ascend_c
