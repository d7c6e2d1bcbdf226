#include "configs/yaml.h"

#include <gmock/gmock.h>

#include <cmath>
#include <string>

#include "configs/text_file.h"

namespace aicsim::configs {
namespace {

using namespace std::string_literals;

template <typename Action>
std::string yaml_complaint(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no complaint";
}

std::string parse_complaint(const std::string& text) {
  return yaml_complaint([&] { parse_yaml(text, "f.yaml"); });
}

YamlNode yaml_value(const std::string& text) { return parse_yaml("v: " + text, "f.yaml").at("v"); }

TEST(Yaml, NodesKnowTheirPlaceAndPath) {
  const YamlNode root = parse_yaml("a:\n  b: [1, x]\n", "f.yaml");
  EXPECT_EQ(yaml_complaint([&] { root.at("a").at("b").items()[1].as_integer(); }),
            "f.yaml:2:10: a.b.1: expected a whole number, but found 'x'");
  EXPECT_EQ(yaml_complaint([&] { root.at("a").at("c"); }), "f.yaml:1:1: a: the key 'c' is missing");
  EXPECT_EQ(root.nearest("a.b.7.z").path(), "a.b");
}

TEST(Yaml, ReadsNumbersAsPeopleWriteThem) {
  EXPECT_EQ(yaml_value("1e-4").as_double(), 1e-4);
  EXPECT_EQ(yaml_value("'+.5'").as_double(), 0.5);
  EXPECT_EQ(yaml_value("-.INF").as_double(), -HUGE_VAL);
  EXPECT_TRUE(std::isnan(yaml_value(".nan").as_double()));
  for (const char* text :
       {"1000", "\"1000\"", "1_000", "1e3", "1000.0", "0x3E8", "01000", "+1000"}) {
    EXPECT_EQ(yaml_value(text).as_integer(), 1000) << text;
  }
  EXPECT_EQ(yaml_value("9223372036854775807").as_integer(), INT64_MAX);
}

TEST(Yaml, RefusesWhatIsNotAWholeNumberInRange) {
  for (const char* text : {"1.5", "1,000", "12 cores", "9223372036854775808", "1e300", "nan", "[1]",
                           "", "+-1", "0x-1"}) {
    EXPECT_THROW(yaml_value(text).as_integer(), InputError) << text;
  }
  EXPECT_THAT(yaml_complaint([] { yaml_value("9").as_integer(1, 8); }),
              testing::HasSubstr("expected 1 to 8"));
}

TEST(Yaml, IgnoresLetterCaseInBooleansAndChoices) {
  EXPECT_TRUE(yaml_value("TRUE").as_bool());
  EXPECT_FALSE(yaml_value("'No'").as_bool());
  EXPECT_THROW(yaml_value("maybe").as_bool(), InputError);
  EXPECT_EQ(yaml_value("Warm").as_choice({"cold", "warm"}), 1);
}

TEST(Yaml, NamesTheNearestKey) {
  const auto check = [](const char* text) {
    return yaml_complaint([&] {
      parse_yaml(text, "f.yaml").at("t").allow_keys({"cores", "tile"});
    });
  };
  EXPECT_EQ(check("t:\n  coers: 1"), "f.yaml:2:3: unknown key 'coers' in t; did you mean 'cores'?");
  EXPECT_THAT(check("t: {cores:1}"), testing::HasSubstr("a space after the colon"));
}

TEST(Yaml, RefusesRepeatedKeysAndSecondDocuments) {
  EXPECT_EQ(parse_complaint("a: 1\nb: 2\na: 3"),
            "f.yaml:3:1: the key 'a' is given twice, first on line 1");
  EXPECT_THAT(parse_complaint("a: 1\n---\nb: 2"), testing::HasSubstr("second YAML document"));
  EXPECT_EQ(parse_yaml("---\na: 1\n...\n---\n", "").at("a").as_integer(), 1);
}

TEST(Yaml, NamesACharacterThatOnlyLooksRight) {
  EXPECT_THAT(parse_complaint("a:\n  b: 1\n\tc: 2"),
              testing::HasSubstr("line 3 is indented with a tab"));
  EXPECT_THAT(parse_complaint("a：1\nb: 2"), testing::HasSubstr("line 1 has a full-width colon"));
  EXPECT_THAT(parse_complaint("a:\u00A01\nb: 2"),
              testing::HasSubstr("line 1 has a no-break space"));
  EXPECT_THAT(parse_complaint("```yaml\na: 1\n```"), testing::HasSubstr("Markdown fence"));
}

TEST(Yaml, ExpandsAliasesAndMergeKeys) {
  const YamlNode root = parse_yaml("a: &t {n: 1, m: 2}\nb: *t\nc: {<<: *t, m: 3}", "f.yaml");
  EXPECT_EQ(root.at("b").at("n").path(), "b.n");
  EXPECT_EQ(root.at("c").at("n").as_integer(), 1);
  EXPECT_EQ(root.at("c").at("m").as_integer(), 3);
}

TEST(Yaml, EndsOnTextThatWouldGrowOrLoopForEver) {
  std::string doubling = "k0: &k0 [x, x]\n";
  for (int i = 1; i < 16; ++i) {
    const std::string alias = "*k" + std::to_string(i - 1) + ", ";
    const std::string name = "k" + std::to_string(i);
    doubling.append(name).append(": &").append(name).append(" [");
    for (int copy = 0; copy < 9; ++copy) doubling += alias;
    doubling += "]\n";
  }
  EXPECT_THAT(parse_complaint(doubling), testing::HasSubstr("limit of 1,000,000 keys and values"));
  EXPECT_THAT(parse_complaint(std::string(5000, '[')), testing::HasSubstr("f.yaml:1"));
  EXPECT_THAT(parse_complaint("a: &a [*a]"), testing::HasSubstr("contains itself"));
  EXPECT_THAT(parse_complaint(", a"), testing::HasSubstr("not valid YAML"));
}

TEST(Yaml, MergesMapsAtEveryDepthAndKeepsPlaces) {
  YamlNode base = parse_yaml("a: {b: 1, c: [1, 2]}\nd: 4", "base.yaml");
  base.merge(parse_yaml("a: {c: [3], e: 5}", "over.yaml"));
  EXPECT_EQ(emit_yaml(base), "a:\n  b: 1\n  c: [3]\n  e: 5\nd: 4\n");
  EXPECT_EQ(base.at("a").at("b").place().file, "base.yaml");
  EXPECT_EQ(base.at("a").at("e").place().file, "over.yaml");
}

TEST(Yaml, AppliesSettings) {
  YamlNode root = parse_yaml("in: {a.b: {shape: [1, 2]}, gone: 1}", "f.yaml");
  for (const char* setting :
       {"tiling.cores=8", "in.a.b.shape.1=7", "in.gone=", "absent.key=", "l=[1, 2]"}) {
    apply_setting(root, setting);
  }
  EXPECT_EQ(emit_yaml(root), "in:\n  a.b: {shape: [1, 7]}\ntiling:\n  cores: 8\nl: [1, 2]\n");
  EXPECT_EQ(root.nearest("tiling.cores").place().to_string(), "--set tiling.cores=8");
  for (const char* setting : {"cores", "=1", "a..b=1", "l.5=1", "a=[1"}) {
    EXPECT_THROW(apply_setting(root, setting), InputError) << setting;
  }
}

TEST(Yaml, EmitsAnyTextSoThatItReadsBack) {
  for (const char* text : {"a: b", "#x", "", "null", "[1]", " pad ", "two\nlines", "数据", "*a",
                           "a,b", "a?", "caf\xE9"}) {
    YamlNode root;
    root.set("a.b.c", YamlNode::scalar(text));
    EXPECT_EQ(parse_yaml(emit_yaml(root), "").nearest("a.b.c").as_string(), text);
  }
}

TEST(TextFile, DecodesWhatEditorsSave) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBFx\r\ny\rz", ""), "x\ny\nz");
  EXPECT_EQ(decode_text("\xFF\xFEx\0\r\0\n\0\x70\x65"s, ""), "x\n数");
  EXPECT_EQ(decode_text("\xFE\xFF\0x\x65\x70"s, ""), "x数");
  EXPECT_EQ(decode_text("x\0y\0"s, ""), "xy");
  EXPECT_THROW(decode_text("\x93NUMPY\1\0"s, ""), InputError);
}

TEST(TextFile, SaysWhyItCannotRead) {
  const std::string root = AICSIM_SOURCE_DIR;
  EXPECT_THAT(yaml_complaint([&] { read_text_file(root); }), testing::HasSubstr("is a folder"));
  EXPECT_THAT(yaml_complaint([&] { read_text_file(root + "/absent"); }),
              testing::HasSubstr("absent: cannot open the file: No such file"));
  EXPECT_THAT(yaml_complaint([&] {
                read_text_file(root + "/LICENSE", {100, "bytes"});
              }),
              testing::HasSubstr("limit of 100 bytes"));
}

}  // namespace
}  // namespace aicsim::configs
