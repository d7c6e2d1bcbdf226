#include "host/python/bridge.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <atomic>
#include <filesystem>

#include "host/installation.h"
#include "host/python/embed.h"
#include "isa/support/input_error.h"

namespace aicsim::host {
namespace {

std::atomic<PythonCaller> python_caller = nullptr;

void start_python() {
  const std::filesystem::path folder = installation().python;
  if (!std::filesystem::exists(folder / "aicsim" / kEmbedLibrary)) {
    throw InputError(
        "this needs aicsim's Python package, which was not built; install pybind11-dev and "
        "python3-dev, and build the target aicsim_python");
  }
  // Global, because extension modules such as NumPy's expect Python's symbols to be there.
  void* library = dlopen((folder / "aicsim" / kEmbedLibrary).c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* start = library ? dlsym(library, "aicsim_start_python") : nullptr;
  const char* failure =
      start ? reinterpret_cast<decltype(&aicsim_start_python)>(start)(folder.c_str()) : dlerror();
  if (failure == nullptr && python_caller == nullptr) failure = "its package is of another aicsim";
  if (failure == nullptr) return;
  throw InputError(fmt::format("this needs Python with NumPy, which did not start: {}", failure));
}

}  // namespace

PythonReply call_python(std::string_view function, const std::string& keywords,
                        std::span<const TensorView> arrays) {
  if (python_caller == nullptr) start_python();
  return python_caller.load()(function, keywords, arrays);
}

void set_python_caller(PythonCaller caller) { python_caller = caller; }

}  // namespace aicsim::host
