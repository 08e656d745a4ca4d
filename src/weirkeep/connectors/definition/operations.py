"""What a GraphQL endpoint's `query` says of itself."""

from functools import lru_cache

from graphql import DocumentNode, GraphQLError, NonNullTypeNode, OperationDefinitionNode, OperationType, parse

from weirkeep.core import limits


@lru_cache(maxsize=256)
def document_of(query: str) -> DocumentNode:
    """Raises `ValueError` unless the query is one operation that can be sent in one request."""
    try:
        document = parse(query, max_tokens=limits.GRAPHQL_TOKENS)
    except GraphQLError as error:
        line = error.locations[0].line if error.locations else 1
        raise ValueError(f"{error.message.removeprefix('Syntax Error: ').rstrip('.')}, on its line {line}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    operations = _operations(document)
    if len(operations) != 1 or operations[0].operation is OperationType.SUBSCRIPTION:
        raise ValueError("it has to hold exactly one query or mutation")
    return document


def is_mutation(query: str) -> bool:
    return _operations(document_of(query))[0].operation is OperationType.MUTATION


def variables_of(query: str) -> dict[str, bool]:
    """Each variable, and whether it has to be given."""
    return {
        each.variable.name.value: isinstance(each.type, NonNullTypeNode) and not each.default_value
        for each in _operations(document_of(query))[0].variable_definitions or ()
    }


def _operations(document: DocumentNode) -> list[OperationDefinitionNode]:
    return [each for each in document.definitions if isinstance(each, OperationDefinitionNode)]
