"""Workbooks, .mat files, OpenML and data in memory."""

import hashlib
import io
import json
from urllib.error import HTTPError

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from fsbench import FsbenchError, load_dataset
from fsbench.data.readers.memory import dataset_from_arrays

X = np.random.default_rng(0).normal(size=(30, 4)).round(3)
Y = np.arange(30) % 3 + 1


def workbook(sheets, **options):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as writer:
        for title, table in sheets.items():
            table.to_excel(writer, sheet_name=title, index=False, **options)
    return file.getvalue()


def matlab(**variables):
    file = io.BytesIO()
    savemat(file, variables, do_compression=True)
    return file.getvalue()


def test_the_only_sheet_with_a_table_is_read(frame, load, values, caplog):
    sheets = {"Notes": pd.DataFrame({"about": ["a survey"]}), "Data": frame}
    data = load(workbook(sheets, startrow=2, startcol=1), "mine.xlsx")
    assert values(data) == frame.to_dict("list")
    assert "sheet 'Data'" in caplog.text


def test_the_user_chooses_among_several_tables(frame, load):
    content = workbook({"2020": frame, "2021": frame[:30]})
    with pytest.raises(FsbenchError, match=r"'2020', '2021'.*--sheet"):
        load(content, "mine.xlsx")
    assert [load(content, "mine.xlsx", sheet=key).n_rows for key in (1, "2021")] == [40, 30]


def test_true_numbers_survive_beside_text_with_decimal_commas(frame, load):
    table = frame.assign(width=1.234, depth=[f"{n},5" for n in range(40)])
    assert load(workbook({"a": table}), "mine.xlsx").X[1, :2].tolist() == [1.234, 1.5]


def test_a_stray_cell_is_named_by_its_row_in_the_sheet(frame, load):
    table = frame.assign(width=["?!", *frame.width[1:]])
    with pytest.raises(FsbenchError, match="row 4, column 'width'"):
        load(workbook({"a": table}, startrow=2), "mine.xlsx")


@pytest.mark.parametrize(
    "variables",
    [
        {"X": X, "Y": Y[:, None]},
        {"X": sparse.csc_matrix(X), "y": Y.astype(float)},
        {"fea": X.T, "gnd": Y},
        {"X": X, "Y": Y.astype(str).astype(object)},
    ],
)
def test_mat_files(load, variables):
    data = load(matlab(**variables), "mine.mat")
    np.testing.assert_array_equal(data.X, X)
    assert (data.classes, data.y.tolist()) == (("1", "2", "3"), (Y - 1).tolist())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (matlab(A=X, Y=Y), "no variable X among 'A', 'Y'"),
        (matlab(X=X, Y=Y[1:]), "one class for each row"),
        (matlab(X=X, Y=np.eye(3)[Y - 1]), "must be a vector"),
        (matlab(X=X.astype(object), Y=Y), "not a matrix of numbers"),
        (matlab(X=X, Y=Y)[:300], "Check that the file is complete"),
        (matlab(Y=Y, X=X)[:-50], "not a readable .mat"),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM", "-v7"),
    ],
    ids=range(7),
)
def test_unfit_mat_files(load, content, message):
    with pytest.raises(FsbenchError, match=message):
        load(content, "mine.mat")


@pytest.fixture
def openml(monkeypatch, tmp_path):
    """Answers scikit-learn's requests for set 7, so that its real fetcher runs with no network."""

    def serve(form, rows):
        head = (
            "@relation r\n@attribute kind {z,a}\n@attribute x real\n@attribute tone {v,u}\n@data\n"
        )
        content = (head + rows).encode()
        description = {
            "id": "7",
            "name": "r",
            "status": "active",
            "description": "",
            "format": form,
        }
        description |= {"url": "https://example.invalid/7.arff"}
        description |= {"md5_checksum": hashlib.md5(content).hexdigest()}
        flags = {
            "is_ignore": "false",
            "is_row_identifier": "false",
            "number_of_missing_values": "0",
        }
        features = [
            {"index": str(index), "name": name, "data_type": kind, **flags}
            | {"is_target": str(name == "kind").lower()}
            for index, (name, kind) in enumerate(
                [("kind", "nominal"), ("x", "numeric"), ("tone", "nominal")]
            )
        ]
        pages = {
            "data/7": {"data_set_description": description},
            "features/7": {"data_features": {"feature": features}},
            "qualities/7": {"data_qualities": {"quality": []}},
        }

        def urlopen(request):
            page = "/".join(request.full_url.split("/")[-2:])
            if page not in pages and not page.endswith("7.arff"):
                raise HTTPError(request.full_url, 412, "Unknown dataset", {}, io.BytesIO())
            response = io.BytesIO(json.dumps(pages[page]).encode() if page in pages else content)
            response.info = dict
            return response

        monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
        monkeypatch.setattr("sklearn.datasets._openml.urlopen", urlopen)

    return serve


