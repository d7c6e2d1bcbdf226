#include "host/packages/library.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "host/packages/library_file.h"
#include "host/packages/rebuild.h"
#include "isa/element.h"

namespace aicsim {
namespace host::packages {
namespace {

// Empty if nothing tells against it.
std::string why_unfit(const LibraryFile& built) {
  constexpr PackageInterface kOwn = package_interface();
  if (!built.version) return {};
  if (*built.version != kOwn.version) {
    return fmt::format(
        "the library was built for version {} of the package interface, but this is version {}",
        *built.version, kOwn.version);
  }
  if (built.layout == kOwn.layout) return {};
  return "the library was built with other headers or another standard library";
}

// Null if it fails, and then `fault` says why.
void* open_library(const std::filesystem::path& file, std::string& fault) {
  const std::string path = std::filesystem::absolute(file).string();
  if (void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
  std::string cause = dlerror();
  if (cause.starts_with(path + ": ")) cause.erase(0, path.size() + 2);
  fault = fmt::format("cannot load the library ({})", cause);
  return nullptr;
}

void* open_or_rebuild(const std::filesystem::path& file) {
  std::string fault = why_unfit(read_library_file(file));
  void* library = fault.empty() ? open_library(file, fault) : nullptr;
  try {
    if (library == nullptr) library = open_library(rebuild_library(file), fault);
  } catch (const InputError& error) {
    throw InputError({file.string()}, fmt::format("{}; {}", fault, error.what()));
  }
  if (library != nullptr) return library;
  throw InputError({file.string()}, fault + "; build the package again with this aicsim");
}

}  // namespace

Package load_library(const std::filesystem::path& file) {
  const Place place{file.string()};
  void* library = open_or_rebuild(file);
  const auto declare =
      reinterpret_cast<void (*)(Package&)>(dlsym(library, "aicsim_declare_package"));
  if (declare == nullptr || dlsym(library, "aicsim_package_interface") == nullptr)
    throw InputError(place, "the library has no AICSIM_PACKAGE");
  Package package;
  try {
    declare(package);
  } catch (const std::exception& error) {
    throw InputError(place, fmt::format("its AICSIM_PACKAGE threw: {}", error.what()));
  }
  return package;
}

void register_library(const char* file) {
  for (kernels::Operator& op : load_library(file).operators)
    kernels::register_operator(std::move(op));
}

}  // namespace host::packages

std::vector<double> reals_of(const kernels::WideTensor& tensor) {
  if (tensor.integers.empty()) return tensor.reals;
  return {tensor.integers.begin(), tensor.integers.end()};
}

kernels::WideTensor wide_tensor(DType dtype, std::vector<double> values) {
  if (is_float(dtype)) return {.reals = std::move(values)};
  kernels::WideTensor tensor;
  for (const double value : values) {
    tensor.integers.push_back(
        static_cast<int64_t>(isa::widen_element(dtype, isa::encode_element(dtype, value))));
  }
  return tensor;
}

}  // namespace aicsim
