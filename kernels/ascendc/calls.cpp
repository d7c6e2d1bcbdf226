// The calls that a block does as they stand, and those that set the mask.
#include "kernels/ascendc/include/ascend_c/calls.h"

#include <algorithm>
#include <cstring>

#include "kernels/ascendc/block.h"

namespace aicsim::ascendc {
namespace {

constexpr uint64_t kAllLanes = ~uint64_t{0};

constexpr uint64_t lowest_bits(uint64_t count) {
  return count >= 64 ? kAllLanes : (uint64_t{1} << count) - 1;
}

Pools& pools() { return Block::current().pools(); }

}  // namespace

void issue(Site site, Mnemonic mnemonic, Operands operands) {
  Block::current().issue(site, mnemonic, operands);
}

uint64_t ask(Site site, Mnemonic mnemonic, Operands operands) {
  Block& block = Block::current();
  return block.require(site, block.ask(site, mnemonic, operands));
}

void set_mask(Site site, const Lanes& lanes) {
  Block& block = Block::current();
  if (lanes.form == Lanes::Form::Current || !block.has(Unit::V)) return;
  if (lanes.form == Lanes::Form::Leading && !block.counts_elements()) {
    block.set_mask(site, lowest_bits(lanes.low - std::min<uint64_t>(lanes.low, 64)),
                   lowest_bits(lanes.low));
  } else {
    block.set_mask(site, lanes.high, lanes.low);
  }
}

MaskState mask_state() {
  const Block& block = Block::current();
  return {block.counts_elements(), block.control().mask_low, block.control().mask_high};
}

void restore_mask(Site site, const MaskState& state) {
  const MaskState now = mask_state();
  if (now.counts != state.counts) issue(site, state.counts ? "set_mask_count" : "set_mask_norm");
  if (now.low != state.low || now.high != state.high) {
    issue(site, "set_vector_mask", {state.high, state.low});
  }
}

void issue_vector(Site site, Mnemonic mnemonic, const Lanes& lanes, Operands operands) {
  Block& block = Block::current();
  const bool counts = lanes.form == Lanes::Form::Count && block.has(Unit::V);
  if (counts) block.set_mask_mode(site, true);
  set_mask(site, lanes);
  block.issue(site, mnemonic, operands);
  if (counts) {
    block.set_mask_mode(site, false);
    block.reset_mask(site);
  }
}

void reset_core_state(Site site) {
  Block& block = Block::current();
  block.issue(site, "set_atomic_none");
  if (!block.has(Unit::V)) return;
  block.set_mask_mode(site, false);
  block.reset_mask(site);
}

void also_touches(const Local& local, bool writes) { Block::current().also_touches(local, writes); }
void charge(Site site, uint32_t instructions) { Block::current().charge(site, instructions); }
Site latest_site() { return Block::current().last_site(); }
bool has(Memory memory) { return Block::current().has(memory); }

uint32_t capacity_of(Memory memory) {
  return static_cast<uint32_t>(Block::current().buffer(memory).size());
}

uint64_t pointer_to(Memory memory, uint32_t address) {
  Block& block = Block::current();
  if (memory >= Memory::Unbound || !block.has(memory)) return address;
  if (memory == Memory::UB) block.lend_pointer();
  return reinterpret_cast<uintptr_t>(block.buffer(memory).data()) + address;
}

uint32_t address_in(Memory memory, uint64_t pointer) {
  return static_cast<uint32_t>(Block::current().address_in(static_cast<Space>(memory), pointer));
}

void fail(Site site, const char* kind, const char* cause) {
  Block::current().fail(site, kind, cause);
}
void warn(Site site, const char* kind, const char* cause) {
  Block::current().warn(site, kind, cause);
}

uint64_t load(Site site, Type type, Operand address) {
  return Block::current().load(site, type, address);
}
void store(Site site, Type type, Operand address, uint64_t bits) {
  Block::current().store(site, type, address, bits);
}
void* reference(Site site, Type type, Operand address) {
  return Block::current().reference(site, type, address);
}

void load_bytes(Site site, void* to, const volatile void* global, size_t bytes) {
  Block& block = Block::current();
  const auto start = reinterpret_cast<uintptr_t>(global);
  for (size_t done = 0; done < bytes;) {
    size_t size = sizeof(uint64_t);
    while (size > bytes - done || (start + done) % size != 0) size /= 2;
    const Type type = size == 8   ? Type::S64
                      : size == 4 ? Type::U32
                      : size == 2 ? Type::U16
                                  : Type::U8;
    const uint64_t bits =
        block.require(site, block.ask(site, {"ld_gm", type}, {{start + done, Memory::Pointer}}));
    std::memcpy(static_cast<std::byte*>(to) + done, &bits, size);
    done += size;
  }
}

void set_flag(Site site, Event event, int id) {
  Block::current().set_flag(site, event, id, Block::Origin::Written);
}
void wait_flag(Site site, Event event, int id) {
  Block::current().wait_flag(site, event, id, Block::Origin::Written);
}
void barrier(Site site, Unit unit) { Block::current().barrier(site, unit, Block::Origin::Written); }

void wait_for_cores(Site site, int id) {
  Block& block = Block::current();
  block.issue(site, "wait_flag_dev", {id});
  block.catch_up();
}

void signal_cores(Site site, Unit unit, uint64_t message) {
  Block& block = Block::current();
  if (unit != Unit::S && unit != Unit::All && block.has(unit)) {
    block.issue(site, "ffts_cross_core_sync", {unit, message});
    return;
  }
  // The instruction takes none of these, and a pipe that has nothing to do reports as promptly.
  if (unit == Unit::All) block.barrier(site, unit, Block::Origin::Implied);
  block.issue(site, "ffts_cross_core_sync", {Unit::MTE3, message});
}

void clean_cache(Site site, const volatile void* global, bool is_entire) {
  Block& block = Block::current();
  block.issue(site, "dcci", {global, is_entire});
  block.catch_up();
}

int free_event_id(Site site, Event event, bool take) { return pools().free_id(site, event, take); }
void release_event_id(Event event, int id) { pools().release_id(event, id); }

void order(Site site, Event event) {
  Block& block = Block::current();
  const int id = block.pools().free_id(site, event, false);
  block.set_flag(site, event, id, Block::Origin::Implied);
  block.wait_flag(site, event, id, Block::Origin::Implied);
}

Composite::Composite() { Block::current().enter_composite(); }
Composite::~Composite() { Block::running()->leave_composite(); }

Independent::Independent(Site site) {
  Block::current().barrier(site, Unit::V, Block::Origin::Implied);
  Block::current().set_independent(true);
}
Independent::~Independent() { Block::running()->set_independent(false); }

// A TPipe may be part of an object that the host makes.
int open_pipe(Site site) { return Block::running() ? pools().open_pipe(site) : -1; }
void close_pipe(Site site, int pool) {
  if (pool >= 0) pools().close_pipe(site, pool);
}
int open_pool(Site site, int parent, Memory memory, uint64_t bytes, int overlay) {
  return pools().open_pool(site, parent, memory, bytes, overlay);
}
void reset_pool(Site site, int pool) { pools().reset(site, pool); }
Local reserve(Site site, int pool, Memory memory, uint64_t bytes) {
  return pools().reserve(site, pool, memory, bytes);
}
Local unreserved(Memory memory) { return pools().unreserved(memory); }
Local scratch(Site site) { return pools().scratch(site); }

void init_queue(Site site, int pool, Queue& queue, int buffers, uint64_t bytes) {
  pools().init_queue(site, pool, queue, buffers, bytes);
}
Local allocate(Site site, const Queue& queue) { return pools().allocate(site, queue); }
void enqueue(Site site, const Queue& queue, const Local& tensor, Event forward) {
  pools().enqueue(site, queue, tensor, forward);
}
Local dequeue(Site site, const Queue& queue) { return pools().dequeue(site, queue); }
void release(Site site, const Queue& queue, const Local& tensor) {
  pools().release(site, queue, tensor);
}
void await_releases(Site site, const Queue& queue) { pools().await_releases(site, queue); }
QueueCounts counts_of(const Queue& queue) { return pools().counts_of(queue); }
int32_t& user_tag(const Local& tensor) { return pools().user_tag(tensor); }

}  // namespace aicsim::ascendc
