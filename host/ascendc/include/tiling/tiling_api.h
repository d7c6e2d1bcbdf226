// Public header. The host's side of Ascend C's high-level calls.
#pragma once

#include <register/tilingdata_base.h>
#include <tiling/matmul_tiling.h>
#include <tiling/vector_tiling.h>
