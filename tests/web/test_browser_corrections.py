"""Correcting labels in real Chromium, key by key: nothing is lost, and nothing is invented."""

import pytest
from playwright.sync_api import expect

from tests.web.test_browser import choose, order, press, said, tiles
from wildsift.exchange.labels import import_labels
from wildsift.project.correcting import define_species
from wildsift.results.table import read_results, refresh_results


def typed(page, key, text):
    """Open a dialog and answer it, without waiting for anything."""
    press(page, key)
    page.keyboard.type(text)
    press(page, "Enter")


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def labels(page):
    return page.locator(".tile .label")


def ask(page, path, body):
    """Ask the server as another tab would."""
    url = f"{page.url.partition('#')[0]}api/{path}"
    answer = page.request.post(url, data=body, headers={"x-tab": "another"})
    assert answer.ok, answer.text()
    return answer.json()


def by_file(page, event):
    """The names and counts that the server holds for each file of an event."""
    frames = ask(page, "event", {"name": event})["frames"]
    files = {each["file"]: each["labels"] for each in frames}
    return [[(label["name"], label["count"]) for label in each] for each in files.values()]


def label_elsewhere(page, event, name):
    (tile,) = ask(page, "tiles", [event])
    where = {"event": event, "stamp": tile["stamp"], "file_id": tile["frame"]["file_id"]}
    ask(page, "labels", [where | {"labels": [{"name": name}]}])


def held(page, path):
    """Keep the page's requests to `path` waiting, as a slow disk does."""
    routes = []
    page.route(f"**/api/{path}", lambda route: routes.append(route))
    return lambda: page.unroute(f"**/api/{path}")


def open_burst(page):
    """Open the first event of three photos, on its first frame."""
    counts = [tile["frame_count"] for tile in ask(page, "tiles", order(page))]
    event = order(page)[counts.index(3)]
    press(page, *["ArrowRight"] * counts.index(3), "Space")
    page.locator(".strip button").first.click()
    return event


def test_typing_in_a_filter_changes_the_filter_and_no_label(visit, project):
    page = visit(project)
    event = order(page)[0]
    press(page, "1")
    saved(page)
    choose(page, "Show", "labelled")
    start = page.get_by_label("From")
    start.click(position={"x": 12, "y": 14})
    page.keyboard.type("01012099", delay=30)
    expect(page.locator(".blank")).to_be_visible()
    start.click(position={"x": 12, "y": 14})
    page.keyboard.type("01012010", delay=30)
    expect(labels(page)).to_have_text(["cat"])
    expect(start).to_have_value("2010-01-01")
    for _ in range(3):
        press(page, "Backspace")
        page.wait_for_timeout(80)
    expect(start).to_have_value("")
    expect(start).to_be_focused()

    camera = page.get_by_label("Camera")
    camera.focus()
    page.keyboard.type("meadow", delay=60)  # its letters would mean empty, accept and repeats
    expect(camera).to_have_value("meadow/cam-01")
    press(page, "Enter")
    expect(camera).not_to_be_focused()
    assert said(project) == {event: "cat"}


def test_relabelling_changes_only_the_name(visit, project):
    page = visit(project)
    event = open_burst(page)
    typed(page, "s", "bobcat")
    typed(page, "c", "3")
    typed(page, "Shift+S", "fox")
    saved(page)
    press(page, "ArrowUp")
    expect(page.locator(".said")).to_have_text("bobcat \xd7 3, fox")
    page.locator(".strip button").last.click()
    press(page, "t")
    typed(page, "s", "badger")
    expect(page.locator("p.own")).to_contain_text("badger")
    before = by_file(page, event)
    press(page, "Escape")
    typed(page, "s", "puma")
    expect(labels(page)).to_contain_text(["puma \xd7 3"])
    *shared, own = by_file(page, event)
    assert [set(each) for each in shared] == [{("puma", 3), ("fox", None)}] * 2
    assert own == before[-1]
    assert ("badger", 3) in own


def test_relabelling_twice_leaves_the_second_species(visit, project):
    page = visit(project)
    event = order(page)[0]
    typed(page, "s", "bobcat")
    typed(page, "Shift+S", "fox")
    for name in ("puma", "lynx"):
        press(page, "ArrowLeft")
        typed(page, "s", name)
    expect(labels(page)).to_contain_text(["lynx"])
    assert {name for file in by_file(page, event) for name, _ in file} == {"lynx", "fox"}


def test_enter_and_a_count_leave_each_file_its_own_species(visit, project):
    page = visit(project)
    event = open_burst(page)
    press(page, "t")
    for name in ("fox", "badger"):
        typed(page, "s", name)
    press(page, "e", "Escape")
    saved(page)
    assert by_file(page, event) == [[("fox", None)], [("badger", None)], [("empty", None)]]
    sent = []
    page.on("request", lambda asked: asked.url.endswith("/labels") and sent.append(asked))
    press(page, "Enter")
    typed(page, "c", "2")
    expect(labels(page)).to_contain_text(["\xd7 2"])
    assert len(sent) == 1
    assert by_file(page, event) == [[("fox", 2)], [("badger", None)], [("empty", None)]]


