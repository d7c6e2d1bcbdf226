#include "configs/form.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "configs/chip.h"

namespace aicsim::configs {
namespace {

// The dotted key of one place in `node` for each row of the table that bounds a number.
void find_bounded_figures(const YamlNode& node, const Form& form, const std::string& lead,
                          std::map<std::string, const Form*>& found, std::set<const Key*>& seen) {
  if (form.kind != Form::Kind::Map) return;
  if (!form.parts.empty()) {
    for (const YamlNode& entry : node.entries())
      find_bounded_figures(entry, form.parts.front(), lead + entry.key() + ".", found, seen);
  }
  for (const Key& key : form.keys) {
    const bool is_number = key.form.kind != Form::Kind::List && std::isfinite(key.form.least);
    const bool is_new = is_number && seen.insert(&key).second;
    for (const std::string& name : key.each_name()) {
      if (is_new) found[lead + name] = &key.form;
      if (const YamlNode* below = node.find(name))
        find_bounded_figures(*below, key.form, lead + name + ".", found, seen);
    }
  }
}

// So the table has no row that the reader passes over, and no range but the one that holds.
TEST(ChipForm, TheReaderKeepsEveryFigureInItsRange) {
  const YamlNode chip = load_chip_tree("ascend910b1");
  std::map<std::string, const Form*> figures;
  std::set<const Key*> seen;
  find_bounded_figures(chip, chip_form(), "", figures, seen);
  figures.erase("format_version");  // checked as each file is opened
  EXPECT_GT(figures.size(), 80U);
  for (const auto& [key, form] : figures) {
    if (key.find(".MTE1.") != std::string::npos) continue;  // it has no port to add a figure to
    YamlNode tree = chip;
    tree.set(key, YamlNode::scalar(std::to_string(static_cast<int64_t>(form->least) - 1)));
    EXPECT_THAT([&] { read_chip(tree); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(key)));
  }
}

TEST(ChipForm, ASectionGivesTheTablesDefaults) {
  const Form form = Form::map({{"a b", Form::whole(0, 64, 8), "", "16"}, {"c", Form::real(), ""}});
  const YamlNode node = parse_yaml("a: 24", "f.yaml");
  const Section section(node, form);
  EXPECT_EQ(section.whole("a"), 24);
  EXPECT_EQ(section.whole("b"), 16);
  EXPECT_THROW(section.real("c"), InputError);
  EXPECT_THROW(Section(parse_yaml("a: 20", "f.yaml"), form).whole("a"), InputError);
  EXPECT_THROW(Section(parse_yaml("a b: 8", "f.yaml"), form), InputError);
}

}  // namespace
}  // namespace aicsim::configs
