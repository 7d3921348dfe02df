"""What an erasure, a legal hold and a ledger do to this app's rows."""
