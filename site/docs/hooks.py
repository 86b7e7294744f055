"""MkDocs hooks that add the README, the tour and the examples to the pages of docs/.

RIFFLE names the binary that the tour runs.
"""
import json
import os
import re
import subprocess
import tempfile
import textwrap
from pathlib import Path
from typing import Any

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
TOUR_SOURCES = ROOT / "fixtures/submission"
TOUR_STOP = re.compile(r"<!-- ([\w-]+), ([\w-]+): (.+) -->")
LINK_OUT_OF_DOCS = re.compile(r"\]\(\.\./([^)#]+)[^)]*\)")
RELATIVE_LINK = re.compile(r"\]\(([\w-]*[./][\w./#-]+)\)")
LANGUAGES = {".cpp": "cpp", ".hpp": "cpp", ".c": "c", ".h": "cpp", ".json": "json"}

scratch = tempfile.TemporaryDirectory(prefix="riffle-manual-")
generated = Path(scratch.name) / "pages"


def riffle(*arguments: str) -> None:
    done = subprocess.run([os.environ["RIFFLE"], *arguments], cwd=TOUR_SOURCES, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise PluginError(done.stderr)


def listing(file: Path) -> str:
    return f'```{LANGUAGES.get(file.suffix, "text")} linenums="1"\n{file.read_text()}```\n'


def tour_stop(name: str, outcome: str, files: list[str]) -> str:
    """Checks the files, and gives the Markdown that shows them and their cards."""
    artifact = Path(scratch.name) / f"{name}.json"
    riffle("check", *files, "--no-cache", "--output", str(artifact))
    verdicts = json.loads(artifact.read_text())
    if verdicts["outcome"] != outcome:
        raise PluginError(f"The tour says that '{name}' is {outcome}, but riffle says {verdicts['outcome']}.")
    site = Path(scratch.name) / name
    riffle("site", str(artifact), "--output", str(site))
    write("verdicts/riffle-cards.js", (site / "riffle-cards.js").read_text())
    write(f"verdicts/{name}.js", next(site.glob("specs/*.js")).read_text())

    shown = dict.fromkeys([*reversed(files), *(read["path"] for read in verdicts["inputs"])])
    tabs = [f'=== "{path}"\n\n{textwrap.indent(listing(TOUR_SOURCES / path), "    ")}' for path in shown]
    cards = f'<div><riffle-cards id="{name}-cards" src="verdicts/{name}.js" brief></riffle-cards></div>'
    return "\n".join([*tabs, f"```sh\nriffle check {' '.join(files)}\n```\n", cards])


def example_page(path: str) -> str:
    return f"example-{re.sub(r'[^A-Za-z0-9]+', '-', path)}.md"


def example(path: str) -> str:
    """A page for a file or a folder of the repository that the manual links to."""
    target = ROOT / path
    if target.suffix == ".md":
        return re.sub(r"\]\((\.\./)+docs/", "](", target.read_text())
    if target.is_file():
        return f"# {path}\n\n{listing(target)}"
    files = sorted(file for file in target.rglob("*") if file.suffix in LANGUAGES)
    if not files:
        raise PluginError(f"The manual links to {path}, which does not exist or has no sources.")
    return f"# {path}\n\n" + "\n".join(f"## {file.relative_to(target)}\n\n{listing(file)}" for file in files)


def home() -> str:
    """The README, with its links as they would be from docs/."""
    return RELATIVE_LINK.sub(r"](../\1)", (ROOT / "README.md").read_text()).replace("](../docs/", "](")


def write(path: str, text: str) -> None:
    (generated / path).parent.mkdir(parents=True, exist_ok=True)
    (generated / path).write_text(text)


def on_config(config: Any) -> None:
    """The pages come in the order of the README's table."""
    listed = re.findall(r"^\| \[(.+?)\]\(docs/(.+?\.md)\)", (ROOT / "README.md").read_text(), re.MULTILINE)
    others = sorted({page.name for page in (ROOT / "docs").glob("*.md")} - {page for _, page in listed})
    config["nav"] = [{"Home": "index.md"}, {"Tour": "tour.md"}, *({title: page} for title, page in listed), *others]


def on_files(files: Any, config: Any) -> Any:
    write("index.md", home())
    write("manual.css", (HERE / "manual.css").read_text())
    tour = (HERE / "tour.md").read_text()
    write("tour.md", TOUR_STOP.sub(lambda stop: tour_stop(stop[1], stop[2], stop[3].split()), tour))
    for page in [generated / "index.md", *(ROOT / "docs").glob("*.md")]:
        for path in LINK_OUT_OF_DOCS.findall(page.read_text()):
            write(example_page(path), example(path))
    for file in sorted(generated.rglob("*.*")):
        files.append(File(str(file.relative_to(generated)), str(generated), config["site_dir"], False))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    return LINK_OUT_OF_DOCS.sub(lambda link: f"]({example_page(link[1])})", markdown)
