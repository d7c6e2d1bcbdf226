#include "host/packages/new_project.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <kainjow/mustache.hpp>
#include <set>
#include <sstream>
#include <stdexcept>

#include "host/packages/examples.h"
#include "host/packages/project.h"
#include "host/system/files.h"

namespace aicsim::host::packages {
namespace {

namespace fs = std::filesystem;
using Context = kainjow::mustache::data;
using ContextList = kainjow::mustache::list;

// Python's keywords, and the names that the templates use themselves.
constexpr std::string_view kTakenNames =
    " and as assert async await break class continue def del elif else except finally for from "
    "global if import in is lambda nonlocal not or pass raise return try while with yield None "
    "True "
    "False tbe tvm np aicsim para_check kernel_name total results schedule tensors ";

struct AttrTypeNames {
  std::string_view python;
  std::string_view check;  // as para_check ends its names
  std::string_view enumerator;
  std::string_view cpp;
};

// In the order of AttrType.
constexpr std::array<AttrTypeNames, 10> kAttrTypeNames{{
    {"bool", "BOOL", "Bool", ""},
    {"int", "INT", "Int", "int64_t"},
    {"float", "FLOAT", "Float", ""},
    {"string", "STR", "String", "std::string"},
    {"ints", "LIST_INT", "Ints", "std::vector<int64_t>"},
    {"dtype", "STR", "Type", ""},
    {"floats", "LIST_FLOAT", "Floats", "std::vector<double>"},
    {"strings", "LIST_STR", "Strings", "std::vector<std::string>"},
    {"bools", "LIST_BOOL", "Bools", "std::vector<bool>"},
    {"int_lists", "LIST_LIST_INT", "IntLists", "std::vector<std::vector<int64_t>>"},
}};

// In the order of DType.
constexpr std::array<std::string_view, 14> kDTypeEnumerators{
    "Float16", "BFloat16", "Float32", "Float64", "Int4",  "Int8",   "UInt8",
    "Int16",   "UInt16",   "Int32",   "UInt32",  "Int64", "UInt64", "Bool"};

// Gives each item `first` and `last`, for what goes between them.
Context listed(ContextList items) {
  for (size_t i = 0; i < items.size(); ++i) {
    items[i].set("first", i == 0);
    items[i].set("last", i + 1 == items.size());
  }
  return items;
}

// Works out what the templates can say of one operator.
class OperatorContext {
 public:
  explicit OperatorContext(const OpInfo& info)
      : info_(info), function_(python_name(info.function)) {}

  Context make() {
    const bool has_variadic_output =
        std::ranges::count(info_.outputs, Presence::Dynamic, &TensorInfo::presence) > 0;
    if (info_.inputs.empty() || info_.inputs[0].presence == Presence::Optional ||
        has_variadic_output) {
      throw InputError(info_.place,
                       "a new project needs a first input that is not optional, and "
                       "outputs that are not dynamic; change them afterwards");
    }
    ContextList inputs = tensors(info_.inputs, true);
    ContextList addends;
    for (size_t i = 1; i < inputs.size(); ++i) {
      if (info_.inputs[i].presence == Presence::Required) addends.push_back(inputs[i]);
    }
    Context context;
    context.set("op", info_.type);
    context.set("module", info_.module);
    context.set("function", function_);
    context.set("lead", inputs[0]);
    context.set("has_addends", !addends.empty());
    context.set("addends", addends);
    context.set("inputs", listed(std::move(inputs)));
    context.set("outputs", listed(tensors(info_.outputs, false)));
    context.set("attrs", listed(attrs()));
    context.set("has_attrs", !info_.attrs.empty());
    context.set("columns", columns());
    context.set("cases", example_cases({info_}, false));
    return context;
  }

 private:
  std::string python_name(std::string name) {
    while (kTakenNames.find(" " + name + " ") != std::string_view::npos ||
           !taken_.insert(name).second) {
      name += "_";
    }
    return name;
  }

