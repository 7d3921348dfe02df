"""Model providers, their prices, and the caps on what a store may spend."""
