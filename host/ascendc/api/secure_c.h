// The checked copies that the vendor's host headers bring with them.
#pragma once

#include <cerrno>
#include <cstring>

// NOLINTBEGIN: the vendor's names.
#define EOK 0
using errno_t = int;

inline errno_t memcpy_s(void* to, size_t room, const void* from, size_t bytes) {
  if (to == nullptr || from == nullptr) return EINVAL;
  if (bytes > room) return ERANGE;
  std::memmove(to, from, bytes);
  return EOK;
}

inline errno_t memset_s(void* to, size_t room, int value, size_t bytes) {
  if (to == nullptr) return EINVAL;
  std::memset(to, value, bytes < room ? bytes : room);
  return bytes > room ? ERANGE : EOK;
}
// NOLINTEND