@pytest.mark.parametrize(
    ("form", "rows"),
    [("ARFF", "z,1.5,u\na,0,v\n"), ("Sparse_ARFF", "{0 z,1 1.5,2 u}\n{0 a}\n")],
)
def test_openml(openml, values, form, rows):
    openml(form, rows * 10)
    data = load_dataset("openml:7", keep=["x", "tone"])
    assert values(data) == {"x": [1.5, 0] * 10, "tone": ["u", "v"] * 10, "kind": ["z", "a"] * 10}
    assert (data.name, data.target, data.nominal) == ("openml-7", "kind", ["tone"])
    assert load_dataset("openml:7", "tone", keep=["x", "kind"]).features == ("x", "kind")


@pytest.mark.parametrize(("source", "message"), [("openml:8", "failed"), ("openml:iris", "number")])
def test_openml_failures(openml, source, message):
    openml("ARFF", "")
    with pytest.raises(FsbenchError, match=f"{source}: .*{message}"):
        load_dataset(source)


def test_a_frame_is_read_like_its_file_and_left_unchanged(frame, load):
    frame.loc[3, ["width", "shade"]] = None
    before = frame.copy()
    sources = (frame, frame.convert_dtypes(), (frame.iloc[:, :3], frame["class"]))
    assert {load_dataset(source).checksum for source in sources} == {load(frame).checksum}
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("matrix", [X, X.tolist(), sparse.csr_array(X), X.astype(object)])
@pytest.mark.parametrize("labels", [Y, Y.tolist(), Y[:, None], pd.DataFrame({"class": Y})])
def test_arrays(matrix, labels, caplog):
    data = load_dataset((matrix, labels), name="mine")
    np.testing.assert_array_equal(data.X, X)
    assert (data.name, data.y.tolist(), caplog.messages) == ("mine", (Y - 1).tolist(), [])


def test_from_arrays_keeps_every_column_and_guesses_nothing(values, caplog):
    table = pd.DataFrame(
        {
            "id": [1, 2, 3],
            "size": pd.Categorical(["s", None, "l"], ["s", "m", "l"]),
            "code": ["1", "?", None],
            "flag": pd.array([True, pd.NA, False]),
            "count": pd.array([1, pd.NA, 3]),
            "wait": pd.to_timedelta([1, None, 3], "min"),
            "nothing": [None] * 3,
        }
    )
    data = dataset_from_arrays(table, [10, 9, 2**60 + 1])
    assert values(data) == {
        "id": [1, 2, 3],
        "size": ["s", None, "l"],
        "code": ["1", "?", None],
        "flag": ["True", None, "False"],
        "count": [1, None, 3],
        "wait": [60, None, 180],
        "nothing": [None] * 3,
        "class": ["10", "9", str(2**60 + 1)],
    }
    assert (data.categories[1], data.classes[:2]) == (("s", "m", "l"), ("9", "10"))
    assert not caplog.messages


@pytest.mark.parametrize(
    ("matrix", "labels", "message"),
    [
        (X[:, 0], Y, "rows by features"),
        (X, Y[1:], "each of the 30 rows"),
        (X, None, "y is None"),
        (X, [None, *Y[1:]], "missing"),
        (X * np.inf, Y, "infinity"),
        (X * 1j, Y, "Complex"),
    ],
)
def test_from_arrays_refuses_what_it_cannot_keep(matrix, labels, message):
    with pytest.raises(FsbenchError, match=message):
        dataset_from_arrays(matrix, labels)


def test_a_bare_array_has_no_classes():
    with pytest.raises(FsbenchError, match=r"\(X, y\)"):
        load_dataset(X)
