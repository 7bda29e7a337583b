"""What kernels run on: the compiler and its cache, vectors, threads, signals and the host."""
