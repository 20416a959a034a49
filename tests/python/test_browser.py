"""The report, in Chromium."""

import json
import shutil

import pytest
import truestep
from selenium import webdriver
from support import cli

HOSTILE = "<img src=x onerror=document.title=1>"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    model = truestep.load("quadruped").model.read_text()
    escaped = HOSTILE.replace("<", "&lt;")
    (folder / f"{HOSTILE}.xml").write_text(model.replace('<body name="', f'<body name="{escaped}'))
    crate = f'<body name="{escaped}" pos="0 0 0.11"><freejoint/><geom type="box" size="0.2 0.15 0.1"/></body>'
    (folder / "crate.xml").write_text(
        f'<mujoco><worldbody><geom type="plane" size="1 1 1"/>{crate}</worldbody></mujoco>'
    )
    commands = [
        ["verify", "hand", "humanoid", "--variant", "hessian/*"],
        ["verify", f"{HOSTILE}.xml", "--variant", "cholesky/tile16", "--fault", "tf32-product"],
        ["rollout", "settling", "--steps", 100, "--worlds", 2],
        ["bisect", f"{HOSTILE}.xml", "--good", "plain", "--bad", "plain", "--fault", "tf32-product", "--steps", 5],
        ["explain", "crate.xml", "--fault", "three-corners"],
        ["verify", "crate.xml", "--variant", "collision/serial", "--fault", "three-corners"],
        ["bisect", "crate.xml", "--good", "plain", "--bad", "plain", "--fault", "three-corners", "--steps", 50],
        ["bench", "cholesky", "--sizes", 16, "--worlds", 2],
    ]
    for number, command in enumerate(commands):
        reply = cli(*command, "--device", "emu32", cwd=folder)
        assert reply.json, reply.text
        (folder / f"{number}.json").write_text(json.dumps(reply.json))
    assert cli("report", *sorted(folder.glob("*.json")), "--html", folder / "report.html").status == 1
    options = webdriver.ChromeOptions()
    for argument in ("--headless", "--no-sandbox", "--window-size=1280,900"):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.get((folder / "report.html").as_uri())
        yield browser


def shown(page, selector):
    return [element for element in page.find_elements("css selector", selector) if element.size["width"] > 0]


def test_the_page_shows_all_five_views(page):
    assert page.find_element("tag name", "h1").text.startswith("Fail")
    cells = {cell.get_attribute("title").split(":")[0]: cell for cell in shown(page, "table.matrix td[title]")}
    assert 0 < float(cells["hessian/serial on humanoid"].text) < 1
    assert cells[f"cholesky/tile16 on {HOSTILE}"].value_of_css_property("background-color") == "rgba(179, 38, 30, 1)"
    assert len(shown(page, "svg.heat rect")) >= 18 * 19 / 2
    assert len(shown(page, ":not(.history) > svg polyline.line")) == len(shown(page, "polyline.dashes")) == 2
    assert "Cause: fault" in page.find_element("css selector", "ol.path").text
    assert len(shown(page, "svg.plot circle")) >= 5


def test_an_explanation_has_its_four_plots_with_the_first_bad_step_marked(page):
    plots = shown(page, ".history svg.plot")
    assert [plot.find_elements("css selector", "text[transform]")[0].text.split()[0] for plot in plots] == [
        *("kinetic", "fastest", "deepest", "conditioning")
    ]
    for plot in plots:
        (mark,) = plot.find_elements("css selector", "path.mark")
        assert mark.rect["height"] > 100 and plot.rect["x"] < mark.rect["x"] < plot.rect["x"] + plot.rect["width"]
        assert plot.find_elements("tag name", "circle")


def test_a_failure_of_collision_is_drawn_with_the_kernels_contacts_beside_the_true_ones(page):
    figures = [one for one in shown(page, "figure") if one.find_elements("css selector", "svg.drawing")]
    # They are of `explain`, `verify` and `bisect`, in which a box rests on three corners.
    assert len(figures) >= 6
    for kernel, truth in zip(figures[::2], figures[1::2], strict=True):
        assert kernel.rect["y"] == truth.rect["y"] and "kernel" in kernel.text and "true" in truth.text
        counts = [len(one.find_elements("tag name", "circle")) for one in (kernel, truth)]
        assert counts == [2 * 3, 2 * 4]
        for view in truth.find_elements("tag name", "svg"):
            assert len(view.find_elements("tag name", "polygon")) == 2
            for dot in view.find_elements("tag name", "circle"):
                assert view.rect["x"] < dot.rect["x"] < view.rect["x"] + view.rect["width"]


def test_it_needs_no_other_file_and_names_stay_text(page):
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert not page.find_elements("css selector", "img, script")
    assert page.title == "truestep report"
    assert HOSTILE in page.find_element("css selector", "ol.path").text


@pytest.mark.parametrize("width", [1280, 500])
def test_nothing_spills_over_the_side(page, width):
    page.set_window_size(width, 900)
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")
