; C = A x transposed(B) in fp16, all SIZE x SIZE, in tiles of 128 x 256 and steps of 64 along K.
; L1 holds two chunks of A (8 steps each) and two of B (4 steps each), and L0A and L0B two steps.
; Only the unit flag orders the cube and FixPipe.
.core cube
.equ SIZE, 8192
.equ BAND_ROWS, 2048            ; block b takes the row bands b % 4, b % 4 + 4, ...
.equ BAND_COLUMNS, 1536         ; and the column band b / 4
.equ PITCH, 2 * SIZE
.equ CHUNK, 0x20000             ; bytes of either kind
.equ B_BASE, 2 * CHUNK
.equ HALF, 0x8000

    set_fmatrix 128 | 1 << 16
    get_block_idx r1
    rem r2, r1, 4
    mul r2, r2, BAND_ROWS       ; the band's first row
    div r3, r1, 4
    mul r3, r3, BAND_COLUMNS    ; and column
    add r4, r3, BAND_COLUMNS
    min r4, r4, SIZE
    set_flag MTE1, MTE2, 0      ; 0 and 1 stand for A's buffers, 2 and 3 for B's
    set_flag MTE1, MTE2, 1
    set_flag MTE1, MTE2, 2
    set_flag MTE1, MTE2, 3
    set_flag M, MTE1, 0
    set_flag M, MTE1, 1
band:
    mov r6, r3                  ; the tile's first column
    add r7, r2, BAND_ROWS
column:
    mov r5, r2                  ; and row
tile:
    get_arg r10, 0
    mul r8, r5, PITCH
    add r10, r10, r8            ; its rows of A
    get_arg r11, 1
    mul r8, r6, PITCH
    add r11, r11, r8            ; and of B
    wait_flag MTE1, MTE2, 0
    copy_gm_to_cbuf_multi_nd2nz_b16 0, r10, n=128, d=512, src_d=SIZE, dst_c0_stride=128
    set_flag MTE2, MTE1, 0
    wait_flag MTE1, MTE2, 2
    copy_gm_to_cbuf_multi_nd2nz_b16 B_BASE, r11, n=256, d=256, src_d=SIZE, dst_c0_stride=256
    set_flag MTE2, MTE1, 2
    mov r12, 0                  ; the step
    mov r30, 1                  ; the next chunk of A to load
    mov r31, 1                  ; and of B
step:
    and r13, r12, 1             ; the half of L0
    mul r14, r13, HALF
    and r15, r12, 7             ; the step within A's chunk
    shr r16, r12, 3
    and r16, r16, 1             ; that chunk's buffer
    and r17, r12, 3             ; the same for B
    shr r18, r12, 2
    and r18, r18, 1
    add r18, r18, 2
    wait_flag M, MTE1, r13
    bne r17, 0, loaded
    bne r15, 0, a_loaded
    wait_flag MTE2, MTE1, r16
a_loaded:
    wait_flag MTE2, MTE1, r18
loaded:
    mul r20, r16, CHUNK
    mul r21, r15, 64
    img2colv2_cbuf_to_ca.b16 r14, r20, step_k=64, step_m=128, pos_k=r21, channels=512
    mul r20, r18, CHUNK
    mul r21, r17, 64
    mov r22, r14
    add r23, r14, HALF
load_b:
    load_cbuf_to_cb r22, r20, index=r21, repeat=16
    add r21, r21, 16
    add r22, r22, HALF / 4
    blt r22, r23, load_b
    bne r17, 3, in_use
    set_flag MTE1, MTE2, r18
    bne r15, 7, in_use
    set_flag MTE1, MTE2, r16
in_use:
    set_flag MTE1, M, r13
    wait_flag MTE1, M, r13
    seq r24, r12, 0
    seq r25, r12, SIZE / 64 - 1
    add r25, r25, 2
    mad.f16 0, r14, r14, m=128, k=64, n=256, init=r24, unit_flag=r25
    set_flag M, MTE1, r13

    beq r12, 0, next_b
    bne r17, 3, stepped
next_b:
    bge r31, SIZE / 256, b_asked
    and r20, r31, 1
    add r20, r20, 2
    mul r21, r20, CHUNK
    mul r22, r31, 512
    add r22, r22, r11
    wait_flag MTE1, MTE2, r20
    copy_gm_to_cbuf_multi_nd2nz_b16 r21, r22, n=256, d=256, src_d=SIZE, dst_c0_stride=256
    set_flag MTE2, MTE1, r20
    add r31, r31, 1
b_asked:
    beq r12, 0, next_a
    bne r15, 7, stepped
next_a:
    bge r30, SIZE / 512, stepped
    and r20, r30, 1
    mul r21, r20, CHUNK
    mul r22, r30, 1024
    add r22, r22, r10
    wait_flag MTE1, MTE2, r20
    copy_gm_to_cbuf_multi_nd2nz_b16 r21, r22, n=128, d=512, src_d=SIZE, dst_c0_stride=128
    set_flag MTE2, MTE1, r20
    add r30, r30, 1
stepped:
    add r12, r12, 1
    blt r12, SIZE / 64, step

    get_arg r20, 2
    mul r8, r5, SIZE
    add r8, r8, r6
    mul r8, r8, 2
    add r20, r20, r8
    copy_matrix_cc_to_gm.f322f16 r20, 0, 256, 128, SIZE, src_stride=128, unit_flag=3, nz2nd=1
    add r5, r5, 128
    blt r5, r7, tile
    add r6, r6, 256
    blt r6, r4, column
    add r2, r2, 4 * BAND_ROWS
    blt r2, SIZE, band

    wait_flag MTE1, MTE2, 0
    wait_flag MTE1, MTE2, 1
    wait_flag MTE1, MTE2, 2
    wait_flag MTE1, MTE2, 3
    wait_flag M, MTE1, 0
    wait_flag M, MTE1, 1
