"""Uses a fleet's page in headless Chromium as a reader would, and prints what was seen as JSON."""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright


def names(page: Page) -> list[str]:
    return page.locator("#rows a").all_inner_texts()


def explore(page: Page) -> dict[str, object]:
    seen: dict[str, object] = {"answer": page.inner_text("h1"), "opening": names(page)}
    page.get_by_role("button", name="Tests", exact=True).click()
    seen["most_tests"] = names(page)[0]
    page.get_by_role("button", name="got worse").click()
    seen["worse"] = names(page)
    page.select_option("#filter", "")
    page.fill("#search", "constant-assertion")
    seen["searched"] = names(page)
    page.click("#rows a")
    seen["finding"] = page.inner_text(".finding")
    page.click("#back")
    page.wait_for_selector("#fleet")
    return seen


def main() -> None:
    fleet, single = (Path(path).resolve().as_uri() for path in sys.argv[1:])
    chromium = shutil.which("chromium") or sys.exit("chromium is not on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        surprises: list[str] = []
        page.on("pageerror", lambda error: surprises.append(error.message))
        page.on(
            "request", lambda it: None if it.url in (fleet, single) else surprises.append(it.url)
        )
        page.goto(fleet)
        seen = explore(page)
        page.goto(single)
        seen["single"] = page.inner_text(".finding")
        print(json.dumps({**seen, "surprises": surprises}))


if __name__ == "__main__":
    main()
