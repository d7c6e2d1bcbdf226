# Each figure is documented by the vendor, fitted to published measurements, or assumed.
# docs/chips.md explains the keys and lists the sources named in brackets.
format_version: 1
name: ascend910b1
description: Ascend 910B1 (Atlas A2), with 24 cube cores and 48 vector cores
calibrated: 19 published kernels
mhz: 1850                        # documented [ini]
timer_mhz: 50                    # documented [api]

cores:
  vector:
    count: 48                    # documented [ini]
    buffers:
      UB:
        bytes: 196608            # documented [ini]
        bank_groups: 16          # documented [bank]
        banks_per_group: 3       # documented [bank]
    pipes:
      V:
        queue_depth: 64          # documented [arch]
      MTE2:
        queue_depth: 16          # documented [arch]
        bytes_per_cycle: 128     # documented [kpp]
        instruction_cycles: 14   # fitted [copy]: one 128 B row an instruction
        request:
          bytes: 512             # documented [arch]
          cycles: 7.5            # fitted [copy]: 6 TB/s of L2 hits into 48 cores
        unaligned_request:
          bytes: 128             # assumed: the smallest request [arch]
          cycles: 7.5            # fitted [copy]: rows with an odd pitch
        unaligned_burst_cycles: 44  # fitted [bench]: the vendor's SwiGlu on rows of 200 B
        chunk_bytes: 16384       # assumed: the size that reaches full bandwidth [arch]
        bytes_in_flight: 81920   # fitted [copy]: 128 B bursts that miss
      MTE3:
        queue_depth: 16          # documented [arch]
        bytes_per_cycle: 64      # documented [ini]
        instruction_cycles: 13   # assumed: as MTE2
        request:
          bytes: 512             # documented [arch]
          cycles: 7.5            # assumed: as MTE2
        unaligned_request:
          bytes: 128             # assumed: as MTE2
          cycles: 7.5            # assumed: as MTE2
        chunk_bytes: 16384       # assumed: as MTE2
        bytes_in_flight: 49152   # assumed: as MTE2
    scalar: &scalar
      alu: 1                     # documented [vperf]
      multiply: 2                # assumed
      divide: 16                 # assumed
      floating: 2                # assumed
      taken_branch: 2            # assumed
      dispatch: 1                # documented [pto]
      control: 1                 # documented [vperf]
      buffer_load: 9             # fitted [add]: the scalar loop
      buffer_store: 2            # assumed
    data_cache: &data_cache
      bytes: 32768               # documented [arch]
      line_bytes: 64             # documented [api]
      ways: 4                    # assumed
      latency: 3                 # assumed
    vector:
      write_delay: 15            # fitted [conflict]
      default:
        repeat_cycles: 1         # documented [vperf]; bank conflicts come on top
        min_cycles: 3            # fitted [kpp]
        latency: 22              # fitted [add, conflict]
      families:
        # Rates: fitted [kpp]. Latencies: fitted [pto].
        vmul: {latency: 25}
        vmuls: {latency: 26}
        vlrelu: {latency: 26}
        vdiv: {repeat_cycles: 4, latency: 31}
        vexp: {repeat_cycles: 2, repeat_cycles_b16: 4, latency: 31}
        vln: {repeat_cycles: 2, repeat_cycles_b16: 4, latency: 33}
        # Rates: fitted [kpp]. Latencies: documented [pto].
        vsqrt: {repeat_cycles: 2, repeat_cycles_b16: 4, latency: 39}
        vconv: {latency: 32}
        vcmpv: {partial_block_cycles: 5, latency: 36}
        vcgadd: {repeat_cycles: 1, repeat_cycles_b16: 7, latency: 38}
        vcgmax: {repeat_cycles: 1, repeat_cycles_b16: 7, latency: 31}
        vcgmin: {repeat_cycles: 1, repeat_cycles_b16: 7, latency: 31}
        vreducev2: {repeat_cycles: 14, latency: 34}
        # Rate: documented [vperf], though [kpp] has 3 in fp32. Latency: documented [pto].
        vcadd: {repeat_cycles: 7, latency: 46}
        # Rates: fitted [kpp]. Latencies: assumed, as vcadd.
        vcmax: {repeat_cycles: 7, latency: 46}
        vcmin: {repeat_cycles: 7, latency: 46}
        # Rate: fitted [kpp]. Latency: assumed, as vconv.
        vconv_vdeq: {repeat_cycles: 7, latency: 32}
        # Fitted [kpp].
        vcmpvs: {partial_block_cycles: 6}
        vmla: {repeat_cycles: 6}
        vmadd: {repeat_cycles: 6}
        vmaddrelu: {repeat_cycles: 6}
        vgather: {repeat_cycles: 12, repeat_cycles_b16: 24, fixed_cycles: 3}
        vgatherb: {repeat_cycles: 2, fixed_cycles: 3, min_cycles: 11}
        vbitsort: {repeat_cycles: 16, fixed_cycles: 6}
        # Documented [vperf].
        vtranspose: {repeat_cycles: 2}
        scatter_vnchwconv: {repeat_cycles: 2}
        vmrgsort4: {repeat_cycles: 0.5}
    flags:
      ids: 8                     # documented [api]
      latency: 1                 # documented [pto]
      between:                   # documented [api]
        - [S, V, MTE2, MTE3]
    cross_core: &cross_core
      ids: 16                    # documented [api]
      max_count: 15              # documented [api]
      group_size: 2              # documented [arch]
      latency: 400               # assumed: about a store and a load through L2

  cube:
    count: 24                    # documented [ini]
    buffers:                     # documented [ini]
      L1:
        bytes: 524288
        banks_per_group: 2       # documented [arch]: its halves
        read_stall: 0.35         # fitted [matmul]
        write_stall: 0.76        # fitted [matmul]
      L0A: {bytes: 65536}
      L0B: {bytes: 65536}
      L0C: {bytes: 131072}
      BT: {bytes: 1024}
      FB: {bytes: 7168}          # its four regions together
    pipes:
      M:
        queue_depth: 16          # documented [arch]
      MTE1:
        queue_depth: 32          # documented [arch]
      MTE2:
        queue_depth: 32          # documented [arch]
        bytes_per_cycle: 256     # documented [kpp]
        instruction_cycles: 13   # assumed: as a vector core's
        request:
          bytes: 512             # documented [arch]
          cycles: 2.9            # fitted [kpp]: 174 B a cycle into L1
        unaligned_request:
          bytes: 128             # assumed: the smallest request [arch]
          cycles: 6.85           # fitted [copy]: rows with an odd pitch
        chunk_bytes: 16384       # assumed: as a vector core's
        bytes_in_flight: 98304   # assumed: enough to hide a miss
      MTE3: &cube_store
        queue_depth: 32          # documented [arch]
        bytes_per_cycle: 128     # documented [kpp]
        instruction_cycles: 13   # assumed: as MTE2
        request:
          bytes: 512             # documented [arch]
          cycles: 2.9            # assumed: as MTE2
        unaligned_request:
          bytes: 128             # assumed: as MTE2
          cycles: 6.4            # assumed: as MTE2
        chunk_bytes: 16384       # assumed: as MTE2
        bytes_in_flight: 98304   # assumed: as MTE2
      FIX: *cube_store           # queue and width documented [arch, kpp]; the rest assumed
    paths:
      # Widths: documented [cperf]. Instruction cycles: fitted [kpp]. Latencies: fitted [matmul].
      L1_to_L0A: {bytes_per_cycle: 256, instruction_cycles: 2, latency: 40}
      L1_to_L0B: {bytes_per_cycle: 128, instruction_cycles: 2, latency: 40}
      # Widths: documented [cperf]. Instruction cycles: fitted [kpp]. Latencies: assumed, as above.
      L1_to_BT: {bytes_per_cycle: 32, latency: 40}
      L1_to_FB: {bytes_per_cycle: 32, instruction_cycles: 15, latency: 40}
      # Width: documented [cperf]. The rest: assumed, as L1 to FB.
      L0C_to_L1: {bytes_per_cycle: 256, instruction_cycles: 15, latency: 40}
      L0C_to_GM: {bytes_per_cycle: 118}   # fitted [kpp, matmul]: in bytes of L0C
      GM_to_L0A: {bytes_per_cycle: 128}   # documented [kpp]
      GM_to_L0B: {bytes_per_cycle: 128}   # documented [kpp]
      ND_to_NZ: {bytes_per_cycle: 106}    # fitted [copy], within 10% of the 118 of [kpp]
    cube:
      step_cycles:               # documented [cperf]
        {float16: 1, bfloat16: 1, float32: 2, hf32: 1, int8: 1, int4: 1}
      instruction_cycles: 2      # fitted [kpp]: back to back
      latency: 21                # fitted [kpp]: one alone
      unit_flag_latency: 4       # assumed
      img2col:                   # documented [cperf]
        {stride_cycles: 2, widest_stride: 8, row_cycles: 1, most_cycles: 14}
    scalar: *scalar              # assumed: as a vector core's
    data_cache: *data_cache      # assumed: as a vector core's
    flags:
      ids: 8                     # documented [api]
      latency: 1                 # documented [pto]
      between:                   # documented [api]
        - [M, MTE1, MTE2, FIX]
        - [MTE1, MTE2, MTE3, FIX]
    cross_core: *cross_core      # as a vector core's
    lacks: ["img2col_*"]         # documented [api]: it has only version 2

