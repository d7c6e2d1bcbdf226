// Roughly what transfers to and from GM cost. Every template ranks its plans with these.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "configs/chip.h"
#include "isa/support/arithmetic.h"

namespace aicsim::kernels::schedule {

constexpr double real(auto number) { return static_cast<double>(number); }

struct Bursts {
  double count = 1;
  int64_t bytes = 0;       // of each
  int64_t alignment = 0;   // a number of bytes that divides where each starts
  bool are_alone = false;  // each is a transfer of its own

  // The bytes of all the pieces of that size that they touch, on average.
  double span(int64_t piece) const {
    const int64_t step = std::gcd(alignment, piece);
    return count * real(round_up(bytes, step) + piece - step);
  }

  double request_cycles(const configs::RequestDescription& request) const {
    return span(request.bytes) / real(request.bytes) * request.cycles;
  }

  double unaligned_cycles(const configs::PipeDescription& port) const {
    return count * port.unaligned_burst_cycles +
           request_cycles(are_alone ? port.request : port.unaligned_request);
  }

  // Those that do not start on a block are slower. `pitch` tells how many do.
  double port_cycles(const configs::PipeDescription& port, double bytes_per_cycle,
                     int64_t pitch) const {
    const double aligned = real(std::gcd(pitch, kBlockBytes)) / kBlockBytes;
    return std::max(
        count * real(bytes) / bytes_per_cycle,
        aligned * request_cycles(port.request) + (1 - aligned) * unaligned_cycles(port));
  }

  double port_cycles(const configs::PipeDescription& port) const {
    return port_cycles(port, port.bytes_per_cycle, alignment);
  }
};

}  // namespace aicsim::kernels::schedule
