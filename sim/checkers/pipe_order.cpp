#include "sim/checkers/pipe_order.h"

namespace aicsim::sim {

using cores::Flags;

void PipeOrder::reset() {
  audit_ = nullptr;
  for (View& view : views_) {
    view.closed = 0;
    view.is_epoch_used = false;
    view.on_the_way.clear();
    view.known = {};
  }
  for (Flag& flag : flags_) {
    flag.queue.clear();
    flag.cleared = 0;
  }
  flips_.clear();
  is_told_.fill(true);
}

void PipeOrder::begin_audit(SyncAudit& audit) {
  audit_ = &audit;
  for (View& view : views_) view.credited = view.known.clock;
  // So far, only the clocks have been written.
  for (Flag& flag : flags_) {
    for (size_t left = flag.queue.size(); left > 0; --left) {
      const News news{flag.queue.front().clock};
      flag.queue.pop();
      flag.queue.push(news);
    }
  }
}

[[gnu::noinline]] void PipeOrder::send_news(Pipe pipe, Cycle dispatched) {
  is_told_[index_of(pipe)] = true;
  views_[index_of(pipe)].on_the_way.push({views_[index_of(Pipe::S)].known, dispatched});
}

[[gnu::noinline]] void PipeOrder::receive_news(Pipe pipe, Cycle dispatched) {
  memory::Ring<Dispatched>& on_the_way = views_[index_of(pipe)].on_the_way;
  for (; !on_the_way.empty() && on_the_way.front().at <= dispatched; on_the_way.pop()) {
    learn(pipe, on_the_way.front().news, SyncAudit::kNoSite);
  }
}

// Most blocks have no audit, and need not touch the routes.
void PipeOrder::publish(Pipe pipe, News& news) {
  View& view = views_[index_of(pipe)];
  view.closed += static_cast<Epoch>(view.is_epoch_used);
  view.is_epoch_used = false;
  news.clock = view.known.clock;
  news.clock[pipe] = view.closed;
  if (audit_ == nullptr) return;
  news.routes = view.known.routes;
  news.routes[index_of(pipe)] = 0;
}

PipeOrder::News PipeOrder::publish(Pipe pipe) {
  News news;
  publish(pipe, news);
  return news;
}

// Stopping the scalar unit is the costliest way to order two pipes, so a flag that tells the same
// takes the credit from it.
[[gnu::noinline]] void PipeOrder::trace_routes(View& view, const News& news, SyncAudit::Site site) {
  const bool is_direct = site != SyncAudit::kNoSite;
  for (size_t lane = 0; lane < kPipeCount; ++lane) {
    const Epoch gain = news.clock.lanes[lane] - view.known.clock.lanes[lane];
    if (gain < 0 || (gain == 0 && (!is_direct || view.is_route_direct[lane]))) continue;
    view.known.routes[lane] =
        is_direct ? SyncAudit::extend(news.routes[lane], site) : news.routes[lane];
    view.is_route_direct[lane] = is_direct;
  }
}

inline void PipeOrder::learn(Pipe pipe, const News& news, SyncAudit::Site site) {
  View& view = views_[index_of(pipe)];
  if (audit_ != nullptr) trace_routes(view, news, site);
  view.known.clock.join(news.clock);
  if (pipe == Pipe::S) is_told_.fill(false);
}

[[gnu::noinline]] uint16_t PipeOrder::add_flag() {
  flags_.emplace_back();
  return static_cast<uint16_t>(flags_.size());
}

inline PipeOrder::Flag& PipeOrder::state_of(const isa::Instruction& flag) {
  uint16_t& number = flag_numbers_[Flags::index_of_flag(flag)];
  if (number == 0) number = add_flag();
  return flags_[number - 1];
}

bool PipeOrder::is_surely_clear(const isa::Instruction& flag) {
  const Flag& state = state_of(flag);
  const Pipe setter = Flags::setter_of(flag);
  const Pipe waiter = Flags::waiter_of(flag);
  if (!state.queue.empty()) return false;
  if (waiter == Pipe::S) return true;  // it has dispatched this since
  if (clock(setter)[waiter] < state.cleared) return false;
  rely_on(setter, waiter, state.cleared);
  return true;
}

void PipeOrder::set_flag(const isa::Instruction& flag, SyncAudit::Site site) {
  News& news = state_of(flag).queue.push_stale();
  publish(Flags::setter_of(flag), news);
  if (audit_ != nullptr) news.setter = site;
}

void PipeOrder::wait_flag(const isa::Instruction& flag, SyncAudit::Site site) {
  memory::Ring<News>& queue = state_of(flag).queue;
  if (queue.empty()) return;  // an earlier block set it
  learn(Flags::waiter_of(flag), queue.front(), site);
  if (audit_ != nullptr) {
    audit_->pair(queue.front().setter, site);
    state_of(flag).cleared = touch(Flags::waiter_of(flag));
  }
  queue.pop();
  if (queue.empty()) queue.rewind();
}

void PipeOrder::barrier(Pipe pipe, SyncAudit::Site site) {
  if (pipe != Pipe::All) return learn(pipe, publish(pipe), site);
  for (size_t other = 0; other < kPipeCount; ++other) {
    learn(Pipe::S, publish(static_cast<Pipe>(other)), site);
  }
}

void PipeOrder::hear(const Clock& clock) { learn(Pipe::S, {clock}, SyncAudit::kNoSite); }

void PipeOrder::await_units(Pipe pipe, memory::ByteRange units) {
  for (const Flip& flip : flips_) {
    if (flip.pipe != pipe && flip.units.first < units.end && units.first < flip.units.end) {
      learn(pipe, flip.news, SyncAudit::kNoSite);
    }
  }
}

void PipeOrder::flip_units(Pipe pipe, memory::ByteRange units) {
  std::erase_if(flips_, [&](const Flip& flip) {
    return flip.pipe == pipe && units.first <= flip.units.first && flip.units.end <= units.end;
  });
  flips_.push_back({pipe, units, publish(pipe)});
}

void PipeOrder::rely_on(Pipe pipe, Pipe other, Epoch epoch) {
  View& view = views_[index_of(pipe)];
  if (audit_ == nullptr || epoch <= view.credited[other]) return;
  audit_->credit(view.known.routes[index_of(other)]);
  view.credited[other] = view.known.clock[other];
}

void PipeOrder::rely_on_all(Pipe pipe) {
  for (size_t other = 0; other < kPipeCount; ++other) {
    rely_on(pipe, static_cast<Pipe>(other), clock(pipe).lanes[other]);
  }
}

}  // namespace aicsim::sim
