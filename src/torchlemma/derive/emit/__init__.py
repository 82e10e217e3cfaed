"""From checked derivations to the IR, the generated files and the catalogue."""
