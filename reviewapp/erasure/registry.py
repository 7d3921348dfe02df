"""All that an erasure reaches, in the order in which it does so. `reviewapp.apps` hands this to `memoryapp`."""

from memoryapp.erasure import text_columns as memory_text
from memoryapp.privacy.text_registry import Registry
from reviewapp.cases import hooks as cases
from reviewapp.dreams.handoff import drop_requests
from reviewapp.erasure import descriptions, proposals
from reviewapp.erasure import text_columns as review_text
from reviewapp.trials import hooks as trials

REGISTRY = Registry(
    tables=[*memory_text.TABLES, *review_text.TABLES],
    copies=[*memory_text.COPIES, *review_text.COPIES],
    on_hiding=[proposals.void_readings, lambda store, find, source_ids: drop_requests(store)],
    # Proposals come last, because cases are found through the changes that it deletes.
    before_entries_go=[
        descriptions.go_with_entries,
        cases.go_with_entries,
        trials.go_with_entries,
        proposals.outdate_proposals,
    ],
    before_sources_go=[
        descriptions.go_with_sources,
        cases.go_with_sources,
        trials.go_with_sources,
        proposals.blank_dropped_claims,
        proposals.remove_proposals,
    ],
)
