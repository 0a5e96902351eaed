"""The maps of a report on rows with a location."""

from collections.abc import Iterator
from functools import partial

from surefoot.plots import MapDisplay
from surefoot.report.digest import Digest, of_target
from surefoot.report.page import Picture
from surefoot.report.pictures import picture
from surefoot.wording import clipped

CAPTIONS = {
    "prediction": ("Map of the prediction", "The colours stop at the highest and lowest 1%."),
    "width": ("Map of the interval's width", "Darker places are less certain."),
    "flagged": (
        "The flagged area",
        "A place is flagged if it is far from every sample, or if no sample is like it in the "
        "other predictors.",
    ),
}


def maps(digest: Digest, kinds: list[str], prefix: str = "", target: str = "") -> Iterator[Picture]:
    test, kept = digest.test, digest.mapped
    if kept is None or (location := test.reference_.location) is None or kept.X.dropna().empty:
        return
    results = of_target(kept.results, prefix) if target else kept.results
    drawn = f" It is drawn from a random {len(kept):,} places." * (len(kept) < digest.n_rows)
    for kind in kinds:
        draw = partial(
            MapDisplay.from_predictions, kept.X, results, test.rows_[:, location.columns],
            kind=kind, lonlat=location.on_sphere, target=target,
        )  # fmt: skip
        title, caption = CAPTIONS[kind]
        title += f": {clipped(target)}" * bool(prefix)
        yield picture(title, caption + drawn, partial(lambda draw, ax: draw(ax=ax), draw))
