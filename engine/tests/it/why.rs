//! `goesred why`, and the settings that it suggests.

use crate::history::{assert_fits_schema, assert_refused};
use crate::support::{Repository, verdict};

const TESTS: &str = "\
from cart import total, verify_total
from support import same

def test_helped():
    same(total(), 1)

def test_swallowed():
    try:
        assert total() == 1
    except AssertionError:
        pass

def test_guessed(page):
    page.verify_total(total())

def tst_misnamed():
    assert total() == 1
";

fn shop() -> Repository {
    Repository::with(&[
        ("pytest.ini", "[pytest]\n"),
        ("cart.py", "def total():\n    return 1\n"),
        ("tests/support.py", "def same(a, b):\n    assert a == b\n"),
        ("tests/test_cart.py", TESTS),
        ("node_modules/left/a.test.js", "it('adds', () => {})\n"),
        ("tests/cart.test.js", "scenario('adds', () => { want(add(1)).is(2) })\n"),
    ])
}

#[track_caller]
fn assert_says(repository: &Repository, place: &str, words: &[&str]) {
    let run = repository.run(&["why", place]);
    assert_eq!(run.status, 0, "{run:#?}");
    let unsaid = words.iter().find(|it| !run.stdout.contains(*it));
    assert_eq!(unsaid, None, "in {}", run.stdout);
    assert_fits_schema("why", &repository.run(&["why", place, "--format", "json"]).json());
}

#[test]
fn it_shows_the_runner_and_the_way_through_a_helper() {
    let way = ["live  tests/support.py:2", "through tests/test_cart.py:5  same(total(), 1)"];
    assert_says(&shop(), "tests/test_cart.py:5", &["is checked", "Runner: pytest", way[0], way[1]]);
}

#[test]
fn it_shows_a_dead_check_with_its_cause() {
    let cause = "because of tests/test_cart.py:10";
    assert_says(&shop(), "tests/test_cart.py:9:5", &["dead  tests/test_cart.py:9", cause]);
}

#[test]
fn the_setting_that_it_suggests_undoes_a_guess() {
    let repository = shop();
    let why = repository.run(&["why", "tests/test_cart.py:14", "--format", "json"]).json();
    assert_eq!(why["test"]["witness"]["guess"], why["guesses"][0]["guess"]);
    let page = repository.run(&["explain", why["guesses"][0]["guess"].as_str().unwrap()]);

    repository.write("goesred.toml", why["guesses"][0]["if_wrong"].as_str().unwrap());

    assert_eq!(page.status, 0);
    assert_eq!(verdict(&repository.evidence(), "test_guessed"), "hollow");
}

#[test]
fn it_says_why_no_test_is_seen() {
    let repository = shop();
    assert_says(&repository, "tests/test_cart.py:2", &["the nearest test is `test_helped`"]);
    assert_says(&repository, "node_modules/left/a.test.js:1", &["holds dependencies"]);
    assert_says(&repository, "tests/cart.test.js:1", &["No test is seen", "know"]);
    repository.write("goesred.toml", "exclude = [\"tests\"]");
    assert_says(&repository, "tests/test_cart.py:5", &["`exclude` in goesred.toml"]);
}

#[test]
fn a_place_that_is_not_in_the_project_is_refused() {
    let repository = shop();
    std::fs::write(repository.outside("test_a.py"), TESTS).unwrap();
    for (place, cause) in [
        ("tests/test_none.py:1", "cannot open `tests/test_none.py`"),
        ("tests/test_cart.py:99", "has 17 lines, and so no line 99"),
        ("../test_a.py:1", "outside the project"),
        ("tests:1", "not a file"),
        ("tests/test_cart.py", "FILE:LINE"),
        ("tests/test_cart.py:0", "counted from 1"),
    ] {
        assert_refused(&repository.run(&["why", place]), cause);
    }
}

const ORCHARD: &str = "\
from unittest.mock import Mock
import requests
from orchard import each_ripe, slug

def local_slug(text):
    return text.strip().lower()

def simulate_each_ripe(visit):
    visit.append(70 + 20)
    return 90

def test_every_kind():
    seen = []
    each_ripe(seen.append)
    pump = Mock()
    pump.size = 4
    assert seen == [90]
    assert sum(range(3)) == 3
    assert pump.call_count == 0
    assert requests.get('/').ok

def test_agreeing_copy():
    assert local_slug(' A') == 'a'

def test_drifted_copy():
    slug('A')
    assert simulate_each_ripe([]) == 90
";

fn orchard() -> Repository {
    let product = "def slug(title: str):\n    \"Tidy.\"\n    return title.strip().lower()\n\n\
                   def each_ripe(visit):\n    visit(70 + 25)\n    return 90\n";
    Repository::with(&[("pytest.ini", ""), ("orchard.py", product), ("test_orchard.py", ORCHARD)])
}

#[test]
fn each_check_says_where_its_value_comes_from() {
    let orchard = orchard();
    let why = orchard.run(&["why", "test_orchard.py:12", "--format", "json"]).json();
    let checks = why["checks"].as_array().unwrap();
    let from: Vec<_> = checks.iter().map(|check| check["from"].as_str().unwrap()).collect();
    assert_eq!(from, ["product", "own", "mock", "unknown"]);
    assert_eq!(why["test"]["witness"]["from"], "product");
    let way =
        ["through `orchard.each_ripe`", "by way of test_orchard.py:14", "past `requests.get`"];
    assert_says(&orchard, "test_orchard.py:12", &way);
}

#[test]
fn a_copy_names_its_original_and_says_whether_they_agree() {
    let orchard = orchard();
    let agreeing =
        ["product-not-reached", "copy of `slug` at orchard.py:1, and the two still agree"];
    assert_says(&orchard, "test_orchard.py:22", &agreeing);
    let drifted =
        ["product-not-checked", "`each_ripe` at orchard.py:5, and the two have drifted apart"];
    assert_says(&orchard, "test_orchard.py:25", &drifted);
}
