"""Takes text out of every copy that Dreamdesk keeps of it.

The danger: an erasure cannot be undone, and one that misses a copy breaks a promise without anyone noticing. The same
words can stand in transcripts, quotes, old revisions, proposals, the search index, Git, exports and free database
pages, and a job in flight can write them back.

The principle: hide first, remove next, and then search for what is left. Erasure goes by one register of all that holds
text, `reviewapp/erasure/registry.py`, and a test fails if a text column is not in it. Derived copies are not patched
but made again from the rows. What a legal hold covers is only hidden, until the hold is released.

Each step commits by itself. The later ones know the words only by their keyed hashes, so that any process can take up
an erasure that was interrupted:

1. `requests.accept`, one transaction: records the erasure, blocks its words, hides its entries and voids running jobs.
2. `removal.remove`, one transaction under the intake and repository locks: deletes and masks the rows.
3. `finishing.finish`, outside any transaction and safe to repeat: remakes the other copies, scans, and writes the
   receipt. If a copy cannot be remade, the erasure stays unfinished and says why.
"""
