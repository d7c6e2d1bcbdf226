# A well-tuned kernel, y = x1 + x2 in fp16. Each of the first five constants can plant a bottleneck.
.kernel planted
.equ BUFFERS, 2                 # or 1
.equ SKEW, 256                  # at 0 the sources share bank groups
.equ BURST, 16384               # bytes
.equ EXTRA_TILES, 0             # that block 0 takes from each of the other three
.equ SPIN, 1                    # trips of a scalar loop for each tile
.equ ADDS, 12                   # of each tile, to give the vector unit about as much to do as MTE2
.equ TILE, 16384                # bytes
.equ TILES, 32                  # of a block

    get_arg r1, 0
    get_arg r2, 1
    get_arg r3, 2
    get_block_idx r4
    mul r5, r4, TILES - EXTRA_TILES
    add r6, r5, TILES + 3 * EXTRA_TILES
    beq r4, 0, begin
    add r5, r5, 4 * EXTRA_TILES
begin:
    set_flag V, MTE2, 0
    set_flag V, MTE2, 1
    set_flag MTE3, V, 0
    set_flag MTE3, V, 1

next_tile:
    and r7, r5, BUFFERS - 1     # which buffers, and their flags
    mul r8, r7, TILE
    add r9, r8, 0x10000 + SKEW
    add r10, r8, 0x20000
    mul r11, r5, TILE
    add r12, r1, r11
    add r13, r2, r11
    add r14, r3, r11
    wait_flag V, MTE2, r7       # reuse
    copy_gm_to_ubuf r8, r12, n_burst=TILE / BURST, len_burst=BURST / 32   # load
    copy_gm_to_ubuf r9, r13, len_burst=TILE / 32
    set_flag MTE2, V, r7

    mov r15, 0                  # spin
spin:
    add r15, r15, 1
    blt r15, SPIN, spin

    wait_flag MTE2, V, r7
    wait_flag MTE3, V, r7
    mov r15, 0
add_again:
    vadd.f16 r10, r8, r9, repeat=TILE / 256   # add
    pipe_barrier V
    add r15, r15, 1
    blt r15, ADDS, add_again
    set_flag V, MTE2, r7
    set_flag V, MTE3, r7

    wait_flag V, MTE3, r7
    copy_ubuf_to_gm r14, r10, len_burst=TILE / 32
    set_flag MTE3, V, r7
    add r5, r5, 1
    blt r5, r6, next_tile

    wait_flag V, MTE2, 0
    wait_flag V, MTE2, 1
    wait_flag MTE3, V, 0
    wait_flag MTE3, V, 1
