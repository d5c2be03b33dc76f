"""Follows old links and long lists of a fleet's page in Chromium, and prints what was seen."""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

Seen = dict[str, object]


def visit(page: Page, url: str) -> None:
    page.goto("about:blank")
    page.goto(url)


def names(page: Page) -> list[str]:
    return page.locator("#rows a").all_inner_texts()


def focused(page: Page) -> object:
    return page.evaluate("document.activeElement.innerText")


def old_links(page: Page, old: str, new: str) -> Seen:
    visit(page, f"{old}#repo=all/shop&order=path")
    links = [link.get_attribute("href") for link in page.locator(".finding a").all()]
    seen: Seen = {}
    for index, link in enumerate(links):
        visit(page, f"{new}{link}")
        shown = page.locator("#notices p, .finding[aria-current=true]")
        seen[f"old link {index}"] = shown.all_inner_texts()
    visit(page, f"{new}#repo=all/shop&rule=some-rule")
    seen["gone rule"] = [page.inner_text("#rule option:checked"), page.inner_text("#notices")]
    visit(page, f"{new}#repo=gone&rule=constant-assertion&find=x&search=shop")
    page.click("#rows a")
    page.wait_for_selector("#detail")
    seen["after a gone repository"] = [page.input_value(it) for it in ("#rule", "#finding-search")]
    return seen


def fleet(page: Page, new: str) -> Seen:
    visit(page, f"{new}#sort=name")
    seen: Seen = {name: page.inner_text(f"#{name}") for name in ("tiles", "series")}
    seen |= {"heading": page.inner_text(".product"), "by name": names(page)[:4]}
    page.press("#more-rows", "Enter")
    seen["focus after more rows"] = focused(page)
    visit(page, f"{new}#sort=name&repo=all/shop")
    page.press("#back", "Enter")
    page.wait_for_selector("#fleet")
    seen["focus after going back"] = focused(page)
    # No row shows a commit, so none may be found by one.
    page.evaluate("repositories.forEach((repo) => { repo.commit = 'abc123'; })")
    found = []
    for search in ("python SHOP", "abc123"):
        page.fill("#search", search)
        found.append(names(page))
    return seen | {"search": found}


def repository(page: Page, new: str) -> Seen:
    visit(page, f"{new}#repo=all/shop")
    seen: Seen = {"packages": page.inner_text("#history")}
    packages = page.locator("details", has_text="Packages with tests")
    seen["weakest package"] = packages.locator("li").first.inner_text()
    lost = page.locator("details", has_text="Checked, and gone")
    lost.locator("summary").click()
    before = lost.locator("li").count()
    lost.locator("button").press("Enter")
    seen["lost"] = [before, lost.locator("li").count(), focused(page)]
    page.press("#more-findings", "Enter")
    links = "[...document.querySelectorAll('.finding a')]"
    seen["focus after more findings"] = page.evaluate(f"{links}.indexOf(document.activeElement)")
    page.locator("summary", has_text="New and fake").click()
    page.locator("#history a", has_text="test_long").click()
    seen["from the trend"] = page.inner_text(".finding[aria-current=true]")
    return seen


def widths(page: Page, new: str) -> list[int]:
    page.set_viewport_size({"width": 320, "height": 600})
    found = []
    for address in ("", "repo=all/shop"):
        visit(page, f"{new}#{address}")
        found.append(page.evaluate("document.documentElement.scrollWidth"))
    return found


def main() -> None:
    old, new = (Path(path).resolve().as_uri() for path in sys.argv[1:])
    chromium = shutil.which("chromium") or sys.exit("chromium is not on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(120_000)
        surprises: list[str] = []
        page.on("pageerror", lambda error: surprises.append(error.message))
        seen = old_links(page, old, new) | fleet(page, new) | repository(page, new)
        print(json.dumps({**seen, "widths": widths(page, new), "surprises": surprises}))


if __name__ == "__main__":
    main()
