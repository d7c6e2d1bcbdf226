// What the logging macros of an operator library's own headers call. Errors and warnings are
// printed, and the rest is dropped.
#pragma once

#include <cstdio>

// NOLINTBEGIN: the vendor's names.
enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, DLOG_EVENT = 16 };
enum { DLOG_TYPE_DEBUG };
enum { OP = 63 };  // the module that operators log as

inline int AlogCheckDebugLevel(int /*module*/, int level) {
  return level == DLOG_WARN || level == DLOG_ERROR ? 1 : 0;
}
// NOLINTEND

#define AlogRecord(module, kind, level, ...) \
  (std::fprintf(stderr, __VA_ARGS__), std::fputc('\n', stderr))
// It repeats to the framework what has just been logged.
#define REPORT_INNER_ERR_MSG(...)

// The library's build defines these.
#ifndef OPS_UTILS_LOG_SUB_MOD_NAME
#define OPS_UTILS_LOG_SUB_MOD_NAME "OP"
#endif
#ifndef OPS_UTILS_LOG_PACKAGE_TYPE
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#endif
