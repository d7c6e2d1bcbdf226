// A YAML tree whose nodes know where they came from, so that every complaint can name the file, the
// line and the key. Whatever finds fault here throws InputError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/support/input_error.h"

namespace aicsim::configs {

class YamlNode {
 public:
  enum class Kind : uint8_t { Null, Scalar, List, Map };

  YamlNode() = default;
  explicit YamlNode(Kind kind, Place place = {});
  static YamlNode scalar(std::string text, Place place = {});

  bool is_null() const { return kind_ == Kind::Null; }
  bool is_scalar() const { return kind_ == Kind::Scalar; }
  bool is_list() const { return kind_ == Kind::List; }
  bool is_map() const { return kind_ == Kind::Map; }

  // Of its key, if it is in a map.
  const Place& place() const { return place_; }
  // Its key in a map, or its index in a list.
  const std::string& key() const { return key_; }
  // The keys from the root: "inputs.x.shape.0".
  const std::string& path() const { return path_; }

  // Throws "FILE:LINE:COLUMN: PATH: cause".
  [[noreturn]] void fail(const std::string& cause) const;

  // Quotes around a number or a boolean make no difference, and nor does letter case.
  const std::string& as_string() const;
  bool as_bool() const;
  double as_double() const;  // may be infinite or NaN
  // Also written as 0x100, 1_000, 1e3 or 16.0.
  int64_t as_integer(int64_t min = INT64_MIN, int64_t max = INT64_MAX) const;
  // Which of `names` this is.
  size_t as_choice(const std::vector<std::string>& names) const;

  // The children of a list, and of a map, in the file's order. A key with no value has none.
  const std::vector<YamlNode>& items() const;
  const std::vector<YamlNode>& entries() const;
  // The items of a list, where a single item needs no brackets.
  std::span<const YamlNode> one_or_many() const;
  // Itself and all below it.
  size_t count_values() const;

  const YamlNode* find(std::string_view key) const;  // null if the map lacks it
  const YamlNode& at(std::string_view key) const;
  // Refuses any other key, naming the nearest of these.
  void allow_keys(const std::vector<std::string>& keys) const;
  // The node at a dotted path, or the last one on the way there that exists.
  const YamlNode& nearest(std::string_view dotted) const;

  // For formats that allow unknown keys, where one in another letter case would go unnoticed:
  // gives such keys these spellings, and refuses one that is then there twice.
  YamlNode respelt(std::span<const std::string_view> keys) const;

  void append(YamlNode item);
  // Adds a key to a map, or replaces its value.
  void put(const std::string& key, YamlNode value);
  void erase(std::string_view key);
  // Puts `value` at a dotted path, making the maps on the way. A null value removes the key.
  void set(std::string_view dotted, YamlNode value);
  // Maps merge key by key, at every depth. Anything else in `overrides` replaces what is here.
  void merge(const YamlNode& overrides);

 private:
  friend class YamlBuilder;

  [[noreturn]] void fail_expecting(std::string_view expected) const;
  std::optional<size_t> index_of_key(std::string_view key) const;
  // The child whose key begins `dotted`. Keys may hold dots themselves, so the longest wins.
  std::optional<size_t> index_on_path(std::string_view dotted) const;
  void rename(const std::string& parent_path, std::string key);

  Kind kind_ = Kind::Null;
  Place place_;
  std::string key_;
  std::string path_;
  std::string text_;
  std::vector<YamlNode> children_;
};

// Refuses repeated keys, a second document, and a tree that is past the limits once its aliases are
// expanded. `file` names the text in errors. If it ends in .json, the text may have C's comments.
YamlNode parse_yaml(std::string_view text, const std::string& file);
YamlNode load_yaml(const std::filesystem::path& path);

// Applies "dotted.key=VALUE", where VALUE is YAML, as given to --set.
void apply_setting(YamlNode& root, std::string_view setting);

std::string emit_yaml(const YamlNode& root);

// Numbers as the getters read them.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

}  // namespace aicsim::configs
