add_ops_compile_options(
        OP_NAME ScaleEach
        OPTIONS -I${SHARED}/inc/lists  # (the kernel's own)
                -DLENGTH=8 -D${UNKNOWN})
target_sources(optiling PRIVATE op_host/scale_each.cpp "${SHARED}/src/list_tiling.cpp")
