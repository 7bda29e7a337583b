"""Ash, which is what a pattern settles into: proving that it has settled, and searching soups.

The modules are best read in this order.

    cells       a pattern as a sorted list of cells, and its fate when it runs alone
    tracks      the moving box that holds a pattern, and whether two patterns may meet
    fate_cache  the fate of each shape that has been seen
    pieces      cutting a list of cells into groups
    proof       the proof that a pattern has settled
    islands     the connected parts of a periodic pattern
    phases      all of the above for one pattern, called from Python

The rest is the soup search.

    workspace   the arrays of one thread
    seeding     from a seed to its soup, by way of `sha`
    escaping    ships that are lifted out of a soup, so that they need not be stepped
    settling    running a soup until it is proved to have settled
    search      the loop over soups, and counting their ash
"""
