add_ops_compile_options(
        OP_NAME ScaleEach
        OPTIONS -I${SHARED}/inc/lists  # (the kernel's own)
                -DLENGTH=8 -D${UNKNOWN})
add_ops_compile_options(Another OPTIONS -DLENGTH=4)
target_sources(optiling PRIVATE op_host/scale_each.cpp "${SHARED}/src/list_tiling.cpp")
