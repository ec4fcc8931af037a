"""The `scorecraft-sql` command. Results go to standard output and progress to standard error."""

import json
import warnings
from pathlib import Path
from typing import Any

import click

import scorecraft_sql as scr
from scorecraft_sql.model.errors import ConfigError

WHAT = click.option(
    "--what",
    type=click.Choice(["score", "points", "woe", "all"]),
    default="score",
    show_default=True,
    help="Which columns to give.",
)
KEEP = click.option("--keep", multiple=True, metavar="COL", help="A column to pass through.")
CONNECT = click.option("--connect", metavar="URL", help="Read SOURCE as a table of this database.")
FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Give a user's error one line and exit code 1."""
        try:
            with warnings.catch_warnings():
                # A result prints its own notes.
                warnings.simplefilter("ignore", scr.ScorecraftWarning)
                return super().invoke(ctx)
        except scr.ScorecraftError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="scorecraft-sql")
def main() -> None:
    """Build credit scorecards inside the SQL engine, and score with them."""


@main.command()
@click.option("--rows", type=click.IntRange(min=1), default=20_000, show_default=True)
@click.option("--out", type=FOLDER, default="scorecraft-demo", show_default=True)
def demo(rows: int, out: Path) -> None:
    """Fit a card on a synthetic loan book, and write the table beside it."""
    from scorecraft_sql.api.folders import write_rows

    loans = scr.demo(rows)
    config = scr.config(sql_table="loans", sql_keep_columns=["id"])
    selection = scr.select(
        loans, "default", config=config, drop=["id", "churn"], date_col="ref_date"
    )
    _finish_fit(selection, out)
    write_rows(loans, out / "loans.parquet")
    click.echo(f"Wrote the table to {out / 'loans.parquet'}", err=True)


@main.command()
@click.argument("source")
@click.option("--target", required=True, metavar="COL", help="The outcome column.")
@click.option("--out", required=True, type=FOLDER, help="Gets card.json, score.sql and funnel.csv.")
@CONNECT
@click.option("--drop", multiple=True, metavar="COL", help="A column that must not compete.")
@click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="A config key, or preset."
)
@click.option("--event-level", metavar="V", help="The target's value that is the event.")
@click.option("--date-col", metavar="COL", help="Hold out the latest periods.")
@click.option("--split-col", metavar="COL", help="Hold out the rows where this is true.")
@click.option("--group-col", metavar="COL", help="Keep rows that share this on one side.")
@click.option("--weight-col", metavar="COL", help="Sample weights.")
def fit(
    source: str,
    target: str,
    out: Path,
    connect: str | None,
    settings: tuple[str, ...],
    **roles: Any,
) -> None:
    """Select variables and fit a card on SOURCE: a file, a glob, or with --connect a table."""
    config = scr.config(**dict(map(_setting, settings)))
    _finish_fit(scr.select(_data(source, connect), target, config=config, **roles), out)


@main.command()
@click.argument("card", type=FILE)
def show(card: Path) -> None:
    """Print a saved card: its figures, every bin, and the columns that were not selected."""
    click.echo(scr.load(card).summary())


@main.command()
@click.argument("card", type=FILE)
@click.option("--table", metavar="NAME", help="The table to score. Default: the fitted one.")
@click.option("--dialect", metavar="D", help="Default: the fitting engine's.")
@WHAT
@KEEP
@click.option("--out", type=FILE, help="Write the script here instead of printing it.")
def sql(
    card: Path,
    table: str | None,
    dialect: str | None,
    what: str,
    keep: tuple[str, ...],
    out: Path | None,
) -> None:
    """Print a saved card's scoring script."""
    script = scr.load(card).sql(table, dialect, what=what, keep_columns=keep or None, file=out)
    if out is None:
        click.echo(script, nl=False, color=True)


@main.command()
@click.argument("card", type=FILE)
@click.argument("source")
@click.option("--out", required=True, type=FILE, help="A .csv or .parquet file.")
@WHAT
@KEEP
def score(card: Path, source: str, out: Path, what: str, keep: tuple[str, ...]) -> None:
    """Score the rows of SOURCE, a file or a glob, in their order."""
    from scorecraft_sql.api.folders import write_rows

    if out.exists() and any(out.samefile(path) for path in (card, source) if Path(path).exists()):
        raise ConfigError(f"--out would replace the input {out}. Name another file.")
    write_rows(scr.load(card).apply(source, what=what, keep_columns=keep), out)
    click.echo(f"Wrote {out}", err=True)


def _data(source: str, url: str | None) -> Any:
    return scr.connect(url).table(source) if url else source


def _setting(text: str) -> tuple[str, Any]:
    """Values are JSON where they parse as such, else text."""
    key, equals, value = text.partition("=")
    if not equals:
        raise click.BadParameter(f"{text!r} is not KEY=VALUE.", param_hint="--set")
    try:
        return key.strip(), json.loads(value)
    except ValueError:
        return key.strip(), value


def _finish_fit(selection: "scr.Selection", out: Path) -> None:
    from scorecraft_sql.api.folders import write_fit

    card = scr.scorecard(selection)
    written = write_fit(selection, card, out)
    click.echo(card)
    click.echo(f"Wrote {', '.join(map(str, written))}", err=True)