  static Context example(const TensorInfo& tensor, size_t column, const TensorInfo& lead) {
    const ExampleTensor example = example_tensor(tensor, column);
    const DType dtype = *parse_dtype(example.dtype);
    const kernels::Shape shape = example_tensor(lead, column).shape;
    Context context;
    context.set("name", tensor.name);
    const bool is_variadic = tensor.presence == Presence::Dynamic;
    context.set("dynamic", is_variadic);
    context.set("member", tensor.name + (is_variadic ? "0" : ""));
    context.set("pick", is_variadic ? "[0]" : "");
    context.set("dtype", std::string(name_of(dtype)));
    context.set("cpp_dtype", std::string(kDTypeEnumerators[static_cast<size_t>(dtype)]));
    context.set("format", example.format);
    context.set("shape", fmt::format("{}", fmt::join(shape, ", ")));
    return context;
  }

  ContextList tensors(const std::vector<TensorInfo>& infos, bool are_inputs) {
    ContextList items;
    for (const TensorInfo& tensor : infos) {
      Context item = example(tensor, 0, info_.inputs[0]);
      item.set("index", std::to_string(items.size()));
      item.set("id", python_name(tensor.name));
      item.set("presence",
               std::array{"required", "optional", "dynamic"}[static_cast<size_t>(tensor.presence)]);
      item.set("required", tensor.presence == Presence::Required);
      item.set("optional", tensor.presence == Presence::Optional);
      item.set("dtype_column", fmt::format("{}", fmt::join(tensor.dtypes, ",")));
      item.set("format_column", fmt::format("{}", fmt::join(tensor.formats, ",")));
      ContextList dtypes;
      std::set<std::string> seen;
      for (size_t column = 0; column < info_.columns; ++column) {
        if (seen.insert(tensor.dtypes[column]).second)
          dtypes.push_back(example(tensor, column, tensor));
      }
      item.set("dtypes", listed(std::move(dtypes)));
      if (!are_inputs) describe_output_type(tensor, item);
      items.push_back(std::move(item));
    }
    return items;
  }

  // An output has the first input's type, or else a table says which goes with it.
  void describe_output_type(const TensorInfo& output, Context& item) const {
    item.set("like_lead", info_.inputs[0].dtypes == output.dtypes);
    ContextList table;
    std::set<std::string> seen;
    for (size_t column = 0; column < info_.columns; ++column) {
      if (!seen.insert(info_.inputs[0].dtypes[column]).second) continue;
      Context row;
      row.set("from", example(info_.inputs[0], column, output));
      row.set("to", example(output, column, output));
      table.push_back(std::move(row));
    }
    item.set("table", listed(std::move(table)));
  }

  ContextList attrs() {
    ContextList items;
    for (const kernels::AttrSpec& attr : info_.attrs) {
      const AttrTypeNames& names = kAttrTypeNames[static_cast<size_t>(attr.type)];
      const kernels::AttrValue value = example_value(attr);
      const std::string literal = spell_value(value, Syntax::Cpp);
      const bool is_bare = names.cpp.empty() || literal.starts_with('{');
      Context item;
      item.set("name", attr.name);
      item.set("id", python_name(attr.name));
      item.set("required", !attr.fallback && !attr.optional);
      item.set("optional", attr.optional);
      item.set("has_default", attr.fallback.has_value());
      item.set("ini_type", std::string(info_attr_type(attr.type)));
      item.set("python_type", std::string(names.python));
      item.set("check_type", std::string(names.check));
      item.set("cpp_type", std::string(names.enumerator));
      item.set("ini_value", spell_value(value, Syntax::Ini));
      item.set("json_value", spell_value(value, Syntax::Json));
      item.set("python_value", spell_value(value, Syntax::Python));
      item.set("cpp_value", std::string(names.cpp) + (is_bare ? literal : "{" + literal + "}"));
      items.push_back(std::move(item));
    }
    return items;
  }

