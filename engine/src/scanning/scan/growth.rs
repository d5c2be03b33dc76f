//! Work grows no faster than the input. It is counted as the linker's steps and the bytes that are
//! allocated, so no test here depends on a clock.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use super::{Analyser, Options, Scan};
use crate::documents::baseline::Baseline;
use crate::input::files::{Memory, Selection};

thread_local!(static ALLOCATED: Cell<u64> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it only passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size() as u64);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Files, each as a path and a text. In either, `{i}` stands for each number below the size and
/// `{j}` for the next. In a text, what is between `<<` and `>>` is repeated for each; `{n}` is the size.
type Shape = &'static [(&'static str, &'static str)];

fn tree(shape: Shape, size: usize) -> Memory {
    let numbered = |text: &str, i: usize| {
        text.replace("{i}", &i.to_string()).replace("{j}", &(i + 1).to_string())
    };
    let mut files = Memory(Default::default());
    for (path, text) in shape {
        let text = text.replace("{n}", &size.to_string());
        let text = match text
            .split_once("<<")
            .and_then(|(head, it)| Some((head, it.split_once(">>")?)))
        {
            Some((head, (each, tail))) => {
                head.to_owned() + &String::from_iter((0..size).map(|i| numbered(each, i))) + tail
            }
            None => text,
        };
        files.0.extend((0..size).map(|i| (numbered(path, i), numbered(&text, i).into())));
    }
    files
}

/// Asserts that the second doubling of the size adds about twice the work that the first did.
fn grows_linearly(shape: Shape) {
    let options = Options::default().threads(1);
    let analyser = Analyser::new(&options, None);
    let work = |size| {
        let store = tree(shape, size);
        let counts = || [goesred_rules::steps_taken(), ALLOCATED.get()];
        let before = counts();
        let mut evidence = Scan::new(&store, &Selection::whole(), &analyser).run();
        let text = |path: &str| String::from_utf8_lossy(&store.0[path]).into_owned();
        Baseline::of(&evidence.files, &text).apply(&mut evidence.files, &text, &|_| false);
        assert!(evidence.tests().next().is_some() && evidence.unread.is_empty(), "{evidence:#?}");
        [0, 1].map(|at| (counts()[at] - before[at]) as f64)
    };
    let excess = || {
        let sizes = [1, 128, 256, 512];
        let [_, small, middle, large] = options.on_threads(|| sizes.map(work)).unwrap();
        for (at, what) in ["steps", "bytes"].into_iter().enumerate() {
            let (first, second) = (middle[at] - small[at], large[at] - middle[at]);
            if second > 2.2 * first + 100.0 {
                return Some(format!("{first} more {what}, and then {second} more"));
            }
        }
        None
    };
    // A grammar's dense table is made once in a process, by whichever test comes to need it.
    assert_eq!(excess().and_then(|_| excess()), None);
}

macro_rules! shapes {
    ($($name:ident: $shape:expr,)*) => {$(
        #[test]
        fn $name() {
            grows_linearly(&$shape);
        }
    )*};
}

