"""Handing in files, folders and uploads."""
