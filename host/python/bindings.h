// Shared by the files of the module aicsim._core. They bind plain functions over text and buffers,
// and the package builds its interface on those.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <mutex>
#include <optional>

#include "host/python/bridge.h"

namespace aicsim::host {

namespace py = pybind11;

// Lets other Python threads run, and keeps them out of the library, which has one SystemC kernel
// and one registry. Nothing may touch a Python object while this exists.
class InLibrary {
 public:
  InLibrary();
  ~InLibrary();
  InLibrary(const InLibrary&) = delete;
  InLibrary& operator=(const InLibrary&) = delete;

  // For a progress callback: runs Python's signal handlers, and says whether none has raised.
  bool may_continue();
  // Throws what one raised, which is usually KeyboardInterrupt.
  void check_not_interrupted() const;

  // Lets other threads in, while the one that is inside waits for them.
  class Pause {
   public:
    Pause();
    ~Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
  };

 private:
  py::gil_scoped_release released_;
  std::scoped_lock<std::recursive_mutex> lock_;
  std::exception_ptr interruption_;
  std::chrono::steady_clock::time_point next_look_;
};

// Tensors cross as (dtype, shape, contiguous bytes), which aicsim._arrays packs and unpacks.
py::tuple pack_array(const TensorView& tensor);
TensorView view_array(py::handle packed, py::buffer_info& held);
PythonArray unpack_array(py::handle packed);

// Whatever bytes it holds.
py::str to_python_text(std::string_view text);
py::str to_python_lines(const std::vector<std::string>& lines);

void bind_extensions(py::module_& module);
void bind_recipe(py::module_& module);
void bind_runs(py::module_& module);
void bind_tuning(py::module_& module);

}  // namespace aicsim::host
