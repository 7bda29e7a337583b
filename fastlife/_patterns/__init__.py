"""What lies behind the public objects: cells, a rule and a generation, behind one interface."""
