// Public header. Another name that kernels include.
#pragma once

#include <ascend_c/matmul_config.h>
