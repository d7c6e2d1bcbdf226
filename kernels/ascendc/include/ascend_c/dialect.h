// Public header. Qualifiers, macros and the names that the vendor's compiler has built in.
#pragma once

#include <ascend_c/calls.h>
#include <stddef.h>
#include <stdint.h>

// aicsim-c++ defines some of these first, to read a kernel's type and tiling from the source.
#ifndef __global__
#define __global__
#endif
#ifndef __aicore__
#define __aicore__
#endif
#ifndef __vector__
#define __vector__
#endif
#ifndef __cube__
#define __cube__
#endif
#ifndef __mix__
#define __mix__(cube_cores, vector_cores)
#endif
#ifndef KERNEL_TASK_TYPE
#define KERNEL_TASK_TYPE(key, type)
#endif
#ifndef KERNEL_TASK_TYPE_DEFAULT
#define KERNEL_TASK_TYPE_DEFAULT(type)
#endif
#ifndef __CCE_AICORE__
#define __CCE_AICORE__ 220
#endif
#ifndef __NPU_ARCH__
#define __NPU_ARCH__ 2201
#endif
#ifndef __host__
#define __host__
#endif
#ifndef __forceinline__
#define __forceinline__ inline
#endif
#ifndef __kfc_workspace__
#define __kfc_workspace__
#endif
#ifndef __gm__
#define __gm__
#endif
#ifndef GM_ADDR
#define GM_ADDR __gm__ uint8_t*
#endif
#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif
#define __host_aicore__
#define __schedmode__(mode)
#define __ubuf__
#define __local_mem__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __sync_alias__
#define __sync_noalias__

// The last parameter of every call.
#define AICSIM_SITE const ::aicsim::ascendc::Site site = ::aicsim::ascendc::Site::here()

namespace AscendC {

// All that is ours is in here, since kernels say `using namespace AscendC` beside their own names.
namespace lowering {
using namespace ::aicsim::ascendc;
}  // namespace lowering

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

}  // namespace AscendC

#if defined(__DAV_C220_VEC__) && !defined(__DAV_C220_CUBE__)
constexpr int32_t g_coreType = AscendC::AIV;
#elif defined(__DAV_C220_CUBE__) && !defined(__DAV_C220_VEC__)
constexpr int32_t g_coreType = AscendC::AIC;
#else
[[maybe_unused]] static const int32_t& g_coreType = ::aicsim::ascendc::registers.core_type;
#endif
#define ASCEND_IS_AIC (::aicsim::ascendc::registers.core_type != ::AscendC::AIV)
#define ASCEND_IS_AIV (::aicsim::ascendc::registers.core_type != ::AscendC::AIC)
#define ASCEND_IS_NOT_AIC (!ASCEND_IS_AIC)
#define ASCEND_IS_NOT_AIV (!ASCEND_IS_AIV)

[[maybe_unused]] static const int64_t& block_idx = ::aicsim::ascendc::registers.block;
[[maybe_unused]] static const int64_t& block_num = ::aicsim::ascendc::registers.blocks;

enum KernelMetaType : uint8_t {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
  KERNEL_TYPE_AICORE,
  KERNEL_TYPE_VECTORCORE,
  KERNEL_TYPE_MIX_AICORE,
  KERNEL_TYPE_MIX_VECTOR_CORE,
  KERNEL_TYPE_MAX,
};

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t : int {
  EVENT_ID0,
  EVENT_ID1,
  EVENT_ID2,
  EVENT_ID3,
  EVENT_ID4,
  EVENT_ID5,
  EVENT_ID6,
  EVENT_ID7,
};

// Tiling keys and tiling data.

#ifndef TILING_KEY_VAR
#define TILING_KEY_VAR (::aicsim::ascendc::registers.tiling_key)
#endif
#define TILING_KEY_IS(key) (TILING_KEY_VAR == static_cast<uint64_t>(key))
#define TILING_KEY_LIST(...) ::AscendC::lowering::is_among(TILING_KEY_VAR, {__VA_ARGS__})

#define GET_TILING_DATA_WITH_STRUCT(Struct, name, pointer) \
  Struct name;                                             \
  ::aicsim::ascendc::load_bytes(::aicsim::ascendc::Site::here(), &name, pointer, sizeof(name))
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, pointer) \
  GET_TILING_DATA_WITH_STRUCT(Struct, name##_copy, pointer);   \
  const Struct* name = &name##_copy
#define GET_TILING_DATA_MEMBER(Struct, member, name, pointer)           \
  decltype(Struct::member) name;                                        \
  ::aicsim::ascendc::load_bytes(::aicsim::ascendc::Site::here(), &name, \
                                &reinterpret_cast<const Struct*>(pointer)->member, sizeof(name))
#ifndef REGISTER_TILING_DEFAULT
#define REGISTER_TILING_DEFAULT(Struct) using RegisteredTilingStruct [[maybe_unused]] = Struct
#endif
#ifndef REGISTER_TILING_FOR_TILINGKEY
#define REGISTER_TILING_FOR_TILINGKEY(condition, Struct)
#endif
#ifndef REGISTER_NONE_TILING
#define REGISTER_NONE_TILING
#endif
#ifndef GET_TILING_DATA
#define GET_TILING_DATA(name, pointer) \
  GET_TILING_DATA_WITH_STRUCT(RegisteredTilingStruct, name, pointer)
#endif

namespace AscendC::lowering {

inline bool is_among(uint64_t key, std::initializer_list<uint64_t> keys) {
  for (const uint64_t one : keys) {
    if (one == key) return true;
  }
  return false;
}

}  // namespace AscendC::lowering

// The numbers in ORIG_DTYPE_* and FORMAT_*, which the kernels of operator projects test with #if.
// Other files may have the host's enumerations of the same names.
#ifdef AICSIM_TYPE_NUMBERS
#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_COMPLEX64 16
#define DT_BF16 27
#define DT_UNDEFINED 28
#define DT_INT4 29
#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_NC1HWC0 3
#define FORMAT_FRACTAL_Z 4
#define FORMAT_FRACTAL_NZ 29
#define FORMAT_NCDHW 30
#define FORMAT_NDC1HWC0 32
#endif
