from memoryapp.models.agents import Feedback, Hosted, Mirror, Profile, ProfileEdit, Token
from memoryapp.models.batches import id_batches
from memoryapp.models.bookkeeping import AuditEvent, Export, Job, Seal
from memoryapp.models.entries import Content, Entry, EntryRevision, Evidence, PageRevision, Version, Withholding
from memoryapp.models.oidc import ProviderAccount
from memoryapp.models.privacy import Block, Erasure, Hold, Verification
from memoryapp.models.search import Indexed, IndexStamp
from memoryapp.models.sessions import Closure, RareName, Sharing
from memoryapp.models.sources import IncognitoRule, Pause, Place, Source, Turn, WatchedFile, WatchedFolder
from memoryapp.models.speakers import SpeakerLink
from memoryapp.models.stores import (
    AwaitedClosure,
    AwaitedHold,
    Invitation,
    LiftedBlock,
    Membership,
    SignInAttempt,
    SignInLink,
    Store,
    Submission,
    User,
)
from memoryapp.models.usage import Recall, RecalledEntry

__all__ = [
    "AuditEvent", "AwaitedClosure", "AwaitedHold", "Block", "Closure", "Content", "Entry", "EntryRevision", "Erasure",
    "Evidence", "Export", "Feedback", "Hold", "Hosted", "IncognitoRule", "IndexStamp", "Indexed", "Invitation", "Job",
    "LiftedBlock", "Membership", "Mirror", "PageRevision", "Pause", "Place", "Profile", "ProfileEdit",
    "ProviderAccount", "RareName", "Recall", "RecalledEntry", "Seal", "Sharing", "SignInAttempt", "SignInLink",
    "Source", "SpeakerLink", "Store", "Submission", "Token", "Turn", "User", "Verification", "Version", "WatchedFile",
    "WatchedFolder", "Withholding", "id_batches",
]  # fmt: skip
