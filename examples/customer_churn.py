"""A messy customer table, as it comes, inside a Pipeline."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder

import fewer


def make_customers(n):
    """Customers leave on short contracts, after complaints, and when they joined lately."""
    rng = np.random.default_rng(0)
    days = rng.integers(1500, size=n)
    table = pd.DataFrame(
        {
            "customer_id": [f"C-{i:05}" for i in range(n)],
            "contract": rng.choice(["monthly", "yearly", "two-year"], n),
            "complaints": rng.poisson(1, n),
            "joined": pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D"),
            "spend": np.where(rng.random(n) < 0.1, np.nan, rng.lognormal(4, 0.5, n)),
            "postcode": rng.integers(300, size=n).astype(str),
            "newsletter": rng.random(n) < 0.5,
            "country": "FR",
        }
    )
    table["tickets"] = table.complaints
    risk = 1.5 * (table.contract == "monthly") + 0.7 * table.complaints + days / 700 - 3.5
    return table, (risk + rng.logistic(size=n) > 0).map({True: "left", False: "stayed"})


# The selector needs no preparation. The model does, but only for the columns that are kept.
encoder = make_column_transformer(
    (OrdinalEncoder(), make_column_selector(dtype_exclude=["number", "bool", "datetime"])),
    (
        FunctionTransformer(lambda dates: dates.astype("int64")),
        make_column_selector(dtype_include="datetime"),
    ),
    remainder="passthrough",
)
selector = fewer.AutoSelector(min_features_to_select=1)
pipeline = make_pipeline(selector, encoder, HistGradientBoostingClassifier(max_depth=2))

X_train, X_test, y_train, y_test = train_test_split(*make_customers(4000), random_state=0)
pipeline.fit(X_train, y_train)
print(selector.report())
print(f"\nHeld-out accuracy: {pipeline.score(X_test, y_test):.1%}")