@pytest.mark.parametrize("view", ["grid", "event view"])
def test_a_count_or_second_species_goes_to_the_event_just_labelled(visit, project, view):
    page = visit(project)
    events = order(page)
    if view == "event view":
        press(page, "Space")
        expect(page.locator(".said")).to_be_visible()
    release = held(page, "labels")
    press(page, "1")
    typed(page, "c", "4")
    typed(page, "Shift+S", "fox")
    typed(page, "c", "2")
    release()
    expect(labels(page)).to_have_text(["cat \xd7 4, fox \xd7 2"])
    expect(tiles(page).nth(1)).to_have_class("tile cursor")
    assert list(said(project)) == events[:1]


def test_a_count_follows_its_event_when_the_label_turned_the_page(visit, project):
    page = visit(project)
    choose(page, "Show", "all")
    events = order(page)
    tiles(page).last.click()
    press(page, "1")
    expect(page.locator(".pager")).to_contain_text("Page 2")
    typed(page, "c", "5")
    press(page, "p")
    expect(labels(page)).to_have_text(["cat \xd7 5"])
    assert said(project) == {events[-1]: "cat"}


def test_a_double_click_labels_one_event(visit, project):
    page = visit(project)
    events = order(page)
    page.get_by_title("Empty", exact=True).dblclick()
    page.get_by_title("Other species").click()
    page.locator(".choices button", has_text="cat").first.dblclick()
    expect(labels(page)).to_have_text(["empty", "cat"])
    expect(tiles(page).nth(2)).to_have_class("tile cursor")
    assert said(project) == {events[0]: "empty", events[1]: "cat"}


def test_trying_again_after_another_tab_labels_the_same_event(visit, project):
    page = visit(project)
    event = order(page)[0]
    label_elsewhere(page, event, "fox")
    release = held(page, "labels")
    press(page, "1")
    typed(page, "c", "3")  # meant for a cat, so the fox must not get it
    release()
    expect(tiles(page).first).to_contain_text("foxnot saved")
    assert {each for file in by_file(page, event) for each in file} == {("fox", None)}
    press(page, "1")
    expect(labels(page)).to_have_text(["cat"])
    assert said(project) == {event: "cat"}


def test_enter_gives_the_name_typed_and_an_arrow_takes_a_longer_one(visit, project):
    page = visit(project)
    tiles(page)
    typed(page, "s", "fox squirrel")
    expect(page.locator("#species")).to_contain_text("fox squirrel")
    typed(page, "s", "fox")
    press(page, "s", "s", "q", "ArrowDown", "Enter")
    expect(labels(page)).to_have_text(["fox squirrel", "fox", "fox squirrel"])


def test_a_label_filter_shows_labels_and_guesses_told_apart(visit, project):
    page = visit(project)
    choose(page, "Show", "all")
    guessed = tiles(page).filter(has_text="cat?").count()
    press(page, "1", "e")
    saved(page)
    choose(page, "Label", "cat")
    expect(tiles(page)).to_have_count(guessed - 1)
    expect(labels(page)).to_have_text(["cat"])
    expect(page.locator(".tile .guess", has_text="cat?")).to_have_count(guessed - 2)
    assert guessed > 2


def test_undo_after_a_failed_save_undoes_nothing_and_the_error_clears(visit, project):
    page = visit(project)
    events = order(page)
    press(page, "1")
    saved(page)
    page.route("**/api/**", lambda route: route.abort())
    expect(page.locator("#banner")).to_contain_text("not running")
    press(page, "e")
    expect(page.locator("#toast")).to_contain_text("Not saved")
    page.unroute("**/api/**")
    expect(page.locator("#banner")).to_be_hidden()
    expect(page.locator("#saved")).to_have_text("")
    expect(page.locator("#toast")).not_to_have_class("fault")
    expect(tiles(page).nth(1)).to_contain_text("not saved")
    press(page, "z")
    expect(page.locator("#toast")).to_contain_text("Nothing was undone")
    assert said(project) == {events[0]: "cat"}
    press(page, "e")
    expect(labels(page)).to_have_text(["cat", "empty"])
    assert said(project) == {events[0]: "cat", events[1]: "empty"}


def test_an_animal_named_in_an_audit_takes_its_whole_event_out_of_empty(visit, project):
    page = visit(project)
    page.get_by_text("Audit", exact=True).click()
    page.get_by_text("Draw a sample").click()
    page.locator("#prompt select").select_option("empty")
    page.locator("#prompt input").fill("3")
    press(page, "Enter")
    expect(tiles(page)).to_have_count(3)
    event = order(page)[0]
    press(page, "1")
    saved(page)
    files = [row for row in read_results(project) if row.event == event]
    assert {(row.verdict, row.label) for row in files} == {("occupied", "cat")}
    assert len(files) > 1


