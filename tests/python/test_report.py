"""The report works in a browser, fetches nothing, and keeps users' names as text."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from command import ROOT, organism
from support import SMALL

SLY = "</script><img src=x onerror=alert(1)>"


@contextmanager
def opened(run, width=1280):
    address, troubles = Path(run, "report.html").resolve().as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 850})
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", troubles.append)
        page.on("dialog", troubles.append)
        page.on("request", lambda request: request.url == address or troubles.append(request.url))
        page.goto(address)
        page.wait_for_selector("canvas")
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert troubles == []


def pictures(page):
    return page.eval_on_selector_all("canvas", "all => all.map((canvas) => canvas.toDataURL())")


@pytest.mark.parametrize("width", [1280, 380])
def test_a_full_report_plays_and_scrubs(width):
    options = [*SMALL, "--blocks", 10, "--checkpoint-every", 4, "--set", "steps_per_block=120"]
    head = organism("run", *options, "--out", "run")["head"]
    organism("run", *options, "--set", "situations.turn.turn_deg=60", "--out", "other")
    organism("verify", "run")
    organism("verify", "run", "--interruption")
    few = ["--seeds", 7, "--situation", "turn", "--organ", "integrator"]
    organism(
        "audit", "run", *few, "--organ", "motor", "--controls", "--shapley", "--every-checkpoint"
    )
    organism("audit", "run", *few, "--name", "dose", "--fraction", "0.5,1")
    figures = organism("report", "run", "--diff", "other", "--blocks", 10)["figures"]
    assert {name.split("-")[-1] for name in figures} == {
        *["situations", "fingerprints", "learning", "loop", "diff"],
        *["effects", "intervals", "course", "controls", "shapley", "dose"],
    }
    for name in figures:
        assert Image.open(f"run/figures/{name}.png").width > 500
        assert Path(f"run/figures/{name}.svg").read_text().startswith("<svg")

    with opened("run", width) as page:
        for phrase in ["surrogate", "Verified", f"organism verify run --expect {head}"]:
            expect(page.locator("header")).to_contain_text(phrase)
        assert page.locator("header").bounding_box()["height"] < 850
        expect(page.locator("#audit")).to_contain_text("Cutting it lowers reward in turn")

        page.locator("#scrubber").fill("20")
        expect(page.locator("#clock")).to_have_text("0.40 s · step 20")
        before = pictures(page)
        page.click("#play")
        expect(page.locator("#clock")).to_contain_text("step 119")
        assert all(old != new for old, new in zip(before, pictures(page), strict=True))
        page.click("#play")
        page.click("#play")
        paused = page.inner_text("#clock")
        page.wait_for_timeout(100)
        assert page.inner_text("#clock") == paused and "step 119" not in paused

        for button in page.locator("#choices button").all():
            button.click()
            expect(button).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#note")).to_contain_text("The runs part in block 3")
        expect(page.locator("#clips.pair h4")).to_have_text(["run", "other"])


def test_a_bare_run_says_what_adds_the_rest_and_names_stay_text():
    name, run = json.dumps(SLY), "<b>run"
    Path("sly.toml").write_text(
        f"cycle = [{name}]\n[situations.{name}]\nwalk = 1\n[organs.{name}]\nmotors = true"
    )
    organism("run", "sly.toml", *SMALL, "--out", run)
    organism("report", run)
    with opened(run) as page:
        expect(page.locator(".badge")).to_contain_text("Not verified yet")
        expect(page.locator("#audit")).to_contain_text("organism audit '<b>run'")
        expect(page.locator("#evidence")).to_contain_text("organism verify '<b>run' --interruption")

    organism("verify", run)
    organism("resume", run, "--blocks", 3)
    organism("audit", run, "--seeds", 2, "--name", "<i>audit")
    organism("report", run)
    with opened(run) as page:
        expect(page.locator(".badge")).to_contain_text("Verified before it was extended")
        expect(page.locator("#choices button").first).to_have_text(SLY)
        expect(page.locator("#audit dt").first).to_have_text(SLY)
        expect(page.locator("img, h1 b, h3 i")).to_have_count(0)


def test_the_cart_pole_is_plotted_and_animated():
    controller = f"python3 '{ROOT}/examples/controllers/balance.py'"
    organism("run", "--body", "cartpole", "--controller", controller, "--out", "run")
    organism("verify", "run")
    assert "cartpole" in organism("report", "run")["figures"]
    with opened("run") as page:
        expect(page.locator(".badge")).to_contain_text("plant only")
        expect(page.locator("#run")).to_contain_text("swing-up score")
        before = pictures(page)[0]
        page.locator("#scrubber").fill("0")
        assert pictures(page)[0] != before
