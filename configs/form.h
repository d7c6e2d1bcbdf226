// What a YAML file may hold, as data. The readers check files against these tables, and the JSON
// Schemas, shell completion and the manual's lists of keys are made from them.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "configs/yaml.h"

namespace aicsim::configs {

struct Key;

struct Form {
  enum class Kind : uint8_t { Any, Text, Flag, Whole, PowerOfTwo, Real, List, Map, Either };
  static constexpr double kNoBound = std::numeric_limits<double>::infinity();

  static Form text();
  static Form file();
  // In any letter case. `aliases` are taken too, but never offered.
  static Form choice(std::vector<std::string> choices, std::vector<std::string> aliases = {});
  static Form flag();
  static Form whole(double least = -kNoBound, double most = kNoBound, int64_t unit = 1);
  static Form power_of_two(double least, double most);
  static Form real(double least = -kNoBound, double most = kNoBound);
  static Form list(Form item, double least = 0, double most = kNoBound);
  static Form map(std::vector<Key> keys);
  // Its keys, besides `keys`, are names that the user chooses.
  static Form map_of(Form value);
  static Form map_of(Form value, std::vector<Key> keys);
  static Form either(std::vector<Form> alternatives);
  // A list whose only item needs no brackets.
  static Form one_or_list(const Form& item);

  // A schema states a form that has a title once, and the manual gives it a table of its own.
  Form titled(std::string new_title) const;
  // Of a choice: other words are taken too.
  Form open() const;
  // Of a choice: so is the name of a file.
  Form or_file() const;

  // Of a map: all its keys' names, and the key that has one of them; null if none has.
  std::vector<std::string> names() const;
  const Key* find(std::string_view name) const;

  Kind kind = Kind::Any;
  std::string title;
  double least = -kNoBound;  // of a number, or of a list's length
  double most = kNoBound;
  int64_t unit = 1;  // a whole number is a multiple of this
  std::vector<std::string> choices;
  std::vector<std::string> aliases;
  bool is_open = false;
  bool names_file = false;
  std::vector<Key> keys;
  std::vector<Form> parts;  // the item of list(), the value of map_of(), or the alternatives
};

struct Key {
  static constexpr const char* kOptional = "";

  std::string names;  // of several keys that are alike, with spaces between
  Form form;
  std::string meaning;  // a sentence without its full stop, with `code` as in Markdown
  // The default in YAML, or kOptional if there is no such thing to state. Null if it is required.
  const char* fallback = nullptr;

  std::vector<std::string> each_name() const;
};

// A map of a file, read through its form, which gives the ranges and the defaults. Making one
// refuses unknown keys. All of it throws InputError.
class Section {
 public:
  Section(const YamlNode& node, const Form& form);

  const YamlNode& node() const { return *node_; }
  bool has(std::string_view key) const { return node_->find(key) != nullptr; }

  Section at(std::string_view key) const;
  std::optional<Section> find(std::string_view key) const;

  int64_t whole(std::string_view key) const;
  int count(std::string_view key) const { return static_cast<int>(whole(key)); }
  uint64_t cycles(std::string_view key) const { return static_cast<uint64_t>(whole(key)); }
  double real(std::string_view key) const;

 private:
  const Form& form_of(std::string_view key) const;
  YamlNode value_of(std::string_view key) const;

  const YamlNode* node_;
  const Form* form_;
};

// Of a chip file.
const Form& chip_form();

}  // namespace aicsim::configs
