"""Stores, the people in them, and the ways in which they and their agents sign in."""
