// Public header. printf, DumpTensor and assertions.
#pragma once

#include <ascend_c/tensors.h>
#include <stdio.h>

namespace AscendC {

namespace lowering {

template <class T>
Printed printed(T value) {
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    return {Printed::Kind::Pointer, sizeof(T), bits_of(value)};
  } else if constexpr (Std::is_floating_point_v<T>) {
    return {Printed::Kind::Real, sizeof(T), bits_of(static_cast<double>(value))};
  } else {
    return {std::is_unsigned_v<T> ? Printed::Kind::Unsigned : Printed::Kind::Signed, sizeof(T),
            static_cast<uint64_t>(static_cast<int64_t>(value))};
  }
}

template <class... Arguments>
[[noreturn]] void assertion_fails(Site site, const char* condition, const char* format = "",
                                  Arguments... arguments) {
  fail_assertion(site, condition, format, {printed(arguments)...});
}

}  // namespace lowering

// Beside ::printf it is the better match whenever there are arguments.
template <class... Arguments>
int printf(const char* format, Arguments... arguments) {
  return lowering::print(format, {lowering::printed(arguments)...});
}
template <class... Arguments>
void PRINTF(const char* format, Arguments... arguments) {
  lowering::print(format, {lowering::printed(arguments)...});
}

#define AICSIM_DUMPS(Tensor)                                                                     \
  template <class T>                                                                             \
  void DumpTensor(const Tensor<T>& tensor, uint32_t tag, uint32_t count, AICSIM_SITE) {          \
    lowering::dump(site, lowering::kType<T>, tensor, tag, count, 0);                             \
  }                                                                                              \
  template <class T>                                                                             \
  void DumpTensor(const Tensor<T>& tensor, uint32_t tag, uint32_t count, const ShapeInfo& shape, \
                  AICSIM_SITE) {                                                                 \
    lowering::dump(site, lowering::kType<T>, tensor, tag, count,                                 \
                   shape.shapeDim == 0 ? 0 : shape.shape[shape.shapeDim - 1]);                   \
  }                                                                                              \
  template <class T>                                                                             \
  void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t tag, uint32_t offset, uint32_t count,   \
                       AICSIM_SITE) {                                                            \
    DumpTensor(tensor[offset], tag, count, site);                                                \
  }
AICSIM_DUMPS(LocalTensor)
AICSIM_DUMPS(GlobalTensor)
#undef AICSIM_DUMPS

[[noreturn]] inline void Trap(AICSIM_SITE) {
  lowering::fail(site, "assertion", "the kernel calls Trap");
}

}  // namespace AscendC

#define ascendc_assert(condition, ...)                                                             \
  ((condition) ? void()                                                                            \
               : ::AscendC::lowering::assertion_fails(::aicsim::ascendc::Site::here(), #condition, \
                                                      ##__VA_ARGS__))
#undef assert
#ifdef NDEBUG
#define assert(...) void()
#else
#define assert(...) ascendc_assert(__VA_ARGS__)
#endif

// The device's build drops these unread, so only a CPU-debug build may evaluate them.
#ifndef ASSERT
#if defined(ASCENDC_CPU_DEBUG) || defined(__CCE_KT_TEST__)
#define ASSERT(...) ascendc_assert((__VA_ARGS__))
#else
#define ASSERT(...)
#endif
#endif
#if defined(ASCENDC_CPU_DEBUG) || defined(__CCE_KT_TEST__)
#define ASCENDC_ASSERT(condition, ...) ascendc_assert(condition)
#else
#define ASCENDC_ASSERT(condition, ...)
#endif
#ifndef ASSERT_MSG
#define ASSERT_MSG(condition, ...) ASCENDC_ASSERT(condition)
#endif
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(level, ...)
