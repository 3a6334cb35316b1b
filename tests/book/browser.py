"""Helpers for the tests that open the book from file:// in headless Chromium."""

import pytest

from lsqrepro.book import frames
from lsqrepro.cli.main import main

PHONE = {"width": 390, "height": 800}
DESKTOP = {"width": 1280, "height": 800}

# List the elements that are clipped without a scroll hint, and formulas that are too small to read.
_FIND_CLIPPED = """() => {
  const getClipEdge = (element) => {
    const edge = element.getBoundingClientRect().right + 1;
    if (element.matches("article")) return edge;
    const clips = getComputedStyle(element).overflowX !== "visible";
    return Math.min(clips ? edge : Infinity, getClipEdge(element.parentElement));
  };
  const getContentEdge = (element) => {
    const range = new Range();
    range.selectNodeContents(element);
    return (element.matches("svg") ? element : range).getBoundingClientRect().right;
  };
  const hasHint = (element) => {
    const hint = element.closest(".overflowing")?.previousElementSibling;
    return hint?.innerText.includes("Scroll") && hint.getBoundingClientRect().right <= innerWidth;
  };
  const isClipped = (element) => getContentEdge(element) > getClipEdge(element);
  const isTooSmall = (element) =>
    element.matches("svg") &&
    element.getBoundingClientRect().width / element.viewBox.baseVal.width < 0.011;
  return [...document.querySelectorAll("article :is(mjx-container > svg, table, pre, p, li)")]
    .filter((element) => element.checkVisibility())
    .filter((element) => isTooSmall(element) || (isClipped(element) && !hasHint(element)))
    .map((element) => element.parentElement.textContent.slice(0, 80));
}"""

# Wait for three consecutive frames without an animation, such as the sidebar's.
_WAIT_FOR_ANIMATIONS = """async () => {
  for (let frames = 0; frames < 3; frames = document.getAnimations().length ? 0 : frames + 1)
    await new Promise(requestAnimationFrame);
}"""


def build_site(output_directory, *run_directory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(frames, "MAX_FRAMES", 4)  # rendering all would take most of the time
        assert main(["book", *map(str, run_directory), "--out", str(output_directory)]) == 0
    return output_directory


def open_page(page, site, url):
    """Load `url`, wait for its layout, and return the locator of its article."""
    if page.url.partition("#")[0].endswith(url.partition("#")[0]):
        page.goto("about:blank")  # or a change of fragment would not reload the page
    page.goto(f"{site.as_uri()}/{url}")
    page.wait_for_selector("html.layout-complete")
    return page.locator("article")


def resize_viewport(page, viewport):
    page.set_viewport_size(viewport)
    page.evaluate(_WAIT_FOR_ANIMATIONS)


def assert_nothing_is_clipped(page):
    page.evaluate("document.querySelectorAll('article details').forEach((d) => (d.open = true))")
    for viewport in (PHONE, DESKTOP):
        resize_viewport(page, viewport)
        clipped = page.evaluate(_FIND_CLIPPED)
        assert not clipped, (viewport, clipped)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    assert not page.locator("table.stacked").count()  # on the desktop


def find_files_containing(site, text):
    return [p.name for p in site.rglob("*") if p.is_file() and text.encode() in p.read_bytes()]
