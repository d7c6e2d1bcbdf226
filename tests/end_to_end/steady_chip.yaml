# Its memory's latency does not follow the load, so a planted cost is the only one that changes.
extends: ascend910b1
hbm: {loaded_latency: {cycles: 0}}
