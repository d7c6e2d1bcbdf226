// ASCENDC_TPL_*: the host chooses the arguments of a kernel that is a template. aicsim compiles
// only the instance that a call needs, so the lists of possible ones are not used.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace aicsim::abi {

// Notes the arguments, and returns a tiling key that stands for them.
uint64_t key_of_template_arguments(std::initializer_list<uint64_t> arguments);

template <typename... T>
uint64_t template_key(T... arguments) {
  return key_of_template_arguments({static_cast<uint64_t>(arguments)...});
}

}  // namespace aicsim::abi

#undef ASCENDC_TPL_ARGS_DECL
#undef ASCENDC_TPL_SEL
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
#define GET_TPL_TILING_KEY(...) ::aicsim::abi::template_key(__VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

#define C_DT_FLOAT 0
#define C_DT_FLOAT16 1
#define C_DT_INT8 2
#define C_DT_INT32 3
#define C_DT_UINT8 4
#define C_DT_INT16 6
#define C_DT_UINT16 7
#define C_DT_UINT32 8
#define C_DT_INT64 9
#define C_DT_UINT64 10
#define C_DT_DOUBLE 11
#define C_DT_BOOL 12
#define C_DT_BF16 27
#define C_FORMAT_NCHW 0
#define C_FORMAT_NHWC 1
#define C_FORMAT_ND 2
#define C_FORMAT_FRACTAL_NZ 29
