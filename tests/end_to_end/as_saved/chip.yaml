# 一个芯片
extends: ascend910b1
name: slow
mhz: 925.5
hbm:
  gb_per_s: 1000
cores:
  vector:
    count: 12
