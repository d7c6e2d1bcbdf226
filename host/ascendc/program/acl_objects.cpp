#include "host/ascendc/program/acl_objects.h"

#include <cstring>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "host/ascendc/program/session.h"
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

// Programs often destroy a tensor both by itself and with its list.
class LiveObjects {
 public:
  template <typename Object>
  Object* add(Object object) {
    const auto made = std::make_shared<Object>(std::move(object));
    const std::lock_guard lock(mutex_);
    objects_.emplace(made.get(), made);
    return made.get();
  }
  // While the list lives, no new object takes the address of a member that has been destroyed.
  template <typename List, typename Members>
  List* add_list(List list, Members List::*members) {
    {
      const std::lock_guard lock(mutex_);
      for (const void* member : list.*members) {
        if (objects_.contains(member)) list.kept.push_back(objects_.at(member));
      }
    }
    return add(std::move(list));
  }
  bool has(const void* object) {
    const std::lock_guard lock(mutex_);
    return objects_.contains(object);
  }
  bool destroy(const void* object) {
    const std::lock_guard lock(mutex_);
    return objects_.erase(object) > 0;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<const void*, std::shared_ptr<const void>> objects_;
};

// Never destroyed, since a program's own globals may outlast it.
LiveObjects& live_objects() {
  static auto* const objects = new LiveObjects;
  return *objects;
}

aclnnStatus destroy_object(const char* call, const void* object) {
  if (object == nullptr || live_objects().destroy(object)) return ACLNN_SUCCESS;
  return guard_call(call, [](Session& /*session*/) -> aclError {
    throw InputError("this has been destroyed already, perhaps with its list");
  });
}

template <typename List, typename Members>
aclnnStatus destroy_list(const char* call, const List* list, Members List::*members) {
  if (live_objects().has(list)) {
    for (const void* member : list->*members) live_objects().destroy(member);
  }
  return destroy_object(call, list);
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
  return live_objects().add(aclTensorDesc{type, format, {sizes, sizes + rank}});
}

void aclDestroyTensorDesc(const aclTensorDesc* desc) { destroy_object(__func__, desc); }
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
  return live_objects().add(aclDataBuffer{data, bytes});
}
aclError aclDestroyDataBuffer(const aclDataBuffer* buffer) {
  return destroy_object(__func__, buffer);
}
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
  return live_objects().add(
      aclTensor{{type, format, {shape, shape + rank}},
                static_cast<std::byte*>(data) + offset * aclDataTypeSize(type),
                is_dense});
}

aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count) {
  return live_objects().add_list(aclTensorList{{tensors, tensors + count}, {}},
                                 &aclTensorList::tensors);
}

aclScalar* aclCreateScalar(void* value, aclDataType type) {
  const std::optional<DType> dtype = dtype_numbered(type);
  return dtype && value != nullptr ? live_objects().add(aclScalar{array_of(*dtype, value, 1)})
                                   : nullptr;
}

aclScalarList* aclCreateScalarList(const aclScalar* const* scalars, uint64_t count) {
  aclScalarList list{{{}, DType::Float32}, {scalars, scalars + count}, {}};
  for (const aclScalar* scalar : list.scalars) {
    if (!live_objects().has(scalar)) return nullptr;
    if (list.reals.empty()) list.dtype = scalar->dtype;
    list.reals.push_back(scalar->reals.front());
    list.integers.push_back(scalar->integers.front());
  }
  return live_objects().add_list(std::move(list), &aclScalarList::scalars);
}

aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count) {
  return live_objects().add(array_of(DType::Int64, values, count));
}
aclFloatArray* aclCreateFloatArray(const float* values, uint64_t count) {
  return live_objects().add(array_of(DType::Float32, values, count));
}
aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t count) {
  return live_objects().add(array_of(DType::Bool, values, count));
}

aclnnStatus aclDestroyTensorList(const aclTensorList* list) {
  return destroy_list(__func__, list, &aclTensorList::tensors);
}
aclnnStatus aclDestroyScalarList(const aclScalarList* list) {
  return destroy_list(__func__, list, &aclScalarList::scalars);
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return destroy_object(__func__, tensor); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return destroy_object(__func__, scalar); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return destroy_object(__func__, array); }
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) {
  return destroy_object(__func__, array);
}
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) {
  return destroy_object(__func__, array);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace aicsim::host::ascend_c
