"""What patterns become: proving that they have settled, and searching soups."""
