// Lines, directives and labels.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "isa/assembly.h"
#include "isa/support/limits.h"
#include "isa/support/names.h"
#include "isa/text/statement_parser.h"

namespace aicsim::isa {
namespace {

class Assembler {
 public:
  Assembler(const std::string& file, const Defines& defines) : file_(file) {
    for (const auto& [name, value] : defines) {
      const auto [entry, added] =
          constants_.emplace(to_lower(name), NamedConstant{name, Constant::of(value)});
      if (!added) {
        throw InputError({file}, fmt::format("the defines '{}' and '{}' differ only in letter case",
                                             entry->second.spelling, name));
      }
    }
    program_.name = std::filesystem::path(file).stem().string();
  }

  void read_line(std::string_view text, int line) {
    line_ = line;
    TokenStream tokens(text, {file_, line});
    while (tokens.peek().kind == Token::Kind::Name && tokens.peek(1).is(":")) define_label(tokens);
    if (tokens.at_end()) return;
    if (tokens.peek().kind == Token::Kind::Name && tokens.peek().text[0] == '.') {
      read_directive(tokens);
      tokens.expect_end();
      return;
    }
    ParsedStatement parsed = parse_statement(tokens, constants_);
    if (parsed.label)
      label_uses_.emplace_back(program_.statements.size(), std::move(*parsed.label));
    parsed.statement.source = {file_, line};
    program_.statements.push_back(std::move(parsed.statement));
  }

  std::vector<Program> finish() {
    close_program();
    return std::move(programs_);
  }

 private:
  struct Label {
    std::string spelling;
    size_t pc;
    int line;
  };

  void define_label(TokenStream& tokens) {
    const Token& name = tokens.take();
    tokens.take();
    const auto [entry, added] =
        labels_.emplace(to_lower(name.text), Label{name.text, program_.statements.size(), line_});
    if (!added) {
      tokens.fail(name, fmt::format("label {} is already defined, on line {}", name.shown(),
                                    entry->second.line));
    }
  }

  void read_directive(TokenStream& tokens) {
    const Token& directive = tokens.take();
    const std::string name = to_lower(directive.text);
    if (name == ".kernel") {
      open_kernel(tokens, directive);
    } else if (name == ".core") {
      choose_core(to_lower(read_name(tokens, "the kind of core")));
    } else if (name == ".padded") {
      program_.is_padded = true;
    } else if (name == ".equ") {
      define_constant(tokens);
    } else {
      tokens.fail(directive, fmt::format("unknown directive {}; {}", directive.shown(),
                                         suggest(name, {".kernel", ".core", ".equ", ".padded"})));
    }
  }

  static std::string read_name(TokenStream& tokens, std::string_view what) {
    const Token& name = tokens.take();
    if (name.kind != Token::Kind::Name && name.kind != Token::Kind::Quoted) {
      tokens.fail(name, fmt::format("expected {}, but found {}", what, name.shown()));
    }
    return name.text;
  }

  // What comes before the first kernel holds for them all.
  void open_kernel(TokenStream& tokens, const Token& directive) {
    if (kernel_line_ != 0) {
      close_program();
    } else if (!program_.statements.empty() || !labels_.empty()) {
      tokens.fail(directive, "the first .kernel must come before every instruction and label");
    } else {
      file_core_ = program_.core;
    }
    kernel_line_ = line_;
    for (auto& [key, outer] : std::exchange(hidden_constants_, {})) {
      constants_.erase(key);
      if (outer) constants_.emplace(key, std::move(*outer));
    }
    program_ = {.name = read_name(tokens, "the kernel's name"), .core = file_core_};
  }

  // A second kind of core begins the other section of a mixed kernel.
  void choose_core(std::string kind) {
    if (core_line_ > kernel_line_ && kind != program_.core && !program_.statements.empty()) {
      const std::string name = program_.name;
      close_program();
      program_ = {.name = name};
    }
    core_line_ = line_;
    program_.core = std::move(kind);
  }

  void define_constant(TokenStream& tokens) {
    const Token& name = tokens.take();
    if (name.kind != Token::Kind::Name || is_reserved_name(name)) {
      tokens.fail(name, "expected a name for the constant, but found " + name.shown());
    }
    if (!tokens.accept("=")) tokens.expect(",");
    Constant value = parse_expression(tokens, constants_);
    // A constant must be the same number wherever it is used, so 7/2 is settled here as 3.
    if (value.kind != Constant::Kind::Real) value = Constant::of(value.whole, value.kind);

    const std::string key = to_lower(name.text);
    const auto earlier = constants_.find(key);
    if (earlier != constants_.end()) {
      if (earlier->second.line == 0) return;
      if (earlier->second.line > kernel_line_) {
        tokens.fail(name, fmt::format("constant {} is already defined, on line {}", name.shown(),
                                      earlier->second.line));
      }
    }
    if (kernel_line_ != 0) {
      hidden_constants_[key] =
          earlier == constants_.end() ? std::nullopt : std::optional(earlier->second);
    }
    constants_[key] = {name.text, value, line_};
  }

  void close_program() {
    for (const auto& [pc, use] : label_uses_) {
      const auto label = labels_.find(to_lower(use.name));
      if (label == labels_.end()) {
        std::vector<std::string> known;
        for (const auto& [key, defined] : labels_) known.push_back(defined.spelling);
        throw InputError(use.place, fmt::format("unknown label '{}'; {}", use.name,
                                                known.empty() ? "this kernel has no labels"
                                                              : suggest(use.name, known)));
      }
      program_.statements[pc].operands[use.operand].value = static_cast<int64_t>(label->second.pc);
    }
    programs_.push_back(std::move(program_));
    labels_.clear();
    label_uses_.clear();
  }

  const std::string& file_;
  int line_ = 0;
  int kernel_line_ = 0;  // of the latest .kernel
  int core_line_ = 0;    // and .core
  // What the names of this kernel's own constants mean outside it.
  std::map<std::string, std::optional<NamedConstant>> hidden_constants_;
  std::string file_core_;
  Constants constants_;
  Program program_;
  std::map<std::string, Label> labels_;  // by lower-case name
  std::vector<std::pair<size_t, LabelUse>> label_uses_;
  std::vector<Program> programs_;
};

}  // namespace

std::vector<Program> assemble(std::string_view text, const std::string& file,
                              const Defines& defines) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw InputError({file, 1, 1}, "this file is UTF-16; save it as UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  limits::kAssemblyLines.check(std::ranges::count(text, '\n'), {file});
  Assembler assembler(file, defines);
  for (int line = 1; !text.empty(); ++line) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    assembler.read_line(text.substr(0, end), line);
    text.remove_prefix(end);
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return assembler.finish();
}

}  // namespace aicsim::isa
