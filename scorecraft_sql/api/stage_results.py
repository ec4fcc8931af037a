"""The results of the stages that lead to a selection."""

from typing import Any

import pandas as pd

from scorecraft_sql.api.frames import label_rows
from scorecraft_sql.api.result import QueriedResult
from scorecraft_sql.report import selection_tables as tables
from scorecraft_sql.report.page import Page
from scorecraft_sql.report.summaries import split_line, target_phrase
from scorecraft_sql.stages import split, triage
from scorecraft_sql.stages.pool import Pool


class Split(QueriedResult):
    """Which rows train, which are held out, and which columns compete."""

    _split: split.Split

    @property
    def method(self) -> str:
        """`out-of-time`, `split column`, `stratified random` or `none`."""
        return self._split.samples.rule.method

    @property
    def cutoff(self) -> str | None:
        """The first hold-out date of an out-of-time split."""
        return self._split.samples.cutoff

    @property
    def event_level(self) -> str | float:
        """The target's value that is the event."""
        return self._split.samples.rule.event_level

    @property
    def samples(self) -> pd.DataFrame:
        """Rows, weight (`n`), effective size and events of each sample."""
        return tables.sample_table(self._split.samples)

    @property
    def left_out(self) -> dict[str, int]:
        """Rows in neither sample, by reason."""
        return dict(self._split.samples.left_out)

    @property
    def candidates(self) -> list[str]:
        """The columns that compete."""
        return list(self._split.candidates)

    @property
    def notes(self) -> list[str]:
        return list(self._split.notes)

    def label(self, data: Any) -> Any:
        """Return the fitted data plus `sample`: train, holdout, or null for a row left out.

        A pandas frame gives a pandas frame; anything else a lazy ibis table.
        """
        return label_rows(data, self._split.samples.rule, self._split.wanted)

    def _page(self) -> Page:
        samples = self._split.samples
        title = f"Split for {target_phrase(samples)}"
        return Page(title, [split_line(samples)], self.notes, {"Samples": self.samples})


class Triage(QueriedResult):
    """Each column's profile, and whether it goes on to binning."""

    _triage: triage.Triage

    @property
    def profile(self) -> pd.DataFrame:
        """One row a column: missing and special values, quick IV and verdict."""
        return tables.profile_table(self._triage)

    @property
    def ledger(self) -> pd.DataFrame:
        """How each survivor's missing and special values are filled if they get no own bin."""
        return tables.ledger_table(self._triage)

    @property
    def keep(self) -> list[str]:
        """The columns that go on to binning."""
        return self._triage.keep

    @property
    def derived(self) -> list[str]:
        """The flags that were derived from imputed columns."""
        return [name for name, profile in self._triage.profiles.items() if profile.derived_from]

    def _page(self) -> Page:
        shown = self.profile[["feature", "type", "pct_missing", "iv_quick", "triage_reason"]]
        title = f"Triage: {len(self.keep)} of {len(shown)} kept"
        return Page(title, notes=self._triage.split.notes, tables={"Profile": shown})


class Binning(QueriedResult):
    """Bins, the gates that they passed or failed, and the pool that is left."""

    _pool: Pool

    @property
    def fit(self) -> pd.DataFrame:
        """One row a bin, for every variable that reached binning."""
        return tables.gains_table(self._pool, self._pool.candidates).drop(columns="approved")

    @property
    def screen(self) -> pd.DataFrame:
        """Each variable's figures on train, and its screening codes."""
        return tables.screen_table(self._pool)

    @property
    def holdout(self) -> pd.DataFrame:
        """Each variable's figures on the hold-out, and its veto codes."""
        return tables.holdout_table(self._pool)

    @property
    def prune(self) -> pd.DataFrame:
        """The variables that left as redundant."""
        return tables.prune_table(self._pool)

    @property
    def pool(self) -> list[str]:
        """The variables that go on to the voters."""
        return list(self._pool.members)

    @property
    def derived_excluded(self) -> list[str]:
        """Flags that passed, but may not enter a card."""
        return list(self._pool.derived_excluded)

    @property
    def notes(self) -> list[str]:
        return [*self._pool.notes, *self._pool.triage.split.notes]

    def _page(self) -> Page:
        shown = self.screen[["feature", "n_bins", "total_iv", "screen_reason"]]
        shown = shown.join(self.holdout[["iv_holdout", "holdout_reason"]])
        title = f"Binning: {len(self.pool)} of {len(shown)} reach the pool"
        return Page(title, notes=self.notes, tables={"Gates": shown, "Redundant": self.prune})
