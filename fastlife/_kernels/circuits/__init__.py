"""Rules as logic gates, for the bit-packed engines.

Start at `gates`, which has Life's own circuit and a polynomial that serves for any other rule.
`tables` holds each rule's coefficients, and `loops` compiles an engine's inner loop for each kind
of circuit. A rule that has run for long enough gets gates of its own: `search` designs them, and
`native` compiles them into the rule slot that `general` leaves in each loop.
"""
