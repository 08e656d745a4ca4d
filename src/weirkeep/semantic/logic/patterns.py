"""Patterns in one spelling, so that `s ~ '^test'`, `starts_with(s, 'test')` and `s LIKE 'test%'` come out alike."""

import re

from sqlglot import exp

from weirkeep.semantic.logic.building import lowered
from weirkeep.semantic.logic.terms import Term, any_of, call, constant

_PLAIN = r"[^\\.^$*+?()\[\]{}|%]*"
_WORDS = re.compile(rf"(\^?)(\.\*)?(?:\((?:\?:)?({_PLAIN}(?:\|{_PLAIN})*)\)|({_PLAIN}))(\.\*)?(\$?)")
_AFFIXES = {"startswith": "{}%", "endswith": "%{}", "contains": "%{}%"}


def like(op: str, text: Term, pattern: Term) -> Term:
    """`op` is `like` or `ilike`."""
    if not isinstance(pattern.value, str) or not pattern.is_constant:
        return call(op, text, pattern)
    if op == "ilike":
        text, pattern = lowered(text), lowered(pattern)
    return call("like" if re.search(r"[%_\\]", str(pattern.value)) else "eq", text, pattern)


def as_like(op: str, arguments: tuple[Term, ...]) -> Term | None:
    """None unless it is a test of text that LIKE can make as well."""
    if len(arguments) != 2 or not (arguments[1].is_constant and isinstance(pattern := arguments[1].value, str)):
        return None
    if op in _AFFIXES and not re.search(r"[%_\\]", pattern):
        return like("like", arguments[0], constant(_AFFIXES[op].format(pattern)))
    if op not in ("regexplike", "regexpilike", "regexpfullmatch") or not (found := _WORDS.fullmatch(pattern)):
        return None
    start, before, several, one, after, end = found.groups()
    head = "" if (start or op == "regexpfullmatch") and not before else "%"
    tail = "" if (end or op == "regexpfullmatch") and not after else "%"
    words, kind = (several or one or "").split("|"), "ilike" if op == "regexpilike" else "like"
    if not (head or tail or kind == "ilike"):
        return any_of(call("eq", arguments[0], constant(word)) for word in words)
    return None if "_" in pattern else any_of(like(kind, arguments[0], constant(head + x + tail)) for x in words)


def as_regex(node: exp.Expr, dialect: str) -> exp.Expr | None:
    """SIMILAR TO, LIKE with an ESCAPE, and MySQL's REGEXP, as the regular expressions that they stand for."""
    if dialect == "mysql" and isinstance(node, exp.RegexpLike) and not node.args.get("flag"):
        return exp.RegexpILike(this=node.this.copy(), expression=node.expression.copy())
    test, escape = (node.this, node.expression.name) if isinstance(node, exp.Escape) else (node, "\\")
    is_similar = isinstance(test, exp.SimilarTo)
    if not (is_similar or (test is not node and isinstance(test, exp.Like | exp.ILike))):
        return None
    if not (test.expression.is_string and escape):
        return None
    signs = {"%": ".*", "_": ".", **{sign: sign for sign in "|*+?{},()[]^-" if is_similar}}
    pieces = re.findall(f"{re.escape(escape)}?.", test.expression.name, re.DOTALL)
    pattern = exp.Literal.string(f"^({''.join(signs.get(each) or re.escape(each[-1]) for each in pieces)})$")
    ignores_case = isinstance(test, exp.ILike) or dialect in ("mysql", "sqlite")
    regex = (exp.RegexpILike if ignores_case else exp.RegexpLike)(this=test.this.copy(), expression=pattern)
    return exp.Not(this=regex) if test.args.get("negate") else regex
