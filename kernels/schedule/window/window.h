// Windows that slide over each channel of a feature map, on the vector unit: pooling and depthwise
// convolution. docs/windows.md explains the kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "configs/chip.h"
#include "kernels/compiled.h"
#include "kernels/dsl/product.h"
#include "kernels/dsl/tensor.h"

namespace aicsim::kernels::window {

enum class Combine : uint8_t { Max, Mean, WeightedSum };

// The positions along an axis that a mean divides by, counted from the map's first.
struct CountedRange {
  int64_t first = 0;
  int64_t end = 0;
};

struct Weights {
  std::string filter;
  bool taps_first = false;  // [kh, kw, outputs], and not [outputs, kh, kw]
  std::string bias;         // empty if there is none
  DType bias_dtype = DType::Float32;
  // Input channel c gives the output channels from c * multiplier on. Above 1 needs NCHW.
  int64_t multiplier = 1;
};

struct SlidingWindow {
  std::string name;
  Combine combine = Combine::Max;
  std::string x = "x";
  std::string y = "y";
  DType dtype = DType::Float16;
  Format format = Format::NHWC;  // NCHW, NHWC or NC1HWC0
  int64_t c0 = 0;                // in NC1HWC0, whole blocks
  int64_t batch = 1;
  int64_t channels = 1;
  dsl::WindowAxis rows;
  dsl::WindowAxis columns;
  CountedRange counted_rows;
  CountedRange counted_columns;
  Weights weights;
  dsl::Where where = dsl::here();

  // Only a maximum loses nothing in float16.
  DType working_dtype() const {
    return combine == Combine::Max && dtype == DType::Float16 ? dtype : DType::Float32;
  }
};

std::vector<Knob> tiling_knobs(const configs::Chip& chip);

// One launch. Chooses the knobs that `tiling` leaves out. Throws KeyError.
Compiled build(const SlidingWindow& window, const configs::Chip& chip, const Tiling& tiling = {},
               const IrObserver& observer = {});

}  // namespace aicsim::kernels::window
