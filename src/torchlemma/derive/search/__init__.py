"""From a reader's SymPy expression to stable code, and the measurement of any code against it."""
