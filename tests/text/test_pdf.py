"""PDFs that are drawn glyph by glyph, as typesetters and browsers draw them."""

import codecs

import pytest

from parvec import ParvecError
from parvec.text.pdf.legibility import is_legible
from tests.text.test_readers import read

SENTENCE = "The council met at dawn and spoke of the harbour until the tide had turned"


class Pages:
    """Each glyph is half an em wide, and may stand for any text."""

    def __init__(self):
        self.codes, self.pages = {" ": 32}, [""]

    def draw(self, glyphs, x=72, y=700, size=10):
        codes = [self.codes.setdefault(glyph, 64 + len(self.codes)) for glyph in glyphs]
        shown = f"BT /F {size} Tf {x} {y} Td <{bytes(codes).hex()}> Tj ET\n"
        self.pages[-1] += shown
        return x + len(glyphs) * size / 2

    def texts(self):
        pairs = "".join(
            f"<{c:02x}> <{g.encode('utf-16-be').hex()}> " for g, c in self.codes.items()
        )
        table = f"1 begincodespacerange <00> <ff> endcodespacerange {len(self.codes)} beginbfchar {pairs} endbfchar"
        kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(self.pages)))

        def stream(text):
            return f"<</Length {len(text)}>> stream\n{text}\nendstream"

        objects = [
            "<</Type /Catalog /Pages 2 0 R>>",
            f"<</Type /Pages /Kids [{kids}] /Count {len(self.pages)} /MediaBox [0 0 600 800]>>",
            "<</Type /Font /Subtype /Type1 /BaseFont /Times-Roman /ToUnicode 4 0 R /FirstChar 0 "
            f"/LastChar 255 /Widths [{'500 ' * 256}] /Encoding <</Differences [64 {'/o ' * 192}]>>>>",
            stream(table),
        ]
        for page in self.pages:
            resources = "/Resources <</Font <</F 3 0 R>>>>"
            objects += [
                f"<</Type /Page /Parent 2 0 R {resources} /Contents {len(objects) + 2} 0 R>>"
            ]
            objects += [stream(page)]
        body = "".join(f"{n} 0 obj {text} endobj\n" for n, text in enumerate(objects, 1))
        ((_, texts),) = read("a.pdf", f"%PDF-1.7\n{body}trailer <</Root 1 0 R>>".encode())
        return texts


@pytest.fixture
def pdf():
    return Pages()


def test_arabic_is_read_from_the_right(pdf):
    pdf.draw([*".1998 ماع )Python 3( م", "لا", *"سلا باتك"])
    assert pdf.texts() == ["كتاب السلام (Python 3) عام 1998."]


def test_a_latin_word_is_not_glued_to_the_arabic_after_it(pdf):
    pdf.draw("ةديدج تاودأ نمPython ةغل")
    assert pdf.texts() == ["لغة Python من أدوات جديدة"]


def test_a_long_heading_is_not_part_of_the_sentence_below(pdf):
    pdf.draw(heading := "How the Council Came to Speak of the Harbour and of the Tide", size=14)
    pdf.draw(SENTENCE, y=680)
    assert pdf.texts() == [heading, SENTENCE]


def test_arabic_whose_stretches_became_letters_is_gibberish():
    text = "اجتمع المجلـــس عند الفجـــر وتحدث عن الميناء حتى تغير المد " * 5
    assert is_legible(text)
    assert not is_legible(text.replace("ـ", "و"))


def test_arabic_within_english(pdf):
    pdf.draw("They call it ديدج باتك in the old town.")
    assert pdf.texts() == ["They call it كتاب جديد in the old town."]


def test_a_syllable_of_several_glyphs_makes_no_gap(pdf):
    x = 72
    for syllable in ["कि", "ता", "ब", " ", "दी"]:
        if syllable[1:]:
            text = (codecs.BOM_UTF16_BE + syllable.encode("utf-16-be")).hex()
            pdf.pages[-1] += f"/Span <</ActualText <{text}>>> BDC "
        for glyph in syllable:
            x = pdf.draw(glyph, x)
        pdf.pages[-1] += "EMC " * bool(syllable[1:])
    assert pdf.texts() == ["किताब दी"]


