"""The order of imports that CONTRIBUTING.md gives is the one that the code keeps."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src" / "surefoot"


def documented_order():
    layout = (ROOT / "CONTRIBUTING.md").read_text().split("## Layout")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", layout, re.MULTILINE)
    return re.findall(r"`(\w+)(?:/|\.py)`", " ".join(cells))


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("surefoot."):
            yield node.module.split(".")[1]


def test_each_place_imports_only_from_those_before_it():
    order = documented_order()
    files = [path for path in SOURCE.rglob("*.py") if not path.name.startswith("__")]
    places = {path: path.relative_to(SOURCE).parts[0].removesuffix(".py") for path in files}
    assert set(places.values()) == set(order)
    wrong = [
        (path.name, other)
        for path, own in places.items()
        for other in imported_by(path)
        if order.index(other) > order.index(own)
    ]
    assert not wrong
