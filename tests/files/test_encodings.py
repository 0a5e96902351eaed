import pytest

from surefoot import InputError


def towns(*names):
    return "town,x\n" + "".join(f"{name},{k * 3.1:.1f}\n" for k, name in enumerate(names * 9))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Genève", "Köln", "München", "Zürich"]),
        ("cp1250", ["Gdańsk", "Kraków", "Łódź"]),
        ("cp1251", ["Казань", "Москва", "Омск"]),
        ("cp1253", ["Αθήνα", "Λάρισα", "Πάτρα"]),
        ("cp932", ["さいたま", "大阪", "東京", "横浜"]),
        ("gb18030", ["上海", "北京"]),
        ("euc_kr", ["부산", "서울"]),
    ],
)
def test_a_guess_reads_a_few_words_and_quotes_one(read, encoding, names):
    assert read.training(towns(*names).encode(encoding)).schema.categories["town"] == names
    [note] = read.notes
    assert "guessed" in note
    assert repr(names[0]) in note


def test_a_column_of_pounds(read):
    content = "price\n" + "".join(f"£{price}\n" for price in range(545, 900))
    assert read.training(content.encode("cp1252")).X["price"][0] == 545


@pytest.mark.parametrize("saved_as", ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_unicode_needs_no_note_however_late_its_first_accent(read, saved_as):
    last = "Bern" if saved_as == "ascii" else "Łódź"
    content = "town,x\n" + "York,1\n" * 60_000 + f"{last},2\n"
    assert read.training(content.encode(saved_as)).X["town"].iloc[-1] == last
    assert not read.notes


@pytest.mark.parametrize("saved_as", ["gbk", "utf-8-sig", "utf-16", "utf-32"])
def test_only_a_byte_order_mark_overrules_a_named_encoding(read, saved_as):
    """In GBK, this word is valid UTF-8 too."""
    assert read.training(towns("女").encode(saved_as), encoding="gbk").X["town"][0] == "女"


WORDS = {
    "cp1252": ["Genève", "Bodø"],
    "cp1250": ["Łódź", "Győr"],
    "cp1251": ["Да", "Нет"],
    "cp1253": ["Δράμα", "Βόλος"],
    "cp932": ["あり", "なし"],
    "gbk": ["男", "女"],
    "cp949": ["남", "여"],
}


@pytest.mark.parametrize("own", WORDS)
@pytest.mark.parametrize("ways", ["own own", "utf-8 own", "own utf-8", "utf-16 own", "stray utf-8"])
def test_a_wrong_guess_never_turns_a_known_category_into_a_new_one(read, own, ways):
    old, new = ways.replace("own", own).split()
    text = towns(*WORDS[own])
    training = read.training(text.encode() + b"caf\xe9,1\n" if old == "stray" else text.encode(old))
    try:
        found = read.new(towns(WORDS[own][0]).encode(new), training.schema)["town"][0]
    except InputError as error:
        found = str(error)
    assert found == training.X["town"][0] or "--encoding" in found


def test_a_new_file_does_not_inherit_the_encoding_of_training(read):
    schema = read.training(towns("Köln", "Bonn").encode("utf-16")).schema
    assert read.new(towns("Köln").encode("cp1252"), schema)["town"][0] == "Köln"


def test_a_named_encoding_lets_a_new_category_through(read):
    schema = read.training(towns("Köln", "Bonn")).schema
    content = towns("München").encode("cp1252")
    with pytest.raises(InputError, match=r"row 2, column 'town': 'München'.*'Köln'.*--encoding"):
        read.new(content, schema)
    assert read.new(content, schema, encoding="cp1252")["town"][0] == "München"


def test_a_garbled_name_of_the_target_is_not_taken_for_its_absence(read):
    content = "x,Größe\n1,2\n3,5\n"
    schema = read.training(content.encode(), encoding="cp1252", target="GrÃ¶ÃŸe").schema
    with pytest.raises(InputError, match="--encoding"):
        read.new(content, schema)


@pytest.mark.parametrize(("old", "new"), [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_one_named_encoding_for_two_that_differ_is_refused(read, old, new):
    schema = read.training(towns("München").encode(old), encoding="cp1252").schema
    with pytest.raises(InputError, match="--train-encoding"):
        read.new(towns("München").encode(new), schema, encoding="cp1252")


def test_an_encoding_that_is_unknown_or_does_not_fit(read):
    with pytest.raises(InputError, match="'klingon' is not an encoding"):
        read.training(towns("Bern"), encoding="klingon")
    with pytest.raises(InputError, match="--encoding"):
        read.training(towns("Ťažká").encode("cp1250"), encoding="windows-1252")
    with pytest.raises(InputError, match="not all utf-8"):
        read.training(towns("Köln").encode() + b"\xe9,1\n", encoding="utf-8")
