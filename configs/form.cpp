#include "configs/form.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

namespace aicsim::configs {

Form Form::text() { return {.kind = Kind::Text}; }
Form Form::file() { return {.kind = Kind::Text, .names_file = true}; }
Form Form::flag() { return {.kind = Kind::Flag}; }

Form Form::choice(std::vector<std::string> choices, std::vector<std::string> aliases) {
  return {.kind = Kind::Text, .choices = std::move(choices), .aliases = std::move(aliases)};
}

Form Form::whole(double least, double most, int64_t unit) {
  return {.kind = Kind::Whole, .least = least, .most = most, .unit = unit};
}

Form Form::power_of_two(double least, double most) {
  return {.kind = Kind::PowerOfTwo, .least = least, .most = most};
}

Form Form::real(double least, double most) {
  return {.kind = Kind::Real, .least = least, .most = most};
}

Form Form::list(Form item, double least, double most) {
  return {.kind = Kind::List, .least = least, .most = most, .parts = {std::move(item)}};
}

Form Form::map(std::vector<Key> keys) { return {.kind = Kind::Map, .keys = std::move(keys)}; }
Form Form::map_of(Form value) { return map_of(std::move(value), {}); }

Form Form::map_of(Form value, std::vector<Key> keys) {
  return {.kind = Kind::Map, .keys = std::move(keys), .parts = {std::move(value)}};
}

Form Form::either(std::vector<Form> alternatives) {
  return {.kind = Kind::Either, .parts = std::move(alternatives)};
}

Form Form::one_or_list(const Form& item) { return either({list(item), item}); }

Form Form::titled(std::string new_title) const {
  Form form = *this;
  form.title = std::move(new_title);
  return form;
}

Form Form::open() const {
  Form form = *this;
  form.is_open = true;
  return form;
}

Form Form::or_file() const {
  Form form = open();
  form.names_file = true;
  return form;
}

std::vector<std::string> Form::names() const {
  std::vector<std::string> all;
  for (const Key& key : keys) std::ranges::move(key.each_name(), std::back_inserter(all));
  return all;
}

const Key* Form::find(std::string_view name) const {
  const auto found = std::ranges::find_if(keys, [name](const Key& key) {
    return key.names.find(name) != std::string::npos &&
           std::ranges::count(key.each_name(), name) > 0;
  });
  return found == keys.end() ? nullptr : &*found;
}

std::vector<std::string> Key::each_name() const {
  std::vector<std::string> each;
  for (size_t at = 0; at < names.size(); at += each.back().size() + 1) {
    each.push_back(names.substr(at, names.find(' ', at) - at));
  }
  return each;
}

Section::Section(const YamlNode& node, const Form& form) : node_(&node), form_(&form) {
  if (form.parts.empty()) node.allow_keys(form.names());
}

const Form& Section::form_of(std::string_view key) const {
  if (const Key* found = form_->find(key)) return found->form;
  if (form_->parts.empty()) throw std::logic_error(fmt::format("no table has the key '{}'", key));
  return form_->parts.front();
}

YamlNode Section::value_of(std::string_view key) const {
  const Key* listed = form_->find(key);
  const bool has_default =
      listed != nullptr && listed->fallback != nullptr && *listed->fallback != '\0';
  return has_default && !has(key) ? YamlNode::scalar(listed->fallback) : node_->at(key);
}

Section Section::at(std::string_view key) const { return {node_->at(key), form_of(key)}; }

std::optional<Section> Section::find(std::string_view key) const {
  return has(key) ? std::optional(at(key)) : std::nullopt;
}

int64_t Section::whole(std::string_view key) const {
  const Form& form = form_of(key);
  const YamlNode node = value_of(key);
  const int64_t value =
      node.as_integer(std::isinf(form.least) ? INT64_MIN : static_cast<int64_t>(form.least),
                      std::isinf(form.most) ? INT64_MAX : static_cast<int64_t>(form.most));
  if (form.kind == Form::Kind::PowerOfTwo && !std::has_single_bit(static_cast<uint64_t>(value))) {
    node.fail(fmt::format("must be a power of two, not {}", value));
  }
  if (value % form.unit != 0) {
    node.fail(fmt::format("must be a multiple of {}, not {}", form.unit, value));
  }
  return value;
}

double Section::real(std::string_view key) const {
  const Form& form = form_of(key);
  const YamlNode node = value_of(key);
  const double value = node.as_double();
  if (value >= form.least && value <= form.most) return value;
  node.fail(fmt::format("must be from {} to {}, not {}", form.least, form.most, node.as_string()));
}

}  // namespace aicsim::configs
