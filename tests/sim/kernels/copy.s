; Loads an fp16 matrix into UB in tiles, left to right and then down, and does nothing with it.
.equ ROWS, 12288
.equ COLUMNS, 12288
.equ TILE_ROWS, 64
.equ TILE_COLUMNS, 1024
.equ PASSES, 1
.equ BYPASS, 0           ; 1 to read round L2
.equ WHOLE, 0            ; 1 if each block reads every row, 0 if it has a band of its own
.equ STAGGER, 0          ; with WHOLE, 1 to start each block a tile lower than the one before

    get_arg r1, 0
    add r1, r1, BYPASS << 48
    get_block_idx r2
    get_block_num r3
    div r4, ROWS, r3
    mul r5, r2, r4
    mul r6, r2, STAGGER * TILE_ROWS
    select r4, WHOLE, ROWS, r4      ; rows to read
    select r5, WHOLE, r6, r5        ; the first of them
    mov r10, 0
pass:
    mov r11, 0
band:
    add r13, r5, r11
    rem r13, r13, ROWS
    mul r13, r13, 2 * COLUMNS
    add r13, r13, r1
    mov r12, 2 * COLUMNS            ; bytes left in the row
tile:
    min r14, r12, 2 * TILE_COLUMNS
    sub r15, 2 * COLUMNS, r14
    copy_gm_to_ubuf_align_b16 0, r13, n_burst=TILE_ROWS, len_burst=r14, src_gap=r15
    add r13, r13, r14
    sub r12, r12, r14
    blt 0, r12, tile
    add r11, r11, TILE_ROWS
    blt r11, r4, band
    add r10, r10, 1
    blt r10, PASSES, pass
    pipe_barrier ALL
