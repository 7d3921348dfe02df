"""What keeps text out or private: blocks, legal holds, closed and shared sessions."""
