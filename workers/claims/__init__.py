"""What an analyzer returns, and the checks that a claim must pass."""
