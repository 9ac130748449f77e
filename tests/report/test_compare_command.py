import csv
import io
import json
import re
from itertools import product
from pathlib import Path

import pytest

import fsbench

HERE = Path(__file__).parent
NOT_A_NUMBER = re.compile(r"\b(nan|inf)\b", re.IGNORECASE)


def rows(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def scores(header="dataset,selector,run,error", row="toy,{selector},{run},{value:.3f}", runs=8):
    """`b` has the lower values."""
    lines = [
        row.format(selector=selector, run=run, value=level + run * run / 1000)
        for selector, level in [("a", 0.3), ("b", 0.1)]
        for run in range(runs)
    ]
    return "\n".join([header, *lines]) + "\n"


@pytest.fixture
def compare_text(tmp_path, fsbench_command):
    def compare(text, *options, encoding="utf-8", status=0):
        (tmp_path / "scores.csv").write_text(text, encoding=encoding)
        return fsbench_command("compare", "scores.csv", "--format=csv", *options, status=status)

    return compare


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("study") / "out"
    config = {
        "datasets": ["vote", "glass"],
        "classifiers": ["nb"],
        "selectors": ["ga", "exhaustive"],
    }
    fsbench.run(config | {"runs": 10, "budget": 100}, out=out, jobs=1)
    return out


@pytest.mark.parametrize(("case", "verdict"), [("all-tied", "tie"), ("constant-gap", "a")])
def test_samples_without_variance(fsbench_command, case, verdict):
    path = HERE / f"scores-{case}.csv"
    table = fsbench_command("compare", path, "--format", "csv")
    assert [row["verdict"] for row in rows(table)] == [verdict]
    assert not NOT_A_NUMBER.search(table.stdout + fsbench_command("compare", path).stdout)


def test_text_fits_80_columns_and_names_its_tests(fsbench_command, folder):
    text = fsbench_command("compare", folder, "--pairs").stdout
    assert max(map(len, text.splitlines())) <= 80 and not NOT_A_NUMBER.search(text)
    for phrase in ("Held-out accuracy", "corrected paired t", "too few for significance"):
        assert phrase in " ".join(text.split())


def test_csv_has_a_row_for_each_pair_data_set_and_metric(fsbench_command, folder):
    table = rows(fsbench_command("compare", folder, "--format=csv", "--control=ga"))
    assert ",".join(table[0]).startswith(
        "dataset,classifier,metric,a,b,test,p_value,p_adjusted,effect,verdict"
    )
    # `all` and `exhaustive` have no time to best.
    assert len(table) == 2 * (5 + 5 + 3) and {row["b"] for row in table} == {"ga"}


def test_runs_csv_gives_the_verdicts_of_its_folder(fsbench_command, folder):
    direct = rows(fsbench_command("compare", folder, "--format=csv"))
    again = fsbench_command("compare", folder / "runs.csv", "--format=csv", "--held-out=0.1")
    assert rows(again) == direct


def test_runs_csv_has_the_whole_effort_of_a_run_that_missed(fsbench_command, folder):
    options = "--format=csv", "--metric=iterations_to_best"
    table = rows(fsbench_command("compare", folder / "runs.csv", "--held-out=0.1", *options))
    assert table == rows(fsbench_command("compare", folder, *options))


def test_json_at_a_smaller_budget(fsbench_command, folder):
    (found,) = json.loads(fsbench_command("compare", folder, "--format=json", "--budget=5").stdout)
    assert found["metric"] == "quality" and "exhaustive" not in found["across"]["mean_ranks"]
    assert len(found["pairs"]) == 2 * 10


def test_a_file_beside_a_folder(compare_text, folder):
    text = scores("dataset,selector,run,test_accuracy", "vote,{selector},{run},{value}")
    pairs = rows(compare_text(text, folder, "--control=a"))
    assert {row["verdict"] for row in pairs if row["a"] == "ga"} == {"ga"}
    assert {row["test"] for row in pairs if row["a"] == "ga"} == {"corrected Welch t"}


def test_a_spreadsheets_export_reads_like_the_plain_file(compare_text):
    plain = scores(row="Größe,{selector},{run},{value:.3f}")
    exported = "My results\n\n" + plain.replace(",", ";").replace(".", ",").replace(
        "error", "Error"
    )
    assert rows(compare_text(exported, encoding="cp1252")) == rows(compare_text(plain))
    assert rows(compare_text(plain))[0]["verdict"] == "b"


def test_a_foreign_column_needs_a_direction(compare_text):
    text = scores("dataset,selector,run,fitness,features", "toy,{selector},{run},{value},1 2 3")
    assert "--better" in compare_text(text, status=1).stderr
    assert rows(compare_text(text, "--metric=fitness", "--better=higher"))[0]["verdict"] == "a"


def test_a_misspelt_label_is_pointed_out(compare_text):
    done = compare_text(scores().replace("toy,a,3", "toy,A,3"))
    assert "'A' has 1 run" in done.stderr
    assert [row["test"] for row in rows(done)].count("too few runs") == 2


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (scores().replace("0.304", "oops"), [], "line 4"),
        (scores().replace("toy,a,3", "toy,a,2"), [], "line 5 repeats"),
        (scores("dataset,method,run,error"), [], "no column selector"),
        (scores(), ["--metric=eror"], "Did you mean 'error'"),
        (scores(), ["--control=c"], "Choose from: a, b"),
        (scores(), ["--budget=5"], "results folders"),
    ],
    ids=["word", "repeat", "column", "metric", "control", "budget"],
)
def test_mistakes_get_a_message(compare_text, text, options, message):
    assert message in compare_text(text, *options, status=1).stderr


