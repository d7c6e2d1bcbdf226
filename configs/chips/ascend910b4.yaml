# Each figure is documented by the vendor, fitted to published measurements, or assumed.
# docs/chips.md explains the keys and lists the sources named in brackets.
format_version: 1
name: ascend910b4
extends: ascend910b3
description: Ascend 910B4 (Atlas A2), with 20 cube cores and 40 vector cores
mhz: 1650                        # fitted [profiles]: cycles over time, though [ini] has 1500

l2:
  bytes: 100663296               # documented [ini]

hbm:
  bytes: 34359738368             # documented [ini]
  gb_per_s: 800                  # assumed: the profiling guide's figure for an unnamed part [prof]
