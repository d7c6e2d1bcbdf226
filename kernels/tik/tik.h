// Public header: see "What stays compatible" in docs/architecture.md.
//
// The explicit builder, in the style of the vendor's TIK: the author chooses the buffers, the loops
// and the instructions. docs/builder.md has a worked example. Misuse throws InputError with the
// line of the call.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/compiled.h"
#include "kernels/ir/builder.h"
#include "kernels/tensor_desc.h"
#include "kernels/tik/tensor.h"

namespace aicsim::configs {
struct Chip;
struct CoreKind;
}  // namespace aicsim::configs

namespace aicsim::kernels::tik {

using ir::Core;
using ir::Op;

// An operand: an integer, an expression, a pipe, a tensor's address, or a real number. A number
// given for an element is encoded in that element's type, and an expression is its raw bits.
struct Value {
  // NOLINTBEGIN(google-explicit-constructor)
  template <std::integral T>
  Value(T integer) : expr(static_cast<int64_t>(integer)), is_number(true) {}
  Value(double number) : real(number), is_number(true) {}
  Value(Expr value) : expr(std::move(value)) {}
  Value(Pipe pipe) : expr(ir::pipe_operand(pipe)) {}
  Value(const Tensor& view) : expr(view.address()), tensor(view) {}
  // NOLINTEND(google-explicit-constructor)

  Expr expr;
  std::optional<double> real;
  std::optional<Tensor> tensor;
  bool is_number = false;
};
using Operands = std::vector<std::pair<std::string, Value>>;

// A 64-bit register that Kernel::set changes. An expression of it has its value where it is used.
class Scalar : public Expr {
 public:
  explicit Scalar(const Expr& variable) : Expr(variable) {}
  Scalar(const Scalar&) = default;
  Scalar& operator=(const Scalar&) = delete;
};

struct KernelOptions {
  Core core = Core::Vector;
  bool own_flags = false;  // the author writes every flag and barrier
};

struct TensorOptions {
  std::optional<int64_t> address;  // in bytes, of its one copy; allocated if there is none
  bool single = false;             // one copy, even in a loop with several buffers
  bool rewritten = false;          // in GM: one core's stores may overlap, so order them
  bool exact = false;              // in UB: it takes whole blocks, and not whole repeats
};

struct LoopOptions {
  // Copies of each tensor that is declared in the body, so that as many iterations overlap.
  int64_t buffers = 1;
  // Launches this many blocks, each with an even and contiguous share of the iterations.
  int64_t blocks = 0;
};

// Who hears a cross-core signal, once all of the senders have sent it.
enum class Audience : uint8_t {
  SameKind,     // every launched core of the sender's kind
  VectorGroup,  // the vector cores of the sender's block
  OtherKind,    // in a mixed kernel, the block's cores of the other kind
};

class Kernel {
 public:
  using Body = std::function<void()>;
  using LoopBody = std::function<void(const Expr&)>;

  // The chip must outlive it.
  Kernel(std::string name, const configs::Chip& chip, const KernelOptions& options = {});
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  const configs::Chip& chip() const { return chip_; }
  // The kind of core that the next statement is for.
  const configs::CoreKind& core() const;

  // ---- Tensors

  // The launch's next argument: the input or output of that name.
  Tensor global(const std::string& name, DType dtype, const Shape& shape,
                const TensorOptions& options = {}, const Where& where = here());
  // The same, for scratch space in GM.
  Tensor workspace(const std::string& name, DType dtype, const Shape& shape,
                   const TensorOptions& options = {}, const Where& where = here());
  // In one of the core's buffers. It keeps its data through one iteration of the enclosing loop.
  Tensor tensor(const std::string& name, Space space, DType dtype, const Shape& shape,
                const TensorOptions& options = {}, const Where& where = here());

  // ---- Scalars. A float is its raw bits.

  Scalar scalar(std::string_view name, const Expr& initial = 0, const Where& where = here());
  void set(const Scalar& scalar, const Expr& value, const Where& where = here());
  // The expression's value now, whatever is set later.
  Expr let(std::string_view name, const Expr& value, const Where& where = here());
  // The first element of a view in UB or GM.
  Expr load(const Tensor& element, const Where& where = here());
  void store(const Tensor& element, const Value& value, const Where& where = here());
  // Launches that many blocks, and returns this one's number.
  Expr launch_blocks(int64_t blocks, const Where& where = here());

  // ---- Control. A constant count or condition is settled while building.

  void for_range(const Expr& count, const LoopBody& body, const LoopOptions& options = {},
                 const Where& where = here());
  void when(const Expr& condition, const Body& body, const Body& otherwise = {},
            const Where& where = here());
  // No instruction of the body touches what another writes, so none waits for another.
  void independent(const Body& body, const Where& where = here());
  // Only cores of this sort run the body. A kernel with both sorts is a mixed launch on a chip
  // whose cores are split, and one program on a chip whose cores are coupled.
  void on(Core core, const Body& body, const Where& where = here());

