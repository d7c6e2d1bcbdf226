#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "isa/support/arithmetic.h"
#include "kernels/passes/liveness.h"
#include "kernels/passes/passes.h"

namespace aicsim::kernels::passes {
namespace {

// Two buffers that one vector instruction streams through together.
struct Neighbour {
  const ir::Buffer* other = nullptr;
  bool both_are_read = false;
  double weight = 0;
};

class Allocator {
 public:
  Allocator(ir::Kernel& kernel, Space space, const configs::BufferDescription& memory)
      : kernel_(kernel), space_(space), memory_(memory), live_(find_live_ranges(kernel)) {
    for (ir::Buffer& buffer : kernel.buffers) {
      if (buffer.space != space) continue;
      if (buffer.address) {
        given_.push_back(&buffer);
      } else if (live_.contains(buffer.name)) {
        buffers_.push_back(&buffer);
      }
    }
    std::stable_sort(
        buffers_.begin(), buffers_.end(),
        [](const ir::Buffer* a, const ir::Buffer* b) { return a->bytes() > b->bytes(); });
    find_neighbours(kernel.body, 1);
  }

  // Returns the bytes that it used.
  int64_t place_all(bool shares, bool avoids_conflicts) {
    avoids_conflicts = avoids_conflicts && space_ == Space::UB;
    for (ir::Buffer* buffer : buffers_) buffer->address.reset();
    int64_t height = 0;
    for (const ir::Buffer* buffer : given_) {
      height = std::max(height, buffer->address.value() + buffer->bytes());
    }
    for (ir::Buffer* buffer : buffers_) {
      const std::vector<int64_t> free = free_addresses(*buffer, shares);
      int64_t best = free.front();
      double least = std::numeric_limits<double>::infinity();
      for (const int64_t address : free) {
        if (!avoids_conflicts || address + size_of(*buffer) > memory_.bytes) break;
        const double cost = conflict_cost(*buffer, address) + sharing_cost(*buffer, address);
        if (cost < std::exchange(least, std::min(least, cost))) best = address;
      }
      buffer->address = best;
      height = std::max(height, best + size_of(*buffer));
    }
    return height;
  }

 private:
  static int64_t size_of(const ir::Buffer& buffer) {
    const bool is_unpadded = buffer.is_exact && buffer.space == Space::UB;
    return round_up(buffer.bytes(), is_unpadded ? kBlockBytes : granule_of(buffer.space));
  }

  // The addresses from one multiple of this to the next share their banks.
  int64_t segment_bytes() const { return memory_.bytes / memory_.banks_per_group; }

  void find_neighbours(const ir::Block& block, double runs) {
    constexpr double kAssumedTrips = 8;
    for (const ir::Stmt& stmt : block) {
      const auto* call = stmt.as<ir::Call>();
      if (call == nullptr && stmt.as<ir::Independent>() == nullptr) {
        find_neighbours(stmt.body, stmt.as<ir::For>() != nullptr ? runs * kAssumedTrips : runs);
        continue;
      }
      const std::set<ir::BufferUse> uses = ir::uses_of(stmt);
      for (const ir::BufferUse& a : uses) {
        if (ir::is_transfer_pipe(a.pipe)) transferred_.insert(a.buffer);
        for (const ir::BufferUse& b : uses) {
          if (a.pipe != Pipe::V || a.buffer == b.buffer || (a.writes && b.writes)) continue;
          const ir::Buffer& other = kernel_.buffer(b.buffer);
          const int64_t elements = std::min(kernel_.buffer(a.buffer).elements, other.elements);
          neighbours_[a.buffer].push_back(
              {&other, !a.writes && !b.writes, runs * static_cast<double>(elements)});
        }
      }
    }
  }

  // Lowest first: the start of each gap and of each segment, and a repeat past those.
  std::vector<int64_t> free_addresses(const ir::Buffer& buffer, bool shares) const {
    std::vector<std::pair<int64_t, int64_t>> taken;
    std::set<int64_t> starts;
    const int64_t granule = granule_of(space_);
    for (const ir::Buffer* other : given_) {
      taken.emplace_back(other->address.value(), other->address.value() + other->bytes());
      starts.insert(round_up(taken.back().second, granule));
    }
    for (int segment = 0; segment < memory_.banks_per_group; ++segment) {
      starts.insert(round_up(segment * segment_bytes(), granule));
    }
    for (const ir::Buffer* other : buffers_) {
      if (!other->address) continue;
      starts.insert(*other->address + size_of(*other));
      if (!shares || live_.at(other->name).overlaps(live_.at(buffer.name))) {
        taken.emplace_back(*other->address, *other->address + size_of(*other));
      }
    }
    std::vector<int64_t> free;
    for (const int64_t start : starts) {
      for (const int64_t address : {start, start + granule}) {
        const auto collides = [&](const auto& span) {
          return address < span.second && span.first < address + size_of(buffer);
        };
        if (std::none_of(taken.begin(), taken.end(), collides)) free.push_back(address);
      }
    }
    std::sort(free.begin(), free.end());
    return free;
  }

  // Sharing an address with a transfer makes one pipe wait for another, which a small buffer does
  // not save enough room to be worth.
  double sharing_cost(const ir::Buffer& buffer, int64_t address) const {
    constexpr int64_t kSmallShare = 16;
    constexpr double kWaitInElements = 1 << 14;
    if (size_of(buffer) > memory_.bytes / kSmallShare) return 0;
    const auto shares = [&](const ir::Buffer* other) {
      return other->address && address < *other->address + size_of(*other) &&
             *other->address < address + size_of(buffer) &&
             (transferred_.contains(other->name) || transferred_.contains(buffer.name));
    };
    return std::any_of(buffers_.begin(), buffers_.end(), shares) ? kWaitInElements : 0;
  }