def test_the_report_has_as_many_events_to_review_as_the_page(visit, project):
    page = visit(project)
    tiles(page)
    press(page, "1", "1", "e")
    expect(page.locator("#totals")).to_contain_text("3 labelled")
    left = page.locator("#totals b").first.text_content()
    refresh_results(project)
    assert f"Events to review: <b>{left}</b>" in (project / "report.html").read_text("utf-8")


def test_a_typo_is_pointed_out_merged_and_undone_and_a_synonym_is_announced(visit, project):
    page = visit(project)
    events = order(page)
    for name in ("lynx", "lynx", "lynx?"):
        typed(page, "s", name)
    page.get_by_role("link", name="to check").click()
    page.get_by_text("Merge into lynx", exact=True).click()
    expect(page.locator(".near")).to_have_count(0)
    assert set(said(project).values()) == {"lynx"}
    press(page, "z")
    expect(page.locator(".near")).to_have_count(1)
    assert said(project)[events[2]] == "lynx?"

    page.locator("tr", has_text="lynx?").get_by_text("Rename or merge").click()
    page.keyboard.type("wildcat\n")
    row = page.locator("tr", has_text="wildcat")
    row.get_by_text("Edit").click()
    page.keyboard.type("Felis silvestris")
    page.get_by_label("Synonyms").fill("chat forestier")
    page.get_by_role("button", name="OK").click()
    expect(row).to_contain_text("Felis silvestrischat forestier")
    page.go_back()
    expect(labels(page)).to_have_text(["lynx", "lynx", "wildcat"])
    typed(page, "s", "Chat forestier")
    expect(page.locator("#toast")).to_contain_text("“Chat forestier” is wildcat")
    assert said(project)[events[3]] == "wildcat"


def test_details_a_second_species_and_the_next_event_need_only_the_mouse(visit, project):
    define_species("wolverine", project, scientific_name="Gulo gulo")
    page = visit(project)
    events = order(page)
    page.get_by_title("Count, sex").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_title("Accept guess").click()
    page.get_by_title("Count, sex").click()
    page.get_by_label("Count").fill("2")
    for value in ("female", "juvenile"):
        page.get_by_role("button", name=value).click()
    page.get_by_label("New field").fill("collar")
    page.get_by_label("Its value").fill("<b>red")
    page.get_by_role("button", name="OK").click()
    expect(page.locator(".tile .detail")).to_have_text("female, juvenile, collar: <b>red")

    page.get_by_title("2nd species").click()
    page.locator(".choices button", has_text="wolverine").click()
    expect(labels(page)).to_have_text(["cat \xd7 2, wolverine"])
    page.get_by_title("Open event").click()
    page.get_by_text("Previous event").click()
    expect(page.locator(".said")).to_contain_text("cat: female, juvenile, collar: <b>red")
    page.get_by_title("Count, sex").click()
    page.locator("#prompt select").select_option("cat")
    expect(page.get_by_label("collar")).to_have_value("<b>red")
    page.get_by_label("Count").fill("")
    page.get_by_label("collar").fill("")
    page.get_by_role("button", name="OK").click()
    expect(page.locator(".said .detail")).to_have_text("cat: female, juvenile")
    assert set(by_file(page, events[0])[0]) == {("cat", None), ("wolverine", None)}
    page.get_by_text("Next event").click()
    expect(tiles(page).nth(1)).to_have_class("tile cursor")
    assert list(said(project)) == events[:1]


def test_conflicts_are_offered_and_settled_with_a_click_or_a_key(visit, project):
    page = visit(project)
    events = order(page)[:3]
    files = [tile["frame"]["file"] for tile in ask(page, "tiles", events)]
    for observer, name in {"first": "bobcat", "second": "puma"}.items():
        sheet = project / f"{observer}.csv"
        sheet.write_text("file,label\n" + "".join(f"{file},{name}\n" for file in files))
        import_labels(sheet, project, observer=observer)
    page.get_by_role("link", name="3 conflicts").click()
    expect(page.get_by_label("Show")).to_have_value("conflicts")
    expect(page.locator(".side span")).to_have_text(["first: bobcat", "second: puma"] * 3)
    events = order(page)
    press(page, "Enter", "k", "1")
    expect(page.locator("#conflicts")).to_have_text("1 conflict")
    page.get_by_role("button", name="first: bobcat").click()
    expect(labels(page)).to_have_text(["bobcat", "puma", "cat"])
    expect(page.locator("#conflicts")).to_be_hidden()
    assert said(project) == dict(zip(events, ["bobcat", "puma", "cat"], strict=True))
