; Loads a band of an fp16 matrix into L1 in tiles, as NZ, and does nothing with it.
.core cube
.equ ROWS, 12288
.equ COLUMNS, 12288
.equ TILE_ROWS, 64
.equ TILE_COLUMNS, 256
.equ SLICES, 1           ; of the columns; each gets all its passes before the next
.equ PASSES, 1
.equ SLICE, COLUMNS / SLICES

    get_arg r1, 0
    get_block_num r3
    div r4, ROWS, r3
    get_block_idx r2
    mul r5, r2, r4       ; the band's first row
    add r6, r5, r4
    mov r7, 0            ; the slice's first column
slice:
    mov r10, 0
pass:
    mov r11, r5
band:
    mul r13, r11, COLUMNS
    add r13, r13, r7
    mul r13, r13, 2
    add r13, r13, r1
    mov r12, SLICE       ; columns left
tile:
    min r14, r12, TILE_COLUMNS
    copy_gm_to_cbuf_multi_nd2nz_b16 0, r13, n=TILE_ROWS, d=r14, src_d=COLUMNS, dst_c0_stride=TILE_ROWS
    add r13, r13, 2 * TILE_COLUMNS
    sub r12, r12, r14
    blt 0, r12, tile
    add r11, r11, TILE_ROWS
    blt r11, r6, band
    add r10, r10, 1
    blt r10, PASSES, pass
    add r7, r7, SLICE
    blt r7, COLUMNS, slice
    pipe_barrier ALL
