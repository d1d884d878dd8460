"""The manual says what the program does: its examples parse and run, and its links resolve."""

import ast
import doctest
import inspect
import os
import re
import shlex
import signal
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from urllib.parse import unquote
from urllib.request import ProxyHandler, build_opener

import pytest
import typer

from wildsift import project as api
from wildsift.cli.main import app

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
COMMAND_LINE = typer.main.get_command(app)

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
CALL = re.compile(r"(?:\w+=\S+ +)*(?:\S*/bin/)?wildsift (.*)")
INSTALLING = re.compile(r"\b(pip|pipx|uv|git|venv|cd|activate|pytest)\b")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return page.read_text("utf-8")


def prose(page):
    return FENCED.sub("", text_of(page))


def shell_lines(page, languages=("sh", "bash", "console", "")):
    blocks = (block for language, block in FENCED.findall(text_of(page)) if language in languages)
    lines = (line.strip() for block in blocks for line in block.replace("\\\n", " ").splitlines())
    return [line.removeprefix("$ ") for line in lines if line and not line.startswith("#")]


def resolve(arguments):
    """The command that an example names, and the words that follow it."""
    command, words = COMMAND_LINE, shlex.split(re.split(r" [|>&]", arguments)[0], comments=True)
    while hasattr(command, "commands") and words and not re.match(r"[-.A-Z]", words[0]):
        assert words[0] in command.commands, f"wildsift {arguments}: no such command"
        command = command.commands[words.pop(0)]
    return command, words


def options(command):
    flags = (flag for each in command.params for flag in each.opts + each.secondary_opts)
    return {flag for flag in flags if flag.startswith("--")}


def commands(group=COMMAND_LINE, path=""):
    for name, each in group.commands.items():
        if hasattr(each, "commands"):
            yield from commands(each, f"{path}{name} ")
        else:
            yield path + name, each


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@every_page
def test_examples_parse(page):
    for call in filter(None, map(CALL.fullmatch, shell_lines(page))):
        command, words = resolve(call[1])
        if "--help" not in words:
            is_group = hasattr(command, "commands") and command is not COMMAND_LINE
            assert not is_group, f"{call[0]} names no command"
            command.make_context(call[0], words)  # raises what the command line would print
    # A mention in a sentence need not be a whole call.
    for mention in re.findall(r"`wildsift\s([^`]+)`", prose(page)):
        command, words = resolve(mention)
        assert {word for word in words if word[:2] == "--"} <= options(command) | {"--help"}, (
            mention
        )


@every_page
def test_links_resolve(page):
    links = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    broken = []
    for link in links:
        file, _, anchor = unquote(link).partition("#")
        target = page.parent / file if file else page
        if ":" not in link and not (target.exists() and (not anchor or anchor in anchors(target))):
            broken.append(link)
    assert broken == []


def test_the_reference_has_every_command_and_option_and_no_other():
    parts = re.split(r"^## (.*)\n", text_of(DOCS / "commands.md"), flags=re.M)
    documented = {
        name: set(re.findall(r"--[\w-]+", " ".join(re.findall(r"^\| (`.*?`) \|", body, re.M))))
        for name, body in zip(parts[1::2], parts[2::2], strict=True)
    }
    assert documented == {name: options(command) for name, command in commands()}


def test_the_reference_has_every_variable():
    source = "".join(map(text_of, (ROOT / "src").rglob("*.py")))
    variables = [set(re.findall(r"WILDSIFT_\w+", t)) for t in (source, prose(DOCS / "commands.md"))]
    assert variables[0] == variables[1]


def test_the_python_reference_has_every_name_with_its_arguments():
    text = prose(DOCS / "python.md")
    signatures = dict(re.findall(r"^\| `(\w+)\((.*?)\)`", text, re.M))
    choices = dict(re.findall(r"^\| `([A-Z]\w+)` \| (`\w+`(?:, `\w+`)+) \|$", text, re.M))
    assert [
        name for name in api.__all__ if callable(getattr(api, name)) and f"`{name}" not in text
    ] == []
    for name, arguments in signatures.items():
        real = inspect.signature(getattr(api, name)).parameters
        assert re.findall(r"\w+", arguments) == [each for each in real if each != "progress"], name
    for name, listed in choices.items():
        assert re.findall(r"\w+", listed) == [each.name for each in fields(getattr(api, name))], (
            name
        )
    assert len(signatures) > 20 and choices


def test_commands_call_only_the_public_api():
    used = set()
    for module in (ROOT / "src/wildsift/cli").glob("*.py"):
        for node in ast.walk(ast.parse(text_of(module))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("wildsift.project"):
                used |= {alias.name for alias in node.names if not alias.name.isupper()}
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "api":
                used.add(node.attr)
    assert "run" in used and used <= set(api.__all__)


@pytest.fixture
def checkout(tmp_path):
    """Where a new user stands: beside the examples, with the program on the path."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True, "shell": True}


def visit(line, checkout):
    """Start a server, load its page and stop it with Ctrl+C."""
    is_app = "serve" not in line
    line = f"exec {line.partition(' #')[0]} --port 0" + " --no-browser" * is_app
    with subprocess.Popen(line, stdout=subprocess.PIPE, **checkout) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0]
            page = "" if is_app else "/metadata"
            with build_opener(ProxyHandler({})).open(address + page) as response:
                assert response.status == 200
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode in (0, 130)


@pytest.mark.skipif(os.name != "posix", reason="its lines are for a POSIX shell")
def test_the_quickstart_runs(checkout):
    lines = shell_lines(DOCS / "quickstart.md", ["sh"])
    for line in lines:
        if re.match(r"wildsift( review| serve|$)", line):
            visit(line, checkout)
        elif not INSTALLING.search(line.partition(" #")[0]):
            done = subprocess.run(line, capture_output=True, **checkout)
            assert done.returncode == 0, f"{line}\n{done.stderr}"
    assert list(checkout["cwd"].glob("*/results.csv"))


def test_the_python_examples_run(tmp_path, monkeypatch):
    from practice_card import make_card

    monkeypatch.chdir(tmp_path)
    make_card(Path("practice-card"))
    failed, tried = doctest.testfile(str(DOCS / "python.md"), False, encoding="utf-8")
    assert failed == 0 and tried > 10
