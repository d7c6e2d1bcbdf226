// How an operator project declares its operators. aicsim reads the data members.
#pragma once

#include <deque>

#include "host/ascendc/api/contexts.h"

// Steers the vendor's graph engine, and means nothing to a call whose shapes are known.
// NOLINTBEGIN(bugprone-macro-parentheses): Owner is a type.
#define AICSIM_ENGINE_SETTING(Owner, Name) \
  template <typename... Ignored>           \
  Owner& Name(const Ignored&...) {         \
    return *this;                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN: the vendor's names.
namespace gert {

// An operator's host functions, which IMPL_OP gives apart from its declaration.
struct OpImplRegisterV2 {
  const char* name = "";
  ge::graphStatus (*tiling)(TilingContext*) = nullptr;
  ge::graphStatus (*infer_shape)(InferShapeContext*) = nullptr;
  ge::graphStatus (*infer_type)(InferDataTypeContext*) = nullptr;
  ge::graphStatus (*parse)(TilingParseContext*) = nullptr;
  void* (*make_compile_info)() = nullptr;
  std::vector<int32_t> value_inputs;

  OpImplRegisterV2& Tiling(decltype(tiling) function, size_t /*most_bytes*/ = 0) {
    tiling = function;
    return *this;
  }
  OpImplRegisterV2& InferShape(decltype(infer_shape) function) {
    infer_shape = function;
    return *this;
  }
  OpImplRegisterV2& InferDataType(decltype(infer_type) function) {
    infer_type = function;
    return *this;
  }
  template <typename CompileInfo>
  OpImplRegisterV2& TilingParse(decltype(parse) function) {
    parse = function;
    make_compile_info = []() -> void* { return new CompileInfo(); };
    return *this;
  }
  OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs) {
    value_inputs.insert(value_inputs.end(), inputs);
    return *this;
  }
  OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs) {
    return InputsDataDependency(inputs);
  }
  AICSIM_ENGINE_SETTING(OpImplRegisterV2, InferShapeRange)
  AICSIM_ENGINE_SETTING(OpImplRegisterV2, PrivateAttr)
};

}  // namespace gert

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };

// The lists of types and formats run in step across an operator's inputs and outputs.
struct OpParamDef {
  std::string name;
  Option option = REQUIRED;
  std::vector<ge::DataType> types;
  std::vector<ge::Format> formats;
  bool combines_freely = false;  // its types go with any of the others'
  bool needs_values = false;
  bool is_scalar = false;
  bool is_scalar_list = false;
  bool starts_at_zero = false;
  std::string type_follows;
  std::string shape_follows;

  OpParamDef& ParamType(Option chosen) {
    option = chosen;
    return *this;
  }
  OpParamDef& DataType(std::vector<ge::DataType> list) {
    types = std::move(list);
    return *this;
  }
  OpParamDef& DataTypeList(std::vector<ge::DataType> list) {
    combines_freely = true;
    return DataType(std::move(list));
  }
  OpParamDef& Format(std::vector<ge::Format> list) {
    formats = std::move(list);
    return *this;
  }
  OpParamDef& FormatList(std::vector<ge::Format> list) { return Format(std::move(list)); }
  OpParamDef& UnknownShapeFormat(std::vector<ge::Format>) { return *this; }
  OpParamDef& ValueDepend(Option, DependScope = DependScope::ALL) {
    needs_values = true;
    return *this;
  }
  OpParamDef& Scalar() {
    is_scalar = true;
    return *this;
  }
  OpParamDef& ScalarList() {
    is_scalar_list = true;
    return *this;
  }
  OpParamDef& InitValue(uint64_t /*zero*/) {
    starts_at_zero = true;
    return *this;
  }
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL) {
    if (what == FollowType::ALL || what == FollowType::DTYPE) type_follows = input;
    if (what == FollowType::ALL || what == FollowType::SHAPE) shape_follows = input;
    return *this;
  }
  AICSIM_ENGINE_SETTING(OpParamDef, AutoContiguous)
  AICSIM_ENGINE_SETTING(OpParamDef, IgnoreContiguous)
  AICSIM_ENGINE_SETTING(OpParamDef, Version)
  AICSIM_ENGINE_SETTING(OpParamDef, Comment)
};

struct OpAttrDef {
  enum class Kind { Bool, Int, Float, String, Bools, Ints, Floats };
  std::string name;
  Option option = REQUIRED;
  Kind kind = Kind::Int;
  bool has_default = false;
  std::vector<int64_t> integers;
  std::vector<double> reals;
  std::string text;

  OpAttrDef& AttrType(Option chosen) {
    option = chosen;
    return *this;
  }
  OpAttrDef& Bool() { return is(Kind::Bool); }
  OpAttrDef& Int() { return is(Kind::Int); }
  OpAttrDef& Float() { return is(Kind::Float); }
  OpAttrDef& String() { return is(Kind::String); }
  OpAttrDef& ListBool() { return is(Kind::Bools); }
  OpAttrDef& ListInt() { return is(Kind::Ints); }
  OpAttrDef& ListFloat() { return is(Kind::Floats); }
  OpAttrDef& Bool(bool value) { return ListInt({value}).Bool(); }
  OpAttrDef& Int(int64_t value) { return ListInt({value}).Int(); }
  OpAttrDef& Float(float value) { return ListFloat({value}).Float(); }
  OpAttrDef& String(const char* value) {
    text = value;
    has_default = true;
    return String();
  }
  OpAttrDef& ListBool(std::vector<bool> values) {
    return ListInt(std::vector<int64_t>(values.begin(), values.end())).ListBool();
  }
  OpAttrDef& ListInt(std::vector<int64_t> values) {
    integers = std::move(values);
    has_default = true;
    return ListInt();
  }
  OpAttrDef& ListFloat(std::vector<float> values) {
    reals.assign(values.begin(), values.end());
    has_default = true;
    return ListFloat();
  }
  AICSIM_ENGINE_SETTING(OpAttrDef, Version)
  AICSIM_ENGINE_SETTING(OpAttrDef, Comment)

