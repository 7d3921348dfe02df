"""The text that this app holds; see memoryapp.privacy.text_registry."""

from memoryapp.erasure.text_columns import CONTENT, CONTENT_CODES, CONTENT_PARAPHRASES
from memoryapp.models import Store
from memoryapp.privacy.text_registry import Copy, Table
from reviewapp.models import cases, dreams, handoff, policy, spending, trials
from reviewapp.repository import scan
from reviewapp.repository.projection import project


def _withdraw(store: Store) -> None:
    if store.hosted.exists():
        from reviewapp.agents.hosted import withdraw  # loads the readers

        withdraw(store)


TABLES = [
    Table(
        dreams.Change,
        "changes",
        masked=f"{CONTENT} page_name page_description edited_text reason risk_reason decided_by",
        kept="page",
        codes=f"{CONTENT_CODES} kept op cause state risk target_fingerprint overruled",
        paraphrases=CONTENT_PARAPHRASES,
        source="evidence__source",
    ),
    Table(
        dreams.Dream,
        "dreams",
        masked="started_by dropped error",
        codes="branch state analyzer analyzer_version commit",
        is_setting=True,
    ),
    Table(
        dreams.Reading,
        "readings",
        masked="findings dropped error",
        codes="state model prompt_version left_out",
        store="dream__store",
        source="source",
    ),
    Table(dreams.DroppedClaim, "dropped claims", dropped="text reason", store="dream__store", source="source"),
    Table(
        spending.SavedReply,
        "cached model replies",
        dropped="text",
        codes="digest model",
        source="source",
        is_cache=True,
    ),
    Table(
        handoff.HandoffRequest,
        "requests that wait for an answer",
        dropped="instructions input reply",
        codes="digest name step schema fault",
        is_cache=True,
    ),
    Table(spending.ModelCall, codes="run model prompt_version outcome"),
    Table(policy.Policy, codes="classes"),
    Table(
        policy.Digest,
        "digest recipients",
        kept="recipients",
        codes="webhook email_error webhook_error",
        is_setting=True,
    ),
    Table(cases.Case, "saved cases", dropped="question expect forbid words project"),
    Table(trials.Trial, "trials", masked="started_by error", codes="run state model judge", is_setting=True),
    Table(
        trials.TrialTask,
        "trials' tasks",
        dropped="question project expect forbid words rubric reference",
        codes="state",
        store="trial__store",
    ),
    Table(
        trials.TrialAnswer,
        "trials' answers",
        masked="text reason",
        codes="arm outcome entries",
        store="task__trial__store",
        is_cache=True,
    ),
    Table(trials.TrialVerdict, codes="rival pick", store="task__trial__store"),
    Table(dreams.Night, "night reports", masked="problems", codes="outcome"),
]

COPIES = [
    Copy("Git objects on every branch", project, scan.object_texts),
    Copy("temporary files", scan.clear_scratch, scan.scratch_texts),
    Copy("hosted memory stores", _withdraw, None),
]
