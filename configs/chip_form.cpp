// The keys of a chip file. Their limits are far from any real chip, and keep the simulator's
// arithmetic and memory in bounds whatever a file says.
#include <fmt/format.h>

#include <algorithm>

#include "configs/chip.h"
#include "configs/form.h"
#include "isa/opcode.h"

namespace aicsim::configs {
namespace {

constexpr double kMebibyte = 1 << 20;
constexpr double kLongestLine = 4096;
constexpr double kMostCoresOfAKind = 1024;
constexpr const char* kOptional = Key::kOptional;

Form cycles_from(double least) { return Form::whole(least, 1'000'000); }
Form width_form() { return Form::real(0.01, 1e6); }
Form step_time_form() { return Form::real(0.01, 1000); }
Form bandwidth_form() { return Form::real(1, 1e6); }
Form microseconds_form() { return Form::real(0, 1e6); }
Form overhead_form() { return Form::whole(0, kLongestLine); }

Form buffer_form() {
  return Form::map({
      {"bytes", Form::whole(1, 64 * kMebibyte, kBlockBytes), "Its size"},
      {"bank_groups", Form::power_of_two(1, 64),
       "Consecutive blocks go to consecutive groups. With 1 there are no conflicts", "1"},
      {"banks_per_group", Form::whole(1, 64), "A group's banks split the addresses evenly", "1"},
      {"read_stall write_stall", Form::real(0, 1),
       "Of L1: what a move and a load in one bank each lose, as a share of the move's time", "0"},
  });
}

Form port_form(const Key& depth) {
  const Form request =
      Form::map({{"bytes", Form::power_of_two(kBlockBytes, kLongestLine),
                  "A burst is cut at multiples of this"},
                 {"cycles", Form::real(0, 1000), "The port's time for each piece"}})
          .titled("request");
  return Form::map({
      depth,
      {"bytes_per_cycle", width_form(), "The width of its port to global memory"},
      {"instruction_cycles", cycles_from(0), "The port's time for each instruction"},
      {"request", request, "How it cuts a burst up"},
      {"unaligned_request", request,
       "The same for a burst whose GM address is no multiple of 32, in a transfer of several"},
      {"unaligned_burst_cycles", Form::real(0, 1000),
       "Added for each burst at such an address, even a transfer's only one", "0"},
      {"chunk_bytes", Form::whole(1, kMebibyte),
       "The most that one transaction carries: a multiple of `request.bytes`"},
      {"bytes_in_flight", Form::whole(1, 16 * kMebibyte),
       "The bound on requests that have been sent and are not complete. One chunk may always go"},
  });
}

Form pipes_form() {
  const Key depth{"queue_depth", Form::whole(1, 4096), "The instructions that may wait for it"};
  const Form port = port_form(depth).titled("transfer pipe");
  return Form::map({
      {"V M", Form::map({depth}), "The pipes of the vector unit and of the cube", kOptional},
      {"MTE1", port, "Moves data out of L1. It never reaches GM, so `queue_depth` alone will do",
       kOptional},
      {"MTE2 MTE3 FIX", port, "The pipes that load from GM, store to it, and empty L0C", kOptional},
  });
}

Form scalar_unit_form() {
  return Form::map({
      {"alu multiply divide floating taken_branch", cycles_from(1),
       "The cycles of those scalar instructions"},
      {"dispatch", cycles_from(1), "To queue an instruction, or to set or test a flag"},
      {"control", cycles_from(1), "To read or write a special register"},
      {"buffer_load buffer_store", cycles_from(1), "Scalar access to UB"},
  });
}

Form data_cache_form() {
  return Form::map({
      {"bytes", Form::whole(1, kMebibyte), "Its size: a whole number of sets"},
      {"line_bytes", Form::power_of_two(8, 512), "The size of a line"},
      {"ways", Form::whole(1, 64), "The lines in a set"},
      {"latency", cycles_from(1), "Of a hit"},
  });
}

Form vector_unit_form() {
  const Form timing =
      Form::map(
          {
              {"repeat_cycles", step_time_form(), "For each repeat, without bank conflicts", "1"},
              {"repeat_cycles_b16", step_time_form(),
               "The same when the sources have 16 bits or fewer; by default `repeat_cycles`",
               kOptional},
              {"fixed_cycles", cycles_from(0), "Added to the repeats' time", "0"},
              {"partial_block_cycles", cycles_from(0),
               "Added as well when what it writes ends inside a block of 32 bytes", "0"},
              {"min_cycles", cycles_from(1),
               "The least time for which an instruction holds the pipe", "1"},
              {"latency", cycles_from(0), "From then to its result", "0"},
          })
          .titled("vector timing");
  std::vector<std::string_view> families;
  for (const isa::Opcode& opcode : isa::all_opcodes()) {
    if (opcode.action == isa::Action::Vector && std::ranges::count(families, opcode.family) == 0) {
      families.emplace_back(opcode.family);
    }
  }
  return Form::map({
      {"write_delay", Form::whole(1, 256), "From a repeat's last read of UB to its write"},
      {"default", timing, "Times every instruction"},
      {"families",
       Form::map({{fmt::to_string(fmt::join(families, " ")), timing,
                   "The figures in which this row of the instruction table differs from `default`",
                   kOptional}}),
       "Timings by instruction", kOptional},
  });
}

Form cube_form() {
  const Form steps = Form::map({
      {"float16 bfloat16 float32 int8 int4", step_time_form(),
       "The cycles of a step in this type. The cube lacks a type that is left out", kOptional},
      {"hf32", step_time_form(), "The same for float32 in that mode", kOptional},
  });
  const Form img2col = Form::map({
      {"stride_cycles", cycles_from(0), "For each step of the horizontal stride past 1"},
      {"widest_stride", Form::whole(1, 64),
       "A wider stride, or one that is no power of two, costs `most_cycles`"},
      {"row_cycles", cycles_from(0), "For each output row, if the fractal spans several"},
      {"most_cycles", cycles_from(0), "The most that those add"},
  });
  return Form::map({
      {"step_cycles", steps, "A step multiplies a fractal of A, 16 rows of 32 bytes, by one of B"},
      {"instruction_cycles", cycles_from(0), "Added to the steps of each `mad`"},
      {"latency", cycles_from(0), "From its last step to its result"},
      {"unit_flag_latency", cycles_from(0),
       "From filling or emptying a unit of L0C to the other side's seeing it", "0"},
      {"img2col", img2col, "What each fractal of such a load costs beyond its bytes", kOptional},
  });
}

Form paths_form() {
  const Form path =
      Form::map({
                    {"bytes_per_cycle", width_form(),
                     "Its width, in the bytes that arrive; out of L0C, in those that leave"},
                    {"instruction_cycles", cycles_from(0), "Added for each instruction", "0"},
                    {"burst_cycles", Form::real(0, 1000), "Added for each burst", "0"},
                    {"latency", cycles_from(0), "From the last byte to completion", "0"},
                })
          .titled("path");
  std::string pairs;
  for (const std::string_view from : kSpaceNames) {
    for (const std::string_view to : kSpaceNames) {
      if (from != to) pairs += fmt::format("{}_to_{} ", from, to);
    }
  }
  return Form::map({
      {pairs, path,
       "Joins two of the core's buffers. With `GM` at one end it comes on top of the pipe's own "
       "figures",
       kOptional},
      {"ND_to_NZ", path, "Takes the place of `GM_to_L1` in a load that converts", kOptional},
  });
}

Form flags_form() {
  const Form pipe = Form::choice({kPipeNames.begin(), kPipeNames.begin() + kPipeCount});
  return Form::map({
      {"ids", Form::whole(1, 8), "The flags of each ordered pair of pipes"},
      {"latency", cycles_from(0), "From setting a flag to the waiter's going on"},
      {"between", Form::list(Form::list(pipe)),
       "Lists of pipes. Any two in one list have flags, in both directions"},
  });
}

Form cross_core_form() {
  return Form::map({
      {"ids", Form::whole(0, 16), "How many there are"},
      {"max_count", Form::whole(1, 65535), "The most that one counts up to"},
      {"group_size", Form::whole(1, kMostCoresOfAKind),
       "The cores of this kind that share a mixed block, and that mode 1 joins"},
      {"latency", cycles_from(1), "From the last signal to the release"},
  });
}

Form core_kind_form() {
  const std::string buffers =  // all but GM
      fmt::to_string(fmt::join(kSpaceNames.begin() + 1, kSpaceNames.end(), " "));
  return Form::map({
      {"count", Form::whole(1, kMostCoresOfAKind), "The cores of this kind"},
      {"buffers",
       Form::map({{buffers, buffer_form().titled("buffer"), "One of its buffers", kOptional}}),
       "Its buffers"},
      {"pipes", pipes_form(), "Its pipes besides `S`, which every core has"},
      {"scalar", scalar_unit_form(), "The scalar unit"},
      {"data_cache", data_cache_form(), "The scalar unit's cache of global memory"},
      {"flags", flags_form(), "The flags by which its pipes signal each other"},
      {"cross_core", cross_core_form(), "The flags by which cores signal each other", kOptional},
      {"vector", vector_unit_form(), "The vector unit, exactly when the core has the pipe `V`",
       kOptional},
      {"cube", cube_form(), "The cube, for a core with the pipe `M`", kOptional},
      {"paths", paths_form(), "The paths between its buffers", kOptional},
      {"lacks", Form::list(Form::text()),
       "Instructions that it cannot run, by row (`vshl`), in full (`vrelu.f32`) or by a shell "
       "pattern",
       kOptional},
      {"limits", Form::map_of(Form::map_of(Form::list(Form::whole(), 2, 2))),
       "For instructions named in the same way, the least and the greatest value of an operand, as "
       "in `vsel: {mode: [0, 0]}`",
       kOptional},
  });
}

Form l2_form() {
  return Form::map({
      {"bytes", Form::whole(1), "Its size: a whole number of sets, and at most 2^26 lines"},
      {"line_bytes", Form::power_of_two(kBlockBytes, kLongestLine), "The size of a line"},
      {"sector_bytes", Form::power_of_two(1, kLongestLine),
       "Bandwidth is spent in whole, aligned pieces of this size, at most a line"},
      {"ways", Form::whole(1, 64), "The lines in a set"},
      {"gb_per_s", bandwidth_form(), "Its peak, for the reads and writes of all cores"},
      {"read_latency write_latency", cycles_from(1),
       "From the last request of a chunk to its completion"},
      {"same_line_cycles", cycles_from(0),
       "Between two requests for one line. With 0, neither waits for the other", "0"},
  });
}

Form hbm_form() {
  const Form pages = Form::map({
      {"bytes", Form::power_of_two(kBlockBytes, kMebibyte), "The size of a page"},
      {"overhead_bytes", overhead_form(), "For each page that a chunk reads from"},
  });
  const Form loaded_latency = Form::map({
      {"cycles", cycles_from(0), "A read queues for at least this, times HBM's busy share"},
      {"window", cycles_from(1), "The share is of about this many of the last cycles"},
  });
  const Form turnaround = Form::map({
      {"overhead_bytes", overhead_form(), "For each write that can be paired with a recent read"},
      {"window", cycles_from(1), "A read is recent for about this many cycles"},
  });
  return Form::map({
      {"bytes", Form::whole(1, 16 * kMebibyte * kMebibyte), "Its capacity"},
      {"gb_per_s", bandwidth_form(), "Its peak"},
      {"latency", cycles_from(0), "What a read miss adds"},
      {"read_overhead_bytes write_overhead_bytes", overhead_form(),
       "Each request holds HBM for as long as this many more bytes would"},
      {"same_line_overhead_bytes", overhead_form(),
       "The same again, for a request round L2 while another for its line is waiting", "0"},
      {"pages", pages, "The cost of opening a page", kOptional},
      {"loaded_latency", loaded_latency, "How latency grows with the load", kOptional},
      {"turnaround", turnaround, "The cost of mixing writes with reads", kOptional},
  });
}

Form launch_cost_form() {
  return Form::map({
      {"task_cycles", cycles_from(0), "From the launch to the start of the first core"},
      {"core_cycles", cycles_from(0), "From the start of one core to that of the next"},
      {"first_block_cycles", cycles_from(0), "From a core's start to its first instruction"},
      {"next_block_cycles", cycles_from(0),
       "From the end of a block to the next one's first instruction on that core"},
  });
}

Form host_form() {
  return Form::map({
      {"gb_per_s", Form::real(0.001, 1e6), "The link's bandwidth in each direction"},
      {"copy_us", microseconds_form(), "Before a copy's first byte"},
      {"submit_us", microseconds_form(), "For which the host is busy putting a task on a stream"},
      {"event_us", microseconds_form(), "To record an event, or to go on after waiting for one"},
      {"sync_us", microseconds_form(), "From the end of what the host waits for to its going on"},
  });
}

Form ai_cpu_form() {
  return Form::map({
      {"cores", Form::whole(1, 1024), "The tasks that run at once"},
      {"task_us", microseconds_form(), "What every task takes"},
      {"operations_per_us", Form::real(1, 1e9), "A task also takes its operations at this rate"},
      {"gb_per_s", bandwidth_form(), "A task also takes the bytes of its tensors at this rate"},
  });
}

Form make_chip_form() {
  return Form::map({
      {"format_version", Form::whole(1, 1), "The version of this file's format", "1"},
      {"extends", Form::choice(builtin_chip_names()).or_file(),
       "A built-in chip, or a file relative to this one, which gives the figures that are not here",
       kOptional},
      {"name", Form::text(), "By default the file's name, not that of the chip it extends",
       kOptional},
      {"description", Form::text(), "A line for `aicsim chips`", kOptional},
      {"calibrated", Form::text(),
       "What its timings were fitted to. Reports say whether this is there. A variant does not "
       "inherit it",
       kOptional},
      {"fit", Form::map_of(Form::list(Form::real(), 2, 2)),
       "Dotted keys, each with the `[least, most]` within which `aicsim calibrate --fit` adjusts "
       "it",
       kOptional},
      {"mhz", Form::real(10, 100'000), "The cores' clock"},
      {"timer_mhz", Form::real(0.001, 100'000), "The rate of `get_sys_cnt`"},
      {"cores", Form::map_of(core_kind_form().titled("kind of core")),
       "One to four kinds of core, by name. A kernel says which kind runs it; `vector` and `cube` "
       "also mean the first kind with that unit. Cores are numbered through the kinds in order"},
      {"l2", l2_form(), "The cache that all cores share"},
      {"hbm", hbm_form(), "Global memory"},
      {"launch", launch_cost_form(), "What starting a kernel costs"},
      {"host", host_form(), "The host's side of the runtime. Without this it takes no time",
       kOptional},
      {"ai_cpu", ai_cpu_form(), "The AI CPU. Without this a launch there is refused", kOptional},
  });
}

}  // namespace

const Form& chip_form() {
  static const Form kChip = make_chip_form().titled("chip");
  return kChip;
}

}  // namespace aicsim::configs
