from surefoot import SparsityTest


def test_check_gives_the_library_s_p_values(run, houses):
    table = run("check new.csv --train past.csv --target price --alpha 20%").table
    X = houses[["area", "town"]]
    expected = SparsityTest().fit(X[:150], houses.price[:150]).p_values(X[150:])
    assert list(table) == [*houses, "p_value", "adjusted_p_value", "flagged", "reason"]
    assert table.p_value.tolist() == expected.tolist()
    assert table.flagged.tolist() == (expected < 0.2).tolist()


def test_without_a_target_every_column_is_compared(run):
    outcome = run("check new.csv --train past.csv")
    assert "Numbers: area, price" in outcome.err
    assert outcome.table.flagged.iloc[-1]


def test_a_changed_unit_is_named_and_corrected_only_on_request(run, houses):
    feet = houses[:150].assign(area=(houses.area * 10.764 + 0.01).round(2))
    feet.to_csv("feet.csv", index=False)
    plain = run("check feet.csv --train past.csv --target price")
    assert "area looks rescaled by a factor of 10.8" in plain.err
    assert "--correct" in plain.err
    assert (plain.table.adjusted_p_value < 0.05).all()

    corrected = run("check feet.csv --train past.csv --target price --correct")
    assert "Corrected before testing: area looks rescaled" in corrected.err
    assert corrected.table.flagged.mean() < 0.15
    assert corrected.table.area.tolist() == feet.area.tolist()


def test_without_new_rows_the_holes_are_listed(run, houses):
    whole = run("check --train past.csv --target price")
    assert whole.table.empty
    assert "No holes" in whole.err
    houses[:150][~houses.area[:150].between(85, 115)].to_csv("gap.csv", index=False)
    [description] = run("check --train gap.csv --target price").table.description
    below, above = (
        houses.area[:150][lambda a: a < 85].max(),
        houses.area[:150][lambda a: a > 115].min(),
    )
    assert description.startswith(f"No rows with area from {below:g} to {above:g};")
