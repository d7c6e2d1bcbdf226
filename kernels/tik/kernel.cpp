// Declarations, control flow and compilation.
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "isa/support/arithmetic.h"
#include "kernels/ir/text.h"
#include "kernels/launches.h"
#include "kernels/passes/passes.h"
#include "kernels/tik/errors.h"
#include "kernels/tik/tik.h"

namespace aicsim::kernels::tik {

Kernel::Kernel(std::string name, const configs::Chip& chip, const KernelOptions& options)
    : chip_(chip),
      kernel_{.name = std::move(name), .core = options.core, .has_own_flags = options.own_flags},
      builder_(kernel_) {
  kernel_.name = ir::to_identifier(kernel_.name);
}

const configs::CoreKind& Kernel::core() const {
  Core current = kernel_.core;
  for (const OpenBlock& block : open_) {
    const auto* section = block.node ? std::get_if<ir::On>(&*block.node) : nullptr;
    if (section != nullptr) current = section->core;
  }
  return passes::cores_for(current, chip_);
}

Tensor Kernel::declare(const std::string& name, Space space, DType dtype, const Shape& shape,
                       const TensorOptions& options, const Where& where) {
  constexpr int64_t kMostElements = int64_t{1} << 48;
  int64_t elements = 1;
  for (const int64_t extent : shape) {
    if (extent < 0 || (extent > 0 && elements > kMostElements / extent)) {
      refuse(where, fmt::format("'{}' cannot have the shape [{}]", name, fmt::join(shape, ", ")));
    }
    elements *= extent;
  }
  const bool is_packed = dtype == DType::Int4;
  const Tensor flat{builder_.buffer(name, space, is_packed ? DType::Int8 : dtype,
                                    is_packed ? ceil_div(elements, 2) : elements),
                    space, dtype};
  ir::Buffer& buffer = kernel_.buffers.back();
  buffer.is_single = options.single;
  buffer.is_rewritten = options.rewritten;
  buffer.is_exact = options.exact;
  return flat.view({shape.begin(), shape.end()});
}

Tensor Kernel::global(const std::string& name, DType dtype, const Shape& shape,
                      const TensorOptions& options, const Where& where) {
  if (options.address) refuse(where, fmt::format("the host chooses the address of '{}'", name));
  if (std::find(arguments_.begin(), arguments_.end(), name) != arguments_.end()) {
    refuse(where, fmt::format("there is already a tensor '{}' in GM", name));
  }
  Tensor result = declare(name, Space::GM, dtype, shape, options, where);
  arguments_.push_back(name);
  return result;
}

Tensor Kernel::workspace(const std::string& name, DType dtype, const Shape& shape,
                         const TensorOptions& options, const Where& where) {
  Tensor result = global(name, dtype, shape, options, where);
  workspaces_.push_back({name, kernel_.buffers.back().bytes()});
  return result;
}

Tensor Kernel::tensor(const std::string& name, Space space, DType dtype, const Shape& shape,
                      const TensorOptions& options, const Where& where) {
  if (space == Space::GM) return global(name, dtype, shape, options, where);
  const auto has_space = [&](const configs::CoreKind& kind) { return kind.has(space); };
  const auto owner = std::find_if(chip_.core_kinds.begin(), chip_.core_kinds.end(), has_space);
  if (owner == chip_.core_kinds.end()) {
    refuse(where, fmt::format("{} has no {} for '{}'", chip_.name, name_of(space), name));
  }
  Tensor result = declare(name, space, dtype, shape, options, where);
  ir::Buffer& buffer = kernel_.buffers.back();
  const int64_t room = owner->bytes_of(space);
  if (const auto address = options.address) {
    if (*address < 0 || *address % kBlockBytes != 0 || *address > room - buffer.bytes()) {
      refuse(where, fmt::format("'{}', of {} bytes, cannot be at {:#x}: it must start on a block "
                                "and end within the {} bytes of {}",
                                name, buffer.bytes(), *address, room, name_of(space)));
    }
    buffer.address = address;
    buffer.is_single = true;
  }
  buffer.scope = "";
  for (const OpenBlock& block : open_) {
    const auto* loop = block.node ? std::get_if<ir::For>(&*block.node) : nullptr;
    if (loop != nullptr) buffer.scope = loop->variable;
  }
  return result;
}

void Kernel::check_reachable(const Tensor& tensor, const Where& where) const {
  const auto buffer = std::find_if(kernel_.buffers.begin(), kernel_.buffers.end(),
                                   [&](const ir::Buffer& b) { return b.name == tensor.buffer; });
  if (buffer == kernel_.buffers.end() || buffer->space != tensor.space) {
    refuse(where, fmt::format("'{}' is not a tensor of this kernel", tensor.buffer));
  }
  if (!core().has(tensor.space)) {
    refuse(where, fmt::format("'{}' is in {}, which the {} cores of {} lack", tensor.buffer,
                              name_of(tensor.space), core().name, chip_.name));
  }
  const std::string scope = buffer->scope.value_or("");
  const auto is_its_loop = [&](const OpenBlock& block) {
    const auto* loop = block.node ? std::get_if<ir::For>(&*block.node) : nullptr;
    return loop != nullptr && loop->variable == scope;
  };
  if (!scope.empty() && std::none_of(open_.begin(), open_.end(), is_its_loop)) {
    refuse(where, fmt::format("'{}' is used outside the loop that declares it", tensor.buffer));
  }
}

void Kernel::write(decltype(ir::Stmt::node) node, const Where& where) {
  last_condition_.reset();
  builder_.set_source(where);
  builder_.append(std::move(node));
}

Scalar Kernel::scalar(std::string_view name, const Expr& initial, const Where& where) {
  has_scalars_ = true;
  const Scalar variable(Expr::variable(builder_.unique_name(name)));
  set(variable, initial, where);
  return variable;
}

void Kernel::set(const Scalar& scalar, const Expr& value, const Where& where) {
  write(ir::Assign{scalar.name(), value}, where);
}

Expr Kernel::let(std::string_view name, const Expr& value, const Where& where) {
  if (value.constant()) return value;
  value.for_each_buffer([&](const std::string& buffer) {
    refuse(where, fmt::format("keep an offset into '{}' rather than its address", buffer));
  });
  const std::string unique = builder_.unique_name(name);
  write(ir::Let{unique, value}, where);
  return Expr::variable(unique);
}

Expr Kernel::launch_blocks(int64_t blocks, const Where& where) {
  constexpr int64_t kMostBlocks = std::numeric_limits<uint16_t>::max();
  if (blocks < 1 || blocks > kMostBlocks) {
    refuse(where, fmt::format("a launch has 1 to {} blocks, not {}", kMostBlocks, blocks));
  }
  if (blocks_ != 0 && blocks_ != blocks) {
    refuse(where, fmt::format("the kernel already launches {} blocks, not {}", blocks_, blocks));
  }
  blocks_ = blocks;
  return blocks == 1 ? 0 : call("get_block_idx", {}, where);
}

void Kernel::open(OpenBlock block) {
  last_condition_.reset();
  open_.push_back(std::move(block));
  builder_.open();
}

Expr Kernel::begin_for(const Expr& count, const LoopOptions& options, const Where& where) {
  if (options.buffers < 1) refuse(where, "a loop needs at least one buffer");
  Expr trips = has_scalars_ ? let("trips", count, where) : count;
  Expr first = 0;
  if (options.blocks != 0) {
    const Expr block = launch_blocks(options.blocks, where);
    const Expr each = trips / options.blocks;
    const Expr left_over = trips % options.blocks;
    const bool is_even = left_over.constant() == 0;
    first = is_even ? block * each : block * each + smaller(block, left_over);
    trips = is_even ? each : each + is_less(block, left_over);
  }
  if (const auto known = trips.constant(); known && *known <= 1) {
    open({.is_dead = *known < 1, .where = where});
    return first;
  }
  const std::string variable = builder_.unique_name("i");
  open({.node = ir::For{variable, trips, options.buffers}, .where = where});
  return first + Expr::variable(variable);
}

void Kernel::begin_if(const Expr& condition, const Where& where) {
  // The body may change a scalar that the `else` would test again.
  const Expr tested = has_scalars_ ? let("test", condition, where) : condition;
  OpenBlock block{.is_dead = tested.constant() == 0, .condition = tested, .where = where};
  if (!tested.constant()) block.node = ir::If{tested};
  open(std::move(block));
}

void Kernel::begin_else(const Where& where) {
  if (!last_condition_) refuse(where, "an else must come straight after its if");
  begin_if(is_equal(*last_condition_, 0), where);
  open_.back().condition.reset();
}

void Kernel::begin_independent(const Where& where) {
  open({.node = ir::Independent{}, .where = where});
}

void Kernel::begin_on(Core core, const Where& where) {
  open({.node = ir::On{core}, .where = where});
}

void Kernel::end(const Where& where) {
  if (open_.empty()) refuse(where, "there is no block to end");
  OpenBlock block = std::move(open_.back());
  open_.pop_back();
  ir::Block body = builder_.close();
  if (block.node && !body.empty()) {
    builder_.set_source(block.where);
    builder_.append(std::move(*block.node), std::move(body));
  } else if (!block.is_dead) {
    for (ir::Stmt& stmt : body) {
      builder_.set_source(stmt.source);
      builder_.append(std::move(stmt.node), std::move(stmt.body));
    }
  }
  last_condition_ = block.condition;
}

void Kernel::for_range(const Expr& count, const LoopBody& body, const LoopOptions& options,
                       const Where& where) {
  const Expr index = begin_for(count, options, where);
  if (!open_.back().is_dead) body(index);
  end(where);
}

void Kernel::when(const Expr& condition, const Body& body, const Body& otherwise,
                  const Where& where) {
  begin_if(condition, where);
  if (!open_.back().is_dead) body();
  end(where);
  if (!otherwise) return;
  begin_else(where);
  if (!open_.back().is_dead) otherwise();
  end(where);
}

void Kernel::independent(const Body& body, const Where& where) {
  begin_independent(where);
  body();
  end(where);
}

void Kernel::on(Core core, const Body& body, const Where& where) {
  begin_on(core, where);
  body();
  end(where);
}

void Kernel::append_to(Compiled& compiled, const IrObserver& observer) const {
  if (!open_.empty()) refuse(open_.back().where, "this block is never ended");
  const auto blocks = static_cast<uint32_t>(std::max<int64_t>(blocks_, 1));
  append_launches(compiled, {{passes::lower_launch(kernel_, blocks, arguments_, chip_, observer)},
                             workspaces_});
}

void Kernel::check_fits() const { passes::check_fits(kernel_, chip_); }

Compiled Kernel::compile(const IrObserver& observer) const {
  Compiled compiled;
  append_to(compiled, observer);
  return compiled;
}

}  // namespace aicsim::kernels::tik
