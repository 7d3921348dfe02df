"""Starting and advancing a dream, and the ageing that it proposes."""
