# The round chip with two cube cores, numbered 4 and 5, and one coupled core, 6.
extends: round_chip.yaml
cores:
  cube:
    count: 2
    buffers: {L1: {bytes: 65536}, L0A: {bytes: 16384}, L0B: {bytes: 16384}, L0C: {bytes: 16384},
              BT: {bytes: 1024}, FB: {bytes: 1024}}
    pipes:
      M: {queue_depth: 8}
      MTE1: {queue_depth: 8}
      MTE2: &dma
        queue_depth: 8
        bytes_per_cycle: 64
        instruction_cycles: 4
        request: {bytes: 512, cycles: 2}
        unaligned_request: {bytes: 128, cycles: 10}
        chunk_bytes: 4096
        bytes_in_flight: 16384
      MTE3: *dma
      FIX: *dma
    paths:
      L1_to_L0A: &to_a {bytes_per_cycle: 256, instruction_cycles: 2, latency: 10}
      L1_to_L0B: &to_b {bytes_per_cycle: 128, instruction_cycles: 2, latency: 10}
      L1_to_BT: {bytes_per_cycle: 32, burst_cycles: 1.5}
      L0C_to_L1: {bytes_per_cycle: 128, latency: 10}
      L0C_to_GM: {bytes_per_cycle: 64}
      GM_to_L0A: {bytes_per_cycle: 16}
      ND_to_NZ: {bytes_per_cycle: 32, instruction_cycles: 6, latency: 7}
    cube:
      step_cycles: {float16: 1, float32: 2, hf32: 1, int8: 1}
      instruction_cycles: 2
      latency: 20
      unit_flag_latency: 4
      img2col: {stride_cycles: 2, widest_stride: 8, row_cycles: 1, most_cycles: 14}
    scalar: &scalar {alu: 1, multiply: 2, divide: 10, floating: 3, taken_branch: 2,
                     dispatch: 1, control: 1, buffer_load: 5, buffer_store: 2}
    data_cache: &cache {bytes: 256, line_bytes: 64, ways: 2, latency: 2}
    flags: {ids: 4, latency: 3, between: [[M, MTE1, MTE2, MTE3, FIX]]}
    cross_core: {ids: 8, max_count: 3, group_size: 2, latency: 50}
  coupled:
    count: 1
    buffers: {UB: {bytes: 16384}, L1: {bytes: 65536}, L0A: {bytes: 16384}, L0B: {bytes: 16384},
              L0C: {bytes: 16384}}
    pipes: {V: {queue_depth: 8}, M: {queue_depth: 8}, MTE1: {queue_depth: 8}, MTE2: *dma, MTE3: *dma}
    paths:
      L1_to_L0A: *to_a
      L1_to_L0B: *to_b
      UB_to_L1: {bytes_per_cycle: 128, latency: 5}
      L0C_to_UB: {bytes_per_cycle: 256, instruction_cycles: 3, latency: 12}
    cube: {step_cycles: {float16: 1}, instruction_cycles: 2, latency: 20}
    vector: {write_delay: 15, default: {latency: 20}}
    scalar: *scalar
    data_cache: *cache
    flags: {ids: 4, latency: 3, between: [[S, V, M, MTE1, MTE2, MTE3]]}
    lacks: ["*_align_*"]
    limits: {vsel: {mode: [0, 0]}}
