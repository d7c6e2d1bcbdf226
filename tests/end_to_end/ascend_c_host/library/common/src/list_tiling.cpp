#include "list_log.h"
#include "register/op_impl_registry.h"

IMPL_OP_OPTILING(ScaleEach).Tiling([](gert::TilingContext* context) {
  LIST_LOG(DLOG_DEBUG, "a detail");
  LIST_LOG(DLOG_WARN, "a block for each tensor");
  return context->SetBlockDim(context->GetIrOutputInstanceInfo(1)->GetInstanceNum());
});
