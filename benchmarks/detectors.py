"""Libraries that guess an encoding, on short tables: `python benchmarks/detectors.py`."""

import chardet
import chardetng_py
import charset_normalizer
import numpy as np
import pandas as pd
from timing import show

from surefoot.files.formats.encodings import DETECTING

WORDS = {
    "Western": ("cp1252", "Köln Genève Málaga Tromsø Nîmes Zürich São_Paulo Århus Évora £12 µg °C"),
    "Central": ("cp1250", "Łódź Kraków Plzeň Győr Košice Gdańsk Třebíč Pécs Žilina Wrocław"),
    "Cyrillic": ("cp1251", "Москва Казань Омск Самара Тверь Пермь Київ Львів София Да Нет"),
    "Greek": ("cp1253", "Αθήνα Πάτρα Λάρισα Βόλος Χανιά Ρόδος Ηράκλειο Καβάλα Δράμα Κέρκυρα"),
    "Japanese": ("cp932", "東京 大阪 横浜 さいたま 札幌 あり なし マンション 男性 女性"),
    "Chinese": ("gbk", "北京 上海 广州 深圳 成都 男 女 是 否 住宅"),
    "Traditional": ("big5", "臺北 高雄 臺中 新竹 花蓮 男 女 是 否 住宅"),
    "Korean": ("cp949", "서울 부산 대구 인천 광주 남 여 예 아니오 아파트"),
}
DETECTORS = {
    "chardet, as we call it": lambda raw: chardet.detect(raw, **DETECTING)["encoding"],
    "chardet, by default": lambda raw: chardet.detect(raw)["encoding"],
    "chardetng": lambda raw: chardetng_py.detect(raw, allow_utf8=True),
    "charset-normalizer": lambda raw: charset_normalizer.detect(raw)["encoding"],
}


def files(rng):
    """Tables of 1 to 300 rows, with one to six different words, in their own encoding and not."""
    for script, (encoding, words) in WORDS.items():
        for _ in range(40):
            some = rng.choice(words.split(), rng.integers(1, 7), replace=False)
            cells = rng.choice(some, rng.choice([1, 5, 30, 300]))
            text = "name,x\n" + "".join(f"{cell},{rng.normal():.2f}\n" for cell in cells)
            yield script, text, text.encode(encoding)
            for unicode in ("utf-8", "utf-16", "utf-16-le"):
                yield unicode, text, text.encode(unicode)


def main():
    records = [
        {"file": kind, "library": name, "right": raw.decode(guess or "ascii", "replace") == text}
        for kind, text, raw in files(np.random.default_rng(0))
        for name, guess in ((name, detect(raw)) for name, detect in DETECTORS.items())
    ]
    shares = pd.DataFrame(records).pivot_table("right", "file", "library", sort=False)
    show("The share of files that are read right", shares, 2)


if __name__ == "__main__":
    main()
