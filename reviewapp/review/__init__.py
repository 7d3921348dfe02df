"""Deciding on changes, and taking decisions back."""
