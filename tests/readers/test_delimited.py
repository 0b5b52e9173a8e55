"""The readers give R's table, or an error that names the cause."""

import csv
import gzip
import io
import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import formulapi as fp
from formulapi import r
from formulapi.tables.pairing import printed_labels

CASES = json.loads((Path(__file__).parent / "files" / "expected.json").read_text(encoding="utf-8"))
KINDS = {"logical": "b", "integer": "if", "numeric": "if", "character": "O", "factor": "O", "Date": "M"}
CLEAN = "y,x,g\n1.5,2,é\n2.5,4,b\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"][:20])
def test_the_table_is_that_of_r(case):
    options = {name.replace(".", "_"): value for name, value in dict(case["options"]).items()}
    table = getattr(r, case["reader"].replace(".", "_"))(text=case["text"], **options)
    assert list(table.columns) == [column["name"] for column in case["columns"]]
    assert list(map(str, printed_labels(table.index))) == case["rows"]
    for (_, got), want in zip(table.items(), case["columns"], strict=True):
        assert got.dtype.kind in KINDS[want["class"]]
        assert (r.levels(got) or []) == want["levels"]
        got = got.dt.strftime("%Y-%m-%d") if want["class"] == "Date" else got
        assert [None if pd.isna(cell) else cell for cell in got] == want["values"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r"),
        "y,x,g\n1.5,2,é,\n2.5,4,b,\n",  # R takes `y` for row names, and shifts the rest
        CLEAN + "   \n",
        CLEAN.replace("\n", ",,\n"),
    ],
)
def test_files_as_people_save_them_give_the_clean_table(text, tmp_path):
    (tmp_path / "saved.csv").write_bytes(text.encode())
    pd.testing.assert_frame_equal(r.read_csv(tmp_path / "saved.csv"), r.read_csv(text=CLEAN))


def test_compressed_and_open_files_and_other_encodings(tmp_path):
    (tmp_path / "saved.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    for table in (
        r.read_csv(str(tmp_path / "saved.csv.gz")),
        r.read_csv(io.StringIO(CLEAN)),
        r.read_csv(io.BytesIO(CLEAN.encode("latin1")), fileEncoding="latin1"),
        r.read_csv(io.BytesIO(CLEAN.encode("utf-8-sig")), fileEncoding="UTF-8-BOM"),
    ):
        assert table.to_dict("list") == {"y": [1.5, 2.5], "x": [2, 4], "g": ["é", "b"]}


def test_a_mark_of_inches_or_an_apostrophe_swallows_no_rows():
    assert r.read_csv(text='a,b\n1,5" x\n2,y\n3,7" z').b.tolist() == ['5" x', "y", '7" z']
    assert r.read_table(text="O'Neil\t1\nx\t2\nd'Arc\t3", sep="\t").V1.tolist() == ["O'Neil", "x", "d'Arc"]


def test_numbers_stay_numbers_and_long_ones_stay_apart():
    table = r.read_csv(text="id,y\n9007199254740993, NA\n,Inf\n9007199254740992, 3")
    assert table.id.dropna().tolist() == [9007199254740993, 9007199254740992]
    assert table.y.fillna(0).tolist() == [0, float("inf"), 3]


@pytest.mark.parametrize(
    ("reader", "text", "options", "message"),
    [
        (r.read_csv, "y;x\n1,5;2\n2,5;3", {}, "read_csv2"),
        (r.read_csv, '"y";"x"\n1;2', {}, "read_csv2"),
        (r.read_csv, "y\tx\n1\t2", {}, r'sep="\\t"'),
        (r.read_table, CLEAN, {}, "read_csv"),
        (r.read_csv, "My data\n\n" + CLEAN, {}, "skip=2"),
        (r.read_csv, "My data,,\n" + CLEAN, {}, "skip=1"),
        (r.read_csv, "My data\ny,x\n1,2\n3,4", {}, "skip=1"),
        (r.read_csv, CLEAN + "1,2,a,b\n", {}, "Line 4 has 4 fields"),
        (r.read_csv, CLEAN + '1,2,"a\n3,4,b\n', {}, "Line 4 has a quote"),
        (r.read_csv, 'a,b\n"x,1\ny,2\n"z",3', {}, "Line 2 has a quote"),  # pandas makes one row of the three
        (r.read_table, "a b\n1 'x\n2 y", {}, "Line 2 has a quote"),
        (r.read_table, "a b\n1 2\n3", {"header": True}, "fill=True"),
        (r.read_csv, "a\nr,1\nr,2", {}, "row_names=None"),
        (r.read_csv, CLEAN, {"row_names": "id"}, "the columns are"),
        (r.read_csv, CLEAN, {"colClasses": "integer"}, "`y` is integer, but it holds '1.5'"),
        (r.read_csv, CLEAN, {"colClasses": {"z": "factor"}}, "'z'"),
        (r.read_csv, CLEAN, {"col_names": ["a"]}, "3 columns"),
        (r.read_csv, CLEAN, {"sep": ", "}, "one character"),
        (r.read_csv, 'a,b\n1,"x "y" z"', {}, "Line 2 has a quote"),
        (r.read_csv, 'a,b\n1,"x\ny"\n2,3,4', {}, "Line 4 has 3 fields"),
        (r.read_csv, "y,x\n30,1,5\n33,2,5", {}, "row_names=1.*col_names"),  # decimal commas
        (r.read_table, "y town\n1.5 New York\n2.5 San Remo", {}, "measurement"),
        (r.read_table, "y town\n30 New York\n33 San Remo", {"header": True}, "measurement"),
        (r.read_table, "id when\n1 2024-01-01 10:00\n2 2024-01-02 9:00", {}, "counts as two"),
        (r.read_table, "y\tx\tz\n1\t2\t3\n4\t\t6", {"header": True}, "Line 3.*read_delim"),
        (r.read_table, "y\tx\tz\n1\t2\t3\n\t5\t6", {"header": True, "fill": True}, "Line 3.*read_delim"),
        (r.read_table, "name\ty\nAnn Lee\t2\nBo Roy\t3", {"header": True}, "Line 2.*read_delim"),
        (r.read_csv, "\n", {}, "no lines"),
    ],
)
def test_what_cannot_be_a_table_is_explained(reader, text, options, message):
    with pytest.raises(fp.FormulapiError, match=message):
        reader(text=text, **options)


