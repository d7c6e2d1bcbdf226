#include "kernels/schedule/index_tile.h"

#include <algorithm>

#include "kernels/passes/mapping/mappers.h"

namespace aicsim::kernels::schedule {
namespace {

constexpr int64_t kIndicesInBlock = kBlockBytes / bytes_of(DType::Int32);

// A mask can only shorten a fill, so the first block is written from its end. Then it doubles.
void write_places(ir::Builder& builder, const std::string& into) {
  for (int64_t place = kIndicesInBlock; place-- > 0;) {
    builder.append(ir::TileOp{.op = ir::Op::Fill,
                              .extents = {ir::Extent::fixed(place + 1)},
                              .destination = {into, 0, {1}},
                              .literal = static_cast<uint64_t>(place)});
  }
  const int64_t elements = builder.kernel().buffer(into).elements;
  for (int64_t done = kIndicesInBlock; done < elements; done *= 2) {
    builder.append(ir::TileOp{.op = ir::Op::Add,
                              .extents = {ir::Extent::fixed(std::min(done, elements - done))},
                              .destination = {into, done, {1}},
                              .sources = {{into, 0, {1}}},
                              .literal = static_cast<uint64_t>(done)});
  }
}

}  // namespace

ValueId add_index(Dataflow& flow, AxisSet axis, const isa::SourceLine& source) {
  const auto add = [&](Value value) {
    value.dtype = DType::Int32;
    value.source = source;
    return flow.add(std::move(value));
  };
  const ValueId place = add({.op = ir::Op::Index, .axes = axis});
  // The literal tells the starts along different axes apart.
  const ValueId start = add({.op = ir::Op::Index, .varies = axis, .literal = axis});
  return add({.op = ir::Op::Add, .axes = axis, .varies = axis, .operands = {place, start}});
}

void write_index(ir::Builder& builder, const Value& value, const std::string& into,
                 const std::vector<ir::Expr>& tile_start) {
  if (value.varies == 0) {
    write_places(builder, into);
    return;
  }
  passes::enable_lanes(builder, kIndicesInBlock);
  builder.call("vector_dup.s32", {{"dst", ir::Expr::address_of(into)},
                                  {"scalar", tile_start[list_axes(value.varies).front()]}});
}

}  // namespace aicsim::kernels::schedule
