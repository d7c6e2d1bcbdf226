// Shell completion. The scripts in completion/ only pass the words on, so they never go stale: all
// that they offer comes from the commands' own declarations.
#include "host/cli/completion.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "host/cli/commands.h"
#include "host/packages/lookup.h"
#include "traces/embedded_file.h"

namespace aicsim::host {

std::span<const traces::EmbeddedFile> completion_scripts();

namespace {

using Paths = Completions::Paths;

std::vector<std::string> parts_between(char separator, const std::string& text) {
  std::vector<std::string> parts;
  for (size_t at = 0; at < text.size(); at += parts.back().size() + 1)
    parts.push_back(text.substr(at, text.find(separator, at) - at));
  return parts;
}

Completions complete_chip() {
  Completions found{.paths = Paths::Files, .extensions = "yaml yml"};
  for (const std::string& name : configs::builtin_chip_names())
    found.words[name] = configs::load_chip(name).description;
  return found;
}

Completions complete_package() {
  Completions found;
  for (const std::string& name :
       packages::read_priority(packages::default_install_path() / "vendors")) {
    found.words[name];
  }
  return found;
}

// Of alternatives such as "python|cpp" or "CASES.json|UT.py|DIR".
Completions complete_alternatives(const std::string& value) {
  Completions found;
  bool takes_any_file = false;
  for (const std::string& part : parts_between('|', value)) {
    const std::string extension = std::filesystem::path(part).extension().string();
    if (std::islower(static_cast<unsigned char>(part.front())) != 0) {
      found.words[part];
    } else if (part.starts_with("DIR")) {
      found.paths = std::max(found.paths, Paths::Folders);
    } else if (part == "FILE" || part == "MODEL" || extension.size() > 1) {
      found.paths = Paths::Files;
      takes_any_file = takes_any_file || part == "FILE";
      // JSON is YAML, and is read as that.
      found.extensions += part == "MODEL"                                ? " onnx pb"
                          : extension == ".yaml" || extension == ".json" ? " yaml yml json"
                          : extension.empty()                            ? ""
                                              : " " + extension.substr(1);
    }
  }
  found.extensions.erase(0, takes_any_file ? std::string::npos : 1);
  return found;
}

// By what stands for the value in the help.
Completions complete_value(const OptionSpec& option, const CompletionContext& context,
                           std::string_view typed) {
  const std::string& value = option.value;
  if (value == "NAME|FILE") return complete_chip();
  if (value == "OP") return complete_operation();
  if (value == "PACKAGE") return complete_package();
  if (value == "KEY=VALUE") return complete_setting(context, typed);
  if (value.starts_with("KEY[")) return complete_figure(context, typed);
  if (!value.starts_with("NAME=")) return complete_alternatives(value);
  if (typed.find('=') != std::string::npos) return complete_alternatives(value.substr(5));
  if (value == "NAME=N") return {};
  return complete_tensor(context, option.names == "--expect" ? "outputs" : "inputs");
}

// A command's words, read as far as the cursor.
class TypedCommand {
 public:
  TypedCommand(const CommandEntry& entry, std::span<const char* const> words)
      : options_(options_of(entry)) {
    options_.push_back({"-h,--help", "", "Print the help and exit"});
    for (const char* word : words) read(word);
  }

  Completions complete(const std::string& typed) const {
    if (awaited_ != nullptr && !(awaited_->takes_many && typed.starts_with('-')))
      return complete_value(*awaited_, context_, typed);
    const size_t equals = typed.find('=');
    if (typed.starts_with("--") && equals != std::string::npos) {
      const OptionSpec* option = find(typed.substr(0, equals));
      if (option == nullptr) return {};
      Completions found = complete_value(*option, context_, typed.substr(equals + 1));
      for (const auto& [word, meaning] : std::exchange(found.words, {}))
        found.words[typed.substr(0, equals + 1) + word] = meaning;
      return found;
    }
    const OptionSpec* argument = next_argument();
    if (argument != nullptr && !typed.starts_with('-'))
      return complete_value(*argument, context_, typed);
    Completions found;
    for (const OptionSpec& option : options_) {
      if (option.names.starts_with('-'))
        found.words[parts_between(',', option.names).back()] = option.help;
    }
    return found;
  }

