"""The code that runs a formula: one module for each back end."""
