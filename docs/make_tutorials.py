"""Follows the tutorials, and rewrites their output: `./run python docs/make_tutorials.py`.

A page is followed from top to bottom, in a folder of its own. These parts of it are steps:

- an `sh` block is run, and the `text` block after it gets what it printed;
- `<!-- write FILE -->` saves the block below it;
- `<!-- show N lines of FILE from TEXT -->` fills the block below it (`from TEXT` is optional);
- `<!-- show N rows of FILE -->` fills the table below it;
- `<!-- picture FILE -->` makes the image below it. `report.html#ID` is a screenshot of a section.

The prose is left alone, so read it again if the output changes.
"""

import html
import io
import re
import shlex
import shutil
import subprocess
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from PIL import Image, PngImagePlugin

DOCS = Path(__file__).parent
STARTING_FILES = {"tutorial-titanic.md": [], "tutorial-own-table.md": sorted(DOCS.glob("gym/*"))}
STEP = re.compile(
    r"```sh\n(?P<commands>[^`]*)```(?:\n\n```text\n(?P<printed>.*?)^```)?"
    r"|<!-- write (?P<written>\S+) -->\n```\w+\n(?P<content>.*?)^```"
    r"|<!-- show (?P<n_lines>\d+) lines of (?P<text>\S+)(?: from (?P<start>[^\n]+))? -->\n"
    r"```\w+\n(?P<lines>.*?)^```"
    r"|<!-- show (?P<n_rows>\d+) rows of (?P<table>\S+) -->\n\n(?P<rows>(?:\|[^\n]*\n)+)"
    r"|<!-- picture (?P<source>\S+) -->\n!\[[^\]]*\]\((?P<image>[^)]+)\)",
    re.DOTALL | re.MULTILINE,
)

Run = Callable[..., str]  # (folder, *command) -> what it printed
Picture = Callable[[Path, str, Path], None]  # (result, its section or "", the page's image)


def follow(name: str, folder: Path, run: Run, picture: Picture) -> str:
    """Takes the page's steps in `folder`, and returns the page with their real output."""
    for path in STARTING_FILES[name]:
        shutil.copy(path, folder)

    def take(step: re.Match) -> str:
        if step["commands"]:
            commands = map(shlex.split, step["commands"].splitlines())
            printed = "".join(run(folder, *command) for command in commands)
            # Only the first run after an install says this.
            printed = re.sub(r"(?m)^Compiling the tree kernels.*\n", "", printed)
            if printed or step["printed"] is not None:
                return _with(step, "printed", _wrapped(printed.splitlines()))
            return step[0]
        if step["text"]:
            text = (folder / step["text"]).read_text(encoding="utf-8")
            first = text[: text.index(step["start"] or "")].count("\n")
            lines = text.split("\n")[first : first + int(step["n_lines"])]
            return _with(step, "lines", _wrapped(textwrap.dedent("\n".join(lines)).splitlines()))
        if step["table"]:
            return _with(step, "rows", _first_rows(folder / step["table"], int(step["n_rows"])))
        if step["written"]:
            (folder / step["written"]).write_text(step["content"], encoding="utf-8")
        else:
            result, _, section = step["source"].partition("#")
            picture(folder / result, section, DOCS / step["image"])
        return step[0]

    return STEP.sub(take, (DOCS / name).read_text(encoding="utf-8"))


def _with(step: re.Match, group: str, text: str) -> str:
    start, end = step.span(group)
    return step.string[step.start() : start] + text + step.string[end : step.end()]


def _wrapped(lines: list[str]) -> str:
    return "".join(textwrap.fill(line, 100, break_on_hyphens=False) + "\n" for line in lines)


def _first_rows(path: Path, n_rows: int) -> str:
    is_sheet = path.suffix == ".xlsx"
    table = (pd.read_excel(path, engine="openpyxl") if is_sheet else pd.read_csv(path)).head(n_rows)
    cells = table.map(lambda cell: f"{round(cell, 2):g}" if isinstance(cell, float) else str(cell))
    rows = [table.columns, ["---"] * table.shape[1], *cells.where(table.notna(), "").to_numpy()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def words_of(report: Path, section: str) -> str:
    """A screenshot depends on the system's fonts, so it carries these words for the test."""
    page = report.read_text(encoding="utf-8")
    markup = re.search(rf'<section id="{section}".*?</section>', page, re.DOTALL)[0]
    markup = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", markup, flags=re.DOTALL)
    return " ".join(html.unescape(markup).split())


def _save_picture(result: Path, section: str, image: Path) -> None:
    if not section:
        shutil.copyfile(result, image)
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1100, "height": 800}, offline=True)
        page.goto(result.as_uri())
        box = page.locator(f"#{section}").bounding_box()
        clip = {"x": 0, "y": box["y"] - 12, "width": 1100, "height": box["height"] + 24}
        screenshot = page.screenshot(clip=clip, full_page=True)
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("Description", words_of(result, section), zip=True)
    Image.open(io.BytesIO(screenshot)).save(image, pnginfo=notes, optimize=True)


def _run(folder: Path, *command: str) -> str:
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    if done.returncode:
        raise SystemExit(f"{shlex.join(command)} failed:\n{done.stdout}")
    return done.stdout


if __name__ == "__main__":
    for name in STARTING_FILES:
        with tempfile.TemporaryDirectory() as folder:
            page = follow(name, Path(folder), _run, _save_picture)
        (DOCS / name).write_text(page, encoding="utf-8")
