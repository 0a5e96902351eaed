import pytest

from surefoot.cli.methods import METHODS
from surefoot.evaluation.candidates import our_methods


def test_compare_names_a_method_for_predict(run):
    done = run("compare past.csv --target price --method tree --method linear --coverage 80")
    assert done.status == 0, done.err
    assert "80% intervals" in done.out
    assert [line.split()[0] for line in done.out.splitlines()[2:4]] == ["linear", "tree"]
    assert "--method linear" in done.err
    assert set(our_methods(None)) == set(METHODS)


def test_a_wrong_target_is_a_mistake_in_the_input(run):
    done = run("compare past.csv --target cost")
    assert (done.status, done.out) == (2, "")


@pytest.mark.parametrize("method", ["kernel", "linear", "quantile", "variance"])
def test_each_method_predicts(run, method):
    table = run(f"predict new.csv --train past.csv --target price --method {method}").table[:-1]
    assert (table["prediction"] - 2 * table["area"]).abs().max() < 10
