"""The rating page in Chromium: its size, and the time from Enter to the next task on screen.

python -m benchmarks.rating_page
"""

import shutil
import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.installation import STEPS, Installation

SCREENS = 40
BYTES_LOADED = """() => [...performance.getEntriesByType("navigation"),
    ...performance.getEntriesByType("resource")].reduce((n, e) => n + e.decodedBodySize, 0)"""
# A timer that is set in an animation frame runs once that frame has been painted.
STOPWATCH = """() => { window.shown = new Promise((resolve) => {
    let pressed;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), { once: true });
    const stop = () => setTimeout(() => resolve(performance.now() - pressed));
    new MutationObserver(() => requestAnimationFrame(stop))
        .observe(document.body, { childList: true });
}) }"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        site = Installation(Path(folder))
        site.create_study(2_000)
        [link] = site.invite(1)
        with site.serving("--no-worker"):
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page()
            page.goto(f"{link}next/", wait_until="networkidle")
            size = page.evaluate(BYTES_LOADED)
            times = []
            for _ in range(SCREENS):
                page.keyboard.type("y" * 3 * STEPS, delay=20)  # “yes” to every question
                page.evaluate(STOPWATCH)
                page.keyboard.press("Enter")
                times.append(page.evaluate("() => window.shown"))
            page.get_by_text(f"{SCREENS} done").wait_for()
    print(f"The page and its assets: {size / 1000:.0f} kB, uncompressed")
    print(f"From the key to the next task: median {median(times):.0f} ms, longest {max(times):.0f}")


if __name__ == "__main__":
    main()
