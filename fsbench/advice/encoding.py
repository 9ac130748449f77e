"""What the engines do to numbers, labels and gaps, in scikit-learn's own parts."""

import math
import re
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

from fsbench.arrays import Ints
from fsbench.data.dataset import Dataset
from fsbench.data.preprocessing import GAP, OTHER, Guards, commonest
from fsbench.engines.libraries import told_apart
from fsbench.reading.rules import unique_names

_MOST_BINS = 255
"""scikit-learn's limit, which is also that of a feature's categories."""
_GAP, _OTHER = _MOST_BINS - 2, _MOST_BINS - 1
"""Codes beyond those of the common values."""


def as_numbers(data: Dataset, scale: str, robust: bool) -> ColumnTransformer:
    """Filled, scaled and one-hot."""
    is_numeric = data.n_categories == 0
    numeric = _names(data, np.flatnonzero(is_numeric))
    n_less_one = _step(partial(np.multiply, math.sqrt(1 - 1 / data.n_rows)))
    scaler = [StandardScaler(), n_less_one] if scale == "zscore" else []
    numbers, marked = [SimpleImputer(keep_empty_features=True), *scaler], []
    if robust:
        guards = Guards.of(data, np.ones(data.n_rows, bool))
        low, high = (pd.Series(it[is_numeric], numeric) for it in (guards.low, guards.high))
        numbers.insert(0, _step(partial(pd.DataFrame.clip, lower=low, upper=high, axis=1)))
        marked, (categories, values) = _names(data, guards.marked), _pooled(data, guards.common)
    else:
        categories = [SimpleImputer(strategy="most_frequent", keep_empty_features=True)]
        values = [list(each) for each in data.categories if each]
    one_hot = OneHotEncoder(categories=values, handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer(
        [
            ("numbers", make_pipeline(*numbers), numeric),
            ("gaps", make_pipeline(MissingIndicator(features="all"), *scaler), marked),
            ("categories", make_pipeline(*categories, one_hot), data.nominal),
        ]
    )


def for_boosting(data: Dataset, booster: Any) -> ColumnTransformer:
    """Numbers and gaps as they are, and categories as codes, of which the booster is told."""
    common = commonest(data, np.ones(data.n_rows, bool), _GAP)
    booster.set_params(
        categorical_features=np.arange(data.n_features) < len(common) if common else None,
        max_bins=max([booster.max_bins, *(len(values) + 2 for values in common.values())]),
    )
    return ColumnTransformer(
        [("categories", _coder(data, common), data.nominal)],
        remainder="passthrough",
    )


def as_categories(data: Dataset, booster: Any) -> Pipeline:
    """Numbers and gaps as they are, and pandas' categories, under names that no booster refuses."""
    apart = told_apart(booster, data, np.ones(data.n_rows, bool))
    steps, types = [], {}
    for f, name in enumerate(data.features):
        plain = re.sub(r"[\W_]+", "_", f"{f} {name}")
        coder = _coder(data, {f: apart[f]}, np.nan, np.nan) if f in apart else "passthrough"
        steps.append((plain, coder, [name]))
        types[plain] = pd.CategoricalDtype([*range(len(apart[f]))]) if f in apart else float
    columns = ColumnTransformer(steps, verbose_feature_names_out="{transformer_name}")
    typed = _step(partial(pd.DataFrame.astype, dtype=types))
    return make_pipeline(columns.set_output(transform="pandas"), typed)


def on_log_scale(regressor: Any, shift: float) -> TransformedTargetRegressor:
    """It learns the logarithm, and predicts in the target's own units."""
    logarithm = make_pipeline(
        FunctionTransformer(partial(np.add, shift), partial(np.add, -shift), check_inverse=False),
        FunctionTransformer(np.log, np.exp, check_inverse=False),
    )
    return TransformedTargetRegressor(regressor, transformer=logarithm, check_inverse=False)


def _pooled(data: Dataset, common: dict[int, Ints]) -> tuple[list[Any], list[list[str]]]:
    """The steps that give one label to gaps and one to rare values, and each feature's labels."""
    kept = {data.features[f]: [data.categories[f][it] for it in common[f]] for f in common}
    *_, gap, other = unique_names([*chain.from_iterable(kept.values()), GAP, OTHER])
    stays = partial(pd.DataFrame.isin, values={name: [*it, np.nan] for name, it in kept.items()})
    steps = [
        partial(pd.DataFrame.where, cond=stays, other=other),
        partial(pd.DataFrame.fillna, value=gap),
    ]
    return list(map(_step, steps)), [[*labels, gap, other] for labels in kept.values()]


def _coder(
    data: Dataset, common: dict[int, Ints], gap: float = _GAP, other: float = _OTHER
) -> OrdinalEncoder:
    """Each common value by its place."""
    values = [[*(data.categories[f][it] for it in codes), np.nan] for f, codes in common.items()]
    return OrdinalEncoder(
        categories=values,
        handle_unknown="use_encoded_value",
        unknown_value=other,
        encoded_missing_value=gap,
    )


def _step(function: Any) -> FunctionTransformer:
    return FunctionTransformer(function, feature_names_out="one-to-one")


def _names(data: Dataset, features: Any) -> list[str]:
    return [data.features[f] for f in features]