def test_accents_that_are_drawn_by_themselves(pdf):
    x = 72
    for part, rise in [
        ("Le mus´", 0),
        ("ee na¨", 0),
        ("ıf de l'", None),
        ("´", 2.5),
        ("Etat `", 0),
        ("a l`oreille", None),
    ]:
        x = pdf.draw(part, x, 700 + (rise or 0)) - 5 * (rise is not None)
    assert pdf.texts() == ["Le musée naïf de l'État à l`oreille"]


def test_japanese_runs_on_without_a_space(pdf):
    pdf.draw("権利とを承", y=700)
    pdf.draw("認すること", y=688)
    assert pdf.texts() == ["権利とを承認すること"]


def test_a_korean_word_runs_on_unless_a_space_is_drawn(pdf):
    pdf.draw("어제 국회는 새로운 법", y=700)
    pdf.draw("률을 오래 논의한 뒤 ", y=688)
    pdf.draw("모두 함께 통과시켰다.", y=676)
    assert pdf.texts() == ["어제 국회는 새로운 법률을 오래 논의한 뒤 모두 함께 통과시켰다."]


@pytest.mark.parametrize("note_size", [8, 10])
def test_a_footnote_comes_after_the_sentence_that_it_cuts(pdf, note_size):
    x = pdf.draw("The treaty")
    x = pdf.draw("3", x, 704, 7)
    x = pdf.draw(" gave 20 km", x)
    pdf.draw(" to the town, and after a long night", pdf.draw("2", x, 704, 7))
    pdf.draw("of talk it was signed in the great hall by all of the", y=688)
    pdf.draw("See Holt, page 12.", pdf.draw("3", 72, 103, 6), 100, note_size)
    pdf.pages.append("")
    pdf.draw("envoys.")
    assert pdf.texts() == [
        "The treaty gave 20 km² to the town, and after a long night "
        "of talk it was signed in the great hall by all of the envoys.",
        "See Holt, page 12.",
    ]


@pytest.mark.parametrize(("x", "step"), [(40, 1), (460, 2)])
def test_the_numbers_of_lines(pdf, x, step):
    for number in range(1, 8):
        if x < 72:
            pdf.draw(str(number), x, 700 - 12 * number)
        pdf.draw(SENTENCE, y=700 - 12 * number)
        if x > 72 and not number % step:
            pdf.draw(str(number), x, 700 - 12 * number)
    assert pdf.texts() == [" ".join([SENTENCE] * 7)]


@pytest.mark.parametrize(
    "garble",
    [
        lambda text: "".join(chr(ord(letter) - 29) for letter in text),
        lambda text: "".join(c if c == " " else chr(ord(c.lower()) - 29) for c in text),
        lambda text: "".join(c if c == " " else chr(0xF000 + ord(c)) for c in text),
        lambda text: ("Совет собрался на рассвете " * 12).encode("cp1251").decode("latin-1"),
    ],
)
def test_gibberish_is_told(garble):
    assert not is_legible(garble(f"{SENTENCE} " * 4))


@pytest.mark.parametrize(
    "text",
    [
        "Vlk zmrzl v trní, řekl nám starý mistr, když přišel čtvrtek. ",
        "Mọi người sinh ra đều được tự do và bình đẳng về nhân phẩm và quyền. ",
        "Mae pawb yn cael eu geni'n rhydd ac yn gydradd mewn urddas a hawliau. ",
        "Let f(x)=y+1 where x∈R; see McDonald, iPhone and https://a.org/b?c=d for 12.5% more. ",
    ],
)
def test_unusual_text_is_no_gibberish(text):
    assert is_legible(text * 8)


def test_an_unreadable_page_is_named_and_an_unreadable_file_refused(pdf, caplog):
    pdf.draw("7X\\zQ⇤QJ{Q⇤WR⇤WKõ⇤JL±L⇤Yò⇤QKyQ⇤TX\\òQ")
    with pytest.raises(ParvecError, match=r"(?s)text layer is not readable.*OCR"):
        pdf.texts()
    pdf.pages.append("")
    pdf.draw(SENTENCE)
    assert pdf.texts() == [SENTENCE]
    assert "left out 1 page whose text is not readable (1)" in caplog.text
