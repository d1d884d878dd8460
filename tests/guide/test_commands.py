"""What a command says to do next can be pasted, whatever the folders are called."""

import json
import random
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.study import Study
from wildsift.cli.main import app
from wildsift.guide.commands import command, quoted

ODD_NAMES = ["lynx 2024", "Ana's & co (1)", "čagalj;$HOME`x`", "50% of %PATH%", "a,b^c", "-x", "~"]


def test_a_real_shell_reads_each_word_back():
    shell = "cmd" if sys.platform == "win32" else "posix"
    letters = " a'$`&|;()^%,=#~č\\" + '"*?\n!' * (shell == "posix")
    draws = random.Random(0)
    words = ODD_NAMES + ["".join(draws.choices(letters, k=5)) + "z" for _ in range(100)]
    program = [sys.executable, "-c", "import sys, json; print(json.dumps(sys.argv[1:]))"]
    line = " ".join(quoted(word, shell) for word in program + words)
    assert json.loads(subprocess.check_output(line, shell=True)) == words


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"D:\čagalj\cards", r"D:\čagalj\cards"),
        (r"D:\Ana's cards", '"D:\\Ana\'s cards"'),
        (r"\\nas\d$\Ana's", r"'\\nas\d$\Ana''s'"),
        ("\\\\nas\\field data\\", r'"\\nas\field data\."'),
    ],
)
def test_powershells_quoting(word, typed):
    assert quoted(word, "powershell") == typed


def test_the_project_is_named_unless_it_is_the_default():
    assert command(["review"], Path.cwd() / "wildsift-project") == "wildsift review"
    assert command(["review"], Path("lynx")) == "wildsift review --project lynx"


def test_last_lines_lead_on_and_leave_the_results_clean(tmp_path, monkeypatch):
    monkeypatch.setenv("MSYSTEM", "as in Git Bash")
    monkeypatch.chdir(tmp_path)
    study = Study.make(tmp_path / "Ana's $tudy")
    study.sheet("01a,lynx", "02a,fox", "03a,fox")
    words, told = ["labels", "list", "--project", str(study.project)], []
    listed = CliRunner().invoke(app, [*words, "--json"])
    assert len(json.loads(listed.stdout)) == 2 and listed.stderr == ""
    while words[0] != "run":
        done = CliRunner().invoke(app, words)
        assert done.exit_code == 0 and "Next:" not in done.stdout and len(told) < 9
        _, *words = shlex.split(done.stderr.splitlines()[-1])
        told.append(words[0])
    assert told == ["export", "import", "answers", "export", "run"]
    assert Path(words[1]).samefile(study.card)

    report = (study.project / "report.html").read_text("utf-8")
    assert "<code>wildsift export --format xlsx --out " in report
    assert "--project project</code>" in report and "$tudy" not in report
