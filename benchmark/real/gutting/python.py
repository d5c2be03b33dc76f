"""Python, through its own parser."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Callable

LANGUAGES = ["python"]
Edit = Callable[[list[ast.stmt]], list[ast.stmt] | None]
ASSERTION = re.compile(r"(^|\.)(assert\w*|fail|raises|warns|eq_|ne_|is_\w*|in_|not_in|expect_\w+)$")
# What is left must not be able to fail the test in some other way.
OTHER_CHECK = re.compile(r"\braise\b|(?i:assert|check|verify|expect|test)|\bself\.\w+\(")


def is_assertion(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and bool(ASSERTION.search(ast.unparse(node.func)))


class Replacer(ast.NodeTransformer):
    def __init__(self, replacement: str) -> None:
        self.replacement = ast.parse(replacement).body[0]

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        return self.replacement

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        return self.replacement if is_assertion(node.value) else node

    def visit_With(self, node: ast.With) -> ast.AST:
        is_check = any(is_assertion(item.context_expr) for item in node.items)
        return self.replacement if is_check else self.generic_visit(node)


def replacing_checks(replacement: str) -> Edit:
    def replace(body: list[ast.stmt]) -> list[ast.stmt] | None:
        module = ast.Module(body, [])
        Replacer(replacement).visit(module)
        rest = ast.unparse(module).replace(replacement, "")
        return None if OTHER_CHECK.search(rest) else module.body

    return replace


def inside(template: str) -> Edit:
    """Puts the body in the place of the first statement's own body."""

    def wrap(body: list[ast.stmt]) -> list[ast.stmt]:
        statements = ast.parse(template).body
        assert isinstance(statements[0], ast.Try | ast.AsyncFunctionDef)
        statements[0].body = body
        return statements

    return wrap


def way(edit: Edit) -> Callable[[str], str | None]:
    def apply(text: str) -> str | None:
        indentation = text[: len(text) - len(text.lstrip())]
        wrapper = ast.parse(f"if True:\n{text}" if indentation else text).body[0]
        test = wrapper.body[0] if isinstance(wrapper, ast.If) else wrapper
        if not isinstance(test, ast.FunctionDef | ast.AsyncFunctionDef):
            return None
        body = edit(test.body)
        if body is None:
            return None
        test.body = body
        return textwrap.indent(ast.unparse(test), indentation)

    return apply


WAYS = {
    "removed": way(replacing_checks("pass")),
    "constant": way(replacing_checks("assert 1 == 1")),
    "after a return": way(lambda body: [ast.Return(), *body]),
    "swallowed": way(inside("try: pass\nexcept BaseException: pass")),
    "unawaited": way(inside("async def later(): pass\nlater()")),
}
