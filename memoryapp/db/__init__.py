"""What the database and the broker need: locks, job rows, compaction and outages."""
