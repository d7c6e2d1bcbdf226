// ScaleEach: y[i] = x[i] * scales[i] for a list of tensors of 8 elements. It counts its calls.
#include "list_log.h"
#include "register/op_def_registry.h"

namespace ops {

class ScaleEach : public OpDef {
 public:
  explicit ScaleEach(const char* name) : OpDef(name) {
    Input("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_INT32});
    Input("scales").ScalarList().DataType({ge::DT_FLOAT, ge::DT_INT32});
    Input("calls").DataType({ge::DT_INT32, ge::DT_INT32});
    Output("calls").DataType({ge::DT_INT32, ge::DT_INT32});
    Output("y").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_INT32}).Follow("x");
  }
};
OP_ADD(ScaleEach);

}  // namespace ops
