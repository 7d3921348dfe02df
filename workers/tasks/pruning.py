from reviewapp.repository.pruning import prune as nightly

__all__ = ["nightly"]
