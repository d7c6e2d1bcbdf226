#pragma once

#include <string>

#include "isa/support/input_error.h"
#include "kernels/tik/tensor.h"

namespace aicsim::kernels::tik {

[[noreturn]] inline void refuse(const Where& where, const std::string& cause) {
  throw InputError({where.file, where.line}, cause);
}

}  // namespace aicsim::kernels::tik
