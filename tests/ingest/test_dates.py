"""Numbers and dates as people and spreadsheets write them."""

import io
import random
from datetime import date, datetime, time, timedelta
from pathlib import Path

import pytest
import xlsxwriter

from parvec import ParvecError
from parvec.ingest.dates import Dates
from parvec.text.dates import Order
from tests.text.test_kinds import zipped
from tests.text.test_readers import read


def settled(values, key="x", language="en", order=None, sources=None):
    records = list(zip(sources or "a" * len(values), ({key: v} for v in values), strict=True))
    dates = Dates(lambda: records, language, order)
    return [dates.settled(*each)[key] for each in records]


@pytest.mark.parametrize(
    "form",
    [
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d-%m-%Y",
        "%Y/%m/%d",
        "%d %B %Y",
        "%B %d, %Y",
        "%d-%b-%Y",
        "%A, %b. %d %Y",
    ],
)
def test_any_way_of_writing_gives_the_same_days(form):
    chance = random.Random(form)
    days = [date(1700, 1, 1) + timedelta(chance.randrange(120_000)) for _ in range(30)]
    assert settled([day.strftime(form) for day in days]) == [day.isoformat() for day in days]


@pytest.mark.parametrize(
    ("value", "language", "day"),
    [
        ("3. März 1998", "de", "1998-03-03"),
        ("3 de marzo de 1998", "es", "1998-03-03"),
        ("1.º de marzo de 1998", "es", "1998-03-01"),
        ("٢٥/١١/١٩٩٧", "ar", "1997-11-25"),
        ("1er mars 1998", "fr", "1998-03-01"),
        ("3 марта 1998", "ru", "1998-03-03"),
        ("March 3rd, 1998", "xh", "1998-03-03"),
        ("March 1998", "en", "1998-03-01"),
        ("1998-03", "en", "1998-03-01"),
        ("03/1998", "en", "1998-03-01"),
        ("2.1.2003", "en", "2003-01-02"),
        ("11/25/1997 2:30 PM", "en", "1997-11-25T14:30:00"),
        ("Wed Oct 10 20:19:24 +0100 2018", "en", "2018-10-10T20:19:24+01:00"),
    ],
)
def test_dates(value, language, day):
    assert settled([value], language=language) == [day]


@pytest.mark.parametrize(
    "value",
    ["Smith 1998", "c. 1860", "1914-18", "1998.5", "1.2.3", "25/11/97", "31/31/1998", 35866, 1998],
)
def test_what_is_no_date(value):
    assert settled([value]) == [value]


def test_seasons_are_not_months():
    seasons = ["1999-00", "2001-02", "2002-03"]
    assert settled(seasons) == seasons
    assert settled(["2001-02", "2001-03"]) == ["2001-02-01", "2001-03-01"]


