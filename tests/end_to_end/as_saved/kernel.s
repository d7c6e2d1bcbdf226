# 一个核函数
.kernel fill
.equ BLOCKS, 2 * 4
    get_arg r1, 0
    vector_dup.f16 0, 0.0001
    set_flag V, MTE3, 0
    wait_flag V, MTE3, 0
    copy_ubuf_to_gm r1, 0, len_burst=BLOCKS
