# Each figure is documented by the vendor, fitted to published measurements, or assumed.
# docs/chips.md explains the keys and lists the sources named in brackets.
format_version: 1
name: ascend310p
extends: ascend910a              # assumed: its timings, for want of any of this chip's
description: Ascend 310P3 (Atlas inference series), with 8 coupled cores
mhz: 1060                        # documented [ini]

# Its 7 vector-only cores, which have a clock of their own, are left out.
cores:
  coupled:
    count: 8                     # documented [ini]
    pipes:                       # documented [ini]
      MTE2: {bytes_per_cycle: 114}
      MTE3: {bytes_per_cycle: 114}
    paths:
      UB_to_L1: {bytes_per_cycle: 256}    # documented [ini]
      L0C_to_UB: {bytes_per_cycle: 512}   # documented [ini]
    cube:
      step_cycles: {int4: 1}     # documented [ini]
    flags: {ids: 8}              # documented [api]
    lacks:                       # documented [ini, api]
      ["*_align_*", "vconv_*bf16*", vector_dup.bf16, set_atomic_max, set_atomic_min,
       set_atomic_bf16, set_atomic_s32, set_atomic_s8, vshl, vshr, "vcmpv*_eq.s32",
       "vconv_f322f16[rafcz]", "vconv_f322f32*", "vconv_f162[su]8r", "vconv_s322f32?",
       "vconv_f162s4?", vconv_s42f16, "vconv_f322s16*", "vconv_f162s16[afcz]", "vconv_s162f16?",
       vconv_s162f32, "vconv_*s64*", vcopy, vbrcb, vgatherb, vreducev2, vbitsort, vmrgsort4,
       "*nd2nz*", "load_cbuf_*_transpose*"]
    limits:                      # documented [api]
      vsel: {mode: [0, 2]}
      vcmax: {order: [0, 1]}
      vcmin: {order: [0, 1]}

l2:
  bytes: 16777216                # documented [ini]
  gb_per_s: 1390                 # assumed: all 15 cores' read rates together [ini]

hbm:                             # it has LPDDR4
  bytes: 24000000000             # documented [ini]
  gb_per_s: 207                  # assumed: all 15 cores' rates together [ini]