  // The same without callbacks. `end` closes the latest.
  Expr begin_for(const Expr& count, const LoopOptions& options = {}, const Where& where = here());
  void begin_if(const Expr& condition, const Where& where = here());
  void begin_else(const Where& where = here());  // straight after the `end` of an `if`
  void begin_independent(const Where& where = here());
  void begin_on(Core core, const Where& where = here());
  void end(const Where& where = here());

  // ---- Instructions

  // Any instruction of docs/isa.md, and its result if it has one. The name may leave out the type
  // that its tensors show. The extra operands "reads" and "writes" name tensors that it reaches
  // through a register.
  Expr call(std::string_view instruction, const Operands& operands = {},
            const Where& where = here());
  // The burst copy between the two tensors' buffers. The length and the gaps are in blocks.
  void data_move(const Tensor& dst, const Tensor& src, const Expr& bursts, const Expr& length,
                 const Expr& src_gap = 0, const Expr& dst_gap = 0, const Where& where = here());
  // The first `lanes` of each repeat, or in counter mode that many elements in all.
  void mask_lanes(const Expr& lanes, const Where& where = here());
  void mask_count(const Expr& elements, const Where& where = here());
  // scatter_vnchwconv, with the registers that hold its 16 and 16 block addresses.
  void transpose_blocks(const std::vector<Tensor>& dst, const std::vector<Tensor>& src,
                        const Operands& operands = {}, const Where& where = here());

  void set_flag(Pipe from, Pipe to, const Expr& id, const Where& where = here());
  void wait_flag(Pipe from, Pipe to, const Expr& id, const Where& where = here());
  void barrier(Pipe pipe, const Where& where = here());
  void signal_cores(Pipe after, Audience audience, const Expr& id, const Where& where = here());
  void wait_cores(const Expr& id, const Where& where = here());

  // ---- Whole views, for which the compiler picks the instructions, masks and loops that the chip
  // needs. The shape is the destination's, and sources broadcast along the axes that they lack or
  // that are 1. In UB each row starts on a block.

  // Between GM and UB, byte-exact, or within UB.
  void copy(const Tensor& dst, const Tensor& src, const Where& where = here());
  void fill(const Tensor& dst, const Value& number, const Where& where = here());
  // `rounding` is the letter of the vconv instruction, if it has one.
  void cast(const Tensor& dst, const Tensor& src, std::string_view rounding = "",
            const Where& where = here());
  // Element by element. The last source may be a number. One whose last axis is 1 must be a whole
  // block of equal elements, as `splat` makes.
  void compute(Op op, const Tensor& dst, const std::vector<Value>& sources,
               const Where& where = here());
  // Fills row i of `dst`, one block, with element i of the contiguous `src`. It works in eights.
  void splat(const Tensor& dst, const Tensor& src, const Where& where = here());
  // Op::Add, Max or Min along the last axis of `src`, which is constant and at most 256 bytes.
  void reduce(Op op, const Tensor& dst, const Tensor& src, const Where& where = here());

  // ---- Results

  const ir::Kernel& ir() const { return kernel_; }
  // These throw passes::BufferOverflow, an InputError, if the tensors do not fit.
  void check_fits() const;
  Compiled compile(const IrObserver& observer = {}) const;
  // Adds its launch and its new workspaces to those of earlier kernels.
  void append_to(Compiled& compiled, const IrObserver& observer = {}) const;

 private:
  struct OpenBlock {
    std::optional<decltype(ir::Stmt::node)> node;  // none if the body runs once, in line
    bool is_dead = false;
    std::optional<Expr> condition;
    Where where;
  };

  Tensor declare(const std::string& name, Space space, DType dtype, const Shape& shape,
                 const TensorOptions& options, const Where& where);
  void open(OpenBlock block);
  void write(decltype(ir::Stmt::node) node, const Where& where);
  void write_tile(ir::TileOp tile, const Tensor& dst, const std::vector<Tensor>& sources,
                  const std::vector<Count>& shape, const Where& where);
  void check_reachable(const Tensor& tensor, const Where& where) const;

  const configs::Chip& chip_;
  ir::Kernel kernel_;
  ir::Builder builder_;
  std::vector<OpenBlock> open_;
  std::optional<Expr> last_condition_;  // of an `if` that has just ended
  bool has_scalars_ = false;
  int64_t blocks_ = 0;
  std::vector<std::string> arguments_;
  std::vector<Workspace> workspaces_;
};

}  // namespace aicsim::kernels::tik
