; z = x + y in fp16, tile by tile. Each block takes a band of rows.
.equ ROWS, 8192
.equ COLUMNS, 8192
.equ TILE, 4096          ; elements
.equ SETS, 1             ; of buffers: 1 or 2
.equ BYPASS, 0           ; 1 to read round L2
.equ X0, 0               ; the buffers' addresses in UB
.equ Y0, 0x8000
.equ Z0, 0x10000
.equ X1, 0x18000
.equ Y1, 0x20000
.equ Z1, 0x28000

    get_arg r1, 0
    get_arg r2, 1
    get_arg r3, 2
    add r1, r1, BYPASS << 48
    add r2, r2, BYPASS << 48

    ; r10 to r11 are this block's bytes. The first blocks take a row more than the rest.
    get_block_idx r4
    get_block_num r5
    div r6, ROWS, r5
    rem r7, ROWS, r5
    mul r10, r4, r6
    min r8, r4, r7
    add r10, r10, r8
    slt r8, r4, r7
    add r11, r10, r6
    add r11, r11, r8
    mul r10, r10, 2 * COLUMNS
    mul r11, r11, 2 * COLUMNS

    set_mask_count
    set_flag V, MTE2, 0
    set_flag V, MTE2, 1
    set_flag MTE3, V, 0
    set_flag MTE3, V, 1
    mov r12, 0                      ; the set, which is also its flags' id
    bge r10, r11, done
tile:
    sub r13, r11, r10
    min r13, r13, 2 * TILE
    shr r14, r13, 5
    shr r15, r13, 1
    select r20, r12, X1, X0
    select r21, r12, Y1, Y0
    select r22, r12, Z1, Z0
    add r23, r1, r10
    add r24, r2, r10
    add r25, r3, r10

    wait_flag V, MTE2, r12
    copy_gm_to_ubuf r20, r23, len_burst=r14
    copy_gm_to_ubuf r21, r24, len_burst=r14
    set_flag MTE2, V, r12

    wait_flag MTE2, V, r12
    wait_flag MTE3, V, r12
    set_vector_mask 0, r15
    vadd.f16 r22, r20, r21
    set_flag V, MTE2, r12
    set_flag V, MTE3, r12

    wait_flag V, MTE3, r12
    copy_ubuf_to_gm r25, r22, len_burst=r14
    set_flag MTE3, V, r12

    xor r12, r12, SETS - 1
    add r10, r10, r13
    blt r10, r11, tile
done:
    wait_flag V, MTE2, 0
    wait_flag V, MTE2, 1
    wait_flag MTE3, V, 0
    wait_flag MTE3, V, 1
    pipe_barrier ALL
