#include "kernels/passes/liveness.h"

#include <algorithm>

namespace aicsim::kernels::passes {
namespace {

class LivenessWalker {
 public:
  std::map<std::string, LiveRange> run(const ir::Block& body) {
    visit(body, nullptr);
    // Data that enters or leaves a loop must survive all of its iterations. Inner loops come first.
    for (const LiveRange& loop : loops_) {
      for (auto& [buffer, range] : ranges_) {
        if (range.overlaps(loop) && (range.first < loop.first || range.last > loop.last)) {
          widen(range, loop);
        }
      }
    }
    return std::move(ranges_);
  }

 private:
  static void widen(LiveRange& range, const LiveRange& to) {
    range = {std::min(range.first, to.first), std::max(range.last, to.last)};
  }

  // `pinned` collects the buffers that must be live all through the enclosing loop.
  void visit(const ir::Block& block, std::set<std::string>* pinned) {
    for (const ir::Stmt& stmt : block) {
      if (stmt.as<ir::For>() != nullptr) {
        visit_loop(stmt);
      } else if (stmt.as<ir::If>() != nullptr) {
        visit(stmt.body, pinned);
      } else {
        visit_step(stmt, pinned);
      }
    }
  }

  void visit_loop(const ir::Stmt& stmt) {
    const int first = ++now_;
    std::set<std::string> pinned;
    visit(stmt.body, &pinned);
    loops_.push_back({first, ++now_});
    for (const std::string& buffer : pinned) widen(ranges_.at(buffer), loops_.back());
  }

  void visit_step(const ir::Stmt& stmt, std::set<std::string>* pinned) {
    ++now_;
    for (const ir::BufferUse& use : ir::uses_of(stmt)) {
      const auto [range, is_new] = ranges_.try_emplace(use.buffer, LiveRange{now_, now_});
      range->second.last = now_;
      const bool reads_last_iteration = is_new && !use.writes;
      if (pinned != nullptr && (reads_last_iteration || ir::is_transfer_pipe(use.pipe))) {
        pinned->insert(use.buffer);
      }
    }
  }

  int now_ = 0;
  std::map<std::string, LiveRange> ranges_;
  std::vector<LiveRange> loops_;
};

}  // namespace

std::map<std::string, LiveRange> find_live_ranges(const ir::Block& body) {
  return LivenessWalker().run(body);
}

}  // namespace aicsim::kernels::passes