  // Two reads collide in a bank group. A write trails its reads by a repeat, and collides with them
  // only in the same bank.
  double conflict_cost(const ir::Buffer& buffer, int64_t address) const {
    const auto found = neighbours_.find(buffer.name);
    if (found == neighbours_.end()) return 0;
    const int64_t bank_row = memory_.bank_groups * kBlockBytes;
    double cost = 0;
    for (const auto& [other, both_are_read, weight] : found->second) {
      if (!other->address) continue;
      const bool in_step = (address - *other->address) % bank_row == 0;
      if (both_are_read && in_step) cost += weight;
      if (!both_are_read && !in_step) cost += weight * share_in_same_banks(buffer, address, *other);
    }
    return cost;
  }

  // Sampled at a few points along the two buffers.
  double share_in_same_banks(const ir::Buffer& buffer, int64_t address,
                             const ir::Buffer& other) const {
    constexpr int64_t kSamples = 8;
    int same = 0;
    for (int64_t sample = 0; sample < kSamples; ++sample) {
      const auto segment = [&](const ir::Buffer& of, int64_t base) {
        const int64_t along = of.elements * bytes_of(of.dtype) * sample / kSamples;
        return (base + sample % of.slots * of.slot_stride + along) / segment_bytes();
      };
      if (segment(buffer, address) == segment(other, other.address.value())) ++same;
    }
    return same / static_cast<double>(kSamples);
  }

  const ir::Kernel& kernel_;
  Space space_;
  const configs::BufferDescription& memory_;
  std::map<std::string, LiveRange> live_;
  std::vector<ir::Buffer*> buffers_;      // largest first
  std::vector<const ir::Buffer*> given_;  // that came with an address
  std::map<std::string, std::vector<Neighbour>> neighbours_;
  std::set<std::string> transferred_;
};

// A schedule that writes its copies out calls them NAME, NAME.2, NAME.3 and so on.
bool is_even_copy(const std::string& name) {
  const size_t dot = name.find_last_not_of("0123456789");
  return dot != std::string::npos && dot + 1 < name.size() && name[dot] == '.' &&
         (name.back() - '0') % 2 == 0;
}

// Puts a buffer's copies in the two banks of L1 by turns, as a bank that is being loaded cannot be
// read. Returns false, having placed none, if they do not fit that way.
bool place_in_l1_banks(ir::Kernel& kernel, const configs::BufferDescription& l1) {
  const int64_t bank = l1.bytes / 2;
  if (l1.write_stall == 0 || l1.banks_per_group != 2 || bank % kFractalBytes != 0) return false;
  const auto spans_both = [&](const ir::Buffer* buffer) {
    return buffer->slots == 2 && buffer->slot_stride == bank;
  };
  std::vector<ir::Buffer*> buffers;
  for (ir::Buffer& buffer : kernel.buffers) {
    if (buffer.space != Space::L1) continue;
    if (buffer.address) return false;
    buffers.push_back(&buffer);
  }
  std::stable_partition(buffers.begin(), buffers.end(), spans_both);

  std::array<int64_t, 2> used{};
  std::vector<int64_t> addresses;
  for (const ir::Buffer* buffer : buffers) {
    const int64_t size =
        round_up(spans_both(buffer) ? buffer->elements * bytes_of(buffer->dtype) : buffer->bytes(),
                 granule_of(Space::L1));
    int64_t side = !spans_both(buffer) && is_even_copy(buffer->name) ? 1 : 0;
    if (used[side] + size > bank) side = 1 - side;
    if (used[side] + size > bank) return false;
    addresses.push_back(side * bank + used[side]);
    used[side] += size;
    if (spans_both(buffer)) used[1] = used[0];
  }
  for (size_t i = 0; i < buffers.size(); ++i) buffers[i]->address = addresses[i];
  return true;
}

}  // namespace

BufferOverflow::BufferOverflow(Space space, int64_t needed, int64_t available)
    : InputError(fmt::format("the kernel overflows {}: it needs {} bytes, and {} are available",
                             space == Space::UB ? "the unified buffer (UB)" : name_of(space),
                             needed, available)),
      needed_(needed),
      available_(available) {}

int64_t granule_of(Space space) {
  switch (space) {
    case Space::UB:  // some instructions ignore the mask and touch whole repeats
      return kRepeatBytes;
    case Space::L0C:
      return kResultFractalBytes;
    case Space::BT:
      return 2 * kBlockBytes;
    case Space::FB:
      return 4 * kBlockBytes;
    default:
      return kFractalBytes;
  }
}

void allocate_memory(ir::Kernel& kernel, const configs::CoreKind& core) {
  std::set<Space> spaces;
  for (const ir::Buffer& buffer : kernel.buffers) spaces.insert(buffer.space);
  spaces.erase(Space::GM);
  for (const Space space : spaces) {
    const configs::BufferDescription& memory = core.buffers[index_of(space)];
    if (space == Space::L1 && place_in_l1_banks(kernel, memory)) continue;
    Allocator allocator(kernel, space, memory);
    // A shared address makes pipes wait for each other. The scheduler sizes its tiles to fill UB,
    // but elsewhere there may be room to do without.
    const bool tries_apart =
        space != Space::UB ||
        std::any_of(kernel.buffers.begin(), kernel.buffers.end(),
                    [](const ir::Buffer& buffer) { return buffer.scope.has_value(); });
    if (tries_apart && allocator.place_all(false, true) <= memory.bytes) continue;
    if (allocator.place_all(true, true) <= memory.bytes) continue;
    const int64_t needed = allocator.place_all(true, false);
    if (needed > memory.bytes) throw BufferOverflow(space, needed, memory.bytes);
  }
}

}  // namespace aicsim::kernels::passes
