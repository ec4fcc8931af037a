"""optbinning's BinningProcess and Scorecard, set up as its own tutorials advise."""

import pandas as pd
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression

SCALE = {"pdo": 20, "odds": 50, "scorecard_points": 600}


def fit_optbinning(
    features: pd.DataFrame, events: pd.Series, weights: pd.Series | None = None
) -> Scorecard:
    """Missing values and -999 get their own WOE, which optbinning does not do by default."""
    texts = [name for name in features if not pd.api.types.is_numeric_dtype(features[name])]
    process = BinningProcess(list(features), categorical_variables=texts, special_codes=[-999])
    card = Scorecard(
        process,
        LogisticRegression(max_iter=1000),
        scaling_method="pdo_odds",
        scaling_method_params=SCALE,
    )
    return card.fit(
        features, events, weights, metric_special="empirical", metric_missing="empirical"
    )
