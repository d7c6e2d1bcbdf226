// The importers' plugin interface, as a package uses it.
#include <gmock/gmock.h>

#include "host/import/import.h"
#include "host/import/plugin.h"
#include "tests/host/scratch_folder.h"

namespace aicsim::host::importer {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Protobuf's fields, for numbers below 16 and values below 128.
std::string number_field(int number, int value) {
  return {static_cast<char>(number << 3), static_cast<char>(value)};
}

std::string bytes_field(int number, const std::string& bytes) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
}

graphs::Graph import_bytes(const std::string& bytes) {
  const ScratchFolder folder;
  return import_model(folder.write("model", bytes).string(), {.shapes = {{"x", {2, 3}}}}).graph;
}

// y = own::TYPE(x), of float32.
graphs::Graph import_onnx_node(const std::string& type, int opset) {
  const std::string node =
      bytes_field(1, "x") + bytes_field(2, "y") + bytes_field(4, type) + bytes_field(7, "own");
  const std::string input =
      bytes_field(1, "x") + bytes_field(2, bytes_field(1, number_field(1, 1)));
  const std::string graph =
      bytes_field(1, node) + bytes_field(11, input) + bytes_field(12, bytes_field(1, "y"));
  return import_bytes(number_field(1, 8) + bytes_field(7, graph) +
                      bytes_field(8, bytes_field(1, "own") + number_field(2, opset)));
}

TEST(ImportPlugins, TheLastMappingForTheOpsetIsUsedOnItsEngine) {
  register_mapping(
      {.type = "Bend", .domain = "own", .first_opset = 2, .last_opset = 5, .op = "Relu"});
  register_mapping({.type = "Bend",
                    .domain = "own",
                    .first_opset = 5,
                    .last_opset = 6,
                    .engine = Engine::AiCpu,
                    .op = "LeakyRelu",
                    .convert = [](const SourceNode& node) {
                      return Attrs{{"negative_slope", node.real("alpha", 0.25)}};
                    }});
  const graphs::Node old = import_onnx_node("Bend", 4).nodes().at(0);
  EXPECT_EQ(old.op->name, "Relu");
  EXPECT_EQ(old.engine, std::nullopt);
  const graphs::Node current = import_onnx_node("Bend", 5).nodes().at(0);
  EXPECT_EQ(current.call.attr<double>("negative_slope"), 0.25);
  EXPECT_EQ(current.engine, Engine::AiCpu);
  EXPECT_THAT([] { import_onnx_node("Bend", 7); },
              ThrowsMessage<InputError>(HasSubstr("in opset 7, and mapped for 2 to 5, 5 to 6")));
}

TEST(ImportPlugins, AnExpansionSeesShapesAndLeavesOutWhatItDoesNotUse) {
  register_mapping(
      {.type = "Halve", .domain = "*", .expand = [](const Node& node) {
         const Value flat = reshape(node.input(0), {-1});
         emit("Exp", {flat});
         return Values{emit("Mul", {flat, constant({flat.dtype(), flat.shape()}, {0.5})})};
       }});
  const graphs::Graph graph = import_onnx_node("Halve", 1);
  ASSERT_EQ(graph.nodes().size(), 2);
  EXPECT_EQ(graph.nodes()[1].name, "y");
  EXPECT_EQ(graph.desc(graph.outputs().at(0).value).shape, Shape{6});
}

TEST(ImportPlugins, AScopeBecomesTheNodeThatItsFusionGives) {
  register_scope_fusion(
      {.name = "Gate", .fuse = [](const Scope& scope) -> std::optional<SourceNode> {
         if (scope.nodes.size() != 2 || scope.count("Sigmoid") != 1 || scope.count("Mul") != 1)
           return {};
         return SourceNode{.type = "Swish", .inputs = scope.inputs};
       }});
  const auto node = [](const std::string& name, const std::string& op, const std::string& rest) {
    return bytes_field(1, bytes_field(1, name) + bytes_field(2, op) + rest);
  };
  const graphs::Graph graph = import_bytes(
      node("x", "Placeholder",
           bytes_field(5, bytes_field(1, "dtype") + bytes_field(2, number_field(6, 1)))) +
      node("net/gate/s", "Sigmoid", bytes_field(3, "x")) +
      node("net/gate/m", "Mul", bytes_field(3, "x") + bytes_field(3, "net/gate/s")));
  ASSERT_EQ(graph.nodes().size(), 1);
  EXPECT_EQ(graph.nodes()[0].op->name, "Swish");
  EXPECT_EQ(graph.nodes()[0].name, "net/gate");
  EXPECT_EQ(graph.outputs().at(0).name, "net/gate/m");
}

TEST(ImportPlugins, MistakesAreNamed) {
  register_mapping({.type = "Lost", .domain = "own", .op = "Nowhere"});
  EXPECT_THAT([] { import_onnx_node("Lost", 1); },
              ThrowsMessage<InputError>(HasSubstr("'Nowhere', which is not registered")));
  register_mapping({.type = "Turn", .domain = "own", .engine = Engine::AiCpu, .op = "Transpose"});
  EXPECT_THAT([] { import_onnx_node("Turn", 1); },
              ThrowsMessage<InputError>(HasSubstr("Transpose has no kernel there")));
  EXPECT_THROW(register_mapping({.type = "Never", .first_opset = 3, .last_opset = 2}), InputError);
  EXPECT_THROW(constant({DType::Float32, {}}, {1.0}), InputError);
}

}  // namespace
}  // namespace aicsim::host::importer
