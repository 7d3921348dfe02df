"""Memory as Markdown files, as HTML, and in a Git repository."""
