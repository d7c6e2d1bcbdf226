// AddTwice: z = x + y, or (x + y) + y through the workspace. Its attribute `fault` plants bugs.
#include <stdexcept>

#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Sizes)
TILING_DATA_FIELD_DEF(uint16_t, tile);
TILING_DATA_FIELD_DEF(uint64_t, total);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(SizesOp, Sizes)

BEGIN_TILING_DATA_DEF(AddTwiceTiling)
TILING_DATA_FIELD_DEF_ARR(uint8_t, 3, spare);
TILING_DATA_FIELD_DEF_STRUCT(Sizes, sizes);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(AddTwice, AddTwiceTiling)

static ge::graphStatus choose(gert::TilingContext* context) {
  const auto is_fault = [&](const char* name) {
    return string(context->GetAttrs()->GetStr(1)) == name;
  };
  if (is_fault("refuse")) return ge::GRAPH_FAILED;
  if (is_fault("throw")) throw std::runtime_error("no luck");
  if (is_fault("crash")) return context->GetInputShape(5)->GetStorageShape().GetDim(0);  // CRASH
  for (volatile bool spins = is_fault("spin"); spins;) continue;                         // SPIN

  AddTwiceTiling tiling;
  const AscendC::TensorShape flat({context->GetInputShape(0)->GetStorageShape().GetShapeSize()});
  tiling.sizes.set_total(flat.GetShapeSize());
  const gert::Tensor* tile = context->GetOptionalInputTensor(2);
  tiling.sizes.set_tile(tile == nullptr ? 128 : *tile->GetData<int64_t>());
  gert::TilingData* raw = context->GetRawTilingData();
  tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
  raw->SetDataSize(tiling.GetDataSize());

  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  context->SetBlockDim(is_fault("no_blocks") ? 0 : platform.GetCoreNumAiv() / 8);
  context->SetTilingKey(*context->GetAttrs()->GetBool(0) ? 2 : 1);
  context->GetWorkspaceSizes(1)[0] =
      platform.GetLibApiWorkSpaceSize() + context->GetInputTensor(0)->GetSize();
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class AddTwice : public OpDef {
 public:
  explicit AddTwice(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT16});
    Input("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT16});
    Input("tile").ParamType(OPTIONAL).DataType({ge::DT_INT64, ge::DT_INT64}).ValueDepend(REQUIRED);
    Output("z").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT16});
    Attr("twice").AttrType(OPTIONAL).Bool(false);
    Attr("fault").AttrType(OPTIONAL).String("");
    SetInferShape([](gert::InferShapeContext* context) {
      *context->GetOutputShape(0) = *context->GetInputShape(0);
      return ge::GRAPH_SUCCESS;
    });
    AICore().SetTiling(optiling::choose).AddConfig("ascend910b");
  }
};
OP_ADD(AddTwice);

}  // namespace ops

// Total: the sum of a list of tensors of 8 elements, in the newer style.
#include "register/op_impl_registry.h"
#include "total_tiling.h"

namespace ops {

class Total : public OpDef {
 public:
  explicit Total(const char* name) : OpDef(name) {
    Input("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_INT32});
    Input("count").ParamType(OPTIONAL).DataType({ge::DT_INT32, ge::DT_INT32});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT32}).InitValue(0);
  }
};
OP_ADD(Total);

struct TotalInfo {
  uint32_t blocks;
};

IMPL_OP_OPTILING(Total)
    .TilingParse<TotalInfo>([](gert::TilingParseContext* context) {
      context->GetCompiledInfo<TotalInfo>()->blocks = 1;
      return ge::GRAPH_SUCCESS;
    })
    .Tiling([](gert::TilingContext* context) {
      context->GetTilingData<TotalTiling>()->tensors = context->GetComputeNodeInputNum();
      if (const gert::Tensor* count = context->GetOptionalInputTensor(1))
        context->GetTilingData<TotalTiling>()->tensors = *count->GetData<int32_t>();
      ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), 8);
      return context->SetBlockDim(context->GetCompileInfo<TotalInfo>()->blocks);
    });

}  // namespace ops
