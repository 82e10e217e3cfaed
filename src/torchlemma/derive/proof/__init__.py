"""Steps, and what decides them."""
