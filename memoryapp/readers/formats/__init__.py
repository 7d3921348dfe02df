"""One module for each format that can be handed in. `detection.py` lists them."""
