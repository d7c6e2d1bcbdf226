// The logging and checking macros of the vendor's operator libraries. Errors and warnings are
// printed, and the rest is dropped.
#pragma once

#include <cstdio>

#define AICSIM_HOST_LOG(severity, ...)                                 \
  do {                                                                 \
    std::fprintf(stderr, "%s:%d: " severity ": ", __FILE__, __LINE__); \
    std::fprintf(stderr, __VA_ARGS__);                                 \
    std::fputc('\n', stderr);                                          \
  } while (false)

#define OP_LOGD(...)
#define OP_LOGI(...)
#define OP_LOGW(owner, ...) AICSIM_HOST_LOG("warning", __VA_ARGS__)
#define OP_LOGE(owner, ...) AICSIM_HOST_LOG("error", __VA_ARGS__)
#define OP_CHECK_IF(condition, log, leave) \
  do {                                     \
    if (condition) {                       \
      log;                                 \
      leave;                               \
    }                                      \
  } while (false)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)                          \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), \
              return ge::GRAPH_FAILED)
