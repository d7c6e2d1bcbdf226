aicsim_library(cores PUBLIC aicsim_memory Threads::Threads)
