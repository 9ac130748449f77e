"""Users' own estimators get the data as their owners know them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fsbench

CASES = Path(__file__).with_name("cases")


def agrees(name, ours, theirs, **options):
    frame, data = pd.read_csv(CASES / name), fsbench.load_dataset(CASES / name)
    scorer = fsbench.Scorer(data, ours, **options)
    expected = cross_val_predict(theirs, frame.iloc[:, :-1], frame["class"], cv=scorer.splits)
    found = np.take(data.classes, scorer.predict(np.ones(data.n_features, bool)))
    return (found == expected.astype(str)).all()


@pytest.mark.parametrize("label", [2, "2"])
def test_class_weights_go_by_the_users_labels(label):
    ours, theirs = (LogisticRegression(class_weight={key: 10}) for key in (label, 2))
    assert agrees("class-weight-numbers.csv", ours, theirs, scale="none")


@pytest.mark.parametrize("path", ["xgboost.XGBClassifier", "lightgbm.LGBMClassifier"])
def test_a_training_fold_may_lack_the_middle_class(path):
    model = {"name": path, "n_estimators": 3, "verbosity": 0 if "xgb" in path else -1}
    config = {"datasets": [CASES / "xgboost-lone-row.csv"], "classifiers": [model], "folds": 2}
    runs = fsbench.run(config, selectors=["all"], baselines=False, runs=10, jobs=1)
    assert runs.test_accuracy.mean() > 0.4 and runs.test_auc.notna().all()


def test_a_model_of_counts_gets_counts(fsbench_command):
    frame = pd.read_csv(CASES / "multinomial-counts.csv")
    X, y = frame.iloc[:, :-1], frame["class"]
    selector = fsbench.FeatureSelector("all", MultinomialNB()).fit(X, y)
    splits = fsbench.Scorer(fsbench.load_dataset(frame), "nb").splits
    assert (
        selector.search_score_ == (cross_val_predict(MultinomialNB(), X, y, cv=splits) == y).mean()
    )
    with pytest.raises(fsbench.FsbenchError, match="scale"):
        fsbench.FeatureSelector("all", MultinomialNB(), scale="zscore").fit(X, y)


def test_a_pipeline_that_picks_columns_by_type_gets_the_dataframe():
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")),
    )
    pipeline = make_pipeline(columns, LogisticRegression())
    assert agrees("pipeline-by-dtype.csv", pipeline, pipeline)


class Upright(GaussianNB):
    def predict(self, X):
        return super().predict(X)[:, None]


def test_predictions_may_come_as_a_column():
    assert agrees("class-weight-numbers.csv", Upright(), GaussianNB(), scale="none")


class Inventive(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), "unheard of")


def test_a_prediction_that_is_no_class_is_named():
    with pytest.raises(fsbench.FsbenchError, match="'unheard of', which is no class"):
        fsbench.Scorer(fsbench.load_dataset("iris"), Inventive()).accuracy([1, 1, 1, 1])


def test_an_estimators_exception_is_one_message(tmp_path, fsbench_command):
    (tmp_path / "s.toml").write_text(
        'datasets = ["iris"]\nruns = 1\nbudget = 2\n'
        'classifiers = [{ name = "sklearn.naive_bayes.GaussianNB", priors = [1.0] }]\n'
    )
    done = fsbench_command("run", "--config", "s.toml", "--jobs", 1, status=1)
    assert "GaussianNB.fit failed with ValueError: Number of priors" in done.stderr


def test_transform_takes_whatever_fit_took():
    frame = pd.read_csv(CASES / "date-column-transform.csv", parse_dates=["when"])
    X, y = frame.iloc[:, :-1], frame["class"]
    selector = fsbench.FeatureSelector("sfs", "nb").fit(X, y)
    kept = X[selector.get_feature_names_out()]
    assert (selector.transform(X) == kept.to_numpy()).all()
    assert selector.set_output(transform="pandas").transform(X).equals(kept)
