# Each figure is documented by the vendor, fitted to published measurements, or assumed.
# docs/chips.md explains the keys and lists the sources named in brackets.
format_version: 1
name: ascend910b2
extends: ascend910b1
description: Ascend 910B2 (Atlas A2), with 24 cube cores and 48 vector cores
calibrated: "the 910B1, and 22 published streams for its HBM"
mhz: 1800                        # documented [ini]

hbm:
  gb_per_s: 1600                 # fitted [bench]: the lower of the two documented peaks [tiling]
  read_overhead_bytes: 165       # fitted [bench]: reads stream at 1.21 TB/s
  turnaround:
    overhead_bytes: 153          # fitted [bench]: write-backs among reads
