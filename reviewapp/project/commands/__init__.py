"""Every command, in the order of `dreamdesk --help`.

A command is a function under `@command` and its `@argument`s. Help and usage errors load all these modules and must
not wait for Django, so a function imports what needs Django only when it runs.
"""

from reviewapp.project.commands import (
    agents,
    audit,
    cases,
    connecting,
    dreams,
    handoff,
    history,
    memory,
    models,
    operations,
    privacy,
    review,
    serving,
    setup,
    sources,
    stores,
    trials,
)

COMMANDS = (
    *(setup.setup, serving.up),
    *(sources.ingest, sources.incognito, sources.sources, sources.watch),
    *(dreams.dream, handoff.prompts, handoff.answer),
    models.models,
    *(review.changes, review.approve, review.reject, review.undo),
    *(review.resolve, review.settle, review.policy, review.digest),
    *(memory.entries, memory.recall, memory.index, memory.trace, memory.export),
    *(cases.case, cases.cases, cases.eval, cases.preview),
    trials.trial,
    *(history.versions, history.diff, history.rollback, history.revert),
    *(privacy.forget, privacy.forgotten, privacy.erase, privacy.exclude, privacy.share, privacy.reopen),
    *(privacy.receipts, privacy.blocks, privacy.holds, privacy.retention),
    *(audit.audit, audit.pack),
    *(agents.token, agents.profile, agents.mcp, agents.mirror, agents.import_memory, agents.pull, agents.push),
    connecting.connect,
    *(stores.add, stores.edit, stores.pin, stores.status, stores.verify),
    *(stores.schedule, stores.member, stores.speakers, stores.login_link),
    *(operations.web, operations.worker, operations.beat),
    *(operations.backup, operations.restore, operations.ledger, operations.doctor),
)
