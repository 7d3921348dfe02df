from django.urls import URLPattern, path

from memoryapp.views import erasing, privacy, sessions
from reviewapp.views import holds

in_store: list[URLPattern] = [
    path("forget/", privacy.forget, name="forget"),
    path("settings/forgotten/", privacy.forgotten, name="forgotten"),
    path("entries/<id:entry_id>/restore/", privacy.restore, name="restore-entry"),
    path("erase/", erasing.erase, name="erase"),
    path("settings/erase/", erasing.erase_words, name="erase-words"),
    path("sources/<id:source_id>/exclude/", erasing.exclude, name="exclude"),
    path("sources/<id:source_id>/share/", sessions.share, {"is_shared": True}, name="share-source"),
    path("sources/<id:source_id>/unshare/", sessions.share, {"is_shared": False}, name="unshare-source"),
    path("sources/<id:source_id>/reopen/", sessions.reopen, name="reopen-source"),
    path("settings/blocks/", privacy.blocks, name="blocks"),
    path("settings/blocks/<id:block_id>/lift/", privacy.lift_block, name="lift-block"),
    path("audit/holds/", privacy.holds, name="holds"),
    path("audit/holds/<id:hold_id>/release/", holds.release, name="release-hold"),
    path("audit/receipts/", privacy.receipts, name="receipts"),
    path("audit/receipts/<id:erasure_id>/", privacy.receipt, name="receipt"),
]
