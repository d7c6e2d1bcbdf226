#include <gmock/gmock.h>

#include <deque>
#include <list>
#include <random>

#include "isa/support/input_error.h"
#include "memory/global_memory.h"
#include "memory/hbm.h"
#include "memory/l2.h"
#include "memory/ring.h"
#include "sim/private_kernel.h"

namespace aicsim::memory {
namespace {

TEST(BandwidthTest, KeepsFractionsOfACycle) {
  Bandwidth bandwidth;
  EXPECT_EQ(bandwidth.reserve(10, to_fine(1.25)), 12);
  EXPECT_EQ(bandwidth.reserve(10, to_fine(1.25)), 13);
  EXPECT_EQ(bandwidth.reserve(11, to_fine(0.5)), 13);
  EXPECT_EQ(bandwidth.reserve(20, to_fine(1)), 21);
}

TEST(RingTest, AgreesWithADeque) {
  std::mt19937 random(2);
  Ring<int> ring;
  std::deque<int> expected;
  for (int i = 0; i < 2000; ++i) {
    if (expected.empty() || random() % 5 < 3) {
      ring.push(i);
      expected.push_back(i);
    } else {
      ASSERT_EQ(ring.front(), expected.front());
      ring.pop();
      expected.pop_front();
    }
  }
  EXPECT_EQ(ring.size(), expected.size());
}

TEST(L2TagsTest, OneSetAgreesWithAListInOrderOfUse) {
  for (const int ways : {1, 3, 16}) {
    L2Tags tags({.bytes = 512 * ways, .line_bytes = 512, .ways = ways});
    std::list<std::pair<uint64_t, bool>> lines;
    std::mt19937 random(3);
    for (int i = 0; i < 3000; ++i) {
      const uint64_t line = random() % static_cast<uint64_t>(2 * ways);
      const bool write = random() % 3 == 0;
      const auto held = std::ranges::find(lines, line, &std::pair<uint64_t, bool>::first);
      const bool hit = held != lines.end();
      const bool dirty = write || (hit && held->second);
      if (hit) lines.erase(held);
      if (random() % 10 == 0) {
        tags.invalidate(line, 1);
        continue;
      }
      lines.emplace_front(line, dirty);
      const bool full = std::ssize(lines) > ways;
      const L2Tags::Outcome outcome = tags.touch(line, 1, write);
      ASSERT_EQ(outcome.misses, hit ? 0 : 1);
      ASSERT_EQ(outcome.write_backs, full && lines.back().second ? 1 : 0);
      if (full) lines.pop_back();
    }
  }
}

TEST(L2TagsTest, AStrideThatDividesTheSetsDoesNotCrowdThem) {
  L2Tags tags({.bytes = 512 * 16 * 960, .line_bytes = 512, .ways = 16});
  const auto misses_on_a_quarter_of_the_columns = [&] {
    uint64_t misses = 0;
    for (uint64_t row = 0; row < 640; ++row) misses += tags.touch(row * 48, 12, false).misses;
    return misses;
  };
  EXPECT_EQ(misses_on_a_quarter_of_the_columns(), 640 * 12);
  EXPECT_EQ(misses_on_a_quarter_of_the_columns(), 0);
}

TEST(L2TagsTest, RowsTouchedTogetherAreAsRowsTouchedOneByOne) {
  const configs::L2Description small{.bytes = 512 * 4 * 24, .line_bytes = 512, .ways = 4};
  L2Tags together(small);
  L2Tags apart(small);
  std::mt19937 random(5);
  for (int i = 0; i < 500; ++i) {
    const L2Tags::Lines lines{random() % 100, 1 + random() % 4, 1 + random() % 8, random() % 30};
    uint64_t misses = 0;
    for (uint64_t row = 0; row < lines.rows; ++row) {
      for (uint64_t line = 0; line < lines.count; ++line) {
        misses += apart.touch(lines.first + row * lines.stride + line, 1, false).misses;
      }
    }
    ASSERT_EQ(together.touch(lines, false).misses, misses);
  }
}

TEST(GlobalMemoryTest, AllocationsAreAlignedApartAndReused) {
  GlobalMemory memory(10'000);
  const uint64_t first = memory.allocate(1000, "a");
  const uint64_t second = memory.allocate(0, "b");
  const uint64_t third = memory.allocate(9000, "c");
  EXPECT_EQ((first | second | third) % 512, 0);
  EXPECT_GT(second, first + 1000 + 65536);
  EXPECT_EQ(memory.find_below(second - 1)->name, "a");
  EXPECT_EQ(memory.find_near(second - 1)->name, "b");
  EXPECT_THROW(memory.allocate(1, "d"), InputError);
  EXPECT_THROW(memory.allocate(~uint64_t{0}, "d"), InputError);
  EXPECT_THROW(memory.release(first + 1), std::invalid_argument);

  memory.at(first).storage.data()[5] = std::byte{1};
  memory.release(first);
  EXPECT_EQ(memory.allocate(600, "e"), first);
  EXPECT_EQ(memory.at(first).storage.data()[5], std::byte{0});
}

TEST(ClockTest, ACycleComesBackFromSystemCTimeUnchanged) {
  const sim::PrivateKernel kernel;
  const sim::PrivateKernel::Scope scope(kernel);
  std::mt19937_64 random(4);
  for (const double mhz : {10.0, 976.5625, 1000.0, 1850.0, 100000.0}) {
    const Clock clock(mhz);
    for (int i = 0; i < 2000; ++i) {
      const Cycle cycle = (random() % clock.last_cycle()) >> (i % 60);
      ASSERT_EQ(clock.cycle_after(clock.delay_to(cycle)), cycle) << mhz;
    }
  }
  EXPECT_NEAR(Clock(1850).delay_to(1'850'000'000).to_seconds(), 1, 1e-11);
}

struct PlainInitiator : sc_core::sc_module, BlockingInitiator {
  explicit PlainInitiator(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.bind(static_cast<BlockingInitiator&>(*this));
  }
  tlm::tlm_initiator_socket<> socket;
};

TEST(Sockets, AnOrdinaryTransactionMovesDataAndTakesTime) {
  const sim::PrivateKernel kernel;
  const sim::PrivateKernel::Scope scope(kernel);
  const Clock clock(1000);
  GlobalMemory contents(4096);
  traces::MemoryCounters counters;
  Hbm hbm("hbm", {.bytes = 4096, .bytes_per_cycle = 32, .latency = 200}, clock, contents);
  L2 l2("l2", {4096, 512, 128, 100, 50, 2, 128}, 4096, clock, counters);
  PlainInitiator host("host");
  host.socket.bind(l2.cores);
  l2.memory.bind(hbm.socket);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);

  const uint64_t address = contents.allocate(64, "x");
  contents.at(address).storage.data()[8] = std::byte{42};
  unsigned char byte = 0;
  tlm::tlm_generic_payload payload;
  payload.set_read();
  payload.set_address(address + 8);
  payload.set_data_ptr(&byte);
  payload.set_data_length(1);
  sc_core::sc_time delay;
  host.socket->b_transport(payload, delay);
  EXPECT_TRUE(payload.is_response_ok());
  EXPECT_EQ(byte, 42);
  EXPECT_EQ(delay, sc_core::sc_time(16 + 200 + 100, sc_core::SC_NS));

  payload.set_address(address + 4096);
  host.socket->b_transport(payload, delay);
  EXPECT_EQ(payload.get_response_status(), tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

}  // namespace
}  // namespace aicsim::memory
