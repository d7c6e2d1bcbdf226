#include "host/python/embed.h"

#include <Python.h>

#include <cstdlib>
#include <string>

namespace aicsim::host {
namespace {

PyStatus initialise_python() {
  PyPreConfig early;
  PyPreConfig_InitPythonConfig(&early);
  early.configure_locale = 0;  // which is the host program's
  early.utf8_mode = 1;
  PyStatus status = Py_PreInitialize(&early);
  if (PyStatus_Exception(status) != 0) return status;

  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  config.install_signal_handlers = 0;  // so Ctrl-C stops a loop in the user's code too
  config.buffered_stdio = 0;           // since nothing will flush it
  // The program's place decides which packages it sees, so this may name a virtual environment's.
  const char* chosen = std::getenv("AICSIM_PYTHON");
  const char* program = chosen != nullptr && *chosen != '\0' ? chosen : AICSIM_PYTHON_PROGRAM;
  status = PyConfig_SetBytesString(&config, &config.program_name, program);
  if (PyStatus_Exception(status) == 0) status = Py_InitializeFromConfig(&config);
  PyConfig_Clear(&config);
  return status;
}

std::string take_python_error() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyObject* text = PyObject_Str(value);
  const char* bytes = text ? PyUnicode_AsUTF8(text) : nullptr;
  std::string message = bytes ? bytes : "the package could not be imported";
  PyErr_Clear();
  for (PyObject* object : {type, value, traceback, text}) Py_XDECREF(object);
  return message;
}

bool import_package(const char* folder) {
  PyObject* path = PyUnicode_DecodeFSDefault(folder);
  const bool is_on_path = path != nullptr && PyList_Insert(PySys_GetObject("path"), 0, path) == 0;
  PyObject* package = is_on_path ? PyImport_ImportModule("aicsim") : nullptr;
  const bool is_imported = package != nullptr;
  Py_XDECREF(path);
  Py_XDECREF(package);
  return is_imported;
}

}  // namespace

const char* aicsim_start_python(const char* folder) {
  static std::string failure;  // a second attempt would meet a half-started interpreter
  if (!failure.empty()) return failure.c_str();
  if (Py_IsInitialized() == 0) {
    const PyStatus status = initialise_python();
    if (PyStatus_Exception(status) != 0) {
      failure = status.err_msg ? status.err_msg : "it exited";
      return failure.c_str();
    }
    PyEval_SaveThread();
  }
  const PyGILState_STATE lock = PyGILState_Ensure();
  if (!import_package(folder)) failure = take_python_error();
  PyGILState_Release(lock);
  return failure.empty() ? nullptr : failure.c_str();
}

}  // namespace aicsim::host
