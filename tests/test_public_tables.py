import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import mannwhitneyu

import scorecraft_sql as scr
from scorecraft_sql.cli.commands import main
from tests.support.scorers import assert_all_scorers_agree

FITS = {
    "data/hmeq.csv": "--target BAD",
    "data/german.csv": "--target default --event-level 2",
    "data/taiwan.csv": "--target default_payment_next_month --drop ID",
    "oracle/scr_demo.csv": "--target default --drop id --drop churn --date-col ref_date",
}
# Target, event, columns left out, and optbinning's mean test AUC on the same folds.
FOLDED = {
    "data/german.csv": ("default", 2, [], 0.778),
    "data/hmeq.csv": ("BAD", 1, [], 0.909),
    "data/taiwan.csv": ("default_payment_next_month", 1, ["ID"], 0.767),
    "oracle/scr_demo.csv": ("default", 1, ["id", "churn", "ref_date", "ds_high_card"], 0.735),
}


@pytest.mark.parametrize("name", FITS)
def test_the_command_line_fits_and_every_scorer_agrees(shared, tmp_path, name):
    arguments = ["fit", str(shared / name), *FITS[name].split(), "--out", str(tmp_path)]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output

    card = scr.load(tmp_path / "card.json")
    applied = assert_all_scorers_agree(card, pd.read_csv(shared / name))
    from_file = card.apply(shared / name).to_pandas()
    assert from_file.score_points.tolist() == applied.score_points.tolist()


def test_default_settings_beat_the_reference_out_of_time(shared):
    selection = scr.select(
        shared / "oracle/scr_demo.csv", "default", drop=["id", "churn"], date_col="ref_date"
    )
    assert scr.scorecard(selection).model_card["auc_holdout"] >= 0.755


def test_accuracy_is_ahead_of_optbinning(shared):
    margins = []
    for name, (target, event, dropped, peer_auc) in FOLDED.items():
        table = pd.read_csv(shared / name).drop(columns=dropped)
        fold, aucs = np.arange(len(table)) % 5, []
        for k in range(5):
            known = table.assign(held=fold == (k + 1) % 5)[fold != k]
            config = scr.config(iv_max=np.inf, n_boot=0)
            selection = scr.select(
                known, target, config=config, split_col="held", event_level=event
            )
            score = scr.scorecard(selection).apply(table[fold == k]).score
            is_event = table[target][fold == k] == event
            pairs = is_event.sum() * (~is_event).sum()
            aucs.append(mannwhitneyu(score[~is_event], score[is_event]).statistic / pairs)
        margins.append(np.mean(aucs) - peer_auc)
    assert np.mean(margins) >= 0.008
    assert min(margins) >= -0.008
