"""What the pipeline calls its columns, and what is said of a marker."""

import pickle

import numpy as np
import pandas as pd
import pytest

import fsbench
from fsbench.advice.pipeline import fitted_pipeline
from fsbench.scoring.model import Model
from fsbench.search.settings import Settings

ROWS = 300


def test_one_hot_columns_are_named_by_their_labels():
    rng = np.random.default_rng(0)
    colour = rng.choice(["red", "(gap)", "blue", None], ROWS)
    data = fsbench.load_dataset(pd.DataFrame({"colour": colour, "y": rng.choice(2, ROWS)}))
    model = Model("logistic", {}, "classification")
    pipeline = fitted_pipeline(data, ["colour"], model, Settings(robust=True))
    pipeline = pickle.loads(pickle.dumps(pipeline))
    encoded = pipeline[:-1].transform(pd.DataFrame({"colour": ["red", "(gap)", None, "new"]}))
    assert pipeline.get_feature_names_out()[encoded.argmax(axis=1)].tolist() == [
        f"categories__colour_{label}" for label in ("red", "(gap)", "(gap)_2", "(other)")
    ]
    assert encoded.sum(axis=1).tolist() == [1] * 4


@pytest.mark.parametrize(("include", "named"), [((), "'remark'"), ("refund", "'refund'")])
def test_no_note_advises_dropping_a_marker_that_is_left_out(include, named, caplog):
    rng = np.random.default_rng(0)
    a, amounts = rng.normal(size=ROWS), rng.uniform(5, 90, (2, ROWS))
    y = a + rng.normal(size=ROWS) > 0
    refund = np.where(y, amounts[0], np.nan)
    remark = np.where(y & (rng.random(ROWS) < 0.5), amounts[1], np.nan)  # Too rare for a marker.
    table = pd.DataFrame({"a": a, "refund": refund, "remark": remark, "y": y})
    advice = fsbench.select(table, model="logistic", include=include)
    (note,) = (it for it in advice.notes if "give the class away" in it)
    assert f"the gaps in {named}" in note and note in caplog.text
    assert ("'refund'" in note) == ("refund" in advice.features)
