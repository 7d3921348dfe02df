"""What an auditor asks for: traces, evidence packs and verification."""
