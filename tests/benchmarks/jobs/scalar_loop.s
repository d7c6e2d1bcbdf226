# The address arithmetic of a tiled loop, with no tile.
loop:
    and r1, r0, 1
    mul r2, r1, 8192
    shl r3, r0, 13
    add r4, r3, r2
    min r5, r4, 4096
    add r0, r0, 1
    blt r0, 2000000, loop
