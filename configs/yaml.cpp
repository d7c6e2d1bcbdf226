#include "configs/yaml.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "isa/support/lookalikes.h"
#include "isa/support/names.h"

namespace aicsim::configs {
namespace {

// In lower case, without digit separators or a plus sign, and with an ASCII minus sign.
std::string plain_number(std::string_view text) {
  constexpr std::string_view kTypesetMinus = "\xE2\x88\x92";
  std::string plain = to_lower(text);
  if (plain.starts_with('_')) return plain;
  std::erase(plain, '_');
  plain.erase(0, plain.find_first_not_of(' '));
  plain.erase(plain.find_last_not_of(' ') + 1);
  if (plain.starts_with(kTypesetMinus)) plain.replace(0, kTypesetMinus.size(), "-");
  if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
  return plain;
}

template <typename T, typename... Base>
std::optional<T> read_whole(std::string_view text, Base... base) {
  T value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base...);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

std::string quoted_briefly(const std::string& text) {
  constexpr size_t kLongestShown = 60;
  return fmt::format("'{}{}'", text.substr(0, kLongestShown),
                     text.size() > kLongestShown ? "..." : "");
}

// "; it has a no-break space; type an ordinary one", if the text is wrong in a way that hides.
std::string hidden_fault_in(const std::string& text) {
  if (const std::string_view lookalike = lookalike_in(text); !lookalike.empty()) {
    return fmt::format("; it has {}", lookalike);
  }
  std::string digits = text;
  const bool is_split_number = std::erase(digits, ',') > 0 && parse_real(digits);
  return is_split_number ? "; a number has a decimal point, and no commas" : "";
}

std::string advice_for_key(const YamlNode& entry, const std::vector<std::string>& keys) {
  const std::string& key = entry.key();
  if (entry.is_null() && key.find(':') != std::string::npos) {
    return "YAML needs a space after the colon";
  }
  if (entry.is_null() && parse_real(key)) {
    return "a number has a decimal point and no commas, and a list is in [ and ]";
  }
  const bool differs_in_case = std::ranges::any_of(
      keys, [&](const std::string& known) { return equal_ignoring_case(known, key); });
  return (differs_in_case ? "letter case matters in keys: " : "") + suggest(key, keys);
}

}  // namespace

std::optional<double> parse_real(std::string_view text) {
  std::string plain = plain_number(text);
  if (plain == ".inf" || plain == "-.inf" || plain == ".nan") std::erase(plain, '.');
  if (plain.starts_with("0x")) {
    const auto bits = read_whole<uint64_t>(std::string_view(plain).substr(2), 16);
    return bits ? std::optional(static_cast<double>(*bits)) : std::nullopt;
  }
  return read_whole<double>(plain);
}

std::optional<int64_t> parse_integer(std::string_view text) {
  constexpr double kLargestExact = 0x1p53;
  const std::string plain = plain_number(text);
  if (plain.starts_with("0x-")) return std::nullopt;
  if (plain.starts_with("0x")) return read_whole<int64_t>(std::string_view(plain).substr(2), 16);
  if (const auto whole = read_whole<int64_t>(plain)) return whole;
  const auto real = read_whole<double>(plain);
  if (!real || std::trunc(*real) != *real || std::abs(*real) > kLargestExact) return std::nullopt;
  return static_cast<int64_t>(*real);
}

YamlNode::YamlNode(Kind kind, Place place) : kind_(kind), place_(std::move(place)) {}

YamlNode YamlNode::scalar(std::string text, Place place) {
  YamlNode node(Kind::Scalar, std::move(place));
  node.text_ = std::move(text);
  return node;
}

void YamlNode::fail(const std::string& cause) const {
  throw InputError(place_, path_.empty() ? cause : path_ + ": " + cause);
}

void YamlNode::fail_expecting(std::string_view expected) const {
  std::string found = "nothing";
  if (is_scalar()) found = quoted_briefly(text_) + hidden_fault_in(text_);
  if (is_list()) found = "a list";
  if (is_map()) found = "a map";
  fail(fmt::format("expected {}, but found {}", expected, found));
}

const std::string& YamlNode::as_string() const {
  if (!is_scalar()) fail_expecting("a single value");
  return text_;
}

bool YamlNode::as_bool() const {
  const std::string word = to_lower(text_);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  fail_expecting("true or false");
}

double YamlNode::as_double() const {
  const auto value = parse_real(text_);
  if (!value) fail_expecting("a number");
  return *value;
}

int64_t YamlNode::as_integer(int64_t min, int64_t max) const {
  const auto value = parse_integer(text_);
  if (!value) fail_expecting("a whole number");
  if (*value < min && max == INT64_MAX) fail_expecting(fmt::format("at least {}", min));
  if (*value < min || *value > max) fail_expecting(fmt::format("{} to {}", min, max));
  return *value;
}

size_t YamlNode::as_choice(const std::vector<std::string>& names) const {
  const std::string& word = as_string();
  for (size_t i = 0; i < names.size(); ++i) {
    if (equal_ignoring_case(word, names[i])) return i;
  }
  fail(fmt::format("unknown value {}; {}", quoted_briefly(word), suggest(word, names)));
}

const std::vector<YamlNode>& YamlNode::items() const {
  if (!is_list() && !is_null()) fail_expecting("a list such as [a, b]");
  return children_;
}

const std::vector<YamlNode>& YamlNode::entries() const {
  if (!is_map() && !is_null()) fail_expecting("a map of 'key: value' entries");
  return children_;
}

std::span<const YamlNode> YamlNode::one_or_many() const {
  return is_list() || is_null() ? std::span(children_) : std::span(this, 1);
}

size_t YamlNode::count_values() const {
  size_t count = 1;
  for (const YamlNode& child : children_) count += child.count_values();
  return count;
}

std::optional<size_t> YamlNode::index_of_key(std::string_view key) const {
  const std::vector<YamlNode>& all = entries();
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i].key_ == key) return i;
  }
  return std::nullopt;
}

