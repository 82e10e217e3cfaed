"""PyTorch's losses, with its signatures, around the generated formulas."""
