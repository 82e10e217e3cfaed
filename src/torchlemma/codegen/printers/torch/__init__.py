"""The IR as torch code."""
