#include "sim/checkers/global_history.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "memory/overlaps.h"

namespace aicsim::sim {
namespace {

bool is_store(const GlobalAccess& access) { return access.toucher.kind != isa::AccessKind::Read; }

bool are_apart(std::vector<ByteRange>& ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::first);
  return std::ranges::adjacent_find(ranges, [](const ByteRange& one, const ByteRange& next) {
           return one.end > next.first;
         }) == ranges.end();
}

// The distinct regions of some accesses, in the order of their bases.
struct DistinctRegions {
  explicit DistinctRegions(const std::deque<GlobalAccess>& accesses) : index_of(accesses.size()) {
    using Key = std::tuple<uint64_t, uint64_t, uint32_t>;
    std::vector<Key> keys;
    keys.reserve(accesses.size());
    for (const GlobalAccess& access : accesses) {
      keys.emplace_back(access.region.base, access.region.end, keys.size());
    }
    std::ranges::sort(keys);
    for (const auto& [base, end, index] : keys) {
      const GlobalAccess& access = accesses[index];
      if (regions.empty() || *regions.back().region != access.region) {
        regions.push_back({&access.region, false});
      }
      regions.back().is_written |= is_store(access);
      index_of[index] = static_cast<uint32_t>(regions.size() - 1);
    }
  }

  std::vector<memory::SweptRegion> regions;
  std::vector<uint32_t> index_of;  // by access
};

// The accesses to one region that no later one stands for.
struct Latest {
  std::vector<const GlobalAccess*> loads;
  std::vector<const GlobalAccess*> stores;
};

}  // namespace

void GlobalHistory::add(const memory::Allocation& tensor, const GlobalAccess& access) {
  Log& log = logs_[tensor.address];
  if (log.accesses.empty() && log.early_loads.empty()) {
    log.was_unwritten = tensor.values == memory::Allocation::Values::Unset;
  }
  log.tensor = &tensor;
  const Region& region = access.region;
  if (log.accesses.empty() && !is_store(access) && region.is_dense() &&
      region.end - region.base <= UINT32_MAX) {
    log.early_loads.push_back({region.base, static_cast<uint32_t>(region.end - region.base),
                               access.agent, access.toucher});
    if (++size_ == kMostAccesses) check();
    return;
  }
  for (; !log.early_loads.empty(); log.early_loads.pop_front()) {
    const EarlyLoad& load = log.early_loads.front();
    log.accesses.push_back({.region = Region::of_range(load.first, load.first + load.bytes),
                            .toucher = load.toucher,
                            .agent = load.agent});
  }
  if (is_store(access)) {
    log.stores.push_back(static_cast<uint32_t>(log.accesses.size()));
    log.stored.push_back({access.region.base, access.region.end});
  }
  log.has_cached_store |= access.cache_line_bytes > 0;
  log.accesses.push_back(access);
  if (++size_ == kMostAccesses) check();
}

void GlobalHistory::mark_as_poll(uint32_t pc) {
  if (pc >= polls_.size()) polls_.resize(pc + 1);
  polls_[pc] = true;
}

Knowledge GlobalHistory::news_at(const memory::Allocation& tensor, const Region& region,
                                 uint64_t& seen) const {
  constexpr uint64_t kMostStores = 1024;
  Knowledge news;
  const auto found = logs_.find(tensor.address);
  if (found == logs_.end()) return news;
  const Log& log = found->second;
  const uint64_t count = log.stores_dropped + log.stores.size();
  const uint64_t first = std::max({seen, log.stores_dropped, count - std::min(count, kMostStores)});
  for (uint64_t i = first; i < count; ++i) {
    const GlobalAccess& store = log.accesses[log.stores[i - log.stores_dropped]];
    if (!common_bytes(store.region, region)) continue;
    Clock clock = store.clock;
    clock[store.toucher.pipe] = store.toucher.epoch;
    news.learn(store.agent, clock);
    if (const Knowledge* heard = agents_[store.agent].heard_by(clock)) news.learn(*heard);
  }
  seen = count;
  return news;
}

void GlobalHistory::check() {
  for (auto& [address, log] : logs_) {
    const bool is_plain_output = log.stores.size() == log.accesses.size() && are_apart(log.stored);
    if (!is_plain_output && (!log.stores.empty() || log.was_unwritten)) check(log);
    may_have_read_unwritten_ |=
        log.was_unwritten && std::ranges::any_of(log.early_loads, [&](const EarlyLoad& load) {
          return !is_poll(load.toucher.pc);
        });
    if (std::exchange(log.has_cached_store, false)) check_cache_lines(log);
    log.stored.clear();
    log.stores_dropped += log.stores.size();
    log.stores.clear();
    log.accesses.clear();
    log.early_loads.clear();
  }
  size_ = 0;
}

