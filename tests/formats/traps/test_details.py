import json

import pytest

from wildsift.errors import FormatError
from wildsift.formats.traps.deployments import read_deployments_with_notes
from wildsift.formats.traps.reading import read_collection
from wildsift.records import Details, Label, Observation


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="t.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return saved


def observations(collection):
    return [medium.observations for medium in collection.media]


def test_timelapse_gives_each_species_its_own_details(saved):
    sheet = """File,RelativePath,DeleteFlag,Species,Count,Sex,Species2,Count2,Sex2,Analyst,Snow
a.jpg,A,false,deer,2,F,fox,1,M,First,deep
"""
    collection = read_collection(saved(sheet))
    snow = (("Snow", "deep"),)
    assert collection.media[0].observations == [
        Observation("deer", 2, Details("female", fields=snow), "First"),
        Observation("fox", 1, Details("male", fields=snow), "First"),
    ]
    assert "Columns left unread: DeleteFlag." in collection.notes


@pytest.mark.parametrize("flag", ["Empty", "Blank"])
def test_timelapse_reads_a_studys_own_species_field(saved, flag):
    sheet = f"RootFolder,File,RelativePath,AnimalSpecies,{flag}\nc,a,A,deer,FALSE\nc,b,A,,TRUE\n"
    found = observations(read_collection(saved(sheet)))
    assert found == [[Observation("deer")], [Observation("empty")]]


def test_timelapse_names_the_columns_that_may_hold_the_species(saved):
    with pytest.raises(FormatError, match=r"no column Species \(it has Tierart\); rename"):
        read_collection(saved("File,RelativePath,Tierart\na,A,Reh\n"))
    notes = read_collection(saved("File,RelativePath,Tierart,Empty\na,A,Reh,false\n")).notes
    assert "(it has Tierart)" in notes[0] and "1 rows have no label" in notes[-1]


def test_timelapse_none_and_unfilled_cells_are_no_species(saved):
    sheet = """File,RelativePath,Species,Count,Species2,Count2
a,A,deer,2,None,0
b,A,None,0,None,0
c,A,?,0,None,0
d,A,#N/A,0,,0
e,A,fox,0,,0
"""
    collection = read_collection(saved(sheet))
    labels = [medium.labels for medium in collection.media]
    assert labels == [{"deer": 2}, {"empty": None}, {}, {}, {"fox": None}]
    assert "default count of 0" in collection.notes[-1]


def test_timelapse_times_may_be_split(saved):
    sheet = "File,RelativePath,Date,Time,Species\nV1.AVI,A,09-Mar-2025,21:15:30,fox\n"
    collection = read_collection(saved(sheet))
    assert str(collection.media[0].taken_at) == "2025-03-09 21:15:30"


def test_an_earlier_camtrap_dp_is_refused_by_its_version(tmp_path):
    profile = "https://raw.githubusercontent.com/tdwg/camtrap-dp/0.1.6/camtrap-dp-profile.json"
    (tmp_path / "datapackage.json").write_text(json.dumps({"profile": profile, "resources": []}))
    with pytest.raises(FormatError, match=r"Camtrap DP 0\.1\.6"):
        read_collection(tmp_path)


def test_wildlife_insights_people_have_no_image_id(saved):
    sheet = """\
deployment_id,image_id,filename,identified_by,wi_taxon_id,common_name,sex,age,behavior
d,1,a.jpg,First,x,Red Fox,Male,Adult,Running
d,,b.jpg,Second,x,Human,,,
d,,c.jpg,Second,x,Human,,,
"""
    running = Details("male", "adult", fields=(("behavior", "Running"),))
    assert read_collection(saved(sheet, "images.csv")).labels() == [
        Label("a.jpg", "red fox", None, running, "First"),
        Label("b.jpg", "human", observer="Second"),
        Label("c.jpg", "human", observer="Second"),
    ]


def test_two_people_who_each_add_a_species_to_one_record_do_not_disagree(saved):
    sheet = """deployment_id,image_id,filename,identified_by,wi_taxon_id,common_name
d,1,a.jpg,First,x,Dog
d,1,a.jpg,Second,x,Human
"""
    labels = read_collection(saved(sheet, "images.csv")).labels()
    assert [label.observer for label in labels] == ["First; Second"] * 2


def test_a_record_speaks_for_its_event_and_brings_its_tags(saved):
    sheet = """Station,Species,DateTimeOriginal,FileName,metadata_Sex,metadata_Coat,Individual
S,Lynx,2024-03-01 10:00:00,a.jpg,F,spotted,L1
"""
    details = Details("female", individual="L1", fields=(("Coat", "spotted"),))
    expected = Label("a.jpg", "lynx", None, details, replaces_event=True)
    assert read_collection(saved(sheet)).labels() == [expected]


def test_a_formulas_error_is_no_species_in_a_record_table(saved):
    with pytest.raises(FormatError, match="line 2: species '#REF!' is not a name"):
        read_collection(saved("Station,Species,DateTimeOriginal,FileName\nS,#REF!,,a.jpg\n"))


def test_coco_annotations_bring_their_details(saved):
    annotation = {"image_id": 1, "category_id": 1, "sex": "M", "annotator": "First", "area": 4}
    document = {
        "categories": [{"id": 1, "name": "deer"}],
        "images": [{"id": 1, "file_name": "a.jpg"}, {"id": 2, "file_name": "b.jpg"}],
        "annotations": [annotation | {"attributes": {"life_stage": "Adult", "points": 8}}],
    }
    collection = read_collection(saved(json.dumps(document), "a.json"))
    details = Details("male", "adult", fields=(("points", "8"),))
    assert observations(collection) == [[Observation("deer", None, details, "First")], []]
    assert collection.notes == [
        "1 images have no label, and are left out.",
        "Keys of annotations left unread: area.",
    ]


def test_deployments_are_read_under_a_field_sheets_headings(saved):
    sheet = """\
Camera,Latitude (DD),Longitude (DD),Date set,Date retrieved,Problem_from,Problem_to,Bait
n,45.5,14.25,2024-03-01,2024-05-20,2024-04-01,2024-04-09,none
"""
    (row,), notes = read_deployments_with_notes(saved(sheet))
    assert (row.latitude, row.longitude) == (45.5, 14.25)
    assert (row.starts_at, row.ends_at) == ("2024-03-01", "2024-05-20")
    assert (row.pauses, notes) == ([["2024-04-01", "2024-04-09"]], ["Kept as covariates: Bait."])


def test_a_short_year_that_may_come_first_is_refused(saved):
    with pytest.raises(FormatError, match="line 2: start '24/03/01' may have its year first"):
        read_deployments_with_notes(saved("camera,start,end\nn,24/03/01,24/05/20\n"))
    (row,), _ = read_deployments_with_notes(saved("camera,start,end\nn,15/03/24,20/05/24\n"))
    assert (row.starts_at, row.ends_at) == ("2024-03-15", "2024-05-20")
