"""Divergences and statistics of DTensors. Loaded when one is first seen."""
