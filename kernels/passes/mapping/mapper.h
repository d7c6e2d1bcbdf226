#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "configs/chip.h"
#include "kernels/ir/builder.h"
#include "kernels/passes/mapping/strided_loop.h"

namespace aicsim::kernels::passes {

// A tile operation without its operands.
struct Operation {
  ir::Op op = ir::Op::Copy;
  std::string mode;
  std::optional<uint64_t> literal;
};

// Writes tile operations as the instructions that a core has. Where it lacks one, the operation
// becomes several simpler ones, which pass their results on in scratch buffers.
class Mapper {
 public:
  Mapper(ir::Builder& builder, const configs::CoreKind& core);

  ir::Builder& builder() const { return builder_; }
  const configs::CoreKind& core() const { return core_; }
  bool runs(std::string_view opcode) const { return core_.runs(opcode); }
  bool runs_with(std::string_view opcode, std::string_view operand, int64_t value) const;

  void map(const Operation& operation, const StridedLoop& loop);
  void copy(const std::vector<ir::Extent>& extents, const Strided& to, const Strided& from) {
    map({ir::Op::Copy}, loop_over(extents, {to, from}));
  }

  // A new buffer in UB, whose rows start on blocks.
  Strided scratch(std::string_view hint, DType dtype, const std::vector<ir::Extent>& extents);
  // An operand that is `bits` everywhere in a loop of that many dimensions.
  Strided constant(DType dtype, uint64_t bits, size_t dimensions);

  bool is_stored(const std::string& tensor) const { return stored_.contains(tensor); }
  // The largest power of two, up to a block, that is known to divide a count of bytes.
  int64_t alignment_of(const ir::Expr& bytes) const;
  // What a count is known to be at least, if it is known not to be negative.
  std::optional<int64_t> least_of(const ir::Expr& count) const;

 private:
  void map_copy(const StridedLoop& loop);
  void map_lanes(const Operation& operation, const StridedLoop& loop);
  void map_instruction(const std::string& opcode, const Operation& operation,
                       const StridedLoop& loop);
  bool map_as_others(const Operation& operation, const StridedLoop& loop);
  void map_leaky_relu(uint64_t slope, const StridedLoop& loop);
  void map_rounding(const std::string& mode, const StridedLoop& loop);

  ir::Builder& builder_;
  const configs::CoreKind& core_;
  std::set<std::string> stored_;
  // Of variables.
  std::map<std::string, int64_t> alignments_;
  std::map<std::string, std::optional<int64_t>> least_;
};

// The buffer that an address lies in.
std::string buffer_at(const ir::Expr& address);
ir::Expr offset_in_buffer(const ir::Expr& address);

}  // namespace aicsim::kernels::passes
