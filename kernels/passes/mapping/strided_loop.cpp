#include "kernels/passes/mapping/strided_loop.h"

#include "isa/support/arithmetic.h"

namespace aicsim::kernels::passes {
namespace {

bool continues(const Dimension& outer, const Dimension& inner) {
  if (!inner.extent.is_fixed()) return false;
  for (size_t i = 0; i < outer.strides.size(); ++i) {
    if (outer.strides[i] != inner.strides[i] * inner.extent.most) return false;
  }
  return true;
}

Addresses advanced(Addresses addresses, const Dimension& dimension, const ir::Expr& steps) {
  for (size_t i = 0; i < addresses.size(); ++i) {
    addresses[i] = addresses[i] + steps * dimension.strides[i];
  }
  return addresses;
}

}  // namespace

void StridedLoop::merge_dimensions() {
  std::vector<Dimension> merged{row};  // innermost first
  for (; !outer.empty(); outer.pop_back()) {
    const Dimension& dimension = outer.back();
    if (dimension.extent.count == 1) continue;
    ir::Extent& inside = merged.back().extent;
    if (continues(dimension, merged.back())) {
      inside = {dimension.extent.count * inside.most, dimension.extent.most * inside.most};
    } else {
      merged.push_back(dimension);
    }
  }
  row = merged.front();
  outer.assign(merged.rbegin(), merged.rend() - 1);
}

std::vector<Dimension> StridedLoop::outer_without(size_t index) const {
  std::vector<Dimension> others = outer;
  others.erase(others.begin() + static_cast<ptrdiff_t>(index));
  return others;
}

std::vector<ir::Extent> StridedLoop::extents() const {
  std::vector<ir::Extent> all;
  all.reserve(outer.size() + 1);
  for (const Dimension& dimension : outer) all.push_back(dimension.extent);
  all.push_back(row.extent);
  return all;
}

Strided StridedLoop::operand(size_t index) const {
  Strided result{dtypes[index], bases[index]};
  for (const Dimension& dimension : outer) result.strides.push_back(dimension.strides[index]);
  result.strides.push_back(row.strides[index]);
  return result;
}

StridedLoop loop_over(const std::vector<ir::Extent>& extents,
                      const std::vector<Strided>& operands) {
  StridedLoop loop;
  for (const ir::Extent& extent : extents) loop.outer.push_back({extent});
  for (const Strided& operand : operands) {
    loop.dtypes.push_back(operand.dtype);
    loop.bases.push_back(operand.base);
    for (size_t i = 0; i < extents.size(); ++i)
      loop.outer[i].strides.push_back(operand.strides.at(i));
  }
  loop.row = loop.outer.back();
  loop.outer.pop_back();
  loop.merge_dimensions();
  return loop;
}

StridedLoop to_strided_loop(const ir::TileOp& tile, const ir::Kernel& kernel) {
  std::vector<Strided> operands;
  const auto add_operand = [&](const ir::View& view) {
    const DType dtype = view.dtype.value_or(kernel.buffer(view.buffer).dtype);
    operands.push_back(
        {dtype, ir::Expr::address_of(view.buffer) + view.offset * bytes_of(dtype), view.strides});
    for (int64_t& stride : operands.back().strides) stride *= bytes_of(dtype);
  };
  add_operand(tile.destination);
  for (const ir::View& source : tile.sources) add_operand(source);
  std::vector<ir::Extent> extents = tile.extents;
  for (ir::Extent& extent : extents) {
    if (extent.count.constant() > 0) extent.most = extent.count.constant().value_or(0);
  }
  return loop_over(extents, operands);
}

Dimension in_steps_of(const Dimension& dimension, int64_t size) {
  Dimension steps{{divide_up(dimension.extent.count, size), ceil_div(dimension.extent.most, size)},
                  dimension.strides};
  for (int64_t& stride : steps.strides) stride *= size;
  return steps;
}

void for_each_point(ir::Builder& builder, const std::vector<Dimension>& dimensions,
                    const Addresses& bases, const std::function<void(const Addresses&)>& body) {
  if (dimensions.empty()) {
    body(bases);
    return;
  }
  builder.loop("i", dimensions.front().extent, [&](const ir::Expr& index) {
    for_each_point(builder, {dimensions.begin() + 1, dimensions.end()},
                   advanced(bases, dimensions.front(), index), body);
  });
}

void for_each_piece(ir::Builder& builder, const Dimension& dimension, int64_t limit,
                    const Addresses& bases,
                    const std::function<void(const Addresses&, const ir::Expr& steps)>& body) {
  const ir::Extent& extent = dimension.extent;
  if (extent.most <= limit) {
    body(bases, extent.count);
    return;
  }
  builder.loop("piece", {divide_up(extent.count, limit), ceil_div(extent.most, limit)},
               [&](const ir::Expr& index) {
                 body(advanced(bases, dimension, index * limit),
                      smaller(extent.count - index * limit, limit));
               });
}

int64_t operand_limit(std::string_view opcode, std::string_view operand) {
  const isa::Opcode* row = isa::find_opcode(opcode);
  return row->operands[row->find_operand(operand).value()].max;
}

}  // namespace aicsim::kernels::passes
