"""Reading tool calls and their results, and what the built-in dream takes from them."""
