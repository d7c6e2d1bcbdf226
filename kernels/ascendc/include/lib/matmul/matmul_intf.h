// Public header. Another name that kernels include.
#pragma once

#include <lib/matmul_intf.h>
