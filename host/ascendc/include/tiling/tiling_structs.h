// Public header. The high-level calls' tiling structs, with the accessors that host programs use.
#pragma once

#include <ascend_c/tilings.h>

#include <cstddef>
#include <cstring>

namespace optiling {

#define AICSIM_ACCESSORS(Type, name)            \
  void set_##name(Type value) { name = value; } \
  Type get_##name() const { return name; }
#define AICSIM_TILING(Name, fields)                                               \
  struct Name : AscendC::tiling::Name {                                           \
    fields(AICSIM_ACCESSORS) size_t GetDataSize() const { return sizeof(*this); } \
    void SaveToBuffer(void* buffer, size_t room) const {                          \
      std::memcpy(buffer, this, room < sizeof(*this) ? room : sizeof(*this));     \
    }                                                                             \
  }
AICSIM_EACH_TILING(AICSIM_TILING);
#undef AICSIM_TILING
#undef AICSIM_ACCESSORS

}  // namespace optiling
