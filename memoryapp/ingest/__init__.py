"""Takes in files, folders and uploads, and stores them as sources.

The danger: this is where raw text enters. A secret or an incognito turn that is written once, even to a row that is
deleted a moment later, can outlive it in a log, a backup or a model's prompt. And the same session comes again and
again, longer each time, so a copy taken for a new session, or a file stored by half, is learned twice or wrongly.

The principle: decide first, redact next, write last, and publish all of a file or none of it.

1. `files` reads each file. One that fails is reported, and the others go in.
2. `arrivals` decides, from keyed hashes, whether each transcript is new, grown, unchanged or to be kept out.
3. `transaction` redacts the new turns, and `staging` writes them in short transactions, hidden from every reader.
4. One last transaction publishes them with their audit events. The next intake discards whatever a crash left staged.
"""
