// Between YAML text and the tree: the one file that knows yaml-cpp.
#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>
#include <utility>

#include "configs/text_file.h"
#include "configs/yaml.h"
#include "isa/support/limits.h"
#include "isa/support/lookalikes.h"
#include "isa/support/names.h"

namespace aicsim::configs {
namespace {

bool is_json_file(const std::string& file) { return to_lower(file).ends_with(".json"); }

// The half of a character that starts `text` as \uD83D or \uDE00, less `first`.
std::optional<uint32_t> surrogate_at(std::string_view text, uint32_t first) {
  uint32_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  std::from_chars(&text[2], &text[2] + 4, unit, 16);
  return unit >= first && unit < first + 0x400 ? std::optional(unit - first) : std::nullopt;
}

// Moves a string in double or single quotes from the front of `json` to the end of `yaml`.
void move_json_string(std::string_view& json, std::string& yaml) {
  const char quote = json[0];
  for (bool is_first = true; !json.empty(); is_first = false) {
    const auto high = surrogate_at(json, 0xD800);
    if (const auto low = high ? surrogate_at(json.substr(6), 0xDC00) : std::nullopt) {
      yaml += fmt::format("\\U{:08X}", 0x10000 + (high.value_or(0) << 10 | *low));
      json.remove_prefix(12);
      continue;
    }
    const std::string_view taken = json.substr(0, quote == '"' && json[0] == '\\' ? 2 : 1);
    yaml += taken;
    json.remove_prefix(taken.size());
    if (!is_first && (taken[0] == quote || taken[0] == '\n')) return;
  }
}

// JSON is YAML, but for the comments that editors allow in it, tabs, and characters written as two
// escapes. Lines stay where they are.
std::string json_as_yaml(std::string_view json) {
  std::string yaml;
  while (!json.empty()) {
    const bool is_apart =
        yaml.empty() || std::string_view(" \n,[]{}\"").find(yaml.back()) != std::string_view::npos;
    size_t blanked = json[0] == '\t' ? 1 : 0;
    if (is_apart && (json.starts_with("//") || json[0] == '#')) blanked = json.find('\n');
    if (const size_t end = is_apart && json.starts_with("/*") ? json.find("*/", 2) : 0; end > 0) {
      if (end == std::string_view::npos) break;
      blanked = end + 2;
    }
    if (blanked > 0) {
      for (const char letter : json.substr(0, blanked)) yaml += letter == '\n' ? '\n' : ' ';
      json.remove_prefix(std::min(blanked, json.size()));
    } else if (json[0] == '"' || json[0] == '\'') {
      move_json_string(json, yaml);
    } else {
      yaml += json[0];
      json.remove_prefix(1);
    }
  }
  return yaml.append(json);
}

// The parser holds all the tokens of a bracketed list, at a hundred bytes each, before it reports
// the first. So text that can only be past the limits must not reach it. The slack is for
// punctuation in strings and comments.
void check_punctuation(std::string_view text, const std::string& file) {
  constexpr int64_t kUnclosedSlack = 10'000;
  Place place{file, 1};
  int64_t unclosed = 0;
  int64_t marks = 0;
  for (const char letter : text) {
    if (letter == '\n') ++place.line;
    if (letter == '[' || letter == '{') ++unclosed;
    if (letter == ']' || letter == '}') --unclosed;
    if (std::string_view(",:[{?&*!").find(letter) == std::string_view::npos) continue;
    limits::kNesting.check(unclosed - kUnclosedSlack, place);
    limits::kValues.check(++marks / 2, place);
  }
}

// The parser's own words seldom name the cause, which is often a character that looks right.
std::string explain_syntax_error(std::string_view text, const YAML::Exception& error) {
  if (error.msg.find("escape") != std::string::npos || error.msg.find("hex") != std::string::npos) {
    return error.msg + "; a backslash in double quotes starts an escape, so write / or \\\\";
  }
  std::istringstream lines{std::string(text)};
  std::string line;
  std::string cause = error.msg + "; check the indentation, commas and brackets here and above";
  for (int number = 0; number <= error.mark.line && std::getline(lines, line); ++number) {
    line.erase(std::min(line.find('#'), line.size()));
    const size_t indent = line.find_first_not_of(" \t");
    if (indent != std::string::npos && line.find('\t') < indent) {
      cause = fmt::format("line {} is indented with a tab; use spaces", number + 1);
    }
    if (const std::string_view lookalike = lookalike_in(line); !lookalike.empty()) {
      cause = fmt::format("line {} has {}", number + 1, lookalike);
    }
  }
  return cause;
}

}  // namespace

// Builds from the parser's events rather than from its own tree, which hides repeated keys and
// lets aliases form cycles.
class YamlBuilder : public YAML::EventHandler {
 public:
  YamlBuilder(std::string file, bool with_lines)
      : file_(std::move(file)), with_lines_(with_lines) {}

