#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace aicsim::host {

// What may stand at the cursor. The shell adds the paths, as it knows how they are quoted.
struct Completions {
  enum class Paths : uint8_t { None, Folders, Files };

  // With their meanings. One that ends in '.' or '=' is not finished.
  std::map<std::string, std::string> words;
  Paths paths = Paths::None;
  std::string extensions;  // of the files, with spaces between; empty for any
};

// What the rest of the command line says.
struct CompletionContext {
  std::string job;
  std::optional<std::string> chip;
};

// For `typed`, the start of a KEY=VALUE of --set. The words may not all start with it.
Completions complete_setting(const CompletionContext& context, std::string_view typed);
// The same for the dotted key of a chip's figure.
Completions complete_figure(const CompletionContext& context, std::string_view typed);
// The job's tensors under "inputs" or "outputs", each with '=' after it.
Completions complete_tensor(const CompletionContext& context, const std::string& section);
// The operators and layers.
Completions complete_operation();

}  // namespace aicsim::host
