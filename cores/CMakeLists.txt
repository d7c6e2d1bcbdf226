aicsim_folder(cores USES Threads::Threads)
