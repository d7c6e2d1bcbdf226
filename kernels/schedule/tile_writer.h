#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernels/ir/builder.h"
#include "kernels/schedule/tile_plan.h"

namespace aicsim::kernels::schedule {

// Writes the tile operations that compute values, for whichever tile the loops have reached.
class TileWriter {
 public:
  TileWriter(const TiledFlow& tiled, ir::Builder& builder);

  // The tensors that the kernel's first arguments stand for.
  const std::vector<std::string>& tensors() const { return tensors_; }
  const std::string& buffer_of(ValueId id) const { return buffers_[id]; }

  // Moves to the tile with that number among those of `axes`, and back out of its loop.
  void enter_tile(AxisSet axes, const ir::Expr& number);
  void leave_tile(AxisSet axes);
  // The same along one axis, for loops of the caller's own.
  void move_to(size_t axis, const ir::Expr& start, const ir::Expr& count);

  // The value is in this buffer already, so leave it out of what `write` is given.
  void supply(ValueId id, const std::string& buffer) { buffers_[id] = buffer; }

  // `is_first` must hold for just one of the cores and iterations that compute the same values.
  // `stays_live` if code after these values may read them.
  void write(const std::vector<ValueId>& ids, const ir::Expr& is_first, bool stays_live);

  // A reduction between these two accumulates over the tiles that `write` is called for.
  void begin_accumulating(ValueId id);
  void finish_accumulating(ValueId id, int64_t terms);

  // A Store between these two keeps the few elements of each outer tile, the `trip`th of the core's
  // `count` from `first`, and they go to GM together.
  void begin_collecting(ValueId id);
  void collect_as(const ir::Expr& trip) { trip_ = trip; }
  void finish_collecting(ValueId id, const ir::Expr& first, const ir::Expr& count);

 private:
  void write_value(ValueId id, const std::vector<ValueId>& ids, const ir::Expr& is_first,
                   bool stays_live);
  void write_transfer(ValueId id, const ir::Expr& is_first);
  void write_computation(ValueId id, const std::string& into);
  void write_reduction(ValueId id, const std::string& source, bool may_overwrite_source,
                       int64_t terms);
  void write_accumulation(ValueId id);

  int64_t collected_row(const Value& store) const;
  std::string new_buffer(ValueId id);
  std::string reusable_buffer(ValueId id, const std::vector<ValueId>& ids, bool stays_live) const;
  std::vector<ir::Extent> extents(AxisSet axes, AxisSet varies, AxisSet exact) const;

  const TiledFlow& tiled_;
  ir::Builder& builder_;
  std::vector<std::vector<ValueId>> users_;
  std::vector<std::string> buffers_;
  std::map<ValueId, std::string> accumulators_;
  std::map<ValueId, std::string> collections_;
  ir::Expr trip_;
  std::vector<std::string> tensors_;
  std::map<std::string, std::string> tensor_buffers_;
  std::vector<ir::Expr> tile_start_;  // by axis
  std::vector<ir::Extent> tile_extent_;
};

}  // namespace aicsim::kernels::schedule
