// Between YAML text and the tree: the one file that knows yaml-cpp.
#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <map>
#include <sstream>
#include <utility>

#include "configs/text_file.h"
#include "configs/yaml.h"

namespace aicsim::configs {
namespace {

constexpr size_t kMaxYamlBytes = size_t{4} << 20;
constexpr size_t kMaxYamlDepth = 32;
constexpr size_t kMaxKeyBytes = 256;
constexpr size_t kMaxTreeBytes = size_t{64} << 20;

// The parser's own words seldom name the cause, which is often a character that looks right.
std::string explain_syntax_error(std::string_view text, const YAML::Exception& error) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kLookalikes{{
      {"\u00A0", "a no-break space; type an ordinary one"},
      {"\u3000", "a full-width space; type an ordinary one"},
      {"\uFF1A", "a full-width colon; type ': '"},
      {"\uFF0C", "a full-width comma; type ','"},
      {"\u201C", "curly quotes; type straight ones"},
      {"```", "a Markdown fence; delete it"},
  }};
  std::istringstream lines{std::string(text)};
  std::string line;
  std::string cause = error.msg + "; check the indentation and brackets here and above";
  for (int number = 0; number <= error.mark.line && std::getline(lines, line); ++number) {
    line.erase(std::min(line.find('#'), line.size()));
    const size_t indent = line.find_first_not_of(" \t");
    if (indent != std::string::npos && line.find('\t') < indent) {
      cause = fmt::format("line {} is indented with a tab; use spaces", number + 1);
    }
    for (const auto& [characters, advice] : kLookalikes) {
      if (line.find(characters) == std::string::npos) continue;
      cause = fmt::format("line {} has {}", number + 1, advice);
    }
  }
  return "this is not valid YAML: " + cause;
}

}  // namespace

// Builds from the parser's events rather than from its own tree, which hides repeated keys and
// lets aliases form cycles.
class YamlBuilder : public YAML::EventHandler {
 public:
  YamlBuilder(std::string file, bool with_lines)
      : file_(std::move(file)), with_lines_(with_lines) {}

  YamlNode build(std::string_view text) {
    std::istringstream stream{std::string(text)};
    try {
      YAML::Parser parser(stream);
      while (parser.HandleNextDocument(*this)) {
      }
    } catch (const YAML::Exception& error) {
      throw InputError(place_of(error.mark), explain_syntax_error(text, error));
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
    YamlNode copy = found->second;
    copy.place_ = place_of(mark);
    charge_descendants(copy, open_.size());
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
    std::optional<YamlNode> key;  // awaiting its value
    std::map<std::string, int> key_lines;
    std::vector<YamlNode> inherited;  // by the merge key, <<
  };

  Place place_of(const YAML::Mark& mark) const {
    return with_lines_ ? Place{file_, mark.line + 1, mark.column + 1} : Place{file_};
  }

  void charge(const YamlNode& node, size_t depth) {
    if (depth > kMaxYamlDepth) {
      throw InputError(node.place_, fmt::format("nested more than {} deep", kMaxYamlDepth));
    }
    tree_bytes_ += sizeof(YamlNode) + node.text_.size() + file_.size() + depth * longest_key_;
    if (tree_bytes_ > kMaxTreeBytes) {
      throw InputError(node.place_, "the file holds too many values, counting those of aliases");
    }
  }

  void charge_descendants(const YamlNode& node, size_t depth) {
    for (const YamlNode& child : node.children_) {
      charge(child, depth + 1);
      charge_descendants(child, depth + 1);
    }
  }

  void open(YamlNode node, YAML::anchor_t anchor) {
    charge(node, open_.size());
    open_.push_back({.node = std::move(node), .anchor = anchor});
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    for (const YamlNode& map : done.inherited) {
      for (const YamlNode& entry : map.entries()) {
        if (done.key_lines.emplace(entry.key_, 0).second) done.node.children_.push_back(entry);
      }
    }
    add(std::move(done.node), done.anchor);
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    charge(node, open_.size());
    if (anchor != YAML::NullAnchor) {
      charge_descendants(node, open_.size());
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

  void add_entry(Collection& map, const YamlNode& key, YamlNode value) {
    if (!key.is_scalar() || key.text_.size() > kMaxKeyBytes) key.fail("expected a name as the key");
    if (key.text_ == "<<") {
      const std::vector<YamlNode> sources = value.is_list() ? value.children_ : std::vector{value};
      map.inherited.insert(map.inherited.end(), sources.begin(), sources.end());
      return;
    }
    const auto [first, is_new] = map.key_lines.emplace(key.text_, key.place_.line);
    if (!is_new) {
      key.fail(fmt::format("the key '{}' is given twice{}", key.text_,
                           with_lines_ ? fmt::format(", first on line {}", first->second) : ""));
    }
    longest_key_ = std::max(longest_key_, key.text_.size());
    value.key_ = key.text_;
    value.place_ = key.place_;
    map.node.children_.push_back(std::move(value));
  }

  std::string file_;
  bool with_lines_;
  YamlNode root_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  size_t tree_bytes_ = 0;
  size_t longest_key_ = 0;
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
  return YamlBuilder(file, true).build(text);
}

YamlNode load_yaml(const std::filesystem::path& path) {
  return parse_yaml(read_text_file(path, kMaxYamlBytes), path.string());
}

void apply_setting(YamlNode& root, std::string_view setting) {
  const std::string origin = fmt::format("--set {}", setting);
  const size_t equals = setting.find('=');
  const std::string key(setting.substr(0, equals));
  const auto depth = static_cast<size_t>(std::count(key.begin(), key.end(), '.'));
  if (equals == std::string_view::npos || ("." + key + ".").find("..") != std::string::npos ||
      depth > kMaxYamlDepth) {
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
