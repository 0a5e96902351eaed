import pytest

from surefoot import InputError


def towns(*names):
    return "town,x\n" + "".join(f"{name},{k * 3.1:.1f}\n" for k, name in enumerate(names * 9))


@pytest.mark.parametrize(
    "word", ["Genève", "Tromsø", "Bodø", "España", "Nîmes", "5 µg x", "Málaga"]
)
def test_a_few_western_letters_are_windows_1252(read, word):
    assert read.training(towns(word).encode("cp1252")).schema.categories["town"] == [
        word.replace("µ", "\N{GREEK SMALL LETTER MU}")
    ]


def test_a_column_of_pounds(read):
    content = "price\n" + "".join(f"£{price}\n" for price in range(545, 900))
    training = read.training(content.encode("cp1252"))
    assert (training.X["price"][0], training.schema.units["price"]) == (545, "£")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp932", ["さいたま", "大阪", "東京", "横浜"]),
        ("gb18030", ["上海", "北京"]),
        ("euc_kr", ["부산", "서울"]),
    ],
)
def test_east_asian_encodings_show_themselves(read, encoding, names):
    assert read.training(towns(*names).encode(encoding)).schema.categories["town"] == names


@pytest.mark.parametrize("saved_as", ["cp1251", "utf-8", "utf-16"])
def test_a_named_encoding_is_used_unless_the_file_is_unicode(read, saved_as):
    training = read.training(towns("Омск").encode(saved_as), encoding="Windows-1251")
    assert training.schema.categories["town"] == ["Омск"]


def test_an_encoding_that_is_unknown_or_does_not_fit(read):
    with pytest.raises(InputError, match="'klingon' is not an encoding"):
        read.training(towns("Bern"), encoding="klingon")
    with pytest.raises(InputError, match="--encoding"):
        read.training(towns("Ťažká").encode("cp1250"), encoding="windows-1252")
