"""What formulas are written in: symbols, rows, names, and their calculus."""
