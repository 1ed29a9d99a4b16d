"""The manual is true: its examples run, and its links lead somewhere.

A page's ```sh and ```python blocks run in order in an empty folder, in one shell and one Python
namespace. Each local port that they name is swapped for a free one. A command that cannot run
here, or that never ends, goes in a ```console block.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support.service import free_port

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUNNABLE = {"sh": "sh", "bash": "sh", "shell": "sh", "python": "python", "py": "python"}
LOCAL_PORT = re.compile(r"(--port[ =]|localhost:|127\.0\.0\.1:)([0-9]+)")


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def examples(page):
    """Each one's language, first line and code."""
    fences = (token for token in tokens(page) if token.type == "fence")
    return [(RUNNABLE[f.info], f.map[0] + 2, f.content) for f in fences if f.info in RUNNABLE]


@contextmanager
def shell(default_port):
    """A function that runs commands in one bash, and tells whether they all succeeded."""
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
        "PARETOSTREAM_PORT": str(default_port),
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["bash", "-e"], env=environment, start_new_session=True, **pipes) as bash:

        def run(commands):
            # No child gets the pipes, so that a server left running cannot hide bash's exit.
            script = f"eval {shlex.quote(commands)} </dev/null >&2; echo done"
            print(script, file=bash.stdin, flush=True)
            return bash.stdout.readline() == "done\n"

        try:
            yield run
        finally:
            with suppress(ProcessLookupError):
                os.killpg(bash.pid, signal.SIGKILL)


def run_examples(page):
    ports, namespace = defaultdict(free_port), {"__name__": "__main__"}
    with shell(ports["8000"]) as run:
        for language, line, code in examples(page):
            code = LOCAL_PORT.sub(lambda found: f"{found[1]}{ports[found[2]]}", code)
            if language == "python":
                exec(compile("\n" * (line - 1) + code, str(page), "exec"), namespace)
            else:
                assert run(code), f"{page}:{line} failed:\n{code}"


def links(page):
    for token in tokens(page):
        for part in [token, *(token.children or ())]:
            yield from filter(None, map(part.attrGet, ("href", "src")))
            if part.type.startswith("html"):
                yield from re.findall(r'(?:href|src)="([^"]*)"', part.content)


def anchors(page):
    """As GitHub makes them from headings."""
    parsed = tokens(page)
    titles = (parsed[at + 1] for at, token in enumerate(parsed) if token.type == "heading_open")
    texts = ("".join(part.content for part in title.children) for title in titles)
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}


def broken_links(page):
    for link in links(page):
        address = urlsplit(link)
        if not address.scheme:
            target = page.parent / unquote(address.path) if address.path else page
            named = unquote(address.fragment) if target.suffix == ".md" else ""
            if not target.exists() or (named and named not in anchors(target)):
                yield link


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_resolve(page):
    assert list(broken_links(page)) == []


def test_a_page_that_is_wrong_fails(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = tmp_path / "page.md"
    page.write_text(
        "# A `title`\n[a](#a-title) [b](#gone) ![c](gone.png)\n\n"
        "```sh\nsleep 600 &\nword=hello\n```\n```sh\necho $word > note\n```\n"
        "```python\nimport os\nassert os.path.getsize('note') == 6\n```\n"
        "```sh\nfalse\ntrue\n```\n"
    )
    assert list(broken_links(page)) == ["#gone", "gone.png"]
    with pytest.raises(AssertionError, match=r"page\.md:16 failed"):
        run_examples(page)
