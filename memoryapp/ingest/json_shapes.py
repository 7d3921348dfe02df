"""The JSON shape of an ingest's report. Fields may be added, but never removed or renamed."""

from memoryapp.ingest.report import Report
from memoryapp.serving.json_shapes import Json, source_json


def report_json(report: Report) -> Json:
    return {
        "sources": [
            source_json(result.source, result.state) | {"turns_kept_out": result.turns_kept_out}
            for result in report.sources.values()
        ],
        "errors": [vars(problem) for problem in report.errors],
        "skipped": [vars(problem) for problem in report.skipped],
        "left_out": len(report.left_out),
        "remaining": report.remaining,
        "receipts": [receipt.json() for receipt in report.receipts],
        "notices": report.notices(),
    }
