# Each figure is documented by the vendor, fitted to published measurements, or assumed.
# docs/chips.md explains the keys and lists the sources named in brackets.
format_version: 1
name: ascend310
extends: ascend910a              # assumed: the same generation, and no file of its own in [ini]
description: Ascend 310 (Atlas 200), with 2 coupled cores
mhz: 670                         # assumed: what the module's rating of 22 TOPS implies

cores:
  coupled: {count: 2}            # assumed: as reported at second hand

l2:
  bytes: 8388608                 # assumed
  gb_per_s: 147                  # assumed: the cores' read rates together
  read_latency: 100              # assumed
  write_latency: 80              # assumed

hbm:                             # it has LPDDR4
  bytes: 8589934592              # assumed
  gb_per_s: 51.2                 # assumed: 128 bits at 3200 MT/s
  latency: 100                   # assumed
