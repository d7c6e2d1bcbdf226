.kernel Relu
.core vector
    get_arg r0, 0                                                       # kernels/ops/relu/relu.cpp:7
    get_arg r1, 1
    copy_gm_to_ubuf 0x0, r0, len_burst=2
    set_flag MTE2, V, 0
    wait_flag MTE2, V, 0                                                # kernels/ops/relu/relu.cpp:11
    set_mask_norm
    set_vector_mask 0, 0xffffffff
    vrelu.f16 0x200, 0x0
    set_flag V, MTE3, 0
    wait_flag V, MTE3, 0
    copy_ubuf_to_gm r1, 0x200, len_burst=2
    end
