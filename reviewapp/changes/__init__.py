"""What a proposed change does to entries, and how that is shown as a diff."""
