"""Rules as logic gates, for the bit-packed engines."""
