import numpy as np
import pytest
from analysis.made_up import record, results

from fsbench.analysis.progress import at_budget, convergence
from fsbench.analysis.runs import measure_runs, runs_table
from fsbench.analysis.summaries import beside_published, savings, time_to_best

RACE = [
    record("a", 0, [(1, 0.5), (20, 0.9), (70, 0.9)]),
    record("a", 1, [(1, 0.5), (30, 0.8)]),
    record("b", 0, [(1, 0.5), (10, 0.9)]),
    record("b", 1, [(1, 0.6), (50, 0.9)]),
    record("c", 0, [(1, 0.7)]),
]


def test_runs_table_has_the_documented_columns():
    table = runs_table(results([record(features=[2, 5])]))
    assert ",".join(table) == (
        "dataset,classifier,selector,run,features,n_features,search_score,search_accuracy,"
        "test_accuracy,evaluations,distinct_evaluations,seconds,reached_best,"
        "evaluations_to_best,iterations_to_best,seconds_to_best,fitness,test_balanced_accuracy,"
        "test_f1,test_mcc,test_auc,test_sensitivity,test_specificity,test_precision,"
        "test_average_precision,test_log_loss,test_brier,iterations"
    )
    assert table.loc[0, ["features", "n_features"]].tolist() == ["2 5", 2]


def test_the_target_is_reached_when_its_quality_first_appears():
    table = runs_table(results(RACE))
    assert table["reached_best"].tolist() == [True, False, True, True, False]
    assert table["evaluations_to_best"].fillna(-1).tolist() == [20, -1, 10, 50, -1]
    assert table.loc[0, ["iterations_to_best", "seconds_to_best"]].tolist() == [2, 0.2]


def test_held_out_runs_have_a_target_for_each_split():
    held_out = [each.model_copy(update={"test_accuracy": 0.5}) for each in RACE[:3]]
    assert runs_table(results(held_out))["reached_best"].all()


@pytest.mark.parametrize(
    ("settings", "apart"),
    [({"budget": 50}, False), ({"criterion": "fuzzy_rough"}, True), ({"scale": "none"}, True)],
)
def test_only_the_budget_may_differ_within_a_target(settings, apart):
    assert runs_table(results(RACE, settings={"c": settings}))["reached_best"].iloc[-1] == apart


def test_exhaustive_search_is_charged_its_whole_count_once():
    sweeps = [record("exhaustive", run, [(3, 0.95)], evaluations=63) for run in range(2)]
    study = results([*RACE, *sweeps])
    assert runs_table(study)["evaluations_to_best"].dropna().tolist() == [63, 63]
    assert time_to_best(measure_runs(study))["runs"].tolist() == [2, 2, 1, 1]


def test_expected_running_time_charges_the_misses():
    table = time_to_best(measure_runs(results(RACE)))
    assert table["success"].tolist() == [0.5, 1, 0]
    assert table["expected_evaluations"].tolist() == [20 + 100, 30, np.inf]
    assert table["mean_evaluations"].fillna(-1).tolist() == [20, 30, -1]
    assert table["own_evaluations"].tolist() == [25, 30, 1]


def test_savings_and_published_figures():
    published = {
        "seconds_saved": {"b": {"toy": 0.4, "absent": 0.1}},
        "n_features": {"a": {"toy": 3}},
    }
    study = results(RACE, control="a", published=published)
    runs = measure_runs(study)
    assert savings(runs, "a")["evaluations_saved"].fillna(-1).tolist() == [1 - 30 / 120, -1]
    table = beside_published(runs, study.manifest).set_index("measure")
    assert table.loc["seconds_saved", ["published", "ours"]].tolist() == pytest.approx([0.4, 0.75])
    assert table.loc["n_features", ["selector", "ours"]].tolist() == ["a", 1]


def test_quality_at_a_smaller_budget():
    runs = measure_runs(results(RACE))
    assert at_budget(runs, 19)[0]["quality"].tolist() == [0.5, 0.5, 0.9, 0.6, 0.7]
    assert at_budget(runs, 20)[0]["quality"].iloc[0] == 0.9
    curve = convergence(runs, "evaluations").query("selector == 'a'")["fitness"]
    traces = [each.trace.quality for each in RACE if each.selector == "a"]
    ends = [1 - sum(each[end] for each in traces) / len(traces) for end in (0, -1)]
    assert curve.iloc[[0, -1]].tolist() == pytest.approx(ends) and curve.is_monotonic_decreasing
