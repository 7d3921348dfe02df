"""What a ledger carries besides erasures: all else that ended access or kept something out.

A part writes one kind of state as JSON, and applies that to a restored store through the usual functions, so that the
audit log has it. A part takes away and does not give: where the two differ, the narrower wins. To tell what is news, it
notes the hash of the audit event behind each item. A store whose own log has that event knows the item and its sequel.
"""
