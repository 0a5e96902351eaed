"""--report. Only it makes a command wait for Matplotlib."""

from typing import TYPE_CHECKING, Any

from surefoot.cli.job import Job

if TYPE_CHECKING:
    from surefoot.cli.pages import Report


def start_report(job: Job, model: Any) -> "Report | None":
    if job.report is None:
        return None
    from surefoot.cli.pages import Report

    return Report(job, model)
