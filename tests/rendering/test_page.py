"""The page, driven in Chromium. These skip where there is no browser."""

import shutil
from pathlib import Path

import cv2
import imageio.v3 as iio
import numpy as np
import pytest
from rendering.layers import HEIGHT, LAYERS, WIDTH, around, layered, psnr, sharpest_layer
from support import shrunk

from lfsr_cli import LightField
from lfsr_cli.rendering.page import make_page
from lfsr_cli.rendering.panels import make_panels

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
NAME = '<!--<script>alert("$title")<b>&amp;'


def page_of(side=WIDTH, **views):
    sources = [(Path(name), LightField(each)) for name, each in views.items()]
    return make_page(make_panels(sources, side, None))


class Viewer:
    """A page in the browser. Points are in pixels of the views."""

    def __init__(self, tab):
        self.tab = tab
        self.settle()
        self.box = tab.locator("#stage").bounding_box()

    def settle(self):
        self.tab.wait_for_selector("#stage[aria-busy=false]")

    def on_screen(self, x, y):
        zoom = self.box["width"] / WIDTH
        return self.box["x"] + zoom * x, self.box["y"] + zoom * y

    def seen(self):
        """A screenshot of the picture, at the views' size."""
        self.settle()
        shot = iio.imread(self.tab.screenshot(clip=self.box))[..., :3]
        return cv2.resize(shot, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)

    def viewpoint(self):
        """The row and column of the view that the picture is most like, and how like it is."""
        picture, views = self.seen(), layered()
        scores = {place: psnr(picture, views[place]) for place in np.ndindex(5, 5)}
        place = max(scores, key=scores.get)
        return place if scores[place] > 26 else None

    def drag(self, start, end):
        self.tab.mouse.move(*self.on_screen(*start))
        self.tab.mouse.down()
        self.tab.mouse.move(*self.on_screen(*end), steps=3)
        self.tab.mouse.up()

    def touch(self, *paths):
        """Move one finger along each path."""
        session = self.tab.context.new_cdp_session(self.tab)
        for index, points in enumerate([*zip(*paths, strict=True), ()]):
            kind = "touchStart" if index == 0 else "touchMove" if points else "touchEnd"
            fingers = [dict(zip("xy", self.on_screen(*point), strict=True)) for point in points]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    def slide(self, name, value):
        self.tab.locator(f"#{name}").fill(str(value))


@pytest.fixture(scope="module")
def browser():
    if not BROWSER:
        pytest.skip("no chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=BROWSER, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Open a page offline. It may load nothing else, and must raise no error."""
    size = {"width": 4 * WIDTH + 20, "height": 700}
    context = browser.new_context(viewport=size, offline=True, has_touch=True)
    file, trouble = tmp_path / "page.html", []

    def opened(**views):
        file.write_text(page_of(**views), "utf-8")
        tab = context.new_page()
        for event in ("pageerror", "dialog", "console"):
            tab.on(event, lambda what: trouble.append(what))
        tab.on("request", lambda r: r.url.startswith(("data:", file.as_uri())) or trouble.append(r))
        tab.goto(file.as_uri())
        return Viewer(tab)

    yield opened
    context.close()
    assert not trouble


def test_dragging_moves_the_viewpoint_and_clicking_moves_the_focus(show):
    viewer = show(scene=layered())
    assert sharpest_layer(viewer.seen()) == 0.45
    viewer.slide("aperture", 1)
    for disparity, point in LAYERS.items():
        viewer.tab.mouse.click(*viewer.on_screen(*point))
        picture = viewer.seen()
        scores = {
            d: psnr(around(picture, p), around(layered()[2, 2], p)) for d, p in LAYERS.items()
        }
        assert scores.pop(disparity) > 25 > max(scores.values())
        assert float(viewer.tab.text_content("#disparity")) == pytest.approx(disparity, abs=0.1)
        assert picture.mean() == pytest.approx(layered().mean(), abs=2)
        assert picture[:2].mean() == pytest.approx(layered()[2, 2, :2].mean(), abs=4)

    viewer.slide("aperture", 0)
    assert viewer.viewpoint() == (2, 2)
    viewer.drag((96, 48), (96 + WIDTH / 4, 48 - HEIGHT / 8))
    assert viewer.viewpoint() == (1, 4)


def test_it_works_with_touch(show):
    viewer = show(scene=layered())
    viewer.touch([LAYERS[-1.3]])
    assert sharpest_layer(viewer.seen()) == -1.3
    viewer.slide("aperture", 0)
    viewer.touch([(96, 48), (80, 48), (96 - WIDTH / 8, 48)])
    assert viewer.viewpoint() == (2, 1)
    viewer.touch([(86, 48), (76, 48)], [(106, 48), (116, 48)])
    assert psnr(viewer.seen()[::2, ::2], layered()[2, 1, 24:72, 48:144]) > 22


def test_it_works_with_keys(show):
    viewer = show(scene=layered())
    viewer.tab.locator("#focus").press("End")
    assert sharpest_layer(viewer.seen()) == 1.6
    viewer.tab.locator("#stage").press("Enter")
    assert sharpest_layer(viewer.seen()) == 0.45
    viewer.tab.locator("#aperture").press("Home")
    for _ in range(4):
        viewer.tab.locator("#stage").press("ArrowDown")
    assert viewer.viewpoint() == (3, 2)
    viewer.tab.keyboard.press("+")
    assert viewer.viewpoint() is None
    viewer.tab.keyboard.press("-")
    assert viewer.viewpoint() == (3, 2)


def test_the_divider_parts_before_from_after_and_names_stay_text(show):
    viewer = show(small=shrunk(layered(), 4), **{NAME: layered()})

    def is_sharp(x):
        return psnr(around(viewer.seen(), (x, 60)), around(layered()[2, 2], (x, 60))) > 26

    assert [is_sharp(x) for x in (20, 70, 160)] == [False, False, True]
    viewer.drag((96, 48), (45, 48))
    assert [is_sharp(x) for x in (20, 70, 160)] == [False, True, True]
    assert viewer.tab.title() == viewer.tab.text_content("h1") == NAME
    assert viewer.tab.locator(".panel span").all_text_contents() == [NAME, "small, bicubic x4"]


def test_a_large_grid_is_thinned_and_keeps_its_disparities(show):
    viewer = show(scene=layered((11, 11)))
    viewer.slide("aperture", 1)
    viewer.tab.mouse.click(*viewer.on_screen(*LAYERS[-1.3]))
    assert sharpest_layer(viewer.seen()) == -1.3
    assert float(viewer.tab.text_content("#disparity")) == pytest.approx(-1.3, abs=0.1)


def test_even_noise_makes_a_page_under_15_mb():
    noise = np.random.default_rng(0).integers(0, 256, (512, 512, 3), "u1")
    assert len(page_of(512, scene=np.broadcast_to(noise, (9, 9, *noise.shape)))) < 15e6
