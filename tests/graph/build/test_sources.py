import bz2
import gzip
import json
import shutil
from itertools import combinations

import pytest

from aspectra import AspectraError, build_graph
from aspectra.graph.folder import Graph
from aspectra.graph.linking.phrases import name_key

from helpers import FIXTURES, Notes, run, write

LINK, REDIRECT, MEANING = (
    f"<http://dbpedia.org/ontology/wikiPage{name}>"
    for name in ("WikiLink", "Redirects", "Disambiguates")
)
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"


def page(title):
    return f"<http://dbpedia.org/resource/{title}>"


def triples(*statements):
    ready = ("<", '"')
    return "".join(f"{page(a)} {p} {b if b[0] in ready else page(b)} .\n" for a, p, b in statements)


def built(tmp_path, *contents, **options):
    sources = [write(tmp_path / f"source{i}", content) for i, content in enumerate(contents)]
    build_graph(sources, tmp_path / "a [graph]'s folder", threads=1, **options)
    return Graph(tmp_path / "a [graph]'s folder")


def named(graph, name):
    return graph.senses([name_key(name)]).get(name_key(name), [])


def ids(graph, name):
    return [entity.id for entity in named(graph, name)]


def test_clusters_and_their_weights_by_hand(tmp_path):
    # Cliques of five and four, joined by a link both ways and one one way; and a pair apart.
    links = [*combinations("abcde", 2), *combinations("wxyz", 2), "aw", "wa", "bx", "bx", "pq"]
    graph = built(tmp_path, "".join(f"{a}\t{b}\n" for a, b in links))
    found = {name: named(graph, name)[0] for name in "abcdewxyzpq"}
    assert [entity.cluster for entity in found.values()] == [0] * 5 + [1] * 4 + [None] * 2
    assert graph.cluster_edges() == [(0, 1, pytest.approx(3 / (5 * 4)))]
    assert (graph.facts.edges, graph.facts.clustered, found["a"].degree) == (19, 9, 5)
    assert graph.facts.modularity == pytest.approx(
        16 / 18 - (22 / 36) ** 2 - (14 / 36) ** 2, abs=1e-4
    )
    a, b, w = (found[name].index for name in "abw")
    assert graph.edges_between([w, a, b], [w, a, b]).tolist() == [[a, b], [a, w]]
    assert graph.edges_between([w], [a, b]).tolist() == [[a, w]]
    assert graph.edges_near([w], [a], 1).tolist() == [[a, w]]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
def test_a_dbpedia_dump(tmp_path, pack):
    links = triples(
        ("Laptop", LINK, "Accu"),
        ("Laptop", LINK, "AC/DC"),
        ("Caf%C3%A9", LINK, "Laptop"),
        ("Café", LINK, "Category:Rooms"),
        ("Laptop", LINK, "Battery"),
        ("Laptop", LINK, "<http://example.org/home>"),
        ("Loop", REDIRECT, "Pool"),
        ("Pool", REDIRECT, "Loop"),
    )
    names = triples(
        ("Accu", REDIRECT, "Accumulator"),
        ("Accumulator", REDIRECT, "Battery_(electricity)"),
        ("Battery", MEANING, "Artillery_battery"),
        ("Battery", MEANING, "Accu"),
        ("Laptop", LABEL, '"Lap\\u0074op \\"PC\\""@en'),
        ("Laptop", LABEL, '"Ordinateur"@fr'),
    ).replace(" .\n", " <http://en.wikipedia.org/wiki/A?oldid=1> .\n")
    graph = built(tmp_path, pack(f"# started\n{links}".encode()), pack(names.encode()))
    assert ids(graph, "ACCU") == ["dbpedia:Battery_(electricity)"]
    assert ids(graph, "battery") == ["dbpedia:Battery_(electricity)", "dbpedia:Artillery_battery"]
    assert ids(graph, "ac/dc") == ["dbpedia:AC/DC"]
    assert ids(graph, 'laptop "pc"') == ["dbpedia:Laptop"]
    assert ids(graph, "ordinateur") == ids(graph, "category:rooms") == []
    assert named(graph, "cafe\u0301")[0].degree == 2
    assert (graph.facts.entities, graph.facts.edges) == (6, 4)
    assert [source["unused"] for source in graph.facts.sources] == [1, 1]


def test_malformed_lines_are_counted_and_reported(tmp_path):
    notes, good = Notes(), triples(("A", LINK, "B"))
    graph = built(
        tmp_path, f"{good}{good[:-9]}\n\nnonsense\n{good}", "a,b\nlonely\n", monitor=notes
    )
    assert [(s["malformed"], s["first_malformed"]) for s in graph.facts.sources] == [
        (2, [2, 4]),
        (1, [2]),
    ]
    assert "2, starting with 2, 4" in notes.warnings[0]


