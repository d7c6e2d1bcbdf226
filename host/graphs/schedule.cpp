#include "host/graphs/schedule.h"

#include <algorithm>
#include <optional>

namespace aicsim::host::graphs {
namespace {

constexpr size_t kNoBuffer = SIZE_MAX;

// For each stream, how many of all the steps come up to the last one there that is known to be
// over.
using Clock = std::vector<size_t>;

class Scheduler {
 public:
  Scheduler(const Graph& graph, int streams)
      : graph_(graph), stream_clocks_(streams, Clock(streams, 0)) {
    schedule_.buffer_of.assign(graph.values().size(), kNoBuffer);
  }

  Schedule run(const std::vector<NodeNeeds>& needs) {
    for (size_t i = 0; i < graph_.inputs().size(); ++i) {
      add_step({Step::Kind::Input, i}, {}, {graph_.inputs()[i]});
    }
    for (size_t i = 0; i < needs.size(); ++i) add_node(i, needs[i]);
    for (size_t i = 0; i < graph_.outputs().size(); ++i) {
      add_step({Step::Kind::Output, i}, {graph_.outputs()[i].value}, {});
    }
    for (size_t buffer = 0; buffer < schedule_.buffers.size(); ++buffer) place(buffer);
    return std::move(schedule_);
  }

 private:
  struct Source {
    std::string name;
    Data constant;
    std::optional<size_t> writer;
  };

  size_t add_buffer(int64_t bytes, Source source) {
    schedule_.buffers.push_back({bytes});
    sources_.push_back(std::move(source));
    return sources_.size() - 1;
  }

  size_t buffer_for(ValueId id) {
    size_t& buffer = schedule_.buffer_of[id];
    const Value& value = graph_.value(id);
    if (buffer == kNoBuffer) {
      buffer =
          add_buffer(value.desc.bytes(), {value.name, value.is_constant() ? value.data : nullptr});
    }
    return buffer;
  }

  void add_node(size_t index, const NodeNeeds& needs) {
    const Node& node = graph_.nodes()[index];
    if (node.is_view()) schedule_.buffer_of[node.outputs[0]] = buffer_for(node.inputs.at("x"));
    if (!needs.runs) return;
    std::vector<ValueId> reads;
    for (const auto& [name, id] : node.inputs) reads.push_back(id);
    add_step({Step::Kind::Node, index}, reads, node.outputs);
    const size_t step = schedule_.steps.size() - 1;
    for (const kernels::Workspace& workspace : needs.workspaces) {
      const size_t buffer =
          add_buffer(workspace.bytes, {node.name + "/" + workspace.name, {}, step});
      schedule_.buffers[buffer].steps = {step};
      schedule_.steps.back().workspaces.push_back(buffer);
    }
  }

  // That of a writer which nothing has followed yet, or else the one that has been idle longest.
  size_t choose_stream(const Step& step, const std::vector<size_t>& writers) const {
    if (step.kind == Step::Kind::Input) return 0;
    for (const size_t writer : writers) {
      const size_t stream = schedule_.steps[writer].stream;
      if (step.kind == Step::Kind::Output || stream_clocks_[stream][stream] == writer + 1)
        return stream;
    }
    size_t idle = 0;
    for (size_t stream = 1; stream < stream_clocks_.size(); ++stream) {
      if (stream_clocks_[stream][stream] < stream_clocks_[idle][idle]) idle = stream;
    }
    return idle;
  }

  void add_step(Step step, const std::vector<ValueId>& reads, const std::vector<ValueId>& writes) {
    const size_t number = schedule_.steps.size();
    std::vector<size_t> writers;
    for (const ValueId id : reads) {
      const size_t buffer = buffer_for(id);
      schedule_.buffers[buffer].steps.push_back(number);
      if (const std::optional<size_t> writer = sources_[buffer].writer) writers.push_back(*writer);
    }
    for (const ValueId id : writes) {
      const size_t buffer = buffer_for(id);
      schedule_.buffers[buffer].steps.push_back(number);
      sources_[buffer].writer = number;
    }
    std::ranges::sort(writers, std::greater());
    step.stream = choose_stream(step, writers);
    schedule_.streams = std::max(schedule_.streams, step.stream + 1);
    Clock& clock = stream_clocks_[step.stream];
    for (const size_t writer : writers) {
      if (is_over(writer, clock)) continue;
      step.awaited.push_back(writer);
      schedule_.steps[writer].is_awaited = true;
      std::ranges::transform(clock, start_clocks_[writer], clock.begin(), std::ranges::max);
      clock[schedule_.steps[writer].stream] = writer + 1;
    }
    start_clocks_.push_back(clock);
    clock[step.stream] = number + 1;
    schedule_.steps.push_back(std::move(step));
  }

  bool is_over(size_t step, const Clock& clock) const {
    return clock[schedule_.steps[step].stream] > step;
  }

  // The smallest free slot that is large enough, or else the largest free one, which grows.
  std::optional<size_t> free_slot(int64_t bytes, const Clock& clock) const {
    const auto badness = [&](size_t slot) {
      const int64_t spare = schedule_.slots[slot].bytes - bytes;
      return std::pair(spare < 0, std::abs(spare));
    };
    std::optional<size_t> best;
    for (const auto& [slot, tenant] : tenants_) {
      const bool is_free = std::ranges::all_of(schedule_.buffers[tenant].steps,
                                               [&](size_t step) { return is_over(step, clock); });
      if (is_free && (!best || badness(slot) < badness(*best))) best = slot;
    }
    return best;
  }

  void place(size_t index) {
    Buffer& buffer = schedule_.buffers[index];
    const Source& source = sources_[index];
    const std::optional<size_t> free =
        source.writer ? free_slot(buffer.bytes, start_clocks_[*source.writer]) : std::nullopt;
    buffer.slot = free.value_or(schedule_.slots.size());
    if (!free) schedule_.slots.push_back({source.name, 0, source.constant});
    Slot& slot = schedule_.slots[buffer.slot];
    if (free) slot.name = "shared buffer " + std::to_string(*free);
    slot.bytes = std::max(slot.bytes, buffer.bytes);
    if (source.writer) tenants_[buffer.slot] = index;
  }

  const Graph& graph_;
  Schedule schedule_;
  std::vector<Source> sources_;       // by buffer
  std::vector<Clock> stream_clocks_;  // after each stream's latest step
  std::vector<Clock> start_clocks_;   // by step
  std::map<size_t, size_t> tenants_;  // each slot's latest buffer
};

}  // namespace

int64_t Schedule::weight_bytes() const {
  int64_t sum = 0;
  for (const Slot& slot : slots) sum += slot.constant ? slot.bytes : 0;
  return sum;
}

int64_t Schedule::working_bytes() const {
  int64_t sum = 0;
  for (const Slot& slot : slots) sum += slot.constant ? 0 : slot.bytes;
  return sum;
}

int64_t Schedule::bytes_without_reuse() const {
  int64_t sum = 0;
  for (const Buffer& buffer : buffers) sum += slots[buffer.slot].constant ? 0 : buffer.bytes;
  return sum;
}

Schedule make_schedule(const Graph& graph, const std::vector<NodeNeeds>& needs, int streams) {
  return Scheduler(graph, streams).run(needs);
}

}  // namespace aicsim::host::graphs
