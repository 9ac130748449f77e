import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import bundled, mask_of, rows, table, toml
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fsbench
from fsbench.data.folds import assign_folds
from fsbench.data.splits import Split, Splitter
from fsbench.experiment.store import read_results
from fsbench.selectors.names import BUILT_IN

SMALL = {"datasets": ["iris", "labor"], "selectors": ["abc", "bami", "ga"], "runs": 3, "budget": 60}


def test_the_command_goes_from_a_config_to_tables(fsbench_command, tmp_path):
    (tmp_path / "small.toml").write_text(toml(SMALL))
    done = fsbench_command("run", "--config", "small.toml")
    assert "Held-out" in done.stdout and "84/84" not in done.stderr  # No bar in a log.
    runs = pd.read_csv(tmp_path / "out/small/runs.csv")
    assert " ".join(runs.columns) == (
        "dataset classifier selector run features n_features search_score search_accuracy "
        "test_accuracy evaluations distinct_evaluations seconds reached_best evaluations_to_best "
        "iterations_to_best seconds_to_best fitness test_balanced_accuracy test_f1 test_mcc "
        "test_auc test_sensitivity test_specificity test_precision "
        "test_average_precision test_log_loss test_brier iterations"
    )
    assert set(runs.selector) == {"abc", "bami", "ga", "all", "random", "sfs", "mrmr"}
    assert (runs.evaluations <= 60).all() and runs.test_accuracy.between(0, 1).all()
    assert "bami" in fsbench_command("compare", "out/small").stdout
    fsbench_command("report", "out/small", "--latex")
    assert (tmp_path / "out/small/report/report.tex").exists()


def test_a_file_needs_no_config(fsbench_command, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(80, 5)), columns=["a", "b", "signal", "d", "e"])
    frame.insert(0, "outcome", np.where(frame.signal > 0, "up", "down"))
    frame.assign(signal=np.sign(frame.signal) + frame.a / 10).to_csv(
        tmp_path / "mine.csv", index=False
    )
    done = fsbench_command("run", "--data", "mine.csv", "--target", "outcome", "--jobs", 1)
    assert "Estimated time" in done.stderr
    runs = pd.read_csv(tmp_path / "out/mine/runs.csv", dtype=str)
    assert set(runs.features[runs.selector == "consensus"]) == {"3"}
    assert len(pd.read_csv(tmp_path / "out/mine/runs.csv")) == 70


def test_options_override_a_config_and_keep_its_entries_settings(fsbench_command, tmp_path):
    fsbench_command(
        "run",
        "--config",
        "abc-2013",
        "--data",
        "diabetes",
        "--selector",
        "all",
        "--runs",
        1,
        "--out",
        "o",
    )
    (run,) = pd.read_csv(tmp_path / "o/runs.csv").itertuples()
    assert round(run.search_accuracy, 4) == 0.6510 and np.isnan(run.test_accuracy)


@pytest.mark.parametrize("selector", ["Annealing", "own/annealing.py:Annealing"])
def test_a_file_on_the_command_line_finds_its_entry(fsbench_command, tmp_path, selector):
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path / "own")
    config = {
        "datasets": ["iris", {"path": "orchard.csv", "drop": ["picker"]}],
        "selectors": [{"name": "annealing.py:Annealing", "cooling": 0.5, "budget": 300}, "ga"],
        "control": "Annealing",
    }
    (tmp_path / "own/study.toml").write_text(toml(config))
    options = ("--data", "own/orchard.csv", "--selector", selector, "--budget", 20, "--runs", 1)
    fsbench_command("run", "--config", "own/study.toml", *options, "--jobs", 1)
    manifest = read_results(tmp_path / "out/study").manifest
    assert list(manifest.datasets) == ["orchard"] and manifest.control == "Annealing"
    assert "picker" not in manifest.datasets["orchard"].features
    assert manifest.selectors["Annealing"].parameters["cooling"] == 0.5
    assert {series.settings.budget for series in manifest.series} == {20}