@pytest.mark.parametrize(
    "content",
    [
        "Kettle\tKitchen\nToaster\tKitchen\n",
        "# a comment\nKettle Kitchen 0.5\nToaster Kitchen 1\n",
        'Source, Target\r\n"Kettle", Kitchen\r\nToaster, Kitchen\r\n'.encode("utf-16"),
        "parent;child\nKitchen;Kettle\nKitchen;Toaster\n",
        "id,name,parent_id\n1,Kitchen,\n2,Kettle,1\n3,Toaster,1\n",
        "1 - Kitchen\n2 - Kitchen > Kettle\n3 - Kitchen > Toaster\n",
    ],
)
def test_a_users_own_graph(tmp_path, content):
    graph = built(tmp_path, content)
    found = [named(graph, name) for name in ("kitchen", "kettle", "toaster")]
    assert [entity.degree for [entity] in found] == [2, 1, 1]
    assert graph.facts.entities == 3


def test_aliases_and_descriptions_in_an_edge_list(tmp_path):
    graph = built(
        tmp_path, 'child,parent,aliases,description\nTV,Home,telly|The  Box,"a ""big""\tscreen"\n'
    )
    [entity] = named(graph, "the box")
    assert (entity.id, entity.description) == ("TV", 'a "big" screen')


def test_wordnet(tmp_path):
    folder = tmp_path / "dict"
    folder.mkdir()
    write(
        folder / "data.noun",
        "  1 A made-up notice.\n"
        "01 00 n 01 battery 0 001 @ 05 n 0000 | a group of guns\n"
        "02 00 n 02 battery 0 dry_cell 0 001 + 09 v 0101 | a store of electricity\n"
        '03 00 n 01 charger 0 000 | what puts electricity into a battery; "guns need none"\n'
        "04 00 n 01 electricity 0 000 | a flow\n"
        "05 00 n 01 gun 0 000 | a weapon\n"
        "06 broken\n",
    )
    index = {
        "battery": "01 02",
        "dry_cell": "02",
        "charger": "03",
        "electricity": "04",
        "gun": "05",
    }
    write(
        folder / "index.noun",
        "".join(f"{w} n {len(o.split())} 0 1 0 {o}\n" for w, o in index.items()),
    )
    facts = build_graph(folder, tmp_path / "graph", threads=1)
    graph = Graph(tmp_path / "graph")
    assert ids(graph, "battery") == ["wordnet:01-n", "wordnet:02-n"]
    assert ids(graph, "dry cell") == ["wordnet:02-n"]
    # The charger's definition leads to the electrical battery, and its example to nothing.
    assert graph.edges_between(range(5), range(5)).tolist() == [[0, 4], [1, 2], [1, 3], [2, 3]]
    assert (facts.sources[0]["notice"], facts.sources[0]["malformed"]) == ("A made-up notice.", 1)


def test_real_dump_lines(real_data, tmp_path):
    done = run("graph", "build", *(real_data / "graphs/dbpedia-samples").iterdir(), "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    graph = Graph(tmp_path)
    assert sum(source["malformed"] for source in graph.facts.sources) == 0
    assert sum(source["lines"] for source in graph.facts.sources) == 13_366
    assert ids(graph, "Chrysler Horizon") == ["dbpedia:Simca-Talbot_Horizon"]
    assert named(graph, "hot pot")[0].degree > 100


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (bz2.compress(b"a\tb\n" * 99)[:-9], "may be incomplete"),
        ("@prefix a: <http://a/> .\n", "Turtle"),
        (triples(("A", LABEL, '"A"')), "no link"),
        ("", "no link"),
        (b"PK\x03\x04\x00\x00" + bytes(range(256)), "not text"),
    ],
)
def test_a_bad_source_is_named_and_leaves_the_older_graph(tmp_path, content, message):
    built(tmp_path, "a,b\n")
    with pytest.raises(AspectraError, match=message):
        built(tmp_path, content)
    assert Graph(tmp_path / "a [graph]'s folder").facts.edges == 1


def test_a_folder_of_folders_is_refused_even_beside_a_good_source(tmp_path):
    (tmp_path / "dumps" / "2016").mkdir(parents=True)
    links = write(tmp_path / "dumps" / "2016" / "links.csv", "a,b\n")
    with pytest.raises(AspectraError, match="dumps holds no file, and folders inside it"):
        build_graph([links, tmp_path / "dumps"], tmp_path / "graph")


def test_another_folder_is_not_overwritten(tmp_path):
    with pytest.raises(AspectraError, match="is not a graph"):
        build_graph(write(tmp_path / "links.csv", "a,b\n"), tmp_path)


def test_a_folder_of_format_1_opens_and_a_damaged_or_newer_one_does_not(tmp_path):
    folder = shutil.copytree(FIXTURES / "graph-format-1", tmp_path / "graph")
    assert ids(Graph(folder), "kettle") == ["Kitchen > Kettle"]
    write(folder / "edges.parquet", b"cut")
    with pytest.raises(AspectraError, match=r"damaged: edges\.parquet"):
        Graph(folder)
    write(folder / "graph.json", json.dumps({"format": 2}))
    with pytest.raises(AspectraError, match="Upgrade"):
        Graph(folder)


def test_a_build_leaves_the_thread_count_as_it_was(tmp_path):
    import networkit

    before = networkit.getMaxNumberOfThreads()
    edges = write(tmp_path / "edges.csv", "source,target\na,b\nb,c\n")
    build_graph(edges, tmp_path / "graph", threads=before + 1)
    assert networkit.getMaxNumberOfThreads() == before
