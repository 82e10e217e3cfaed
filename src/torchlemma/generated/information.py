# Generated from derive/emit/moved.py. Do not edit: change that file and run `make book`.
"""These formulas are now with their families. They can still be imported from here."""

from ._moved import forwarding

__getattr__ = forwarding("information")
