// All that an operator's host code may count on, whichever of the vendor's headers it names.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <sstream>

#include "host/ascendc/api/op_def.h"
#include "host/ascendc/api/secure_c.h"
#include "host/ascendc/api/tiling_data.h"

// Projects count on the toolkit's headers to have brought these in.
#define AICSIM_BRING_CONTAINERS(Scope) \
  namespace Scope {                    \
  using std::map;                      \
  using std::string;                   \
  using std::vector;                   \
  }
AICSIM_BRING_CONTAINERS(optiling)
AICSIM_BRING_CONTAINERS(ops)
AICSIM_BRING_CONTAINERS(ge)
