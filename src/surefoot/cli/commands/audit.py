"""surefoot audit"""

from surefoot.cli import options


def audit(
    new: options.OutcomesFile,
    saved: options.SavedModel,
    target: options.Outcomes = None,
    event: options.Event = None,
    output: options.Output = None,
    report: options.Report = None,
    coverage: options.Coverage = "0.9",
    sheet: options.OnlySheet = None,
    decimal: options.DecimalMark = None,
    date_order: options.Order = None,
    encoding: options.Encoding = None,
) -> None:
    """Say how the intervals did, now that the outcomes are known.

    Writes the coverage, width and bias of all rows, of each period and of each segment, with 95%
    limits, and names those that fail beyond chance.

    \b
    Example:
      surefoot audit sold.csv --model price.surefoot --report audit.html
    """
    share, spelling = (
        options.parse_share(coverage, "--coverage", 90),
        options.parse_spelling(decimal, date_order, encoding),
    )

    from surefoot.cli.fitting import open_model
    from surefoot.cli.job import Paths, open_job
    from surefoot.cli.outcomes import write_audit
    from surefoot.files.new_rows import Wanted
    from surefoot.files.training import Roles
    from surefoot.model import SurefootRegressor

    paths = Paths(new, None, output, sheet, None, saved, report)
    model, schema = open_model(saved, target, None, predicting=True)
    assert isinstance(model, SurefootRegressor)
    schema.name_event(event)
    with open_job(paths, Roles(), spelling, schema, Wanted(outcomes=True)) as job:
        write_audit(job, model, share)
