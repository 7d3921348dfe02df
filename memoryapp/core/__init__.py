"""Plain data and text: no model, no query and no setting."""
