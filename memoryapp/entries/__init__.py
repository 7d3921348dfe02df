"""Reading entries and pages: their names, links, history and versions."""
