"""Who may do what, and the audit chain that records what they did."""
