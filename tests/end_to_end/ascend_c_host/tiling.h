#pragma once

#include <cstdint>

struct AddTiling {
  uint8_t unused = 9;
  uint32_t total;
  uint32_t tile;
};
