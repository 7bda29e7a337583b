"""Generations, Larger than Life and rule tables, with a byte for each cell.

A stencil advances a rectangle of bytes by one generation. `stencil` chooses among three:

    totals      Life-like Generations with few states, and WireWorld
    sums        Larger than Life, and Life-like Generations with more states
    lookups     any rule of range 1, as a decision tree

Both kinds of board step only the rectangles near a change, which `changes` keeps track of.

    byte_grid   a bounded board, whose halo is filled by `halos`; `byte_run` is one that settles
    byte_tiles  the infinite plane, whose kernel is in `tile_pool`

`byteboard` is what the back end uses: start there. It moves a long run of a busy Generations board
to `bit_planes`, where Life's circuits step it. A short run of `totals` needs no board, and goes
`in_place`, by way of `narrowing`. Inside `@njit`, that may also keep an `undo_log`.
"""
