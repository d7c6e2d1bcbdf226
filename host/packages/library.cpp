#include "host/packages/library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <fstream>

#include "isa/element.h"

namespace aicsim {
namespace host::packages {
namespace {

constexpr std::string_view kRebuildAdvice = "build the package again with this aicsim";

// The dynamic loader would map such a file, and crash on the part that is missing.
bool is_truncated(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  ElfW(Ehdr) header{};
  stream.read(reinterpret_cast<char*>(&header), sizeof header);
  if (!stream ||
      !std::string_view(reinterpret_cast<char*>(header.e_ident), SELFMAG).starts_with(ELFMAG)) {
    return false;  // the loader itself says what is wrong
  }
  // Linkers put the table of sections last.
  return header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize >
         std::filesystem::file_size(file);
}

}  // namespace

Package load_library(const std::filesystem::path& file) {
  const Place place{file.string()};
  if (is_truncated(file)) throw InputError(place, "the library is truncated");
  const std::string path = std::filesystem::absolute(file).string();
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    std::string cause = dlerror();
    if (cause.starts_with(path + ": ")) cause.erase(0, path.size() + 2);
    throw InputError(place, fmt::format("cannot load the library ({}); {}", cause, kRebuildAdvice));
  }
  const auto* built =
      static_cast<const PackageInterface*>(dlsym(library, "aicsim_package_interface"));
  const auto declare =
      reinterpret_cast<void (*)(Package&)>(dlsym(library, "aicsim_declare_package"));
  if (built == nullptr || declare == nullptr) {
    throw InputError(place, "the library has no AICSIM_PACKAGE");
  }
  constexpr PackageInterface kOwn = package_interface();
  if (built->version != kOwn.version) {
    throw InputError(place, fmt::format("the library was built for version {} of the package "
                                        "interface, but this is version {}; {}",
                                        built->version, kOwn.version, kRebuildAdvice));
  }
  if (built->layout != kOwn.layout) {
    throw InputError(place, fmt::format("the library was built with other headers or another "
                                        "standard library; {}",
                                        kRebuildAdvice));
  }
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