def test_percentages_are_not_set_against_fractions(compare_text, folder):
    text = scores("dataset,selector,run,test_accuracy", "vote,{selector},{run},9{value:.3f}")
    assert "Give it as a fraction" in compare_text(text, folder, status=1).stderr


def test_headings_may_be_written_as_words(compare_text):
    worded = compare_text(scores("Data set,Selector,Run,Test accuracy"))
    assert rows(worded) == rows(compare_text(scores("dataset,selector,run,test_accuracy")))


@pytest.mark.parametrize("name", ["test_neg_log_loss", "seconds_saved", "accuracy_drop"])
def test_a_direction_is_never_guessed_from_a_part_of_a_name(compare_text, name):
    text = (HERE / "negated-loss.csv").read_text().replace("test_neg_log_loss", name)
    assert "--better" in compare_text(text, status=1).stderr
    verdicts = rows(compare_text(text, f"--metric={name}", "--better=higher"))
    assert [row["verdict"] for row in verdicts] == ["good"] * 8


def test_a_label_that_a_spreadsheet_would_evaluate_comes_back_as_it_was(tmp_path, fsbench_command):
    config = {"datasets": ["iris"], "models": ["nb"], "selectors": [{"name": "ga", "label": "-x"}]}
    fsbench.run(config, tmp_path / "o", runs=2, budget=40, jobs=1)
    said = fsbench_command("compare", "o/runs.csv").stdout
    assert "-x" in said and "'-x" not in said


def test_the_text_has_a_screen_for_each_measure_and_full_has_the_rest(fsbench_command, tmp_path):
    lines = [
        f"set{d},method{s},{run},{0.5 + s / 50 + (d * run % 7) / 100},{d + s + run}"
        for d, s, run in product(range(18), range(10), range(3))
    ]
    (tmp_path / "s.csv").write_text("\n".join(["dataset,selector,run,accuracy,seconds", *lines]))
    text = fsbench_command("compare", "s.csv").stdout
    assert len(text.splitlines()) <= 60 and "set17" not in text
    assert re.search(r"method8 .* 0/0/18 .* worse 0/0/100", text)
    assert "set17" in fsbench_command("compare", "s.csv", "--full").stdout


def test_a_choice_of_selectors_and_data_sets(fsbench_command, folder):
    options = "--format=csv", "--metric=test_auc", "--selector=ga", "--selector=all", "--data=vote"
    (pair,) = rows(fsbench_command("compare", folder, *options))
    assert (pair["dataset"], pair["a"], pair["b"]) == ("vote", "ga", "all")
    assert pair["p_adjusted"] == pair["p_value"]
    assert (
        "Did you mean 'ga'" in fsbench_command("compare", folder, "--selector=GA", status=1).stderr
    )


def test_a_column_for_each_selector_reads_like_a_row_for_each_run(compare_text):
    lines = [
        f"toy,{run},{0.3 + run * run / 1000:.3f},{0.1 + run * run / 1000:.3f}" for run in range(8)
    ]
    wide = "\n".join(["dataset,run,a,b", *lines])
    assert rows(compare_text(wide, "--metric=error")) == rows(compare_text(scores()))
    assert "--metric" in compare_text(wide, status=1).stderr
    forgotten = wide.replace("a,b", "error,seconds")
    assert "no column selector" in compare_text(forgotten, "--metric=error", status=1).stderr


def test_a_papers_table_is_tested_across_its_data_sets(fsbench_command, tmp_path):
    lines = [f"set{number},{80 + number},{77 + number / 2}" for number in range(8)]
    (tmp_path / "t.csv").write_text(
        "\n".join(["Benchmark,GWO,PSO", *lines, "Average,83.5,78.75", "Mean rank,1,2"])
    )
    done = fsbench_command("compare", "t.csv", "--metric=accuracy", "--format=json")
    (pair,) = json.loads(done.stdout)[0]["across"]["pairs"]
    assert (pair["verdict"], pair["wins"], pair["bayes"]) == ("GWO", 8, "better")
    assert pair["p_value"] == 2 / 2**8 and "Mean rank" in done.stderr
