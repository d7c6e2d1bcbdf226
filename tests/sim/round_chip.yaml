# A small chip with round figures, for timings worked out by hand.
format_version: 1
name: round
mhz: 1000
timer_mhz: 100
cores:
  vector:
    count: 4
    buffers:
      UB: {bytes: 196608, bank_groups: 16, banks_per_group: 3}
    pipes:
      V: {queue_depth: 4}
      MTE2: &dma
        queue_depth: 2
        bytes_per_cycle: 64
        instruction_cycles: 4
        request: {bytes: 512, cycles: 2}
        unaligned_request: {bytes: 128, cycles: 10}
        chunk_bytes: 4096
        bytes_in_flight: 16384
      MTE3: *dma
    scalar: {alu: 1, multiply: 2, divide: 10, floating: 3, taken_branch: 2,
             dispatch: 1, control: 1, buffer_load: 5, buffer_store: 2}
    data_cache: {bytes: 256, line_bytes: 64, ways: 2, latency: 2}
    vector:
      write_delay: 15
      default: {repeat_cycles: 1, min_cycles: 2, latency: 20}
      families:
        vexp: {repeat_cycles: 2, repeat_cycles_b16: 4, fixed_cycles: 5, latency: 30}
        vcmpvs: {partial_block_cycles: 6}
    flags: {ids: 4, latency: 3, between: [[S, V, MTE2], [S, V, MTE3]]}
    cross_core: {ids: 8, max_count: 3, group_size: 2, latency: 50}
l2: {bytes: 65536, line_bytes: 512, sector_bytes: 128, ways: 4, gb_per_s: 128,
     read_latency: 100, write_latency: 50}
hbm: {bytes: 17179869184, gb_per_s: 32, latency: 200, read_overhead_bytes: 0,
      write_overhead_bytes: 512}
launch: {task_cycles: 0, core_cycles: 0, first_block_cycles: 0, next_block_cycles: 0}
