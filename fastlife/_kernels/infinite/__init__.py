"""The infinite plane: two engines, and the pilot that chooses between them."""
