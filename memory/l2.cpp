#include "memory/l2.h"

#include <algorithm>
#include <bit>

#include "memory/global_memory.h"

namespace aicsim::memory {

using isa::AccessKind;

L2::L2(const sc_core::sc_module_name& name, const configs::L2Description& description,
       int64_t hbm_page_bytes, const Clock& clock, traces::MemoryCounters& counters)
    : sc_module(name),
      cores("cores"),
      memory("memory"),
      description_(description),
      line_bits_(std::countr_zero(static_cast<uint64_t>(description.line_bytes))),
      page_bits_(std::countr_zero(static_cast<uint64_t>(hbm_page_bytes))),
      byte_time_(to_fine(1 / description.bytes_per_cycle)),
      clock_(clock),
      counters_(counters),
      tags_(description) {
  cores.bind(static_cast<BlockingTarget&>(*this));
  memory.bind(static_cast<BlockingInitiator&>(*this));
}

void L2::invalidate(uint64_t address, uint64_t bytes) {
  if (bytes == 0) return;
  const uint64_t first = address >> line_bits_;
  tags_.invalidate(first, ((address + bytes - 1) >> line_bits_) - first + 1);
}

void L2::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  if (const auto* chunk = payload.get_extension<ChunkExtension>()) {
    delay = clock_.delay_to(serve(chunk->request, delay));
  } else if (transport_dbg(payload) > 0) {
    const Request plain{.kind = payload.is_write() ? AccessKind::Write : AccessKind::Read,
                        .runs = {payload.get_address(), payload.get_data_length()}};
    delay = clock_.delay_to(serve(plain, delay));
  } else {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return;
  }
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

bool L2::get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& region) {
  return memory->get_direct_mem_ptr(payload, region);
}

unsigned L2::transport_dbg(tlm::tlm_generic_payload& payload) {
  return memory->transport_dbg(payload);
}

// The core's port, L2 and HBM work on a chunk at the same time, so the slowest sets its end.
Cycle L2::serve(const Request& request, const sc_core::sc_time& delay) {
  const Runs& runs = request.runs;
  Work work;
  if (runs.stride == runs.bytes) {
    add_runs(request.kind, {runs.address, runs.bytes * runs.count}, work);
  } else if (request.kind == AccessKind::Read &&
             (runs.stride >> line_bits_ << line_bits_) == runs.stride) {
    add_runs(request.kind, runs, work);
  } else {
    for (uint32_t run = 0; run < runs.count; ++run) {
      add_runs(request.kind, {runs.address + run * runs.stride, runs.bytes}, work);
    }
  }
  const bool read = request.kind == AccessKind::Read;
  (read ? counters_.l2_read_hits : counters_.l2_write_hits) += work.lines - work.misses;
  (read ? counters_.l2_read_misses : counters_.l2_write_misses) += work.misses;
  counters_.hbm_read_bytes += work.reads.bytes;
  counters_.hbm_write_bytes += work.writes.bytes;

  const Cycle now = clock_.cycle_after(delay);
  const Cycle issued = now + request.issue_cycles;
  Cycle done = std::max(issued, bandwidth_.reserve(now, work.sector_bytes * byte_time_));
  Cycle& served = recent_.served_at(runs.address);
  if (served > now && description_.same_line_cycles > 0) {
    // It takes its turn after the request before it, which may be waiting for HBM.
    done = std::max(done, served + description_.same_line_cycles);
    work.reads.repeated = work.writes.repeated = (runs.address & kBypassL2) != 0;
  }
  if (work.writes.requests > 0) {
    done = std::max(done, ask_memory(tlm::TLM_WRITE_COMMAND, request, work.writes, delay));
  }
  if (work.reads.requests > 0) {
    work.reads.pages = std::min(work.reads.requests, pages_of(runs));
    done = std::max(done, ask_memory(tlm::TLM_READ_COMMAND, request, work.reads, delay));
  }
  served = done;
  return done + (read ? description_.latency : description_.write_latency);
}

void L2::add_runs(AccessKind kind, const Runs& runs, Work& work) {
  const uint64_t address = runs.address;
  const uint64_t end = address + runs.bytes;
  const uint64_t first = address >> line_bits_;
  const uint64_t lines = ((end - 1) >> line_bits_) - first + 1;
  const auto sector_mask = static_cast<uint64_t>(description_.sector_bytes - 1);
  const uint64_t sector_bytes =
      runs.count * (((end + sector_mask) & ~sector_mask) - (address & ~sector_mask));
  work.lines += runs.count * lines;
  work.sector_bytes += sector_bytes;

  if ((address & kBypassL2) != 0) {
    const auto pass = [&](Traffic& traffic) {
      traffic.requests += runs.count * lines;
      traffic.bytes += sector_bytes;
    };
    work.misses += runs.count * lines;
    if (kind != AccessKind::Write) pass(work.reads);
    if (kind != AccessKind::Read) pass(work.writes);
  } else if (kind != AccessKind::Write) {
    add_lines({first, lines, runs.count, runs.stride >> line_bits_}, kind == AccessKind::Atomic,
              true, work);
  } else {
    // Only a line that is written in part needs its old bytes.
    const auto line_mask = static_cast<uint64_t>(description_.line_bytes - 1);
    const uint64_t head = (address & line_mask) != 0 ? 1 : 0;
    const uint64_t tail = (end & line_mask) != 0 && lines > head ? 1 : 0;
    add_lines({first, head}, true, true, work);
    add_lines({first + head, lines - head - tail}, true, false, work);
    add_lines({first + lines - tail, tail}, true, true, work);
  }
}

void L2::add_lines(const L2Tags::Lines& lines, bool write, bool fetch, Work& work) {
  if (lines.count == 0) return;
  const L2Tags::Outcome outcome = tags_.touch(lines, write);
  work.misses += outcome.misses;
  work.writes.requests += outcome.write_backs;
  work.writes.bytes += outcome.write_backs << line_bits_;
  if (fetch) {
    work.reads.requests += outcome.misses;
    work.reads.bytes += outcome.misses << line_bits_;
  }
}

// As if each run, or else the whole chunk, began on a page.
uint64_t L2::pages_of(const Runs& runs) const {
  const auto pages_in = [&](uint64_t bytes) { return ((bytes - 1) >> page_bits_) + 1; };
  return std::min(runs.count * pages_in(runs.bytes),
                  pages_in((runs.count - 1) * runs.stride + runs.bytes));
}

Cycle L2::ask_memory(tlm::tlm_command command, const Request& cause, Traffic traffic,
                     sc_core::sc_time delay) {
  lines_.extension.requests = traffic.requests;
  lines_.extension.pages = traffic.pages;
  lines_.extension.repeated = traffic.repeated;
  lines_.extension.issue_cycles = cause.issue_cycles;
  // A write is merged into its line when that arrives, and does not wait for it.
  lines_.extension.posted = command == tlm::TLM_WRITE_COMMAND || cause.kind != AccessKind::Read;
  lines_.payload.set_command(command);
  lines_.payload.set_address(cause.runs.address & ~kBypassL2);
  lines_.payload.set_data_length(static_cast<unsigned>(traffic.bytes));
  memory->b_transport(lines_.payload, delay);
  return clock_.cycle_after(delay);
}

}  // namespace aicsim::memory
