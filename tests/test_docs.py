"""The manual's examples run, and its reference tables are those of the code."""

import re
import shlex
from contextlib import chdir
from pathlib import Path

import pytest
from click.testing import CliRunner

import scorecraft_sql as scr
from scorecraft_sql.cli.commands import main
from scorecraft_sql.model.config import STAGES
from tests.engines.engines import needs

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ON_ENGINES = {"databricks.md": ("spark", "spark"), "snowflake.md": ("snowflake", "connection")}
"""Pages that `tests/engines` runs: the engine, and the name under which the page expects it."""
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_examples(page, names):
    """Python blocks share their names. Console blocks must print the lines that they show."""
    for language, code in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(code, names)
            continue
        for command, shown in re.findall(r"^\$ scorecraft-sql (.*)\n([^$]*)", code, re.MULTILINE):
            result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
            assert result.exit_code == 0, result.output
            assert set(shown.splitlines()) - {"..."} <= set(result.stdout.splitlines())


@pytest.mark.parametrize(
    "page",
    [
        p
        for p in PAGES
        if EXAMPLE.search(p.read_text(encoding="utf-8")) and p.name not in ON_ENGINES
    ],
    ids=lambda p: p.name,
)
def test_examples_run(page, tmp_path):
    if "lightgbm" in page.read_text(encoding="utf-8") and page.name != "config.md":
        needs("lightgbm")
    with chdir(tmp_path):
        run_examples(page, {})


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def key_tables():
    sections = []
    for stage, keys in scr.config_keys().groupby("stage"):
        rows = [f"| `{k.key}` | `{k.default!r}` | {k.description} |" for k in keys.itertuples()]
        heading = f"## Stage {stage}: {STAGES[stage]}\n\n| Key | Default | Meaning |\n|---|---|---|"
        sections.append("\n".join([heading, *rows]))
    return "\n\n".join(sections) + "\n"


def test_the_config_page_lists_every_key():
    assert (ROOT / "docs/config.md").read_text(encoding="utf-8").endswith(key_tables())
