"""Many bounded boards at once: `runs` steps a stack, and `fates` finds what each board becomes."""
