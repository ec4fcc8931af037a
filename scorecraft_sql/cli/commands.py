"""The `scorecraft-sql` command. Results go to standard output and progress to standard error."""

import json
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import scorecraft_sql as scr
from scorecraft_sql.model.errors import ConfigError

FOUND_SOMETHING = 3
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


def _fit_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.argument("source"),
        click.option("--target", required=True, metavar="COL", help="The outcome column."),
        CONNECT,
        click.option(
            "--drop", multiple=True, metavar="COL", help="A column that must not compete."
        ),
        click.option(
            "--set", "settings", multiple=True, metavar="KEY=VALUE", help="A config key, or preset."
        ),
        click.option("--event-level", metavar="V", help="The target's value that is the event."),
        click.option("--date-col", metavar="COL", help="Hold out the latest periods."),
        click.option("--split-col", metavar="COL", help="Hold out the rows where this is true."),
        click.option("--group-col", metavar="COL", help="Keep rows that share this on one side."),
        click.option("--weight-col", metavar="COL", help="Sample weights."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@main.command()
@_fit_options
@click.option("--out", required=True, type=FOLDER, help="Gets card.json and its companions.")
def fit(out: Path, **arguments: Any) -> None:
    """Select variables and fit a card on SOURCE: a file, a glob, or with --connect a table."""
    _finish_fit(scr.select(**_select_arguments(**arguments)), out)


@main.command()
@_fit_options
def plan(**arguments: Any) -> None:
    """Show what fit would run on SOURCE, without reading a row of a table."""
    click.echo(scr.plan(**_select_arguments(**arguments)))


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
@click.option(
    "--wrap",
    type=click.Choice(["select", "view", "table", "insert", "dbt"]),
    default="select",
    show_default=True,
    help="The statement around the query.",
)
@click.option("--into", metavar="NAME", help="The view or table that the statement names.")
@click.option("--check", is_flag=True, help="Give the self-contained check script instead.")
@click.option("--out", type=FILE, help="Write the script here instead of printing it.")
def sql(
    card: Path,
    dialect: str | None,
    keep: tuple[str, ...],
    check: bool,
    out: Path | None,
    **keys: Any,
) -> None:
    """Print a saved card's scoring script."""
    loaded = scr.load(card)
    if check:
        script = loaded.check_sql(dialect, file=out)
    else:
        script = loaded.sql(dialect=dialect, keep_columns=keep or None, file=out, **keys)
    if out is None:
        click.echo(script, nl=False)


@main.command()
@click.argument("card", type=FILE)
@click.argument("source")
@click.option("--out", type=FILE, help="A .csv or .parquet file, for a file SOURCE.")
@CONNECT
@click.option("--into", metavar="TABLE", help="The table to create, with --connect.")
@click.option("--replace", is_flag=True, help="Replace that table if it exists.")
@WHAT
@KEEP
def score(
    card: Path,
    source: str,
    out: Path | None,
    connect: str | None,
    into: str | None,
    replace: bool,
    what: str,
    keep: tuple[str, ...],
) -> None:
    """Score SOURCE: a file or glob into a file, or a table into a table of its warehouse."""
    from scorecraft_sql.api.folders import write_rows

    if connect and into and not out:
        loaded = scr.load(card)
        scr.score_into(loaded, connect, source, into, what=what, keep_columns=keep, replace=replace)
    elif out and not into:
        if connect:
            raise click.UsageError("Rows stay in the warehouse: use --into TABLE with --connect.")
        if out.exists() and any(out.samefile(p) for p in (card, source) if Path(p).exists()):
            raise ConfigError(f"--out would replace the input {out}. Name another file.")
        write_rows(scr.load(card).apply(source, what=what, keep_columns=keep), out)
    else:
        raise click.UsageError("Give --out FILE, or --connect URL and --into TABLE.")
    click.echo(f"Wrote {out or into}", err=True)


@main.command()
@click.argument("card", type=FILE)
@click.option("--connect", required=True, metavar="URL", help="An ibis or SQLAlchemy URL.")
@click.option("--table", metavar="NAME", help="Also check this source or deployed view.")
@click.option("--dialect", metavar="D", help="Default: the connection's.")
def verify(card: Path, connect: str, table: str | None, dialect: str | None) -> None:
    """Prove that an engine scores as the card does. A mismatch gives exit code 3."""
    verification = scr.verify(scr.load(card), connect, table, dialect=dialect)
    click.echo(verification)
    if not verification.ok:
        sys.exit(FOUND_SOMETHING)


@main.command()
def dialects() -> None:
    """List the dialects of scoring scripts."""
    from scorecraft_sql.api.settings import dialects

    click.echo("\n".join(dialects()))


def _select_arguments(
    source: str, connect: str | None, settings: tuple[str, ...], **roles: Any
) -> dict[str, Any]:
    config = scr.config(**dict(map(_setting, settings)))
    data = scr.connect(connect).table(source) if connect else source
    return {"data": data, "config": config, **roles}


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
