"""The IR as a Triton kernel."""
