"""The work on rows that `fastlife/_twopass_simd.py` hands out. Read the modules in this order.

settings    the marks, and the rule and edges in the form that compiled code takes
scratch     the few rows of working memory that each band has
by_totals   pass one, for a Life-like rule with straight edges
by_table    pass one, for any rule and any edges
resolve     pass two, and the undoing of pass one
"""
