// The arguments of an operator's aclnn calls, and what the headers that aicsim-c++ generates for a
// project call.
#pragma once

#include "host/ascendc/api/acl.h"

// NOLINTBEGIN: the vendor's names and C's types.
typedef int32_t aclnnStatus;
typedef struct aclOpExecutor aclOpExecutor;
typedef struct aclTensor aclTensor;
typedef struct aclTensorList aclTensorList;
typedef struct aclScalar aclScalar;
typedef struct aclScalarList aclScalarList;
// Every kind of array holds numbers.
typedef struct aclArray aclIntArray;
typedef struct aclArray aclFloatArray;
typedef struct aclArray aclBoolArray;

#define ACLNN_SUCCESS 0

extern "C" {
aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, aclDataType type,
                           const int64_t* strides, int64_t offset, aclFormat format,
                           const int64_t* storage_shape, uint64_t storage_rank, void* data);
aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count);
aclScalar* aclCreateScalar(void* value, aclDataType type);
aclScalarList* aclCreateScalarList(const aclScalar* const* scalars, uint64_t count);
aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count);
aclFloatArray* aclCreateFloatArray(const float* values, uint64_t count);
aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t count);
aclnnStatus aclDestroyTensor(const aclTensor* tensor);
// Destroys its tensors too.
aclnnStatus aclDestroyTensorList(const aclTensorList* list);
aclnnStatus aclDestroyScalar(const aclScalar* scalar);
// Destroys its scalars too.
aclnnStatus aclDestroyScalarList(const aclScalarList* list);
aclnnStatus aclDestroyIntArray(const aclIntArray* array);
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array);
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array);
}
// NOLINTEND

namespace aicsim::abi {

// `arguments` points to each argument of aclnn<Op>GetWorkspaceSize that describes the call.
aclnnStatus prepare_operator(const char* project, const char* name, const void* const* arguments,
                             uint64_t* workspace_bytes, aclOpExecutor** executor);
aclnnStatus run_operator(void* workspace, uint64_t workspace_bytes, aclOpExecutor* executor,
                         aclrtStream stream);

}  // namespace aicsim::abi
