# Generated from derive/emit/files.py. Do not edit: change that file and run `make book`.
"""The book's formulas as plain functions, which need nothing but torch.

Rows lie along the last dimension. Nothing here checks its arguments.
"""
