"""The top of a regression tree, as a diagram."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from sklearn.utils.validation import check_is_fitted

from surefoot.columns.cells import BOOLEAN, DATE
from surefoot.engine.growth import LEAF, MISSING_LEFT, SUBSET
from surefoot.errors import InputError
from surefoot.estimator import whole_number
from surefoot.plots.style import BLUE, GREY, Display, plain
from surefoot.regressors.tree import TreeRegressor
from surefoot.wording import short

DEEPEST = 6


@dataclass
class Node:
    """Rows for which `question` holds go to the first child. `cut` marks a branch not drawn."""

    mean: float
    n_rows: int
    question: list[str] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)
    cut: bool = False

    @property
    def n_ends(self) -> int:
        return sum(child.n_ends for child in self.children) or 1

    @property
    def depth(self) -> int:
        return max((child.depth + 1 for child in self.children), default=0)


def _question(model: TreeRegressor, node: int) -> tuple[list[str], bool]:
    """The lines of a split's question, and whether "yes" is its right child."""
    trees, columns = model.forest_.trees, model.columns_
    j, value = int(trees.column[node]), float(trees.value[node])
    name = columns.names[j]
    if trees.kind[node] == SUBSET:
        levels = np.array(columns.categories[j], object)
        bits = np.unpackbits(trees.subsets[int(value) :].astype(np.uint8), bitorder="little")
        right = bits[: len(levels)] > 0
        if right.all() or not right.any():
            return [name, "is missing"], not right.any()
        on_right = bool(right.sum() < len(levels) / 2)
        named = levels[right == on_right]
        more = f" +{len(named) - 2}" if len(named) > 2 else ""
        return [name, f"is {', '.join(level[:10] for level in named[:2])}{more}"], on_right
    if np.isinf(value):
        return [name, "is missing"], bool(trees.kind[node] != MISSING_LEFT)
    if columns.kinds[j] == BOOLEAN:
        return [name, "is False"], False
    bound = columns.spell(j, value, 5)
    return [
        name,
        f"\N{LESS-THAN OR EQUAL TO} {bound[:16] if columns.kinds[j] == DATE else bound}",
    ], False


def _read(model: TreeRegressor, node: int, depth_left: int) -> Node:
    forest, ends = model.forest_, []
    for side in (0, 1):  # Leaves are numbered from the left, so a branch's rows are consecutive.
        end = node
        while forest.trees.kind[end] != LEAF:
            end = int(forest.trees.child[end]) + side
        ends.append(forest.row_bounds[int(forest.trees.child[end]) + side])
    rows = forest.leaf_rows[0, ends[0] : ends[1]]
    weights = None if model.sample_weight_ is None else model.sample_weight_[rows]
    mean, splits = (
        float(np.average(model.y_[rows], weights=weights)),
        forest.trees.kind[node] != LEAF,
    )
    if not (splits and depth_left):
        return Node(mean, len(rows), cut=bool(splits))
    question, swapped = _question(model, node)
    children = [_read(model, int(forest.trees.child[node]) + i, depth_left - 1) for i in (0, 1)]
    return Node(mean, len(rows), question, children[::-1] if swapped else children)


@dataclass(eq=False, repr=False)
class TreeDisplay(Display):
    """Each split's question, and the mean and the number of rows at each end."""

    root: Node

    @classmethod
    def from_estimator(
        cls, estimator: TreeRegressor, *, max_depth: int = 3, ax: Axes | None = None
    ) -> Self:
        """Branches below `max_depth` are drawn as one dashed box."""
        if not isinstance(estimator, TreeRegressor):
            raise InputError(f"The diagram needs a TreeRegressor, not {type(estimator).__name__}.")
        check_is_fitted(estimator)
        if whole_number(max_depth, "max_depth") > DEEPEST:
            raise InputError(f"A diagram can show a max_depth of {DEEPEST} at most.")
        return cls(_read(estimator, 0, max_depth)).plot(ax)

    def _draw(self, ax: Axes) -> None:
        points_per_end = ax.bbox.width * 72 / ax.figure.dpi / self.root.n_ends
        self._branch(ax, self.root, 0, 0, size=float(np.clip(points_per_end / 6, 3, 10)))
        ax.set(xlim=(0, self.root.n_ends), ylim=(self.root.depth + 0.4, -0.4))
        ax.set_axis_off()

    def _branch(self, ax: Axes, node: Node, left: int, depth: int, size: float) -> float:
        """Draw a node and all below it, from the place `left`, and give its own place."""
        places, start = [], left
        for child in node.children:
            places.append(self._branch(ax, child, start, depth + 1, size))
            start += child.n_ends
        x = float(np.mean(places)) if places else left + 0.5
        for place, answer in zip(places, ("yes", "no"), strict=False):
            ax.plot([x, place], [depth, depth + 1], color=GREY, linewidth=0.8)
            ax.text(
                (x + place) / 2, depth + 0.5, answer, size=size, ha="center", va="center",
                color=GREY, bbox={"fc": "white", "ec": "none", "pad": 1},
            )  # fmt: skip
        room = 20 if node.n_ends == 2 else 28
        lines = [plain(line, room) for line in node.question]
        box = {"boxstyle": "round,pad=0.3", "fc": "white" if places else "#E1EFF7", "ec": BLUE}
        ax.text(
            x, depth, "\n".join(lines or [short(node.mean), f"n = {node.n_rows:,}"]), size=size,
            ha="center", va="center", bbox={**box, "linestyle": "--" if node.cut else "-"},
        )  # fmt: skip
        return x
