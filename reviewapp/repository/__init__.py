"""Keeps each store's Git repository in step with the database."""