  YamlNode build(std::string_view text) {
    check_punctuation(text, file_);
    std::istringstream stream{std::string(text)};
    try {
      YAML::Parser parser(stream);
      while (parser.HandleNextDocument(*this)) {
      }
    } catch (const YAML::Exception& error) {
      throw InputError(place_of(error.mark), fmt::format("this is not valid {}: {}",
                                                         is_json_file(file_) ? "JSON" : "YAML",
                                                         explain_syntax_error(text, error)));
    }
    if (root_.is_null()) root_.place_ = {file_};
    for (YamlNode& child : root_.children_) child.rename("", child.key_);
    return std::move(root_);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On a stray comma the parser would start empty documents for ever.
    if (mark.pos == document_position_) {
      throw InputError(place_of(mark), "this is not valid YAML: unexpected character");
    }
    document_position_ = mark.pos;
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(YamlNode(YamlNode::Kind::Null, place_of(mark)), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    add(YamlNode::scalar(value, place_of(mark)), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw InputError(place_of(mark), "this alias contains itself");
    charge_descendants(found->second, open_.size(), next_path_bytes(), place_of(mark));
    YamlNode copy = found->second;
    copy.place_ = place_of(mark);
    add(std::move(copy), YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(YamlNode(YamlNode::Kind::List, place_of(mark)), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(YamlNode(YamlNode::Kind::Map, place_of(mark)), anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    YamlNode node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    size_t path_bytes = 0;
    std::optional<YamlNode> key;  // awaiting its value
    std::map<std::string, int> key_lines;
    std::vector<YamlNode> inherited;  // by the merge key, <<
  };

  Place place_of(const YAML::Mark& mark) const {
    return with_lines_ ? Place{file_, mark.line + 1, mark.column + 1} : Place{file_};
  }

  // Of the path that the next node will have, which every node keeps.
  size_t next_path_bytes() const {
    if (open_.empty()) return 0;
    const Collection& parent = open_.back();
    return parent.path_bytes + 1 + (parent.key ? parent.key->text_.size() : 0);
  }

  void charge(const YamlNode& node, size_t depth, size_t path_bytes, const Place& place) {
    limits::kNesting.check(depth, place);
    limits::kValues.check(++values_, place);
    limits::kExpandedBytes.check(bytes_ += node.text_.size() + path_bytes, place);
  }

  // Before a copy of them is made.
  void charge_descendants(const YamlNode& node, size_t depth, size_t path_bytes,
                          const Place& place) {
    for (const YamlNode& child : node.children_) {
      charge(child, depth + 1, path_bytes + 1 + child.key_.size(), place);
      charge_descendants(child, depth + 1, path_bytes + 1 + child.key_.size(), place);
    }
  }

  void open(YamlNode node, YAML::anchor_t anchor) {
    limits::kNesting.check(open_.size(), node.place_);
    open_.push_back({.node = std::move(node), .anchor = anchor, .path_bytes = next_path_bytes()});
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    for (const YamlNode& map : done.inherited) {
      for (const YamlNode& entry : map.entries()) {
        if (done.key_lines.emplace(entry.key_, 0).second) done.node.children_.push_back(entry);
      }
    }
    limits::kKeys.check(done.key_lines.size(), done.node.place_);
    add(std::move(done.node), done.anchor);
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    charge(node, open_.size(), next_path_bytes(), node.place_);
    if (anchor != YAML::NullAnchor) {
      charge_descendants(node, open_.size(), 0, node.place_);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      if (node.is_null()) return;
      if (!root_.is_null()) node.fail("a second YAML document starts here; a file holds one");
      root_ = std::move(node);
    } else if (Collection& parent = open_.back(); parent.node.is_list()) {
      node.key_ = std::to_string(parent.node.children_.size());
      parent.node.children_.push_back(std::move(node));
    } else if (parent.key) {
      add_entry(parent, *std::exchange(parent.key, std::nullopt), std::move(node));
    } else {
      parent.key = std::move(node);
    }
  }

  void add_entry(Collection& map, const YamlNode& key, YamlNode value) const {
    if (!key.is_scalar()) key.fail("expected a name as the key");
    limits::kKeyBytes.check(key.text_.size(), key.place_);
    if (key.text_ == "<<") {
      const std::span<const YamlNode> sources = value.one_or_many();
      map.inherited.insert(map.inherited.end(), sources.begin(), sources.end());
      return;
    }
    const auto [first, is_new] = map.key_lines.emplace(key.text_, key.place_.line);
    if (!is_new) {
      key.fail(fmt::format("the key '{}' is given twice{}", key.text_,
                           with_lines_ ? fmt::format(", first on line {}", first->second) : ""));
    }
    value.key_ = key.text_;
    value.place_ = key.place_;
    map.node.children_.push_back(std::move(value));
  }

  std::string file_;
  bool with_lines_;
  YamlNode root_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  size_t values_ = 0;
  size_t bytes_ = 0;
  int document_position_ = -1;
};

namespace {

void emit_node(YAML::Emitter& out, const YamlNode& node, int depth) {
  constexpr int kFirstFlowDepth = 2;
  if (node.is_null()) {
    out << YAML::Null;
  } else if (node.is_scalar()) {
    out << node.as_string();
  } else if (node.is_list()) {
    const auto& items = node.items();
    const bool has_maps =
        std::any_of(items.begin(), items.end(), [](const YamlNode& item) { return item.is_map(); });
    out << (has_maps && depth < kFirstFlowDepth ? YAML::Block : YAML::Flow) << YAML::BeginSeq;
    for (const YamlNode& item : items) emit_node(out, item, depth);
    out << YAML::EndSeq;
  } else {
    out << (depth < kFirstFlowDepth ? YAML::Block : YAML::Flow) << YAML::BeginMap;
    for (const YamlNode& entry : node.entries()) {
      out << YAML::Key << entry.key() << YAML::Value;
      emit_node(out, entry, depth + 1);
    }
    out << YAML::EndMap;
  }
}

}  // namespace

YamlNode parse_yaml(std::string_view text, const std::string& file) {
  return YamlBuilder(file, true).build(is_json_file(file) ? json_as_yaml(text) : text);
}

YamlNode load_yaml(const std::filesystem::path& path) {
  return parse_yaml(read_text_file(path, limits::kYamlBytes), path.string());
}

void apply_setting(YamlNode& root, std::string_view setting) {
  const std::string origin = fmt::format("--set {}", setting);
  const size_t equals = setting.find('=');
  const std::string key(setting.substr(0, equals));
  limits::kNesting.check(std::ranges::count(key, '.'), {origin});
  if (equals == std::string_view::npos || ("." + key + ".").find("..") != std::string::npos) {
    throw InputError({origin}, "expected KEY=VALUE, such as tiling.cores=8");
  }
  root.set(key, YamlBuilder(origin, false).build(setting.substr(equals + 1)));
}

std::string emit_yaml(const YamlNode& root) {
  YAML::Emitter out;
  emit_node(out, root, 0);
  return std::string(out.c_str(), out.size()) + "\n";
}

}  // namespace aicsim::configs