std::optional<size_t> YamlNode::index_on_path(std::string_view dotted) const {
  std::optional<size_t> best;
  for (size_t i = 0; i < children_.size(); ++i) {
    const std::string& key = children_[i].key_;
    const bool begins =
        dotted.starts_with(key) && (dotted.size() == key.size() || dotted[key.size()] == '.');
    if (begins && (!best || key.size() > children_[*best].key_.size())) best = i;
  }
  return best;
}

const YamlNode* YamlNode::find(std::string_view key) const {
  const auto index = index_of_key(key);
  return index ? &children_[*index] : nullptr;
}

const YamlNode& YamlNode::at(std::string_view key) const {
  const YamlNode* child = find(key);
  if (child != nullptr) return *child;
  for (const YamlNode& other : children_) {
    if (equal_ignoring_case(other.key_, key)) {
      other.fail(fmt::format("letter case matters in keys: did you mean '{}'?", key));
    }
  }
  fail(fmt::format("the key '{}' is missing", key));
}

void YamlNode::allow_keys(const std::vector<std::string>& keys) const {
  for (const YamlNode& child : entries()) {
    if (std::find(keys.begin(), keys.end(), child.key_) != keys.end()) continue;
    throw InputError(child.place_,
                     fmt::format("unknown key {}{}{}; {}", quoted_briefly(child.key_),
                                 path_.empty() ? "" : " in ", path_, advice_for_key(child, keys)));
  }
}

YamlNode YamlNode::respelt(std::span<const std::string_view> keys) const {
  YamlNode map = *this;
  if (!is_map()) return map;
  for (const std::string_view key : keys) {
    const YamlNode* first = nullptr;
    for (YamlNode& child : map.children_) {
      if (!equal_ignoring_case(child.key_, key)) continue;
      if (first != nullptr) {
        child.fail(
            fmt::format("the key '{}' is given twice, first on line {}", key, first->place_.line));
      }
      first = &child;
      if (child.key_ != key) child.rename(path_, std::string(key));
    }
  }
  return map;
}

const YamlNode& YamlNode::nearest(std::string_view dotted) const {
  const auto index = index_on_path(dotted);
  if (!index) return *this;
  const YamlNode& child = children_[*index];
  return dotted == child.key_ ? child : child.nearest(dotted.substr(child.key_.size() + 1));
}

void YamlNode::rename(const std::string& parent_path, std::string key) {
  key_ = std::move(key);
  path_ = parent_path.empty() ? key_ : parent_path + "." + key_;
  for (YamlNode& child : children_) child.rename(path_, child.key_);
}

void YamlNode::append(YamlNode item) {
  item.rename(path_, std::to_string(items().size()));
  kind_ = Kind::List;
  children_.push_back(std::move(item));
}

void YamlNode::put(const std::string& key, YamlNode value) {
  const auto index = index_of_key(key);
  kind_ = Kind::Map;
  value.rename(path_, key);
  if (index) {
    children_[*index] = std::move(value);
  } else {
    children_.push_back(std::move(value));
  }
}

void YamlNode::erase(std::string_view key) {
  if (const auto index = index_of_key(key)) {
    children_.erase(children_.begin() + static_cast<ptrdiff_t>(*index));
  }
}

void YamlNode::set(std::string_view dotted, YamlNode value) {
  auto index = index_on_path(dotted);
  if (!index && value.is_null() && !is_list()) return;
  if (!index) {
    const std::string key(dotted.substr(0, dotted.find('.')));
    if (is_list()) throw InputError(value.place_, fmt::format("{} has no item '{}'", path_, key));
    if (is_scalar()) {
      kind_ = Kind::Map;
      text_.clear();
    }
    index = children_.size();
    put(key, YamlNode(Kind::Null, value.place_));
  }
  YamlNode& child = children_[*index];
  if (dotted == child.key_ && value.is_null() && is_map()) {
    erase(dotted);
  } else if (dotted == child.key_) {
    value.rename(path_, child.key_);
    child = std::move(value);
  } else {
    child.set(dotted.substr(child.key_.size() + 1), std::move(value));
  }
}

void YamlNode::merge(const YamlNode& overrides) {
  for (const YamlNode& theirs : overrides.entries()) {
    const auto index = index_of_key(theirs.key_);
    if (index && children_[*index].is_map() && (theirs.is_map() || theirs.is_null())) {
      children_[*index].merge(theirs);
    } else {
      put(theirs.key_, theirs);
    }
  }
}

}  // namespace aicsim::configs