def test_a_run_is_scored_on_the_fold_that_it_held_out():
    data = bundled("sonar")
    config = {"datasets": [data], "classifiers": ["svm"], "selectors": ["ga"], "baselines": False}
    runs = fsbench.run(config, runs=12, budget=40, fold_seed=5, metric="balanced_accuracy", jobs=1)
    for run in runs.itertuples():
        test = assign_folds(data.y, 10, 5 + run.run // 10) == run.run % 10
        mask = mask_of(run.features.split(), 60)
        X = StandardScaler().fit(data.X[~test]).transform(data.X)[:, mask]
        X *= np.sqrt(1 - 1 / (~test).sum())  # The n - 1 divisor.
        predicted = SVC(gamma="auto").fit(X[~test], data.y[~test]).predict(X[test])
        expected = balanced_accuracy_score(data.y[test], predicted)
        assert run.test_balanced_accuracy == pytest.approx(expected)
        assert run.test_accuracy == (predicted == data.y[test]).mean()
        inner = fsbench.Scorer(data.take(np.flatnonzero(~test)), fold_seed=5)
        assert run.search_score == run.search_accuracy == inner.balanced_accuracy(mask)[0]


@pytest.mark.parametrize(
    "settings", [{}, {"bins": 4}, {"criterion": "fuzzy_rough", "scale": "minmax"}]
)
def test_changing_the_held_out_rows_changes_no_search(monkeypatch, settings):
    data = bundled("hepatitis")
    fold = assign_folds(data.y, 10, 1)
    split = Split(np.flatnonzero(fold != 0), np.flatnonzero(fold == 0))
    monkeypatch.setattr(Splitter, "outer", lambda *_: split)
    X, y = data.X.copy(), data.y.copy()
    X[fold == 0] = np.where(data.n_categories, 0, 1000 * data.X[fold == 0][::-1])
    y[fold == 0] = 1 - y[fold == 0]
    config = {
        "classifiers": ["svm", "nb", "knn"],
        "selectors": list(BUILT_IN),
        "max_features": 2 + 6 * bool(settings),
        **settings,
    }
    first, second = (
        fsbench.run(config, datasets=[each], runs=1, budget=150, jobs=1)
        for each in (data, replace(data, X=X, y=y))
    )
    searched = [column for column in rows(first) if not column.startswith("test_")]
    assert rows(first)[searched].equals(rows(second)[searched])
    assert not first.test_accuracy.equals(second.test_accuracy)


def test_rows_depend_on_neither_workers_nor_order_nor_neighbours():
    alone = rows(fsbench.run(SMALL, jobs=1))
    assert alone.equals(rows(fsbench.run(SMALL, jobs=2)))
    backwards = {key: SMALL[key][::-1] for key in ("datasets", "selectors")}
    assert alone.equals(rows(fsbench.run(SMALL | backwards, classifiers=["nb", "svm"], jobs=1)))
    part = rows(fsbench.run(SMALL, datasets=["labor"], selectors=["ga"], baselines=False, jobs=1))
    same = alone[(alone.dataset == "labor") & (alone.selector == "ga")]
    assert part.iloc[:, :11].equals(same.iloc[:, :11].reset_index(drop=True))
    assert not alone.features.equals(rows(fsbench.run(SMALL, seed=1, jobs=1)).features)


def test_a_selectors_settings_beat_a_data_sets_which_beat_the_studys(tmp_path):
    config = {
        "datasets": ["iris", {"name": "glass", "scale": "none", "budget": 30}],
        "selectors": ["ga", {"name": "ba", "iterations": 200}, {"name": "pso", "budget": 40}],
        "classifiers": ["nb"],
        "scale": "minmax",
    }
    runs = fsbench.run(config, tmp_path, runs=1, baselines=False, jobs=1)
    series = json.loads((tmp_path / "manifest.json").read_text())["series"]
    assert [each["settings"]["scale"] for each in series] == ["minmax"] * 3 + ["none"] * 3
    assert [each["settings"]["budget"] for each in series] == [2000, None, 40, 30, 30, 40]
    assert runs.evaluations[1] > 2000


def test_only_all_is_exempt_from_max_features():
    runs = fsbench.run(
        {"datasets": ["sonar"], "classifiers": ["nb"]}, max_features=4, runs=2, jobs=1
    )
    assert (runs.n_features <= 4).equals(runs.selector != "all")


def test_on_pure_noise_only_the_search_score_looks_good(without_extras):
    rng = np.random.default_rng(0)
    noise = [
        replace(table(rng.normal(size=(100, 50)), np.arange(100) % 2), name=str(i))
        for i in range(8)
    ]
    runs = fsbench.run({"datasets": noise, "classifiers": ["nb"]}, runs=10, baselines=False, jobs=1)
    assert runs.search_accuracy.mean() > 0.66
    assert runs.test_accuracy.mean() == pytest.approx(0.5, abs=0.04)
