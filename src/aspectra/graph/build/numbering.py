"""Join the spooled tables into numbered entities, edges and aliases. DuckDB spills to disk."""

import glob
from pathlib import Path
from typing import TYPE_CHECKING

from aspectra.graph.build.spool import TABLES

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# Wikipedia mends double redirects, so a longer chain is a loop.
_REDIRECT_HOPS = 4

_MACROS = r"""
CREATE MACRO title(id) AS replace(regexp_replace(id, '^dbpedia:|^https?://.*[/#]', ''), '_', ' ');
CREATE MACRO alias_key(name) AS
    trim(regexp_replace(lower(replace(nfc_normalize(name), '_', ' ')), '[\s\p{Z}]+', ' ', 'g'));
CREATE MACRO unqualified(name) AS regexp_replace(name, '[ _]\([^()]*\)$', '');
CREATE MACRO is_wiki_furniture(id) AS
    regexp_matches(id, '^dbpedia:(Category|File|Image|Template|Wikipedia|Portal|Help):');
"""

_FOLLOW_REDIRECTS = """
CREATE OR REPLACE TABLE moved AS
SELECT moved.id, coalesce(onward.target, moved.target) AS target
FROM moved LEFT JOIN moved AS onward ON moved.target = onward.id
"""

# A redirect is another name for its target, and a disambiguation page a name for several
# entities. Neither is an entity.
_NUMBER = """
CREATE TABLE named AS
SELECT id FROM (
    SELECT id FROM links UNION SELECT value FROM links UNION SELECT id FROM labels
    UNION SELECT target FROM moved UNION SELECT value FROM meanings
) ANTI JOIN moved USING (id) ANTI JOIN meanings USING (id);

CREATE TABLE numbered AS
SELECT (row_number() OVER (ORDER BY id) - 1)::INTEGER AS entity, id FROM named;
DROP TABLE named;

CREATE TABLE resolved AS
SELECT id, entity FROM numbered
UNION ALL SELECT moved.id, entity FROM moved JOIN numbered ON moved.target = numbered.id;

CREATE TABLE edges AS
SELECT least(a.entity, b.entity) AS a, greatest(a.entity, b.entity) AS b,
       bool_or(a.entity < b.entity)::UTINYINT + bool_or(a.entity > b.entity)::UTINYINT AS links
FROM links JOIN resolved AS a ON links.id = a.id JOIN resolved AS b ON links.value = b.id
WHERE a.entity <> b.entity
GROUP BY ALL;
"""

# An alias's entities rank by how it names them, then by the order in which a source listed them,
# then by their number of edges.
_DESCRIBE = """
CREATE TABLE described AS
SELECT entity, id, coalesce(label, title(id)) AS label, description,
       coalesce(degree, 0)::INTEGER AS degree
FROM numbered
LEFT JOIN (SELECT id, arg_min(value, rowid) AS label FROM labels GROUP BY id) USING (id)
LEFT JOIN (SELECT id, arg_min(value, rowid) AS description FROM descriptions GROUP BY id) USING (id)
LEFT JOIN (
    SELECT entity, count(*) AS degree
    FROM (SELECT a AS entity FROM edges UNION ALL SELECT b FROM edges) GROUP BY entity
) USING (entity);

CREATE TABLE ranked AS
WITH claims AS (
    SELECT value AS name, entity, 0 AS kind, aliases.rowid AS position
    FROM aliases JOIN resolved USING (id)
    UNION ALL SELECT label, entity, 1, 0 FROM described
    UNION ALL SELECT value, entity, 1, 0 FROM labels JOIN numbered USING (id)
    UNION ALL SELECT title(id), entity, 2, 0 FROM moved JOIN resolved USING (id)
    UNION ALL SELECT unqualified(label), entity, 3, 0 FROM described WHERE label LIKE '%)'
    UNION ALL SELECT unqualified(title(meanings.id)), entity, 3, 0
    FROM meanings JOIN resolved ON meanings.value = resolved.id
), best AS (
    SELECT alias_key(name) AS alias, entity, min(kind::BIGINT * 1000000000000 + position) AS claim
    FROM claims GROUP BY ALL
)
SELECT alias, entity, (row_number() OVER likeliest - 1)::INTEGER AS rank
FROM best JOIN described USING (entity)
WHERE alias <> '' AND NOT is_wiki_furniture(id)
WINDOW likeliest AS (PARTITION BY alias ORDER BY claim, degree DESC, entity);
"""


def number_entities(database: "DuckDBPyConnection", spool: Path) -> None:
    """Leaves the tables described, edges and ranked."""
    database.execute(_MACROS)
    for table in TABLES:
        database.execute(f"CREATE TABLE {table} (id VARCHAR, value VARCHAR)")
        database.execute(
            f"INSERT INTO {table} SELECT * FROM read_csv(?, delim = '\\t', quote = '', escape = '',"
            " header = false, auto_detect = false, max_line_size = 50000000,"
            " force_not_null = ['id', 'value'], columns = {'id': 'VARCHAR', 'value': 'VARCHAR'})",
            [glob.escape(str(spool / table))],
        )
        (spool / table).unlink()
    database.execute(
        "CREATE TABLE moved AS SELECT id, min(value) AS target FROM redirects"
        " WHERE id <> value GROUP BY id"
    )
    for _ in range(_REDIRECT_HOPS):
        database.execute(_FOLLOW_REDIRECTS)
    # What still leads to a redirect is in a loop, and stays an entity of its own.
    database.execute("DELETE FROM moved WHERE target IN (SELECT id FROM moved)")
    database.execute(_NUMBER)
    database.execute("DROP TABLE links")
    database.execute(_DESCRIBE)
