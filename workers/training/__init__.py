"""Trains the built-in analyzer and judge from model-written examples."""
