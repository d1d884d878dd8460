import os
import subprocess
import sys

import pytest

from wildsift import atomic
from wildsift.atomic import replacing
from wildsift.errors import OutputError

DIES = """
import os, pathlib, sys
from wildsift.atomic import replacing, scratch_folder
path = pathlib.Path(sys.argv[1])
with replacing(path) as file, scratch_folder(path) as folder:
    file.write_text("half"), (folder / "part").write_text("half")
    os._exit(9)
"""


@pytest.mark.skipif(os.name != "posix", reason="elsewhere scratch files go by their age")
def test_what_a_killed_writer_left_goes_but_a_living_one_keeps_its_own(tmp_path):
    path = tmp_path / "a.csv"
    with replacing(path) as scratch:
        scratch.write_text("first")
        assert subprocess.run([sys.executable, "-c", DIES, path]).returncode == 9
        assert len(list(tmp_path.iterdir())) == 3
        atomic._sweep.cache_clear()
        with replacing(tmp_path / "b.csv") as other:
            other.write_text("second")
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {
        "a.csv": "first",
        "b.csv": "second",
    }


def test_another_machines_scratch_goes_only_when_it_is_old(tmp_path):
    old, new = (tmp_path / f".wildsift-00000000-99999999-0000000{n}.csv" for n in range(2))
    old.touch(), new.touch()
    os.utime(old, (0, 0))
    with replacing(tmp_path / "a.csv") as scratch:
        scratch.touch()
    assert (old.exists(), new.exists()) == (False, True)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(28, "No space"), OutputError), (OSError(2, "Gone", "source.jpg"), FileNotFoundError)],
)
def test_a_failed_write_keeps_the_earlier_file_and_blames_the_right_one(tmp_path, fault, raised):
    (path := tmp_path / "a.csv").write_text("earlier")
    with pytest.raises(raised), replacing(path) as scratch:
        scratch.write_text("half")
        raise fault
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.skipif(os.name != "posix", reason="whole paths are short elsewhere")
def test_the_longest_name_can_be_written(tmp_path):
    with replacing(tmp_path / ("n" * 251 + ".jpg")) as scratch:
        scratch.write_text("photo")
    assert [len(each.name) for each in tmp_path.iterdir()] == [255]
