"""The layout of text files: delimiters, encodings, headers and what surrounds the table."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest

from fsbench import FsbenchError


def csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def with_line(frame, number, line):
    lines = csv(frame).splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])


SILENT = {
    "semicolons": lambda frame: csv(frame, sep=";", decimal=","),
    "quoted decimal commas": lambda frame: csv(frame, decimal=","),
    "tabs": lambda frame: csv(frame, sep="\t"),
    "bars": lambda frame: csv(frame, sep="|"),
    "spaces": lambda frame: csv(frame, sep=" ").replace("\n", " \n  "),
    "padding": lambda frame: csv(frame, quoting=1).replace(",", " , "),
    "aligned": lambda frame: csv(frame).replace(",", ",\t"),
    "sep line": lambda frame: "sep=:\n" + csv(frame, sep=":"),
    "old Mac": lambda frame: csv(frame, lineterminator="\r"),
    "blank rows": lambda frame: "\n" + csv(frame).replace("\n", "\n\n,,,\n \n"),
    "margins": lambda frame: "".join(f",{line},,\n" for line in csv(frame).splitlines()),
    "commas after rows only": lambda frame: csv(frame).replace("\n", ",\n").replace(",\n", "\n", 1),
    "thousands": lambda frame: csv(frame.assign(width=frame.width.map("{:,}".format))),
    "thousands in points": lambda frame: csv(
        frame.assign(width=[f"{x:_}".replace(".", ",").replace("_", ".") for x in frame.width]),
        sep=";",
    ),
    "typeset": lambda frame: csv(
        frame.assign(width=[f"{x:,}".replace(",", "\xa0") for x in frame.width])
    ).replace("-", "\N{MINUS SIGN}"),
    "decomposed accent": lambda frame: csv(frame).replace("ü", "u\u0308", 1),
    "commented header": lambda frame: "# " + csv(frame),
    "gzip": lambda frame: gzip.compress(csv(frame).encode()),
}
NOTICED = {
    "Results, batch": lambda frame: "Results, batch 3\n\n" + csv(frame),
    "line 1, 'Survey', and 1 more": lambda frame: "Survey,,,\nSaved,2021-03-01,,\n" + csv(frame),
    "Source: a survey": lambda frame: csv(frame) + "\nSource: a survey\n",
    "# checked": lambda frame: with_line(frame, 9, "# checked"),
    "repeat of the header: line 9": lambda frame: with_line(frame, 9, ",".join(frame)),
    "totals: line 42": lambda frame: csv(frame) + "Total,460,40,40\n",
    "further header: line 2": lambda frame: with_line(frame, 2, "cm,cm,,"),
    "no class.*line 9": lambda frame: with_line(frame, 9, "cm,cm,,"),
    "left out 'column1'": lambda frame: csv(frame.set_axis(frame.index * 7), index=True),
    "row names": lambda frame: csv(frame, index=True).removeprefix(","),
    "without the unit '\\$'": lambda frame: csv(frame.assign(width=frame.width.map("${}".format))),
}


@pytest.mark.parametrize("form", SILENT)
def test_another_form_gives_the_same_table(form, frame, load, values, caplog):
    assert values(load(SILENT[form](frame))) == frame.to_dict("list")
    assert not caplog.messages


@pytest.mark.parametrize("said", NOTICED)
def test_what_is_passed_over_is_said(said, frame, load, values, caplog):
    assert values(load(NOTICED[said](frame))) == frame.to_dict("list")
    assert re.search(said, caplog.text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("word", ["é", "Größe", "São Paulo", "µm", "½", "m²", "€", "“x”", "Ã"])
def test_one_rare_letter_settles_the_encoding(frame, load, encoding, word):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    text = mark + csv(frame.drop(columns="shade").rename(columns={"width": word}))
    assert load(text.encode(encoding)).features[0] == word


def test_other_encodings_are_named_by_the_user(frame, load, caplog):
    content = csv(frame.replace("grün", "зелёный")).encode("cp1251")
    assert "зелёный" in load(content, encoding="cp1251").categories[2]
    assert not caplog.messages
    with pytest.raises(FsbenchError, match="unknown encoding"):
        load(content, encoding="no-such-code")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,10,red", "line 9 has 3 values where the table has 4"),
        ("1,5,10,red,low", "line 9 has 5 values where the table has 4"),
        ('1,10,"red,low', "line 9: .* quote"),
        ('1,10,"red,low\n2,11,red",high', "line 9: .* quote"),
        ("about 3,10,red,low", "line 9, column 'width': 'about 3' is not a number"),
        ("1,1O,red,low", "line 9, column 'depth': '1O' is not a number"),
        ('"1,5",10,red,low', "line 9, column 'width': '1,5' is not a number"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(frame, load, line, message):
    with pytest.raises(FsbenchError, match=f"mine.csv: {message}"):
        load(with_line(frame, 9, line))


def test_a_wide_row_far_down_is_found_by_its_line(frame, load):
    with pytest.raises(FsbenchError, match="line 250 has 6 values"):
        load(with_line(pd.concat([frame] * 8), 250, "1,10,red,low,x,y"))


def test_a_quote_left_open_in_the_last_cell_is_refused(frame, load):
    with pytest.raises(FsbenchError, match=r"line 42: .* quote"):
        load(csv(frame) + '1,10,red,"low')


def test_line_numbers_count_blank_lines_and_breaks_within_cells(frame, load):
    with pytest.raises(FsbenchError, match="line 5, column 'width'"):
        load(with_line(frame, 2, '1,10,"sky\nblue",low\n\nx,10,red,low'))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b",,\n,,\n", "empty"),
        (b"#comment\n", "no table"),
        (b"a,b,class\n", "too few rows: 0"),
        (b"word\n" * 30, "single column"),
        (bytes(range(256)), "not text"),
        (gzip.compress(b"a,b\n" * 999)[:-9], "gzip file is damaged"),
        (b"PK\x03\x04 cut short", "not a readable .xlsx"),
    ],
    ids=range(9),
)
def test_files_without_a_table(load, content, message):
    with pytest.raises(FsbenchError, match=message):
        load(content)


@pytest.mark.parametrize(("written", "sep"), [("1,234", "\t"), ("1.234", ";")])
def test_an_ambiguous_number_needs_the_decimal_mark(frame, load, written, sep):
    text = csv(frame.assign(width=["7", written] * 20), sep=sep)
    with pytest.raises(FsbenchError, match=f"line 3, column 'width': '{written}'.*decimal="):
        load(text)
    assert {load(text, decimal=mark, keep=1).X[1, 0] for mark in ".,"} == {1.234, 1234}


def test_other_columns_settle_an_ambiguous_number(frame, load):
    assert load(csv(frame.assign(depth="1.234"), sep=";", decimal=",")).X[0, 1] == 1234
    assert load(csv(frame.assign(depth="1.234"), sep=";")).X[0, 1] == 1.234


@pytest.mark.parametrize("columns", [["width", "depth", "class"], ["shade", "class"]])
@pytest.mark.parametrize("header", [True, False])
def test_the_header_is_recognised(frame, load, columns, header):
    data = load(csv(frame[columns], header=header))
    assert (data.n_rows, data.features[0]) == (40, columns[0] if header else "column1")


@pytest.mark.parametrize(
    "names", [[400, 410, 420, 430, 440, "kind"], [9, 7, 8, 1, 2, "class"], None]
)
def test_numbers_can_be_names(load, names):
    table = pd.DataFrame(np.random.default_rng(0).random((40, 5))).assign(last=[0, 1] * 20)
    data = load(table.set_axis(names or range(6), axis=1))
    assert (data.n_rows, data.features[0]) == (40, str((names or [0])[0]))


def test_a_doubtful_header_is_left_to_the_user(frame, load):
    text = "3,1,kind\n" + csv(frame[["width", "depth", "class"]], header=False)
    with pytest.raises(FsbenchError, match="line 1 may be a header"):
        load(text)
    assert [load(text, header=header).n_rows for header in (True, False)] == [40, 41]


@pytest.mark.parametrize("columns", [["width", "depth", "class"], ["shade", "class"]])
def test_skip_passes_over_a_full_row_of_group_names(frame, load, values, columns):
    frame = frame[columns]
    text = ",".join(["group"] * len(columns)) + "\n" + csv(frame)
    with pytest.raises(FsbenchError, match=r"line 2 looks like a second header.*skip=1"):
        load(text)
    assert values(load(text, skip=1)) == frame.to_dict("list")


def test_a_class_called_average_is_no_total(frame, load):
    assert load(frame.replace("high", "average").iloc[:, ::-1]).n_rows == 40
