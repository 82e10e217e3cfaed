"""The three printings of the IR."""
