"""The scorecard as users hold it."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import pandas as pd

from scorecraft_sql.api.frames import score_rows
from scorecraft_sql.api.result import QueriedResult, Result, written
from scorecraft_sql.api.statistics import Alignment, Psi
from scorecraft_sql.emit.check import check_script
from scorecraft_sql.emit.script import Target, card_script
from scorecraft_sql.model.card import Card
from scorecraft_sql.model.card_file import card_from_json, card_to_json
from scorecraft_sql.model.config import Config
from scorecraft_sql.model.outputs import CARD_LAYOUTS, choose_layout
from scorecraft_sql.report import card_tables as tables
from scorecraft_sql.report.page import Page
from scorecraft_sql.report.selection_tables import whole_if_possible
from scorecraft_sql.report.summaries import card_page
from scorecraft_sql.stats import diagnostics
from scorecraft_sql.stats.diagnostics import BandedScores
from scorecraft_sql.warehouse.files import read_bytes, write_text


class Stability(Result):
    """How far the hold-out has moved from train."""

    score: Psi
    variables: pd.DataFrame
    """Each variable's CSI, both verdicts, and the shift in mean points."""

    def _page(self) -> Page:
        page = self.score._page()
        return Page(f"Score {page.title}", tables={**page.tables, "Variables": self.variables})


class Calibration(Result):
    """Aligned probabilities against observed event rates."""

    sample: str
    bands: pd.DataFrame
    brier: float
    ece: float
    mce: float
    intercept: float
    slope: float
    expected_rate: float
    observed_rate: float

    @property
    def summary(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if isinstance(value, float)}

    def _page(self) -> Page:
        tables = {"Summary": pd.DataFrame([self.summary]), "Bands": self.bands}
        return Page(f"Calibration on {self.sample}", tables=tables)


class Scorecard(QueriedResult):
    """A points scorecard with its validation. It holds no rows and needs no connection."""

    _card: Card

    @property
    def features(self) -> list[str]:
        return [variable.name for variable in self._card.equation.variables]

    @property
    def points(self) -> pd.DataFrame:
        """One row a bin. A value belongs to the bin that lists it, else to (`lower`, `upper`]."""
        return tables.points_table(self._card)

    @property
    def base_points(self) -> float:
        return self._card.equation.base_points

    @property
    def base_points_raw(self) -> float:
        return self._card.equation.base_points_raw

    @property
    def coefficients(self) -> pd.DataFrame:
        """The intercept and each slope, with standard error, z, p-value and VIF."""
        return tables.coefficient_table(self._card)

    @property
    def sign_check(self) -> pd.DataFrame:
        return pd.DataFrame(self._card.sign_check)

    @property
    def alignment(self) -> Alignment:
        return Alignment.of(self._card.equation.line)

    @property
    def metrics(self) -> pd.DataFrame:
        """AUC, KS and Gini of each sample, with bootstrap intervals."""
        return tables.metrics_table(self._card)

    @property
    def breaks(self) -> list[float]:
        """Edges of the score bands, frozen on train."""
        return list(self._card.breaks)

    @property
    def gains(self) -> pd.DataFrame:
        """Each sample by score band, the event-rich end first."""
        return tables.score_gains_table(self._card)

    @property
    def implied_pdo(self) -> pd.Series:
        """By sample, the points that really double the odds."""
        samples = tables.filled_samples(self._card)
        pdos = [diagnostics.implied_pdo(BandedScores.of(self._card, i)) for i in samples.values()]
        return pd.Series(pdos, pd.Index(samples, name="sample"), name="pdo_implied")

    @property
    def stability(self) -> Stability:
        score = Psi.of(*tables.score_shift(self._card))
        return Stability(score=score, variables=tables.csi_table(self._card))

    @property
    def calibration(self) -> Calibration:
        """On the hold-out; on train if there is none."""
        sample, scores = self._latest_sample()
        bands, summary = diagnostics.calibration(scores)
        return Calibration(
            sample=sample, bands=whole_if_possible(pd.DataFrame(bands), "n"), **summary
        )

    @property
    def rank_order(self) -> pd.DataFrame:
        """Whether event rates fall band by band. On the hold-out; on train if there is none."""
        sample, scores = self._latest_sample()
        table = pd.DataFrame({"sample": sample} | diagnostics.rank_order(scores))
        return whole_if_possible(table, "n", "events")

    @property
    def funnel(self) -> pd.DataFrame:
        """Where each column left the selection, and why."""
        return pd.DataFrame(self._card.funnel)

    @property
    def model_card(self) -> Mapping[str, Any]:
        return tables.model_card(self._card)

    @property
    def config(self) -> Config:
        return self._card.config

    @property
    def notes(self) -> list[str]:
        """Every suspicion, fallback, relaxation and group of rows left out."""
        return list(self._card.notes)

    def histogram(self, on: str = "score") -> pd.DataFrame:
        """Each sample's distribution of `score` or `score_points`, in fine cells."""
        return tables.histogram_table(self._card, on)

    def summary(self) -> str:
        """What the card prints, and then every bin and every column that was not selected."""
        return card_page(self._card, in_full=True).text()

    def apply(self, data: Any, what: str = "score", keep_columns: Sequence[str] = ()) -> Any:
        """Score rows. `what` is `score`, `points`, `woe` or `all`.

        A pandas frame gives a pandas frame with the same index; anything else a lazy ibis table.
        """
        equation, layout = self._card.equation, choose_layout(CARD_LAYOUTS, what)
        return score_rows(data, equation.variables, equation, layout, keep_columns)

    def sql(
        self,
        table: str | None = None,
        dialect: str | None = None,
        *,
        what: str = "score",
        keep_columns: Sequence[str] | None = None,
        wrap: str = "select",
        into: str | None = None,
        file: str | PathLike[str] | None = None,
    ) -> str:
        """The scoring script, also written to `file` if given. Defaults are those of the fit.

        `wrap` is `select`, `view`, `table`, `insert` or `dbt`. `into` names the view or table,
        which is otherwise the source's name with `_scored`.
        """
        target = Target.of(table, dialect, keep_columns, self.config, self._card.source, wrap, into)
        return written(card_script(self._card, target, what), file)

    def check_sql(
        self, dialect: str | None = None, *, file: str | PathLike[str] | None = None
    ) -> str:
        """A SELECT that scores boundary rows of its own, and returns those that come out wrong."""
        target = Target.of(None, dialect, (), self.config, self._card.source)
        return written(check_script(self._card, target.profile), file)

    def rescale(
        self,
        base_score: float | None = None,
        base_odds: float | None = None,
        pdo: float | None = None,
    ) -> "Scorecard":
        """The same model on another scale. It runs no query."""
        card = self._card.rescaled(base_score=base_score, base_odds=base_odds, pdo=pdo)
        return Scorecard(_card=card, _queries=self._queries)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the card as JSON, whole or not at all."""
        write_text(path, card_to_json(self._card))

    def _latest_sample(self) -> tuple[str, BandedScores]:
        name, sample = tables.filled_samples(self._card).popitem()
        return name, BandedScores.of(self._card, sample)

    def _page(self) -> Page:
        return card_page(self._card)


def load(path: str | PathLike[str]) -> Scorecard:
    """Read a saved card."""
    return Scorecard(_card=card_from_json(read_bytes(path), str(path)), _queries=())