 private:
  OpAttrDef& is(Kind chosen) {
    kind = chosen;
    return *this;
  }
};

// Naming a declaration again returns the first.
template <typename Declaration>
Declaration& declare(std::deque<Declaration>& declarations, const char* name) {
  for (Declaration& declaration : declarations) {
    if (declaration.name == name) return declaration;
  }
  declarations.emplace_back().name = name;
  return declarations.back();
}

struct OpTensors {
  std::deque<OpParamDef> inputs;
  std::deque<OpParamDef> outputs;

  OpParamDef& Input(const char* name) { return declare(inputs, name); }
  OpParamDef& Output(const char* name) { return declare(outputs, name); }
};

// What differs on one family of chips.
struct OpAICoreConfig : OpTensors {
  std::string family;
  std::string kernel_file;
  std::string kernel_name;

  OpAICoreConfig() = default;
  OpAICoreConfig(const char* /*family*/) {}
  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) {
    if (std::string(key) == "opFile.value") kernel_file = value;
    if (std::string(key) == "opInterface.value") kernel_name = value;
    return *this;
  }
  AICSIM_ENGINE_SETTING(OpAICoreConfig, DynamicCompileStaticFlag)
  AICSIM_ENGINE_SETTING(OpAICoreConfig, DynamicFormatFlag)
  AICSIM_ENGINE_SETTING(OpAICoreConfig, DynamicRankSupportFlag)
  AICSIM_ENGINE_SETTING(OpAICoreConfig, DynamicShapeSupportFlag)
  AICSIM_ENGINE_SETTING(OpAICoreConfig, NeedCheckSupportFlag)
  AICSIM_ENGINE_SETTING(OpAICoreConfig, PrecisionReduceFlag)
};

struct OpAICoreDef {
  gert::OpImplRegisterV2 functions;
  std::vector<OpAICoreConfig> configs;

  OpAICoreDef& SetTiling(decltype(functions.tiling) function) {
    functions.tiling = function;
    return *this;
  }
  OpAICoreDef& AddConfig(const char* family, OpAICoreConfig config = {}) {
    config.family = family;
    configs.push_back(std::move(config));
    return *this;
  }
  AICSIM_ENGINE_SETTING(OpAICoreDef, SetCheckSupport)
  AICSIM_ENGINE_SETTING(OpAICoreDef, SetOpSelectFormat)
};

class OpDef : public OpTensors {
 public:
  explicit OpDef(const char* name) : op_name(name) {}

  OpAttrDef& Attr(const char* name) { return declare(op_attrs, name); }
  OpAICoreDef& AICore() { return op_core; }
  OpDef& SetInferShape(ge::graphStatus (*function)(gert::InferShapeContext*)) {
    op_core.functions.infer_shape = function;
    return *this;
  }
  OpDef& SetInferDataType(ge::graphStatus (*function)(gert::InferDataTypeContext*)) {
    op_core.functions.infer_type = function;
    return *this;
  }
  AICSIM_ENGINE_SETTING(OpDef, SetInferShapeRange)
  AICSIM_ENGINE_SETTING(OpDef, FormatMatchMode)
  AICSIM_ENGINE_SETTING(OpDef, EnableFallBack)
  AICSIM_ENGINE_SETTING(OpDef, Comment)

  std::string op_name;
  std::deque<OpAttrDef> op_attrs;
  OpAICoreDef op_core;
};

}  // namespace ops
// NOLINTEND

namespace aicsim::abi {

// A project's library makes these as it loads.
struct OperatorRegistration {
  OperatorRegistration(::ops::OpDef (*make)(), const char* file, int line);
  // NOLINTNEXTLINE(google-explicit-constructor): IMPL_OP(X).Tiling(f) initialises one.
  OperatorRegistration(const gert::OpImplRegisterV2& functions);
};

}  // namespace aicsim::abi

#define AICSIM_JOIN_EXPANDED(a, b) a##b
#define AICSIM_JOIN(a, b) AICSIM_JOIN_EXPANDED(a, b)
#define OP_ADD(Op, ...)                                                  \
  static const ::aicsim::abi::OperatorRegistration aicsim_operator_##Op( \
      []() -> ::ops::OpDef { return Op(#Op); }, __FILE__, __LINE__)
#define IMPL_OP(Op)                                                                              \
  static const ::aicsim::abi::OperatorRegistration AICSIM_JOIN(aicsim_functions_, __COUNTER__) = \
      ::gert::OpImplRegisterV2 {                                                                 \
#Op                                                                                          \
  }
#define IMPL_OP_OPTILING(Op) IMPL_OP(Op)
#define IMPL_OP_INFERSHAPE(Op) IMPL_OP(Op)
