#include "memory/data_cache.h"

#include <algorithm>
#include <cstring>

namespace aicsim::memory {

DataCache::DataCache(const configs::DataCacheDescription& description, Port& port)
    : port_(port),
      line_bytes_(static_cast<uint64_t>(description.line_bytes)),
      ways_(static_cast<size_t>(description.ways)),
      sets_(static_cast<size_t>(description.bytes / description.line_bytes) / ways_),
      latency_(description.latency) {}

void DataCache::reset(bool with_values) {
  with_values_ = with_values;
  lines_.clear();
}

size_t DataCache::find(uint64_t address) const {
  if (lines_.empty()) return 0;
  const size_t first = first_way(address);
  for (size_t index = first; index < first + ways_; ++index) {
    if (lines_[index].address == (address & ~(line_bytes_ - 1))) return index;
  }
  return lines_.size();
}

bool DataCache::holds(uint64_t address) const { return find(address) < lines_.size(); }

DataCache::Found DataCache::access(uint64_t address, bool write, Cycle now) {
  lines_.resize(sets_ * ways_);
  bytes_.resize(sets_ * ways_ * line_bytes_);
  const uint64_t offset = address & (line_bytes_ - 1);
  size_t index = find(address);
  Cycle filled = now;
  if (index == lines_.size()) {
    const Line* set = &lines_[first_way(address)];
    index = static_cast<size_t>(std::ranges::min_element(set, set + ways_, {}, &Line::last_use) -
                                lines_.data());
    evict(index, now);  // the fill does not wait for it
    lines_[index].address = address - offset;
    filled = port_.transact({.runs = {address - offset, line_bytes_}}, now);
    if (with_values_) {
      std::memcpy(&bytes_[index * line_bytes_], port_.bytes_at(address - offset), line_bytes_);
    }
  }
  lines_[index].last_use = ++uses_;
  lines_[index].dirty |= write;
  return {&bytes_[index * line_bytes_ + offset], filled + latency_};
}

Cycle DataCache::evict(size_t index, Cycle now) {
  const Line line = lines_[index];
  lines_[index] = {};
  if (!line.dirty) return now;
  if (with_values_) {
    std::memcpy(port_.bytes_at(line.address), &bytes_[index * line_bytes_], line_bytes_);
  }
  return port_.transact({.kind = isa::AccessKind::Write, .runs = {line.address, line_bytes_}}, now);
}

Cycle DataCache::clean(uint64_t address, Cycle now) {
  const size_t index = find(address);
  return index < lines_.size() ? evict(index, now) : now;
}

Cycle DataCache::clean_all(Cycle now) {
  Cycle done = now;
  for (size_t index = 0; index < lines_.size(); ++index) done = std::max(done, evict(index, now));
  lines_.clear();
  return done;
}

}  // namespace aicsim::memory
