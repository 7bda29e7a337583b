"""Loops over cells in the forms that users hold them.

twopass/, byte_vectors        the rows of the two-pass kernels
bits, packing                 packed rows, and arrays to and from them
strides, masked               views of arrays, and the ends of rows
halo_map                      what lies beyond a board's edges
cpython, pylists, call_cache  Python's own objects
soup, codecs                  random boards, and file formats
"""
