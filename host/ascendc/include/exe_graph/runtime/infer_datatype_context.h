// Public header: a name that the vendor's toolkit has.
#pragma once

#include "host/ascendc/api/operator_host.h"
