// What each command does once its arguments are parsed. Bad input throws InputError.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/results/write.h"
#include "host/runs/run.h"

namespace aicsim::host {

enum class ExitStatus : uint8_t { Fine = 0, KernelIsWrong = 1, BadInput = 2, Bug = 70 };

struct JobArguments {
  std::string file;
  JobOptions options;
  std::optional<std::string> output_folder;
  bool quiet = false;
};

struct RunArguments {
  RunOptions options;
  TraceOptions trace;
  std::optional<std::string> trace_cores;  // "0,4-7"
};

struct DiffArguments {
  std::string a;
  std::string b;
  std::string output_folder = "out/diff";
  bool quiet = false;
};

struct CalibrateArguments {
  std::string file;
  JobOptions options;
  std::string output_folder = "out/calibrate";
  bool fit = false;
  std::vector<std::string> figures;
  bool quiet = false;
};

struct ListArguments {
  std::optional<std::string> name;  // describes that one; lists all if there is none
  std::string chip{kDefaultChip};
  bool json = false;
};

ExitStatus run_command(const JobArguments& arguments, RunArguments run_arguments);
ExitStatus diff_command(const DiffArguments& arguments);
ExitStatus compile_command(const JobArguments& arguments, bool dump_ir);
ExitStatus calibrate_command(const CalibrateArguments& arguments);
ExitStatus ops_command(const ListArguments& arguments);
ExitStatus chips_command(const ListArguments& arguments);

}  // namespace aicsim::host
