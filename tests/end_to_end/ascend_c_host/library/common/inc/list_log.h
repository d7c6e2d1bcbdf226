#pragma once

#include <base/alog_pub.h>

// Not inline, since the library's build never links its users together.
bool is_logged(int level) { return AlogCheckDebugLevel(OP, level) == 1; }

#define LIST_LOG(level, text) \
  if (is_logged(level)) AlogRecord(OP, DLOG_TYPE_DEBUG, level, "%s", text)
