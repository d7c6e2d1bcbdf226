#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

struct TotalTiling {
  uint32_t tensors;
};

ASCENDC_TPL_ARGS_DECL(Total, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT32),
                      ASCENDC_TPL_UINT_DECL(kCount, ASCENDC_TPL_8_BW, ASCENDC_TPL_UI_LIST, 8));
