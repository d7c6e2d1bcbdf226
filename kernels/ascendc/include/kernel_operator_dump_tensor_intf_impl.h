// Public header. Another name that kernels include.
#pragma once

#include <kernel_operator.h>
