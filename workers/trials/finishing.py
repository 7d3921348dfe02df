from workers.trial_runner import finish_trial

__all__ = ["finish_trial"]
