"""Turns a batch of claims into proposed changes. `job.publish` holds the steps in order."""
