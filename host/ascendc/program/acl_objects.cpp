#include "host/ascendc/program/acl_objects.h"

#include <cstring>

#include "host/ascendc/vendor_types.h"
#include "isa/element.h"

namespace aicsim::host::ascend_c {
namespace {

aclArray array_of(DType dtype, const void* values, uint64_t count) {
  aclArray array{{}, dtype};
  for (uint64_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const char*>(values) + i * bytes_of(dtype), bytes_of(dtype));
    array.reals.push_back(isa::decode_element(dtype, bits));
    array.integers.push_back(
        static_cast<int64_t>(is_float(dtype) ? isa::encode_element(DType::Int64, array.reals.back())
                                             : isa::widen_element(dtype, bits)));
  }
  return array;
}

aclnnStatus destroy_object(const auto* object) {
  delete object;
  return ACLNN_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

float aclFloat16ToFloat(aclFloat16 value) { return isa::f16_to_float(value); }
aclFloat16 aclFloatToFloat16(float value) { return isa::encode_element(DType::Float16, value); }

size_t aclDataTypeSize(aclDataType type) {
  const std::optional<DType> dtype = dtype_numbered(type);
  return dtype ? bytes_of(*dtype) : 0;
}

aclTensorDesc* aclCreateTensorDesc(aclDataType type, int rank, const int64_t* sizes,
                                   aclFormat format) {
  if (rank < 0 || (rank > 0 && sizes == nullptr)) return nullptr;
  return new aclTensorDesc{type, format, {sizes, sizes + rank}};
}

void aclDestroyTensorDesc(const aclTensorDesc* desc) { delete desc; }
aclDataType aclGetTensorDescType(const aclTensorDesc* desc) {
  return desc ? desc->type : ACL_DT_UNDEFINED;
}
aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc) {
  return desc ? desc->format : ACL_FORMAT_UNDEFINED;
}
size_t aclGetTensorDescNumDims(const aclTensorDesc* desc) { return desc ? desc->shape.size() : 0; }
size_t aclGetTensorDescElementCount(const aclTensorDesc* desc) {
  return desc ? kernels::element_count(desc->shape) : 0;
}

size_t aclGetTensorDescSize(const aclTensorDesc* desc) {
  return aclGetTensorDescElementCount(desc) * aclDataTypeSize(aclGetTensorDescType(desc));
}

aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t axis, int64_t* size) {
  if (axis >= aclGetTensorDescNumDims(desc) || size == nullptr) return ACL_ERROR_INVALID_PARAM;
  *size = desc->shape[axis];
  return ACL_SUCCESS;
}

aclDataBuffer* aclCreateDataBuffer(void* data, size_t bytes) {
  return new aclDataBuffer{data, bytes};
}
aclError aclDestroyDataBuffer(const aclDataBuffer* buffer) { return destroy_object(buffer); }
void* aclGetDataBufferAddr(const aclDataBuffer* buffer) { return buffer ? buffer->data : nullptr; }
size_t aclGetDataBufferSizeV2(const aclDataBuffer* buffer) { return buffer ? buffer->bytes : 0; }

aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, aclDataType type,
                           const int64_t* strides, int64_t offset, aclFormat format,
                           const int64_t* /*storage_shape*/, uint64_t /*storage_rank*/,
                           void* data) {
  if (rank > 0 && shape == nullptr) return nullptr;
  bool is_dense = true;
  int64_t stride = 1;
  for (uint64_t axis = rank; strides != nullptr && axis-- > 0; stride *= shape[axis])
    is_dense = is_dense && (shape[axis] == 1 || strides[axis] == stride);
  return new aclTensor{{type, format, {shape, shape + rank}},
                       static_cast<std::byte*>(data) + offset * aclDataTypeSize(type),
                       is_dense};
}

aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count) {
  return new aclTensorList{{tensors, tensors + count}};
}

aclScalar* aclCreateScalar(void* value, aclDataType type) {
  const std::optional<DType> dtype = dtype_numbered(type);
  return dtype && value != nullptr ? new aclScalar{array_of(*dtype, value, 1)} : nullptr;
}

aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count) {
  return new aclArray(array_of(DType::Int64, values, count));
}
aclFloatArray* aclCreateFloatArray(const float* values, uint64_t count) {
  return new aclArray(array_of(DType::Float32, values, count));
}
aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t count) {
  return new aclArray(array_of(DType::Bool, values, count));
}

aclnnStatus aclDestroyTensorList(const aclTensorList* list) {
  if (list == nullptr) return ACLNN_SUCCESS;
  for (const aclTensor* tensor : list->tensors) delete tensor;
  return destroy_object(list);
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return destroy_object(tensor); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return destroy_object(scalar); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return destroy_object(array); }
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) { return destroy_object(array); }
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) { return destroy_object(array); }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace aicsim::host::ascend_c
