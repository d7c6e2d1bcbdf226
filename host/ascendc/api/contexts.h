// What an operator's tiling and inference functions are handed. aicsim fills in the data members.
#pragma once

#include <cstring>
#include <new>
#include <type_traits>

#include "host/ascendc/api/graph_types.h"
#include "host/ascendc/api/platform.h"

// NOLINTBEGIN: the vendor's names.
namespace gert {

struct ContinuousVector {
  size_t count = 0;
  std::vector<char> bytes;

  size_t GetSize() const { return count; }
  size_t GetCapacity() const { return count; }
  const void* GetData() const { return bytes.data(); }
};

template <typename T>
struct TypedContinuousVector : ContinuousVector {
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

struct RuntimeAttrs {
  struct Attribute {
    ContinuousVector value;  // an int64_t, a float, a bool, a C string, or a list's items
    bool is_list = false;
    bool is_given = false;
  };
  std::vector<Attribute> attributes;

  size_t GetAttrNum() const { return attributes.size(); }
  template <typename T>
  const T* GetAttrPointer(size_t index) const {
    if (index >= attributes.size() || !attributes[index].is_given) return nullptr;
    const Attribute& attribute = attributes[index];
    return static_cast<const T*>(attribute.is_list ? &attribute.value : attribute.value.GetData());
  }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  const TypedContinuousVector<int64_t>* GetListInt(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
  }
  const TypedContinuousVector<float>* GetListFloat(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index);
  }
};

// Where the tensors of one declared input or output lie among those of the call.
struct AnchorInstanceInfo {
  size_t first = 0;
  size_t count = 0;

  size_t GetInstanceStart() const { return first; }
  size_t GetInstanceNum() const { return count; }
};

// A plain index counts the tensors that the call has; the Optional, Required and Dynamic getters
// count the declarations.
struct ExtendedKernelContext {
  std::string name;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  std::vector<AnchorInstanceInfo> declared_inputs;
  std::vector<AnchorInstanceInfo> declared_outputs;
  RuntimeAttrs attrs;

  const char* GetNodeName() const { return name.c_str(); }
  const char* GetNodeType() const { return name.c_str(); }
  const RuntimeAttrs* GetAttrs() const { return &attrs; }
  size_t GetComputeNodeInputNum() const { return inputs.size(); }
  size_t GetComputeNodeOutputNum() const { return outputs.size(); }
  size_t GetInputsNum() const { return inputs.size(); }
  size_t GetOutputsNum() const { return outputs.size(); }
  size_t GetIrInputsNum() const { return declared_inputs.size(); }
  const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t declared) const {
    return declared < declared_inputs.size() ? &declared_inputs[declared] : nullptr;
  }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t declared) const {
    return declared < declared_outputs.size() ? &declared_outputs[declared] : nullptr;
  }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t declared) const {
    return GetIrInputInstanceInfo(declared);
  }

  const Tensor* GetInputTensor(size_t index) const {
    return index < inputs.size() ? &inputs[index] : nullptr;
  }
  const Tensor* GetDynamicInputTensor(size_t declared, size_t member) const {
    const AnchorInstanceInfo* range = GetIrInputInstanceInfo(declared);
    return range != nullptr && member < range->count ? &inputs[range->first + member] : nullptr;
  }
  const Tensor* GetOptionalInputTensor(size_t declared) const {
    return GetDynamicInputTensor(declared, 0);
  }
  const Tensor* GetRequiredInputTensor(size_t declared) const {
    return GetDynamicInputTensor(declared, 0);
  }

  using Desc = CompileTimeTensorDesc;
  const Desc* GetInputDesc(size_t index) const { return GetInputTensor(index); }
  const Desc* GetOptionalInputDesc(size_t declared) const {
    return GetOptionalInputTensor(declared);
  }
  const Desc* GetRequiredInputDesc(size_t declared) const {
    return GetOptionalInputTensor(declared);
  }
  const Desc* GetDynamicInputDesc(size_t declared, size_t member) const {
    return GetDynamicInputTensor(declared, member);
  }
  const Desc* GetOutputDesc(size_t index) const {
    return index < outputs.size() ? &outputs[index] : nullptr;
  }
};

// Tiling sees each shape as stored, and inference as the model has it.
template <typename Seen>
struct ContextWithShapes : ExtendedKernelContext {
  static const Seen* shape_of(const Tensor* tensor) {
    if (tensor == nullptr) return nullptr;
    if constexpr (std::is_same_v<Seen, Shape>)
      return &tensor->GetOriginShape();
    else
      return &tensor->shape;
  }
  const Seen* GetInputShape(size_t index) const { return shape_of(GetInputTensor(index)); }
  const Seen* GetOptionalInputShape(size_t declared) const {
    return GetDynamicInputShape(declared, 0);
  }
  const Seen* GetRequiredInputShape(size_t declared) const {
    return GetDynamicInputShape(declared, 0);
  }
  const Seen* GetDynamicInputShape(size_t declared, size_t member) const {
    return shape_of(GetDynamicInputTensor(declared, member));
  }
};

