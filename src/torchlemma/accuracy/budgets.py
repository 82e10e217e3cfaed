"""The most error allowed, in eps, in a value and in each of its gradients."""

BUDGETS = {
    "elementwise": 16,  # a value for each entry
    "row": 100,  # a value for each row, or a map of rows
}
