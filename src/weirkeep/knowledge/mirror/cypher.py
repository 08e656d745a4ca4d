"""Every statement sent to Neo4j. Values are always parameters, and only nodes with these labels are touched."""

from weirkeep.knowledge.graph.facts import type_name

ENTITY, TABLE, PROGRESS = "WeirkeepEntity", "WeirkeepTable", "WeirkeepProgress"
LABELS = (PROGRESS, ENTITY, TABLE)

CONSTRAINTS = [f"CREATE CONSTRAINT {n}_id IF NOT EXISTS FOR (n:{n}) REQUIRE n.id IS UNIQUE" for n in LABELS]
READ_PROGRESS = f"MATCH (n:{PROGRESS}) RETURN properties(n) AS progress"
DELETE_ENTITIES = f"UNWIND $rows AS id MATCH (n:{ENTITY} {{id: id}}) DETACH DELETE n"
DELETE_RELATIONSHIPS = f"MATCH (:{ENTITY})-[r]->(:{ENTITY}) WHERE r.id IN $rows DELETE r"
DELETE_FEEDS = f"MATCH (:{TABLE})-[r:FEEDS]->(:{TABLE}) DELETE r"
DELETE_OTHER_TABLES = f"MATCH (n:{TABLE}) WHERE NOT n.id IN $rows DETACH DELETE n"


def write_nodes(label: str) -> str:
    return f"UNWIND $rows AS row MERGE (n:{label} {{id: row.id}}) SET n = row"


def create_relationships(label: str, type: str) -> str:
    """A type cannot be a parameter before Neo4j 5.26, so it is held to capitals, digits and underscores."""
    return (
        f"UNWIND $rows AS row MATCH (a:{label} {{id: row.source}}) MATCH (b:{label} {{id: row.target}}) "
        f"CREATE (a)-[r:`{type_name(type)}`]->(b) SET r = row.properties"
    )


def delete_some(label: str) -> str:
    return f"MATCH (n:{label}) WITH n LIMIT 2000 DETACH DELETE n RETURN count(*) AS deleted"
