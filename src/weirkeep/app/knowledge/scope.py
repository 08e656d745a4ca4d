"""The knowledge graph as a scope of the response stages."""

from weirkeep.app.knowledge.review_scope import ReviewScope


class GraphScope(ReviewScope):
    pass