@pytest.mark.parametrize(("from_1904", "serial"), [(False, -18_201), (True, -19_663)])
def test_a_workbooks_days_before_1900(from_1904, serial):
    with xlsxwriter.Workbook(packed := io.BytesIO(), {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("B2", ["text", "day", "moment", "hour"])
        sheet.write("B3", "One.")
        style = book.add_format({"num_format": "yyyy-mm-dd hh:mm"})
        sheet.write_row("C3", [serial, serial + 0.25, 0.5], style)
    ((fields, _),) = read("a.xlsx", packed.getvalue())
    assert fields == {"day": date(1850, 3, 1), "moment": datetime(1850, 3, 1, 6), "hour": time(12)}


def test_numbers_in_a_dates_place():
    assert settled([35866, 35866.5, 19980312], "pub_date") == [
        "1998-03-12",
        "1998-03-12T12:00:00",
        "1998-03-12",
    ]
    assert settled(["1997-11-25", "35866", "1850", "n.d."]) == [
        "1997-11-25",
        "1998-03-12",
        "1850-01-01",
        "n.d.",
    ]
    assert settled([1850, 1851], "date") == [1850, 1851]
    assert settled([1850, 1851, "1852-01-02"], "year") == [1850, 1851, "1852-01-02"]


def test_the_order_of_day_and_month():
    with pytest.raises(ParvecError, match=r"(?s)may be 2 January or 1 February.*--date-order"):
        settled(["02/01/2003", "03/03/2003"])
    assert settled(["02/01/2003"], order=Order.MONTH_FIRST) == ["2003-02-01"]
    both = ["02/01/2003", "25/11/1997", "02/01/2003", "11/25/1997"]
    assert settled(both, sources="aabb")[::2] == ["2003-01-02", "2003-02-01"]
    with pytest.raises(ParvecError, match="both orders"):
        settled(both)


def test_a_store_has_them_as_dates_and_whole_numbers(ingested, cli):
    table = "id,year,published,text\na,1998.0,12/03/1998,A bank.\nb,2003.0,02/01/2003,A bank.\n"
    with pytest.raises(ParvecError, match=r"a\.csv: the published"):
        ingested(files={"a.csv": table})
    db = ingested("a.csv", date_order="dmy")
    Path("m.csv").write_text("id,seen\na,3 May 1999\nb,04/05/2004\n")
    assert (
        cli("metadata", "m.csv", "--on", "id", "--date-order", "mdy", "--store", "store1").status
        == 0
    )
    assert db.query("SELECT year // 50 * 50, published, seen FROM documents").rows() == [
        (1950, date(1998, 3, 12), date(1999, 5, 3)),
        (2000, date(2003, 1, 2), date(2004, 4, 5)),
    ]


def test_numbers_that_are_saved_as_text_or_have_gaps(ingested):
    rows = "year,day,code,country,text\n1998.0,25/11/1997,7,NA,One.\nNA,NA,007,NA,Two.\n"
    db = ingested(files={"a.csv": rows, "b.jsonl": '{"year": "2003", "text": "Three."}'})
    assert db.query("SELECT year, day, code, country FROM documents").rows() == [
        (1998, date(1997, 11, 25), "7", "NA"),
        (None, None, "007", "NA"),
        (2003, None, None, None),
    ]


def test_merged_cells_give_their_value_to_each_row():
    with xlsxwriter.Workbook(packed := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:B1", "My corpus")
        sheet.write_row("A2", ["year", "text"])
        sheet.merge_range("A3:A5", "1850.0")
        sheet.write("B3", "One.")
        sheet.merge_range("B4:B5", "Two.")
        sheet.write("B6", "Three.")
    expected = [({"year": 1850}, ["One."]), ({"year": 1850}, ["Two."]), ({}, ["Three."])]
    assert read("a.xlsx", packed.getvalue()) == expected

    cell = '<table:table-cell office:value-type="string" {1}><text:p>{0}</text:p></table:table-cell>'.format
    rows = [
        cell("year", "") + cell("text", ""),
        cell("1850", 'table:number-rows-spanned="2"') + cell("One.", ""),
        "<table:covered-table-cell/>" + cell("Two.", ""),
        "<table:table-cell/>" + cell("Three.", ""),
    ]
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f'<office:document-content {names}><table:table table:name="a">{table}'
        "</table:table></office:document-content>",
    }
    assert read("a.ods", zipped(members)) == expected


def test_what_is_written_opens_in_excel(shared_db, extra):
    days = "SELECT unnest([DATE '1850-01-02', DATE '1950-01-02']) AS é, DATE '1950-01-02' AS late"
    for name in ("a.csv", "a.xlsx"):
        shared_db.execute(days).write(name)
    assert Path("a.csv").read_bytes().startswith(b"\xef\xbb\xbf\xc3\xa9,late\n")
    sheet = extra("openpyxl").load_workbook("a.xlsx").active
    assert [[cell.data_type for cell in row] for row in sheet["A2:B3"]] == [["s", "d"]] * 2