shapes! {
    python_checks_of_many_own_values: [
        ("shop.py", "def total(): return 1"),
        ("test_shop.py", "from shop import total\ndef test_all():\n    total()\n<<    a{i} = [{i}]\n    a{i}.append(1)\n    assert sum(a{i}) == {j}\n>>"),
    ],
    csharp_files_in_one_namespace: [
        ("test/Base.cs", "namespace Shop;\npublic class Base { protected void Same(Cart it) { Assert.Empty(it); } }"),
        ("test/Cart{i}Tests.cs", "using Xunit;\nnamespace Shop;\npublic class Cart{i}Tests : Base {\n\
            [Fact] public void Totals() { var it = Carts.Make(); it.Add(Item.Of(1)); Same(it); }\n\
            void Add(Item it) { Log(it); } }"),
    ],
    csharp_abstract_test_classes: [
        ("test/Query{i}Tests.cs", "using Xunit;\nnamespace Shop.Area{i};\npublic abstract class Query{i}Tests {\n\
            [Fact] public void Counts() { Assert.Equal(3, Db.Count()); } }"),
        ("test/Sql{i}Tests.cs", "using Shop.Area{i};\nnamespace Sql.Area{i};\npublic class SqlTests : Query{i}Tests {}"),
    ],
    java_files_in_one_package: [
        ("src/test/java/Cart{i}Test.java", "package shop;\nimport org.junit.Test;\n\
            public class Cart{i}Test { @Test public void totals() { Cart.empty().total(); } }"),
    ],
    java_tests_in_one_class: [
        ("src/test/java/CartTest.java", "import org.junit.Test;\npublic class CartTest {\n<<@Test public void a{i}() { total(); }\n>>}"),
    ],
    kotlin_files_in_one_package: [
        ("src/test/kotlin/Cart{i}Test.kt", "package shop\nimport kotlin.test.Test\nclass Cart{i}Test {\n@Test\nfun a() { total() }\n}\n"),
    ],
    go_files_in_one_package: [
        ("go.mod", "module shop\n"),
        ("util_test.go", "package shop\nimport \"testing\"\nfunc same(t *testing.T, a int) { if a != 1 { t.Fatal(a) } }\n"),
        ("cart{i}_test.go", "package shop\nimport \"testing\"\nfunc TestCart{i}(t *testing.T) { same(t, Total(Item(1))) }\n"),
    ],
    go_files_in_one_external_package: [
        ("go.mod", "module shop\n"),
        ("cart.go", "package shop\n"),
        ("cart{i}_test.go", "package shop_test\nimport (\"shop\"; \"testing\")\nfunc TestCart{i}(t *testing.T) { shop.Total() }\n"),
    ],
    swift_files_in_one_target: [
        ("Tests/ShopTests/Cart{i}Tests.swift", "import XCTest\nclass Cart{i}Tests: XCTestCase {\nfunc testA() { total() }\n}\n"),
    ],
    php_tests_in_one_class: [
        ("tests/CartTest.php", "<?php\nclass CartTest extends \\PHPUnit\\Framework\\TestCase {\n<<public function test{i}() { total({i}); }\n>>}"),
    ],
    ruby_helpers_shared_by_many_files: [
        ("spec/support/a{i}.rb", "def same{i}(it)\n  expect(it).to eq(1)\nend\n"),
        ("spec/cart{i}_spec.rb", "RSpec.describe 'a' do\n  it('b') { same{i}(total) }\nend\n"),
    ],
    ruby_examples_in_one_file: [
        ("spec/cart_spec.rb", "RSpec.describe 'a' do\n<<  it('b{i}') { total({i}) }\n>>end\n"),
    ],
    ruby_classes_with_no_base: [
        ("test/cart{i}_test.rb", "class Cart{i}Test\n  def test_a\n    assert total\n  end\nend\n"),
    ],
    rust_tests_in_one_module: [
        ("Cargo.toml", "[package]\nname = 'shop'\n"),
        ("src/lib.rs", "#[cfg(test)]\nmod tests {\n<<#[test]\nfn a{i}() { total({i}).add(); }\n>>}"),
    ],
    rust_modules_in_one_crate: [
        ("Cargo.toml", "[package]\nname = 'shop'\n"),
        ("src/lib.rs", "<<mod cart{i};\n>>"),
        ("src/cart{i}.rs", "#[test]\nfn a() { total({i}); }\n"),
    ],
    c_tests_in_one_file: [
        ("test/cart_test.cc", "#include <gtest/gtest.h>\n<<TEST(Cart, A{i}) { total({i}); }\n>>"),
    ],
    python_fixtures_in_one_file: [
        ("tests/test_cart.py", "import pytest\n<<@pytest.fixture\ndef cart{i}():\n    return Cart({i})\ndef test_{i}(cart{i}):\n    cart{i}.add(1)\n>>"),
    ],
    python_classes_in_one_file: [
        ("tests/test_cart.py", "<<class TestCart{i}:\n    def test_a(self):\n        cart().add{i}(1)\n>>"),
    ],
    python_helpers_shared_by_many_files: [
        ("tests/helpers.py", "<<def step{i}(x):\n    step{j}(x)\n>>def step{n}(x):\n    assert x\n"),
        ("tests/test_cart{i}.py", "from helpers import step0\ndef test_total():\n    step0(total({i}))\n"),
    ],
    python_inheritance_chain: [
        ("tests/test_cart.py", "class Step0:\n    pass\n<<class Step{j}(Step{i}):\n    pass\n>>\
            class TestCart(Step{n}):\n    def test_total(self):\n        assert total() == 1\n"),
    ],
    python_handlers_in_one_test: [
        ("tests/test_cart.py", "def test_total():\n<<    try:\n        assert f({i})\n    except Exception:\n        pass\n>>"),
    ],
    javascript_helpers_behind_an_index: [
        ("test/helpers/index.js", "<<export * from './same{i}';\n>>"),
        ("test/helpers/same{i}.js", "export function same{i}(x) { expect(x).toBe(1); }\n"),
        ("test/cart{i}.test.js", "import { same{i} } from './helpers';\ntest('a', () => { same{i}(total()); });\n"),
    ],
    suppressions_in_one_file: [
        ("tests/test_cart.py", "<<# goesred: allow(constant-assertion) known\ndef test_{i}():\n    assert True\n>>"),
    ],
    findings_on_one_line: [
        ("cart.test.js", "test('a', () => { <<expect(true).toBe(true); >>});\n"),
    ],
    tests_on_one_line: [
        ("cart.test.js", "<<test('totals {i}', () => { expect(true).toBe(true); }); >>"),
    ],
}
