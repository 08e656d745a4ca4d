"""The SQL of a rule or a measure, in the terms of the statement that is held against it."""

from dataclasses import replace

from weirkeep.semantic.logic.terms import Term
from weirkeep.semantic.validation.relations import Relation, Use
from weirkeep.semantic.validation.scope import Item, Scope, Session
from weirkeep.semantic.validation.tables import relation_of
from weirkeep.semantic.validation.values import Values
from weirkeep.semantic.validation.verdict import Verdict
from weirkeep.warehouse.trees import Tree


def term_of(session: Session, tree: Tree, **uses: Use) -> Term:
    """On the rows that the tree's aliases name."""
    quiet = replace(session, verdict=Verdict())
    scope = Scope(quiet, items=[Item(alias, relation_of(use, session)) for alias, use in uses.items()])
    return Values(scope, Relation()).read(tree)
