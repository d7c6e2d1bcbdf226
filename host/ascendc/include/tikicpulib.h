// Public header: a name that the vendor's toolkit has.
#pragma once

#include <kernel_operator.h>

#include "host/ascendc/api/cpu_debug.h"
#include "host/ascendc/api/secure_c.h"
