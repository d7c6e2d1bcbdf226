// The module itself: its lock, its errors, and the library's way back into Python.
#include <fmt/format.h>
#include <pthread.h>

#include <cstdio>
#include <filesystem>

#include "host/cli/command_line.h"
#include "host/python/bindings.h"
#include "kernels/compiled.h"

namespace aicsim::host {
namespace {

std::recursive_mutex library_mutex;
thread_local int library_depth = 0;

// The tuner forks its workers, which may call Python. So it must fork as os.fork() does, or they
// could inherit the interpreter's lock from a thread that they do not have.
thread_local std::optional<PyGILState_STATE> lock_for_fork;

void before_fork() {
  if (library_depth == 0 || PyGILState_Check() != 0) return;
  lock_for_fork = PyGILState_Ensure();
  PyOS_BeforeFork();
}

void after_fork(void (*tell_python)()) {
  if (!lock_for_fork) return;
  tell_python();
  PyGILState_Release(*lock_for_fork);
  lock_for_fork.reset();
}

void after_fork_in_child() {
  new (&library_mutex) std::recursive_mutex;  // its owner is a thread of the parent
  for (int i = 0; i < library_depth; ++i) library_mutex.lock();
  after_fork(PyOS_AfterFork_Child);
}

void raise_input_error(const Place& place, const std::string& cause, const std::string& key) {
  const py::object error =
      py::module_::import("aicsim._bridge")
          .attr("input_error")(to_python_text(cause), to_python_text(place.file), place.line,
                               place.column, to_python_text(key));
  PyErr_SetObject(error.get_type().ptr(), error.ptr());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
void translate_exception(std::exception_ptr exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const kernels::KeyError& error) {
    raise_input_error(error.place(), error.cause(), error.key());
  } catch (const InputError& error) {
    raise_input_error(error.place(), error.cause(), "");
  } catch (const std::filesystem::filesystem_error& error) {
    raise_input_error({}, error.what(), "");
  }
}

[[noreturn]] void throw_failure(const py::tuple& failure) {
  const auto cause = failure[0].cast<std::string>();
  const Place place{failure[1].cast<std::string>(), failure[2].cast<int>(), failure[3].cast<int>()};
  const auto key = failure[4].cast<std::string>();
  if (place.file.empty() && !key.empty()) throw kernels::KeyError(key, cause);
  throw InputError(place, cause);
}

PythonReply call_from_library(std::string_view function, const std::string& keywords,
                              std::span<const TensorView> arrays) {
  const py::gil_scoped_acquire held;
  py::list packed;
  for (const TensorView& array : arrays) packed.append(pack_array(array));
  const py::tuple answer = py::module_::import("aicsim._bridge")
                               .attr("dispatch")(function, to_python_text(keywords), packed);
  if (!answer[2].is_none()) throw_failure(answer[2]);
  PythonReply reply{answer[0].cast<std::string>()};
  for (const py::handle array : answer[1]) reply.arrays.push_back(unpack_array(array));
  return reply;
}

int run_command_from_python(const std::vector<std::string>& words) {
  std::vector<const char*> argv{"aicsim"};
  for (const std::string& word : words) argv.push_back(word.c_str());
  const InLibrary inside;
  const int status = run_command_line(static_cast<int>(argv.size()), argv.data());
  std::fflush(nullptr);
  return status;
}

}  // namespace

InLibrary::InLibrary() : lock_(library_mutex) { ++library_depth; }

InLibrary::~InLibrary() { --library_depth; }

InLibrary::Pause::Pause() { library_mutex.unlock(); }

InLibrary::Pause::~Pause() { library_mutex.lock(); }

bool InLibrary::may_continue() {
  // A busy Python thread makes each look cost milliseconds.
  constexpr std::chrono::milliseconds kBetweenLooks{30};
  if (std::chrono::steady_clock::now() < next_look_) return !interruption_;
  const py::gil_scoped_acquire held;
  if (!interruption_ && PyErr_CheckSignals() != 0) {
    interruption_ = std::make_exception_ptr(py::error_already_set());
  }
  next_look_ = std::chrono::steady_clock::now() + kBetweenLooks;
  return !interruption_;
}

void InLibrary::check_not_interrupted() const {
  if (interruption_) std::rethrow_exception(interruption_);
}

py::tuple pack_array(const TensorView& tensor) {
  return py::make_tuple(
      name_of(tensor.desc.dtype), tensor.desc.shape,
      py::bytearray(reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size()));
}

TensorView view_array(py::handle packed, py::buffer_info& held) {
  const auto parts = py::reinterpret_borrow<py::tuple>(packed);
  const auto dtype = parts[0].cast<std::string>();
  const std::optional<DType> known = parse_dtype(dtype);
  if (!known) throw InputError("a tensor cannot have the type " + dtype);
  const TensorDesc desc{*known, parts[1].cast<Shape>()};
  held = parts[2].cast<py::buffer>().request();
  if (held.size * held.itemsize != desc.bytes()) {
    throw std::invalid_argument("the bytes are not those of " + describe(desc));
  }
  return {desc, {static_cast<const std::byte*>(held.ptr), static_cast<size_t>(desc.bytes())}};
}

PythonArray unpack_array(py::handle packed) {
  py::buffer_info held;
  const TensorView view = view_array(packed, held);
  return {view.desc, {view.bytes.begin(), view.bytes.end()}};
}

py::str to_python_lines(const std::vector<std::string>& lines) {
  return to_python_text(fmt::format("{}", fmt::join(lines, "\n")));
}

py::str to_python_text(std::string_view text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

}  // namespace aicsim::host

PYBIND11_MODULE(_core, module) {
  using namespace aicsim::host;
  py::register_local_exception_translator(translate_exception);
  module.attr("version") = AICSIM_VERSION;
  module.def("main", run_command_from_python);
  bind_extensions(module);
  bind_recipe(module);
  bind_runs(module);
  bind_tuning(module);
  pthread_atfork(
      before_fork, [] { after_fork(PyOS_AfterFork_Parent); }, after_fork_in_child);
  set_python_caller(call_from_library);
}