l2:
  bytes: 201326592               # documented [ini]
  line_bytes: 512                # documented [pto]
  sector_bytes: 128              # fitted [copy]: the unit of the hit counters
  ways: 16                       # assumed
  gb_per_s: 7000                 # documented [tiling]
  read_latency: 195              # fitted [kpp]
  same_line_cycles: 4            # assumed: a line at 128 B a cycle
  write_latency: 150             # fitted [kpp, add]

hbm:
  bytes: 68719476736             # documented [ini]
  gb_per_s: 1800                 # documented [copy]
  latency: 203                   # fitted [add]: one core
  read_overhead_bytes: 101       # fitted [copy]: 1.48 TB/s in lines, 0.96 TB/s in 128 B requests
  write_overhead_bytes: 101      # assumed: as a read; a fill of 1 GB is no slower [profiles]
  turnaround:
    overhead_bytes: 446          # fitted [add]: write-backs among reads
    window: 4096                 # assumed
  same_line_overhead_bytes: 163  # fitted [copy]: every core reads the same rows
  pages:
    bytes: 4096                  # fitted [copy]
    overhead_bytes: 76           # fitted [copy]: bursts of one line against bursts of four
  loaded_latency:
    cycles: 833                  # fitted [add]: small tiles on all cores
    window: 4096                 # assumed

