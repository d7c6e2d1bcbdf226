// The rounding helpers of the vendor's operator libraries. A divisor of 0 gives the value back.
#pragma once

// NOLINTBEGIN: the vendor's names.
namespace Ops::Base {

template <typename T>
T FloorDiv(T value, T unit) {
  return unit == 0 ? value : value / unit;
}
template <typename T>
T CeilDiv(T value, T unit) {
  return unit == 0 ? value : value / unit + (value % unit > 0 ? 1 : 0);
}
template <typename T>
T FloorAlign(T value, T unit) {
  return unit == 0 ? value : FloorDiv(value, unit) * unit;
}
template <typename T>
T CeilAlign(T value, T unit) {
  return unit == 0 ? value : CeilDiv(value, unit) * unit;
}

}  // namespace Ops::Base
// NOLINTEND
