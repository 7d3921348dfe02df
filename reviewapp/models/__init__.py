from reviewapp.models import cases, handoff, policy, spending, trials
from reviewapp.models.dreams import Approval, Change, Dream, DroppedClaim, Night, Reading

__all__ = [
    "Approval",
    "Change",
    "Dream",
    "DroppedClaim",
    "Night",
    "Reading",
    "cases",
    "handoff",
    "policy",
    "spending",
    "trials",
]
