# y = x1 + x2 in fp16. There is one set of buffers, so loading, adding and storing take turns.
.kernel add
.equ TILE, 1024                 # elements: a multiple of 128 that divides a block's share
.equ TILE_BYTES, 2 * TILE
.equ A, 0                       # addresses in the unified buffer
.equ B, TILE_BYTES
.equ SUM, 2 * TILE_BYTES

    get_arg r1, 0               # x1
    get_arg r2, 1               # x2
    get_arg r3, 2               # y
    get_arg r4, 3
    mul r4, r4, 2               # a block's share, in bytes
    get_block_idx r5
    mul r5, r5, r4              # this tile's offset
    add r6, r5, r4              # where this block stops

next_tile:
    add r7, r1, r5
    copy_gm_to_ubuf A, r7, len_burst=TILE_BYTES / 32
    add r7, r2, r5
    copy_gm_to_ubuf B, r7, len_burst=TILE_BYTES / 32
    set_flag MTE2, V, 0

    wait_flag MTE2, V, 0
    vadd.f16 SUM, A, B, repeat=TILE / 128
    set_flag V, MTE3, 0

    wait_flag V, MTE3, 0
    add r7, r3, r5
    copy_ubuf_to_gm r7, SUM, len_burst=TILE_BYTES / 32
    set_flag MTE3, MTE2, 0

    wait_flag MTE3, MTE2, 0     # the buffers are free again
    add r5, r5, TILE_BYTES
    blt r5, r6, next_tile