// The log is in the order in which the host ran the accesses, which never goes against their order.
void GlobalHistory::check(const Log& log) {
  const DistinctRegions distinct(log.accesses);
  const std::vector<std::vector<uint32_t>> overlaps = memory::find_overlaps(distinct.regions);
  const bool each_is_touched_once = distinct.regions.size() == log.accesses.size();
  std::vector<Latest> latest(distinct.regions.size());
  for (size_t i = 0; i < log.accesses.size(); ++i) {
    const GlobalAccess& access = log.accesses[i];
    const uint32_t region = distinct.index_of[i];
    if (each_is_touched_once && overlaps[region].empty() && is_store(access)) continue;
    if (!is_store(access) && is_poll(access.toucher.pc)) continue;

    bool follows_a_store = false;
    const auto compare_with = [&](const Latest& others) {
      follows_a_store |= !others.stores.empty();
      for (const GlobalAccess* store : others.stores) compare(log, *store, access);
      if (!is_store(access)) return;
      for (const GlobalAccess* load : others.loads) compare(log, *load, access);
    };
    Latest& own = latest[region];
    compare_with(own);
    for (const uint32_t other : overlaps[region]) compare_with(latest[other]);
    may_have_read_unwritten_ |= log.was_unwritten && !is_store(access) && !follows_a_store;

    if (access.toucher.kind == isa::AccessKind::Write) own.loads.clear();
    std::vector<const GlobalAccess*>& alike = is_store(access) ? own.stores : own.loads;
    std::erase_if(alike, [&](const GlobalAccess* earlier) {
      return access.toucher.kind == isa::AccessKind::Write ||
             (earlier->agent == access.agent && earlier->toucher.pipe == access.toucher.pipe &&
              earlier->toucher.interlocks == access.toucher.interlocks);
    });
    alike.push_back(&access);
  }
}

// A data cache writes whole lines back, so two blocks that store to one lose each other's bytes.
void GlobalHistory::check_cache_lines(const Log& log) {
  std::unordered_map<uint64_t, const GlobalAccess*> last_stores;  // by line
  for (const GlobalAccess& store : log.accesses) {
    if (store.cache_line_bytes == 0) continue;
    const uint64_t line = store.region.base / store.cache_line_bytes * store.cache_line_bytes;
    const GlobalAccess* earlier = std::exchange(last_stores[line], &store);
    if (earlier == nullptr || is_before(*earlier, store) ||
        common_bytes(earlier->region, store.region))
      continue;
    const uint64_t end =
        std::min(line + store.cache_line_bytes, log.tensor->address + log.tensor->bytes);
    Race race = race_of(log, *earlier, store, {line, end});
    race.is_of_cache_line = true;
    report_race(race, task_);
  }
}

bool GlobalHistory::is_before(const GlobalAccess& earlier, const GlobalAccess& later) const {
  const Toucher& first = earlier.toucher;
  if (earlier.agent == later.agent) {
    // The scalar unit does one thing at a time, and has a load's value before it goes on.
    const bool in_program_order =
        first.pipe == Pipe::S && (later.toucher.pipe == Pipe::S || !is_store(earlier));
    return in_program_order || later.clock[first.pipe] >= first.epoch;
  }
  const Knowledge* heard = agents_[later.agent].heard_by(later.clock);
  const Clock* known = heard ? heard->of(earlier.agent) : nullptr;
  return known != nullptr && (*known)[first.pipe] >= first.epoch;
}

void GlobalHistory::compare(const Log& log, const GlobalAccess& earlier,
                            const GlobalAccess& later) {
  if (!conflict(earlier.toucher, later.toucher) || is_before(earlier, later)) return;
  report_race(race_of(log, earlier, later, common_bytes(earlier.region, later.region).value()),
              task_);
}

Race GlobalHistory::race_of(const Log& log, const GlobalAccess& earlier, const GlobalAccess& later,
                            ByteRange bytes) const {
  const uint64_t address = log.tensor->address;
  return {.earlier = {earlier.toucher, &agents_[earlier.agent]},
          .later = {later.toucher, &agents_[later.agent]},
          .space = Space::GM,
          .bytes = {bytes.first - address, bytes.end - address},
          .tensor = log.tensor->name,
          .cycle = later.cycle};
}

}  // namespace aicsim::sim
