#include "host/cli/output.h"

#include <fmt/format.h>

#include "host/results/diff.h"
#include "host/results/report_page.h"

namespace aicsim::host {

std::filesystem::path choose_folder(const JobArguments& arguments, const Job& job) {
  if (!arguments.output_folder) return default_output_folder(job);
  return *arguments.output_folder;
}

std::string as_shell_word(const std::filesystem::path& path) {
  std::string word = path.string();
  if (word.find_first_of(" \t\n!\"#$&'()*;<>?[\\]`{|}~") == std::string::npos) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

void mention_backups(const Written& written) {
  for (const std::filesystem::path& backup : written.set_aside) {
    fmt::print(stderr, "aicsim: note: a file that was not aicsim's own work is kept as {}\n",
               backup.string());
  }
}

void print_files(const Written& written, const std::filesystem::path& folder) {
  for (size_t i = 0; i < written.names.size(); ++i) {
    const std::string& name = written.names[i];
    std::string_view hint = name == "trace.json" ? "  (for https://ui.perfetto.dev)" : "";
    if (name == kReportFile || name == kDiffFile) hint = "  (open it in a browser)";
    fmt::print("  {:<10}{}{}\n", i == 0 ? "files" : "", (folder / name).string(), hint);
  }
}

}  // namespace aicsim::host
