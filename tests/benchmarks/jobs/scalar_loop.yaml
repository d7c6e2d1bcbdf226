kernel: {source: scalar_loop.s, blocks: 1}
