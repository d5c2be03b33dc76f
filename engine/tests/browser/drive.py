"""Uses a fleet's pages in headless Chromium as a reader would, and prints what was seen as JSON."""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

Seen = dict[str, object]


def names(page: Page) -> list[str]:
    return page.locator("#rows a").all_inner_texts()


def focused(page: Page) -> object:
    return page.evaluate("document.activeElement.id")


def open_repository(page: Page, name: str) -> None:
    page.locator("#rows a", has_text=name).click()
    page.wait_for_selector("#back")


def go_back(page: Page) -> None:
    page.click("#back")
    page.wait_for_selector("#fleet")


def sort_and_filter(page: Page) -> Seen:
    seen: Seen = {"answer": page.inner_text("h1"), "opening": names(page)}
    for title in ("Tests", "Hollow", "Change"):
        page.get_by_role("button", name=title, exact=True).press("Enter")
        seen[f"by {title}"] = names(page)[:2]
    seen["focus after sorting"] = focused(page)
    page.get_by_role("button", name="got worse").press("Enter")
    seen["focus after filtering"] = focused(page)
    page.type("#search", "constant-assertion")
    page.reload()
    seen["after a reload"] = [names(page), page.input_value("#filter"), page.input_value("#search")]
    open_repository(page, "sly")
    seen["markup"] = page.inner_text(".finding")
    go_back(page)
    seen["after going back"] = names(page)
    return seen


def read_findings(page: Page, shorter: str) -> Seen:
    open_repository(page, "missing")
    seen: Seen = {"not scanned": [page.locator(".tile.pass").count(), page.inner_text("#tiles")]}
    go_back(page)
    open_repository(page, "slid")
    seen["history"] = page.inner_text("#history")
    page.select_option("#level", "suppressed")
    seen["suppressed"] = page.locator(".finding").all_inner_texts()
    page.select_option("#level", "error")
    page.click(".finding a")
    page.wait_for_selector(".finding[aria-current=true]")
    page.goto(f"{shorter}#{page.url.partition('#')[2]}")
    seen["linked"] = page.inner_text(".finding[aria-current=true]")
    return seen


def backgrounds(page: Page) -> list[str]:
    """The page's colour in the light theme, and then in the dark one."""
    colour = "getComputedStyle(document.body).backgroundColor"
    page.emulate_media(color_scheme="light")
    light = page.evaluate(colour)
    page.emulate_media(color_scheme="dark")
    return [light, page.evaluate(colour)]


def main() -> None:
    pages = [Path(path).resolve().as_uri() for path in sys.argv[1:]]
    fleet, shorter, part = pages
    chromium = shutil.which("chromium") or sys.exit("chromium is not on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(120_000)
        surprises: list[str] = []
        page.on("pageerror", lambda error: surprises.append(error.message))
        page.on(
            "request",
            lambda it: None if it.url.partition("#")[0] in pages else surprises.append(it.url),
        )
        page.goto(fleet)
        seen = sort_and_filter(page)
        page.goto("about:blank")
        page.goto(fleet)
        seen |= read_findings(page, shorter)
        page.goto(part)
        seen["part"] = [page.locator(".tile.pass").count(), page.inner_text("#remarks")]
        seen["backgrounds"] = backgrounds(page)
        print(json.dumps({**seen, "surprises": surprises}))


if __name__ == "__main__":
    main()
