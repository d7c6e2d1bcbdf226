// The operand lists that vector instructions share.
#pragma once

#include "isa/vector/repeats.h"

namespace aicsim::isa {

// The index of each operand.
struct Form {
  Slot dst;
  Slot src0;
  Slot src1;
  uint8_t scalar = Slot::kNone;
  uint8_t repeat = Slot::kNone;
  uint8_t mode = Slot::kNone;
  bool reads_dst = false;
};

constexpr Form updating(Form form) {
  form.reads_dst = true;
  return form;
}

constexpr Form with_mode(Form form, uint8_t index) {
  form.mode = index;
  return form;
}

inline constexpr Form kFill{.dst = {0, 3, 4}, .scalar = 1, .repeat = 2};
inline constexpr Form kUnary{.dst = {0, 3, 5}, .src0 = {1, 4, 6}, .repeat = 2};
inline constexpr Form kScalar{.dst = {0, 4, 6}, .src0 = {1, 5, 7}, .scalar = 2, .repeat = 3};
inline constexpr Form kBinary{.dst = {0, 4, 7}, .src0 = {1, 5, 8}, .src1 = {2, 6, 9}, .repeat = 3};
inline constexpr Form kScalarUpdate = updating(kScalar);
inline constexpr Form kBinaryUpdate = updating(kBinary);
inline constexpr Form kSelect = with_mode(kBinary, 10);
// These write bits or single results, so `dst` is not strided as the sources are.
inline constexpr Form kCompareBinary{.src0 = {1, 4, 6}, .src1 = {2, 5, 7}, .repeat = 3};
inline constexpr Form kCompareScalar{.src0 = {1, 4, 5}, .scalar = 2, .repeat = 3};
inline constexpr Form kReduction{
    .dst = {0, Slot::kNone, 3}, .src0 = {1, 4, 5}, .repeat = 2, .mode = 6};
inline constexpr Form kBroadcast{.dst = {0, 2, 3}, .repeat = 4};

}  // namespace aicsim::isa
