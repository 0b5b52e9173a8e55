"""Runs the vignettes in source/ and writes each beside this file as Markdown, with its output and figures.

Usage: python vignettes/render.py [NAME ...]
"""

import os
import sys
from pathlib import Path

import jupytext
from nbclient import NotebookClient
from nbconvert import MarkdownExporter

HERE = Path(__file__).parent
NAMES = sorted(path.stem for path in HERE.glob("source/*.py"))


def render(name):
    """The vignette's Markdown, and its figures by file name."""
    notebook = jupytext.read(HERE / "source" / f"{name}.py", fmt="py:percent")
    # Whether a progress bar appears depends on the machine's speed.
    NotebookClient(notebook, kernel_name="python3", timeout=600).execute(env={**os.environ, "TQDM_DISABLE": "1"})
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        output.get("data", {}).pop("text/html", None)  # the pages show what a console prints
    exporter = MarkdownExporter()
    text, resources = exporter.from_notebook_node(notebook, {"unique_key": name, "output_files_dir": "figures"})
    lines = [line.rstrip() for line in text.splitlines()]
    return "".join(f"{line}\n" for line, before in zip(lines, ["", *lines], strict=False) if line or before), resources[
        "outputs"
    ]


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        text, figures = render(name)
        (HERE / f"{name}.md").write_text(text, encoding="utf-8")
        for old in HERE.glob(f"figures/{name}_*"):
            old.unlink()
        for path, image in figures.items():
            (HERE / path).write_bytes(image)
