"""One module for each format that can be handed in. `registry.py` lists them, and says how to add one."""
