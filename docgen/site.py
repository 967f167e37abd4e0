"""MkDocs hooks, which let the same pages serve as the site and as plain files in a clone."""

import re
from pathlib import Path

from mkdocs.structure.files import File

PROJECT = Path(__file__).parents[1]
# Pages link to these, which lie outside docs/. On the site they lie beside index.md.
OUTSIDE = ("CHANGELOG.md", "CONTRIBUTING.md", "examples/**/*.*", "benchmarks/*.svg")


def on_config(config):
    """Takes the menu from the headings and lists of index.md."""
    sections = (PROJECT / "docs/index.md").read_text(encoding="utf-8").split("\n## ")[1:]
    config.nav = [{"Overview": "index.md"}] + [
        {section.partition("\n")[0]: re.findall(r"^- \[.*?\]\((?:\.\./)?(.*?)\)", section, re.MULTILINE)}
        for section in sections
    ]


def on_files(files, config):
    for path in (path for pattern in OUTSIDE for path in PROJECT.glob(pattern) if path.suffix != ".pyc"):
        files.append(File.generated(config, str(path.relative_to(PROJECT)), abs_src_path=str(path)))


def on_page_markdown(markdown, page, **_):
    up = "../" * page.file.src_uri.count("/")
    return markdown.replace(f"]({up}../", f"]({up}").replace("](docs/", "](")
