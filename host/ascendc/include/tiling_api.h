// Public header. Another name that host programs include.
#pragma once

#include <tiling/tiling_api.h>
