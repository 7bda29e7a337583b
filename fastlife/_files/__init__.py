"""Pattern files and pictures.

Loading turns a `Source` (some bytes) into `Content` (a pattern's settings, and the way to make its
cells). Saving hands a `Pattern` to the writer that the file's suffix names.

    overrides    where loading starts: read a file, then apply the user's rule, size and boundary
    saving       tell the format from the suffix, and write only what would load again
    reading      tell the format from the content

    informal/    text with no header, as people type or export it: grids, drawings, coordinates
    formats/     the standard formats, such as RLE, macrocell, PBM and NumPy's
    graphics/    drawing a pattern as a picture or an animation
    disk/        writing safely: atomic replacement, locks, gzip

    content      what every reader returns
    golly        Golly's conventions for rules and bounded grids, which several formats use
    source       bytes and text, the limits on their size, and errors that name a file and a line

Imports run down this list.
"""
