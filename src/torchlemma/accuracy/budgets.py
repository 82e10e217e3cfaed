"""The most error allowed, in eps, in a value and in each of its gradients."""

BUDGETS = {
    "elementwise": 16,  # a value for each entry
    "incomplete": 64,  # the same, if built on the incomplete functions or on an interval
    "row": 100,  # a value for each row, or a map of rows
}