 private:
  const OptionSpec* find(const std::string& name) const {
    const auto found = std::ranges::find_if(options_, [&name](const OptionSpec& option) {
      return std::ranges::count(parts_between(',', option.names), name) > 0;
    });
    return found == options_.end() ? nullptr : &*found;
  }

  const OptionSpec* next_argument() const {
    size_t earlier = 0;
    for (const OptionSpec& option : options_) {
      if (option.names.starts_with('-')) continue;
      if (earlier++ == arguments_ || option.takes_many) return &option;
    }
    return nullptr;
  }

  void read(const std::string& word) {
    if (word.starts_with('-')) {
      const size_t equals = word.find('=');
      awaited_ = find(word.substr(0, equals));
      if (awaited_ != nullptr && awaited_->value.empty()) awaited_ = nullptr;
      if (awaited_ != nullptr && equals != std::string::npos) give(word.substr(equals + 1));
    } else if (awaited_ != nullptr) {
      give(word);
    } else if (arguments_++ == 0) {
      context_.job = word;
    }
  }

  void give(const std::string& value) {
    if (awaited_->names == "--chip") context_.chip = value;
    if (!awaited_->takes_many) awaited_ = nullptr;
  }

  std::vector<OptionSpec> options_;
  const OptionSpec* awaited_ = nullptr;  // the option whose value comes next
  size_t arguments_ = 0;
  CompletionContext context_;
};

Completions complete_line(std::span<const CommandEntry> commands,
                          std::span<const char* const> earlier, const std::string& typed) {
  const std::string_view name = earlier.empty() ? "help" : earlier.front();
  Completions found;
  if (earlier.empty() && typed.starts_with('-')) {
    found.words = {{"--help", "Print the help and exit"},
                   {"--version", "Print the version and exit"}};
  }
  for (const CommandEntry& command : commands) {
    if (command.name == name) return TypedCommand(command, earlier.subspan(1)).complete(typed);
    if (name == "help" && earlier.size() <= 1) found.words[command.name] = command.summary;
  }
  return found;
}

}  // namespace

void print_completions(std::span<const CommandEntry> commands, std::span<const char* const> words) {
  if (words.empty()) return;
  const std::string typed = words.back();
  const Completions found = complete_line(commands, words.first(words.size() - 1), typed);
  constexpr std::array kPathKinds{"none", "folders", "files"};
  fmt::print("{}{}{}\n", kPathKinds[static_cast<size_t>(found.paths)],
             found.extensions.empty() ? "" : " ", found.extensions);
  for (const auto& [word, meaning] : found.words) {
    // A job's own keys may be any text, which must not reach a shell as code.
    const bool is_plain = std::ranges::all_of(word, [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter >= 0x80 ||
             std::string_view("_-.=/:+,").find(letter) != std::string::npos;
    });
    if (!is_plain || !word.starts_with(typed)) continue;
    std::string brief = meaning.substr(0, std::min(meaning.find(". "), meaning.find('\n')));
    std::erase(brief, '`');
    fmt::print("{}\t{}\n", word, brief);
  }
}

void declare_completion(Command& command) {
  auto& shell = command.make<std::string>();
  command.add("shell", "bash|zsh|fish", shell, "The shell").required();
  command.action = [&shell] {
    constexpr std::array<std::string_view, 3> kScripts{"aicsim.bash", "_aicsim", "aicsim.fish"};
    const size_t choice = configs::YamlNode::scalar(shell).as_choice({"bash", "zsh", "fish"});
    for (const traces::EmbeddedFile& script : completion_scripts()) {
      if (script.name == kScripts[choice]) fmt::print("{}", script.text);
    }
    return ExitStatus::Fine;
  };
}

}  // namespace aicsim::host
