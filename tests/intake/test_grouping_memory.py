import tracemalloc

from wildsift.catalog import files
from wildsift.catalog.database import open_catalog
from wildsift.intake.grouping import Layout, regroup
from wildsift.records import Found, Header

MAX_BYTES_A_FILE = 370  # 2 million then leave a quarter of 1 GB for the rest of the program.


def peak_bytes(folder, count):
    with open_catalog(folder / "project", job=True) as catalog, catalog:
        files.set_root(catalog, folder / "cards")
        for number in range(count):
            path = f"season_2024/station_{number // 500:04}/100RECNX/IMG_{number % 500:04}.JPG"
            files.add(catalog, Found(path, False, 1, 0), Header(str(number), 1, 1))
        tracemalloc.start()
        try:
            regroup(catalog, "cards", Layout())
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def test_grouping_takes_little_memory_for_each_file(tmp_path):
    few, many = peak_bytes(tmp_path / "few", 2000), peak_bytes(tmp_path / "many", 4000)
    assert (many - few) / 2000 < MAX_BYTES_A_FILE
