"""One installation: its data folder, its settings, and how a process starts Django on them."""
