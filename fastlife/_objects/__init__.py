"""What patterns become: objects and their apgcodes, growth, and soups."""