def test_what_is_not_text_is_explained(tmp_path):
    for encoding in ("cp1252", "utf-16", "utf-16-le"):
        with pytest.raises(fp.FormulapiError, match="fileEncoding"):
            r.read_csv(io.BytesIO(CLEAN.encode(encoding)))
    with pytest.raises(fp.FormulapiError, match="working directory"):
        r.read_csv(tmp_path / "absent.csv")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.lists(st.text("x ,;\t\n\"'#\\", max_size=5).map("a{}".format), min_size=2, max_size=2), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_what_pythons_csv_writes_is_read_back(rows, sep, quoting):
    csv.writer(written := io.StringIO(), delimiter=sep, quoting=quoting).writerows([["u", "v"], *rows])
    assert r.read_csv(text=written.getvalue(), sep=sep).to_numpy().tolist() == rows


def test_a_spreadsheets_error_is_a_cell_and_not_a_comment():
    text = "y x # units\n#DIV/0! 1\n2 #N/A"
    assert r.read_table(text=text, header=True).to_dict("list") == {"y": ["#DIV/0!", "2"], "x": ["1", "#N/A"]}


def test_a_long_field_is_read_whole():
    outline = "10.25 20.75, " * 20_000
    assert r.read_csv(text=f'a,b\n"{outline}",3').loc[0].tolist() == [outline, 3]


def test_a_missing_code_given_as_a_number_matches_however_it_is_written():
    for code in (-999, -999.0, ["?", -999]):
        table = r.read_csv2(text='a;b;c\n-999;-999,00;"-999,0"\n1;2,5;"3"', na_strings=code)
        assert table.isna().to_numpy().tolist() == [[True] * 3, [False] * 3]


def test_identifiers_too_long_for_integers_stay_apart():
    ids = ["89014103211118510720", "89014103211118510721"]
    assert r.read_csv(text=["id", *ids]).id.tolist() == ids
    assert r.read_csv(text=["id", *ids], colClasses="numeric").id.tolist() == [float(ids[0])] * 2


def test_doubtful_row_names_have_two_ways_out():
    text = "y town\n1.5 New York\n2.5 San Remo"
    assert r.read_table(text=text, row_names=1).y.to_dict() == {"1.5": "New", "2.5": "San"}
    assert r.read_table(text=text, col_names=["y", "first", "second"]).y.tolist() == [1.5, 2.5]


def test_saved_row_numbers_are_no_predictor_and_no_labels():
    text = '"","x","y"\n"1",1,2\n"2",5,3\n"3",2,7\n"4",4,4'
    with pytest.raises(fp.FormulapiError, match="row_names=1"):
        fp.lm("y ~ .", r.read_csv(text=text))
    assert r.read_csv(text=text, row_names=1).index.tolist() == [0, 1, 2, 3]
    assert list(fp.lm("y ~ .", r.read_csv(text=text.replace('""', "X"))).coef.index) == ["(Intercept)", "X", "x"]


def test_a_subsets_row_numbers_find_no_other_rows_of_the_whole():
    whole = r.read_csv(text='"","x"\n"1",10\n"2",20\n"3",30\n"4",40', row_names=1)
    for part in r.read_csv(text='"","x"\n"3",30\n"2",20', row_names=1), r.read_table(text='"x"\n"3" 30\n"2" 20'):
        assert part.x.to_dict() == {"3": 30, "2": 20}
        assert whole.x.reindex(part.index).isna().all()
        assert whole.x[part.index.astype(int) - 1].tolist() == [30, 20]
    assert r.read_csv(text="year,x\n1947,1\n1948,2", row_names=1).index.tolist() == [1947, 1948]


def test_quoted_numbers_are_numbers_and_quotes_within_text_stay():
    table = r.read_csv(text='a,b,c,d\n"1.5","1","x","1"\n"NA",2,"y""z","2" \n"","3","","a"')
    assert table.fillna(-1).to_dict("list") == {
        "a": [1.5, -1, -1],
        "b": [1, 2, 3],
        "c": ["x", 'y"z', ""],
        "d": ["1", "2 ", "a"],
    }
