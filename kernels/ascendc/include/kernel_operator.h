// Public header. The Ascend C interface, for g++ or clang in C++17 or later. Each call becomes
// instructions of the simulated core. docs/ascend-c.md lists the calls.
//
// The headers in ascend_c/ keep the vendor's spelling of names, so clang-tidy does not read them.
#pragma once

#include <ascend_c/byte_masks.h>
#include <ascend_c/copies.h>
#include <ascend_c/cube.h>
#include <ascend_c/cumulative_sum.h>
#include <ascend_c/debugging.h>
#include <ascend_c/dialect.h>
#include <ascend_c/elementwise.h>
#include <ascend_c/function_pointers.h>
#include <ascend_c/functions.h>
#include <ascend_c/intrinsics.h>
#include <ascend_c/normalising.h>
#include <ascend_c/pointer_calls.h>
#include <ascend_c/queues.h>
#include <ascend_c/rearranging.h>
#include <ascend_c/reductions.h>
#include <ascend_c/scalars.h>
#include <ascend_c/selection.h>
#include <ascend_c/system.h>
#include <ascend_c/tensors.h>
#include <ascend_c/top_k.h>
