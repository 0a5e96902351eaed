from surefoot import SparsityTest


def test_check_gives_the_library_s_p_values(run, houses):
    table = run("check new.csv --train past.csv --target price --alpha 20%").table
    X = houses[["area", "town"]]
    expected = SparsityTest().fit(X[:150], houses.price[:150]).p_values(X[150:])
    assert list(table) == [*houses, "p_value", "flagged", "reason"]
    assert table.p_value.tolist() == expected.tolist()
    assert table.flagged.tolist() == (expected < 0.2).tolist()


def test_without_a_target_every_column_is_compared(run):
    outcome = run("check new.csv --train past.csv")
    assert "Numbers: area, price" in outcome.err
    assert outcome.table.flagged.iloc[-1]
