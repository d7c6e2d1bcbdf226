// Public header. The tiling structs, under the names that kernels use.
#pragma once

#include <ascend_c/tilings.h>

using AscendC::tiling::LayerNormTiling;
using AscendC::tiling::RmsNormTiling;
using AscendC::tiling::SoftMaxTiling;
using AscendC::tiling::TCubeTiling;
using AscendC::tiling::TopkTiling;
