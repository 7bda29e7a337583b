"""The infinite plane: two engines, and the selector that chooses between them."""
