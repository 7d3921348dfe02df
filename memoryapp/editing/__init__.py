"""Changing live memory. Every change ends in `commit.py`."""
