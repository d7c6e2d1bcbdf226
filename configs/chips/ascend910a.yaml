# Each figure is documented by the vendor, fitted to published measurements, or assumed.
# docs/chips.md explains the keys and lists the sources named in brackets.
format_version: 1
name: ascend910a
description: Ascend 910A (first generation), with 32 coupled cores
mhz: 1000                        # documented [ini]
timer_mhz: 100                   # assumed

# No instruction timings are published for this generation: "as the 910B" is an assumption.
cores:
  coupled:
    count: 32                    # documented [ini]
    buffers:                     # documented [ini]
      UB: {bytes: 262144, bank_groups: 16, banks_per_group: 4}
      L1: {bytes: 1048576}
      L0A: {bytes: 65536}
      L0B: {bytes: 65536}
      L0C: {bytes: 262144}
    pipes:                       # assumed, as the 910B, but for the widths
      V: {queue_depth: 64}
      M: {queue_depth: 16}
      MTE1: {queue_depth: 32}
      MTE2:
        queue_depth: 32
        bytes_per_cycle: 110     # documented [ini]
        instruction_cycles: 13
        request: {bytes: 128, cycles: 1}
        unaligned_request: {bytes: 128, cycles: 5}
        chunk_bytes: 16384
        bytes_in_flight: 49152
      MTE3:
        queue_depth: 32
        bytes_per_cycle: 64      # documented [ini]
        instruction_cycles: 13
        request: {bytes: 128, cycles: 1}
        unaligned_request: {bytes: 128, cycles: 5}
        chunk_bytes: 16384
        bytes_in_flight: 49152
    paths:                       # widths documented [ini]; the rest assumed, as the 910B
      L1_to_L0A: {bytes_per_cycle: 512, instruction_cycles: 2, latency: 40}
      L1_to_L0B: {bytes_per_cycle: 256, instruction_cycles: 2, latency: 40}
      L1_to_UB: {bytes_per_cycle: 128, instruction_cycles: 2, latency: 40}
      UB_to_L1: {bytes_per_cycle: 128, instruction_cycles: 2, latency: 40}
      L0C_to_UB: {bytes_per_cycle: 256, instruction_cycles: 2, latency: 22}
      UB_to_L0C: {bytes_per_cycle: 256, instruction_cycles: 2, latency: 22}  # assumed: as above
    cube:
      step_cycles: {float16: 1, int8: 1}   # documented [ini]
      instruction_cycles: 2      # assumed: as the 910B
      latency: 21                # assumed: as the 910B
      img2col:                   # assumed: as the 910B
        {stride_cycles: 2, widest_stride: 8, row_cycles: 1, most_cycles: 14}
    scalar:                      # assumed: as the 910B
      {alu: 1, multiply: 2, divide: 16, floating: 2, taken_branch: 2, dispatch: 1, control: 1,
       buffer_load: 9, buffer_store: 2}
    data_cache:                  # assumed: half the 910B's
      {bytes: 16384, line_bytes: 64, ways: 4, latency: 3}
    vector:                      # assumed: as the 910B
      write_delay: 15
      default: {repeat_cycles: 1, min_cycles: 3, latency: 22}
      families:
        vdiv: {repeat_cycles: 4, latency: 31}
        vexp: {repeat_cycles: 2, repeat_cycles_b16: 4, latency: 31}
        vln: {repeat_cycles: 2, repeat_cycles_b16: 4, latency: 33}
        vsqrt: {repeat_cycles: 2, repeat_cycles_b16: 4, latency: 39}
        vconv: {latency: 32}
        vcmpv: {partial_block_cycles: 5, latency: 36}
        vcmpvs: {partial_block_cycles: 6}
        vcgadd: {repeat_cycles: 1, repeat_cycles_b16: 7, latency: 38}
        vcgmax: {repeat_cycles: 1, repeat_cycles_b16: 7, latency: 31}
        vcgmin: {repeat_cycles: 1, repeat_cycles_b16: 7, latency: 31}
        vcadd: {repeat_cycles: 7, latency: 46}
        vcmax: {repeat_cycles: 7, latency: 46}
        vcmin: {repeat_cycles: 7, latency: 46}
        vmla: {repeat_cycles: 6}
        vmadd: {repeat_cycles: 6}
        vmaddrelu: {repeat_cycles: 6}
        vgather: {repeat_cycles: 12, repeat_cycles_b16: 24, fixed_cycles: 3}
        vtranspose: {repeat_cycles: 2}
        scatter_vnchwconv: {repeat_cycles: 2}
    flags:
      ids: 4                     # documented [api]
      latency: 1                 # assumed: as the 910B
      between:                   # assumed
        - [S, V, M, MTE1, MTE2, MTE3]
    lacks:                       # documented [ini, api]
      ["*_align_*", "vconv_*bf16*", vector_dup.bf16, set_atomic_max, set_atomic_min,
       set_atomic_f16, set_atomic_bf16, set_atomic_s32, set_atomic_s16, set_atomic_s8,
       vadd.s16, vsub.s16, vmul.s16, vmax.s16, vmin.s16, "vadds.s*", "vmuls.s*", vmaxs, vmins,
       "vaddrelu*", "vsubrelu*", vlrelu, vrelu.f32, vrelu.s32, vshl, vshr, vcmpvs, vcmpv_eq.s32,
       vcmax.f32, vcmin.f32, vcgadd.f32, vcgmax.f32, vcgmin.f32, vcpadd.f32,
       "vconv_f322f16[rafcz]", "vconv_f322f32*", "vconv_f162[su]8r", "vconv_s322f32?",
       "vconv_*s4*", "vconv_*s16*", "vconv_*s64*",
       vcopy, vbrcb, vgather, vgatherb, vreducev2, scatter_vnchwconv_b32, vbitsort, vmrgsort4,
       "*nd2nz*", "load_cbuf_*_transpose*", "img2colv2*", set_fmatrix_b, set_l3d_rpt]
    limits:                      # documented [api]
      mad: {use_bias: [0, 0], unit_flag: [0, 0]}
      vsel: {mode: [0, 0]}
      vcmax: {order: [0, 0]}
      vcmin: {order: [0, 0]}

l2:
  bytes: 33554432                # documented [ini]
  line_bytes: 512                # assumed: as the 910B
  sector_bytes: 128              # assumed: as the 910B
  ways: 16                       # assumed
  gb_per_s: 3520                 # assumed: the cores' read rates together [ini]
  read_latency: 150              # assumed
  write_latency: 120             # assumed

hbm:
  bytes: 34359738368             # assumed
  gb_per_s: 1200                 # assumed: four stacks, as reported at second hand
  latency: 130                   # assumed: as long as the 910B's
  read_overhead_bytes: 110       # assumed: as the 910B
  write_overhead_bytes: 110      # assumed: as a read
  turnaround: {overhead_bytes: 425, window: 2200}   # assumed: as the 910B

launch:                          # assumed: as long as the 910B's
  {task_cycles: 500, core_cycles: 50, first_block_cycles: 325, next_block_cycles: 55}

host:                            # assumed: as the 910B's
  {gb_per_s: 25, copy_us: 5, submit_us: 1, event_us: 0.5, sync_us: 5}

ai_cpu:                          # assumed: as the 910B's
  {cores: 6, task_us: 20, operations_per_us: 1000, gb_per_s: 8}
