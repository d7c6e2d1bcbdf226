#include "isa/support/limits.h"

#include <fmt/format.h>

namespace aicsim::limits {

std::string Limit::refusal() const {
  return fmt::format("this is past the limit of {} {}", fmt::group_digits(most), counted);
}

}  // namespace aicsim::limits