struct InferShapeContext : ContextWithShapes<Shape> {
  Shape* GetOutputShape(size_t index) {
    return index < outputs.size() ? &outputs[index].shape.MutableOriginShape() : nullptr;
  }
};

template <typename T>
struct Range {
  T* least = nullptr;
  T* most = nullptr;

  T* GetMin() const { return least; }
  T* GetMax() const { return most; }
  void SetMin(T* value) { least = value; }
  void SetMax(T* value) { most = value; }
};

// Shapes are always known here, so a function that takes this is compiled and never called.
struct InferShapeRangeContext : ExtendedKernelContext {
  const Range<Shape>* GetInputShapeRange(size_t) const { return nullptr; }
  const Range<Shape>* GetOptionalInputShapeRange(size_t) const { return nullptr; }
  Range<Shape>* GetOutputShapeRange(size_t) { return nullptr; }
};

struct InferDataTypeContext : ExtendedKernelContext {
  static ge::DataType type_of(const Desc* desc) { return desc ? desc->type : ge::DT_UNDEFINED; }
  ge::DataType GetInputDataType(size_t index) const { return type_of(GetInputDesc(index)); }
  ge::DataType GetOptionalInputDataType(size_t declared) const {
    return GetDynamicInputDataType(declared, 0);
  }
  ge::DataType GetRequiredInputDataType(size_t declared) const {
    return GetDynamicInputDataType(declared, 0);
  }
  ge::DataType GetDynamicInputDataType(size_t declared, size_t member) const {
    return type_of(GetDynamicInputDesc(declared, member));
  }
  ge::DataType GetOutputDataType(size_t index) const { return type_of(GetOutputDesc(index)); }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
    if (index >= outputs.size()) return ge::GRAPH_FAILED;
    outputs[index].type = type;
    return ge::GRAPH_SUCCESS;
  }
};

struct TilingData {
  std::vector<char> buffer;
  size_t used = 0;

  void* GetData() { return buffer.data(); }
  size_t GetCapacity() const { return buffer.size(); }
  size_t GetDataSize() const { return used; }
  void SetDataSize(size_t bytes) { used = bytes; }
  template <typename T>
  ge::graphStatus Append(const T* values, size_t count) {
    if (used + sizeof(T) * count > buffer.size()) return ge::GRAPH_FAILED;
    std::memcpy(buffer.data() + used, values, sizeof(T) * count);
    used += sizeof(T) * count;
    return ge::GRAPH_SUCCESS;
  }
  template <typename T>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1);
  }
};

struct TilingParseContext : ExtendedKernelContext {
  fe::PlatFormInfos* platform = nullptr;
  void* compile_info = nullptr;

  fe::PlatFormInfos* GetPlatformInfo() const { return platform; }
  const char* GetCompiledJson() const { return "{}"; }
  template <typename T>
  T* GetCompiledInfo() {
    return static_cast<T*>(compile_info);
  }
};

struct TilingContext : ContextWithShapes<StorageShape> {
  static constexpr size_t kMaxWorkspaces = 16;
  fe::PlatFormInfos* platform = nullptr;
  void* compile_info = nullptr;
  TilingData tiling;
  uint32_t blocks = 0;
  uint64_t key = 0;
  size_t workspaces[kMaxWorkspaces] = {};
  size_t workspace_count = 0;

  const StorageShape* GetOutputShape(size_t index) const {
    return index < outputs.size() ? &outputs[index].shape : nullptr;
  }
  fe::PlatFormInfos* GetPlatformInfo() const { return platform; }
  const void* GetCompileInfo() const { return compile_info; }
  template <typename T>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(compile_info);
  }
  int32_t GetDeterministic() const { return 0; }

  TilingData* GetRawTilingData() { return &tiling; }
  template <typename T>
  T* GetTilingData() {
    if (sizeof(T) > tiling.GetCapacity()) return nullptr;
    tiling.SetDataSize(sizeof(T));
    return static_cast<T*>(tiling.GetData());
  }
  size_t* GetWorkspaceSizes(size_t count) {
    if (count > kMaxWorkspaces) return nullptr;
    workspace_count = count;
    return workspaces;
  }
  size_t GetWorkspaceNum() const { return workspace_count; }
  uint32_t GetBlockDim() const { return blocks; }
  ge::graphStatus SetBlockDim(uint32_t count) {
    blocks = count;
    return ge::GRAPH_SUCCESS;
  }
  ge::graphStatus SetSimdNumBlocks(uint32_t count) { return SetBlockDim(count); }
  uint64_t GetTilingKey() const { return key; }
  ge::graphStatus SetTilingKey(uint64_t chosen) {
    key = chosen;
    return ge::GRAPH_SUCCESS;
  }
  // Asks that the launch have its cores to itself, as every launch does here.
  ge::graphStatus SetScheduleMode(uint32_t /*mode*/) { return ge::GRAPH_SUCCESS; }
  // Asks for the outputs that have an InitValue to be filled first, which they always are.
  ge::graphStatus SetNeedAtomic(bool /*needed*/) { return ge::GRAPH_SUCCESS; }
};

}  // namespace gert
// NOLINTEND
