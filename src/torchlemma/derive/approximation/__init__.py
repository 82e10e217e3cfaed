"""What stands in for a function, with a bound on the difference."""
