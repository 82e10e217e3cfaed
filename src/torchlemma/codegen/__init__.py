"""The intermediate representation and its printers. Internal; imports no SymPy."""