launch:
  task_cycles: 930               # fitted [profiles]: task time less core time, on one core
  core_cycles: 90                # fitted [profiles]: its growth with the cores used
  first_block_cycles: 600        # fitted [profiles]: the core time of the smallest kernels
  next_block_cycles: 100         # assumed

host:
  gb_per_s: 25                   # assumed: what 16 lanes of PCIe 4.0 sustain
  copy_us: 5                     # assumed
  submit_us: 1                   # assumed: a task of a compiled graph
  event_us: 0.5                  # assumed
  sync_us: 5                     # assumed

ai_cpu:
  cores: 6                       # assumed
  task_us: 20                    # assumed
  operations_per_us: 1000        # assumed: one every other cycle at 2 GHz
  gb_per_s: 8                    # assumed

# What `aicsim calibrate --fit` adjusts, and how far: all assumed.
fit:
  hbm.latency: [100, 500]
  hbm.read_overhead_bytes: [0, 256]
  hbm.turnaround.overhead_bytes: [0, 1024]
  hbm.same_line_overhead_bytes: [0, 512]
  hbm.pages.overhead_bytes: [0, 256]
  hbm.loaded_latency.cycles: [0, 1500]
  cores.vector.pipes.MTE2.instruction_cycles: [1, 32]
  cores.vector.pipes.MTE2.unaligned_request.cycles: [4, 16]
  cores.vector.scalar.buffer_load: [2, 20]
  cores.cube.pipes.MTE2.unaligned_request.cycles: [2, 12]
  cores.cube.paths.ND_to_NZ.bytes_per_cycle: [106, 128]
  cores.cube.buffers.L1.read_stall: [0, 1]
  cores.cube.buffers.L1.write_stall: [0, 1]
