"""How stores and nights stand: health, metrics, insights and digests."""
