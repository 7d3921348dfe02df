"""What agents are served, as entries, pages and folders, and what is withheld from them."""
