"""The code that runs a formula: `torch`, `cpp` and `triton`, each as `interface` describes."""
