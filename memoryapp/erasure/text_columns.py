"""The text that this app holds; see memoryapp.privacy.text_registry."""

from memoryapp import models
from memoryapp.erasure import elsewhere
from memoryapp.privacy.text_registry import Copy, Table
from memoryapp.serving.export import rewrite_all

CONTENT = "text project person about subject attribute episodes overtaken keys"
CONTENT_CODES = "kind episode_sources key_sources opens links"
CONTENT_PARAPHRASES = "keys key_sources"

TABLES = [
    Table(
        models.Source,
        "source details",
        masked="external_id title path project project_root person skipped_records",
        codes="format identity opening outline traits remote kept_out outcome paragraphs",
        source="pk",
    ),
    Table(
        models.Turn,
        "transcript turns",
        masked="text speaker tool call_id thread",
        codes="digest role",
        store="source__store",
        source="source",
    ),
    Table(models.Evidence, "quotes", masked="quote", store="source__store", source="source"),
    Table(
        models.EntryRevision,
        "entry revisions",
        masked=CONTENT,
        kept="page",  # renamed, not masked
        codes=f"{CONTENT_CODES} status",
        paraphrases=CONTENT_PARAPHRASES,
        source="evidence__source",
    ),
    Table(models.PageRevision, "page names", masked="name description", kept="path moved_to"),
    Table(models.Version, "versions", masked="actor", codes="cause change_ids source_ids commit", is_setting=True),
    Table(models.Recall, "recall questions", masked="question", codes="actor_kind"),
    Table(models.Job, "job errors", masked="error", codes="task state", is_setting=True),
    Table(models.Hold, "legal holds", masked="reason placed_by", is_setting=True),
    Table(
        models.Erasure,
        "receipts",
        masked="problems",
        codes="kind state actor_kind entry_ids source_ids fork_turns skipped_ids sought removed searched remaining",
        is_setting=True,
    ),
    Table(models.Verification, "check results", dropped="findings"),
    Table(
        models.Store,
        "store settings",
        masked="instructions",
        kept="name",
        codes="key audit_head zone",
        store="pk",
    ),
    Table(models.Export, "export paths", kept="path", codes="digests", is_setting=True),
    Table(models.WatchedFolder, "watched folders", masked="project", kept="path", is_setting=True),
    Table(models.IncognitoRule, "incognito rules", masked="pattern", codes="kind", is_setting=True),
    Table(models.Indexed, codes="digest model terms vector"),  # see search/invalidation.py
    Table(models.IndexStamp, codes="stamp filled"),
    Table(models.Token, "token names", masked="name", codes="digest role", is_setting=True),
    Table(models.Profile, "profiles", kept="name", is_setting=True),
    Table(
        models.ProfileEdit,
        "profiles",
        masked="actor projects pages",
        codes="kinds",
        store="profile__store",
        is_setting=True,
    ),
    Table(
        models.Hosted,
        "hosted stores' settings",
        masked="project",
        codes="direction remote_id stamps error",
        is_setting=True,
    ),
    Table(models.Mirror, codes="stamp error"),
    Table(models.AuditEvent, codes="action actor_kind details hash"),
    Table(models.Seal, codes="kind digest salt"),
    Table(models.Submission, codes="digest"),
    Table(models.LiftedBlock, codes="hashes"),
    Table(models.AwaitedClosure, codes="cause hashes"),
    Table(models.AwaitedHold, codes="hashes"),
    Table(models.Block, codes="digest cause seal symbols"),
    Table(models.Closure, codes="cause"),
    Table(models.RareName, codes="seal"),
    Table(models.Feedback, codes="verdict"),
    Table(models.SignInAttempt, codes="digest"),
    Table(models.Invitation, codes="name role token_hash"),
    Table(models.ProviderAccount, codes="issuer subject"),
    Table(models.Membership, codes="role"),
    Table(models.SpeakerLink, "members' names", dropped="name", store="membership__store", is_setting=True),
    Table(models.Place, codes="digest"),
    Table(models.SignInLink, codes="token_hash"),
    Table(models.User, codes="username password first_name last_name email"),
    Table(models.WatchedFile, codes="path_digest stamp"),
    Table(models.Withholding, codes="cause"),
]

COPIES = [
    Copy("exported folders", rewrite_all, elsewhere.exported_texts),
    Copy("console messages", elsewhere.drop_messages, elsewhere.message_texts),
    Copy("the broker", None, elsewhere.broker_texts),
]