  ContextList columns() const {
    ContextList items;
    for (size_t column = 0; column < info_.columns; ++column) {
      Context item;
      for (const auto& [key, infos] : {std::pair{"ins", &info_.inputs}, {"outs", &info_.outputs}}) {
        ContextList examples;
        for (const TensorInfo& tensor : *infos)
          examples.push_back(example(tensor, column, info_.inputs[0]));
        item.set(key, listed(std::move(examples)));
      }
      item.set("number", std::to_string(column + 1));
      items.push_back(std::move(item));
    }
    return items;
  }

  const OpInfo& info_;
  std::set<std::string> taken_;
  std::string function_;
};

std::string render_template(std::string_view text, const Context& context) {
  // A section's tag that stands alone takes its line with it. The library leaves that line after a
  // section that it skips, so it is shown no line ends.
  constexpr char kHiddenLineEnd = '\x1e';
  std::string joined;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    const bool is_alone = line.starts_with("{{") && line.find_first_of("#^/") == 2 &&
                          line.find("}}") + 2 == line.size();
    joined += is_alone || lines.eof() ? line : line + kHiddenLineEnd;
  }
  kainjow::mustache::mustache parsed(joined);
  parsed.set_custom_escape([](const std::string& plain) { return plain; });
  std::string rendered = parsed.render(context);
  if (!parsed.is_valid()) throw std::logic_error("a project template: " + parsed.error_message());
  std::ranges::replace(rendered, kHiddenLineEnd, '\n');
  return rendered;
}

void write_new_folder(const fs::path& folder, const std::map<fs::path, std::string>& files) {
  const auto refuse = [&] {
    throw InputError({folder.string()}, "this exists already; choose another folder with -o");
  };
  const fs::path target = (fs::absolute(folder) / "").lexically_normal().parent_path();
  const bool is_new = !name_exists(target);
  if (!is_new && !fs::is_directory(target)) refuse();
  const TemporaryFolder staging(is_new ? target.parent_path() : target);
  if (!is_new && std::distance(fs::directory_iterator(target), {}) > 1) refuse();
  const fs::path fresh = staging.path() / target.filename();
  std::set<fs::path> entries;
  for (const auto& [name, text] : files) {
    write_whole_file(fresh / name, text);
    entries.insert(*name.begin());
  }
  if (is_new) return fs::rename(fresh, target);
  // An empty folder may be where a shell is, so it is filled and not replaced.
  for (const fs::path& entry : entries) fs::rename(fresh / entry, target / entry);
}

}  // namespace

std::vector<fs::path> write_project(const NewProject& project, const fs::path& folder) {
  ContextList operators;
  for (const OpInfo& info : project.operators) operators.push_back(OperatorContext(info).make());

  // A template with OP in its path makes a file for each operator.
  std::map<fs::path, std::string> files;
  for (const auto& [name, text] : project_templates()) {
    const std::string_view part = name.substr(0, name.find('/'));
    if (part != "common" && part != project.language) continue;
    for (size_t i = 0; i < operators.size(); ++i) {
      Context context = operators[i];
      context.set("operators", operators);
      context.set("vendor", project.vendor);
      context.set("chip", project.chip);
      context.set(project.language, true);
      context.set("open", "{");  // for a brace that would run into a tag's
      context.set("close", "}");
      std::string path = fs::path(name.substr(part.size() + 1)).replace_extension().string();
      boost::replace_all(path, "OP", project.operators[i].module);
      boost::replace_all(path, "CHIP", project.chip);
      if (!files.contains(path)) files[path] = render_template(text, context);
    }
  }
  write_new_folder(folder, files);
  std::vector<fs::path> names;
  names.reserve(files.size());
  for (const auto& [name, text] : files) names.push_back(name);
  return names;
}

}  // namespace aicsim::host::packages
