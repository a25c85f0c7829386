"""The knowledge base: loading it, changing it and asking it."""

import http.client
import json
import threading

import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore, SPARQLUpdateStore
from SPARQLWrapper import CSV, JSON, JSONLD, POST, POSTDIRECTLY, TSV, TURTLE, XML, SPARQLWrapper

import graphs
from harness import weir
from sparql import ask, column, parse, select, update

FLEET = "streams: {fleet: {key: id}}"
SLOW = "SELECT (COUNT(*) AS ?n) { ?a :n ?b . ?c :n ?d . ?e :n ?f . ?g :n ?h }"


def numbers(broker, count):
    update(broker, "INSERT DATA {" + "".join(f":s{n} :n {n} ." for n in range(count)) + "}")


def test_loaded_graphs_twins_and_derived_facts_are_one_durable_dataset(tmp_path, serve, restart):
    (tmp_path / "site.ttl").write_text("<t1> <depot> <north> . <t2> <depot> <south> .")
    broker = serve(
        FLEET
        + "\nknowledge: [site.ttl]\nreasoners: {r: {from: fleet, text: '[(?t :temp ?v) greaterThan(?v, 8) -> (?t rdf:type :Warm)]'}}"
    )
    broker.request("PUT", "/knowledge?graph=urn:cities", "<north> <city> 'Oulu' .", 201)
    broker.publish("fleet", [{"id": "t1", "temp": 9}, {"id": "t2", "temp": 3}])
    query = "SELECT * { ?t a :Warm; :temp ?v; :depot/:city ?city }"
    for _ in range(2):
        assert select(broker, query) == [{"t": "t1", "v": "9", "city": "Oulu"}]
        assert column(broker, "SELECT DISTINCT ?g { GRAPH ?g {} }") == [
            "urn:cities",
            "urn:weir:knowledge:site.ttl",
            "urn:weir:stream:fleet",
            "urn:weir:stream:r",
        ]
        restart(broker)


def test_a_change_to_the_configs_knowledge_lasts_and_so_does_a_change_to_its_file(
    tmp_path, serve, restart
):
    (tmp_path / "load.ttl").write_text("<t> <holds> <a>, <b> .")
    broker = serve("knowledge: load.ttl")
    assert update(broker, "DELETE DATA { :t :holds :a }; INSERT DATA { :t :holds :x }") == {
        "added": 1,
        "removed": 1,
    }
    restart(broker)
    assert column(broker, "SELECT ?o { :t :holds ?o }") == ["b", "x"]
    (tmp_path / "load.ttl").write_text("<t> <holds> <a>, <c> .")
    restart(broker)
    assert column(broker, "SELECT ?o { :t :holds ?o }") == ["c", "x"]


@pytest.mark.threads
def test_an_update_is_all_or_nothing_and_leaves_twins_to_events(serve):
    broker = serve(FLEET)
    broker.publish("fleet", {"id": "t1", "temp": 9})
    refusal = update(broker, "INSERT DATA { :a :b :c };\nDELETE WHERE { ?t :temp ?v }", 409)
    assert (refusal["line"], "urn:weir:stream:fleet" in refusal["detail"]) == (2, True)
    broker.request("PUT", "/knowledge?graph=urn:weir:stream:fleet", "<a> <b> <c> .", 409)
    update(broker, "DROP ALL")
    assert column(broker, "SELECT ?p { ?s ?p ?o }") == ["id", "temp"]


def test_a_triple_in_two_graphs_is_one_in_the_union(serve):
    broker = serve()
    update(broker, "INSERT DATA { :a :b :c GRAPH :g { :a :b :c } GRAPH :h { :a :b :c } }")
    assert column(broker, "SELECT ?s { ?s ?p ?o }") == ["a"]
    assert column(broker, "SELECT ?s FROM :g FROM :h { ?s ?p ?o }") == ["a"]
    assert update(
        broker, "DELETE DATA { GRAPH :g { :a :b :c } }; INSERT { ?s :d [] } WHERE { ?s :b ?o }"
    ) == {"added": 1, "removed": 1}
    assert update(broker, "DELETE DATA { :a :b :c }") == {"added": 0, "removed": 2}


@pytest.mark.parametrize(
    ("query", "line", "column_number", "reason"),
    [
        ("SELECT * {\n  ?s ?p }", 2, 9, "expected a variable"),
        ("SELECT * { ?s ex:p ?o }", 1, 15, "`ex:` is not declared"),
        ("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }", 1, 8, "must be in GROUP BY"),
        ("SELECT * { SERVICE <http://localhost/> { ?s ?p ?o } }", 1, 12, "no SERVICE"),
        ("SELECT * FROM NAMED WINDOW :w ON <s> [RANGE 1] {}", 1, 21, "subscription's `query`"),
        ("ASK " + "{" * 65 + "}" * 65, 1, 70, "64 levels"),
        ("ASK {" + "?a ?b ?c ." * 1024 + "}", 1, 10244, "1024 triples"),
    ],
    ids=range(7),
)  # fmt: skip
def test_a_bad_query_is_refused_with_its_position(serve, query, line, column_number, reason):
    refusal = ask(serve(), query, 400).json
    assert reason in refusal["detail"]
    assert (refusal["line"], refusal["column"]) == (line, column_number)


def test_the_four_formats_give_one_answer(serve):
    broker = serve()
    query = r"""SELECT * { VALUES (?a ?b) { (<x:i> "q\"<&,\t\né") ("c"@en UNDEF) (1.50 "2"^^<x:t>) } }"""
    answers = [
        parse(ask(broker, query, accept=kind).text, syntax)
        for syntax, kind in (
            ("json", "application/sparql-results+json"),
            ("xml", "application/sparql-results+xml"),
            ("tsv", "text/tab-separated-values"),
        )
    ]
    assert answers[0] == answers[1] == answers[2]
    assert (
        ask(broker, query, accept="text/csv").text == 'a,b\r\nx:i,"q""<&,\t\né"\r\nc,\r\n1.50,2\r\n'
    )
    ask(broker, query, 406, accept="text/turtle")
    ask(broker, r'SELECT ("\u0001" AS ?c) {}', 406, format="xml")


@pytest.mark.threads
def test_a_query_is_held_to_its_time_and_its_memory(serve):
    broker = serve("limits: {query_time: 200ms}")
    numbers(broker, 300)
    assert "limits.query_time" in ask(broker, SLOW, 413).json["detail"]
    broker = serve("limits: {query_memory: 4MB}")
    numbers(broker, 300)
    assert (
        "limits.query_memory"
        in ask(broker, "SELECT * { ?a :n ?b . ?c :n ?d . ?e :n ?f }", 413).json["detail"]
    )
    assert (
        "limits.query_memory"
        in update(broker, "INSERT { ?a ?c ?d } WHERE { ?a :n ?b . ?c :n ?d }", 413)["detail"]
    )
    assert column(
        broker,
        "SELECT (COUNT(*) AS ?n) { ?a :n ?b . ?c :n ?d FILTER(STRLEN(CONCAT(STR(?a), STR(?c))) > 0) }",
    ) == ["90000"]


def test_a_regular_expression_that_runs_away_is_an_error_and_no_empty_answer(serve):
    broker = serve("limits: {query_time: 500ms}")
    ask(broker, f'ASK {{ FILTER(REGEX("{"a" * 60}!", "^(a|aa)+$")) }}', 413)
    assert "cannot subtract" in ask(broker, 'ASK { FILTER(REGEX("b", "[a-z-[a]]")) }', 400).text


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (r'REGEX("é", "^\\w$")', "true"),
        ('"2026-01-02T00:00:00Z"^^xsd:dateTime - "2026-01-01T22:30:00Z"^^xsd:dateTime', "PT1H30M"),
        ('"2026-01-01T02:00:00+02:00"^^xsd:dateTime + "PT1H"^^xsd:duration', "2026-01-01T01:00:00Z"),
        ('"PT90M"^^xsd:dayTimeDuration = "PT1H30M"^^xsd:duration', "true"),
    ],
    ids=range(4),
)  # fmt: skip
def test_values_beyond_the_suites(expression, expected):
    done = weir("query", "--data", "-", "--output", "csv", f"SELECT ({expression} AS ?v) {{}}")
    assert done.out.split() == ["v", expected]


@pytest.mark.threads
def test_a_query_ends_when_its_client_hangs_up(serve):
    broker = serve("limits: {query_time: 1h}")
    numbers(broker, 2000)
    for _ in range(8):
        connection = http.client.HTTPConnection("127.0.0.1", broker.port)
        connection.request("POST", "/sparql", SLOW, {"Content-Type": "application/sparql-query"})
        connection.close()
    assert column(broker, "SELECT ?n { :s7 :n ?n }") == ["7"]


def test_the_first_few_of_many_rows_take_little_memory(serve):
    broker = serve("limits: {query_memory: 4MB}")
    numbers(broker, 400)
    query = "SELECT ?b ?d { ?a :n ?b . ?c :n ?d } ORDER BY DESC(?b) ?d LIMIT 2 OFFSET 1"
    assert select(broker, query) == [{"b": "399", "d": "1"}, {"b": "399", "d": "2"}]


def test_a_subquery_is_answered_for_each_graph(serve):
    broker = serve()
    update(broker, "INSERT DATA { GRAPH :g { :a :n 1 } GRAPH :h { :a :n 1, 2 } }")
    query = "SELECT ?n { GRAPH ?g { SELECT (COUNT(*) AS ?n) { ?s :n ?o } } }"
    assert column(broker, query) == ["1", "2"]


def test_a_graph_may_have_a_short_name_and_preconditions(serve):
    broker = serve()
    route, body = "/knowledge?graph=:g", "<a> <n> 1 ."
    broker.request("PUT", route, body, 412, If_Match="*")
    broker.request("PUT", route, body, 201, If_None_Match="*")
    broker.request("PUT", route, "<a> <n> 2 .", 412, If_None_Match="*")
    assert column(broker, "SELECT ?n { GRAPH :g { :a :n ?n } }") == ["1"]


@pytest.mark.threads
def test_publishing_goes_on_during_a_query_and_a_stop_ends_it(serve):
    broker = serve(FLEET + "\nlimits: {query_time: 1h}")
    numbers(broker, 2000)
    replies = []
    asking = threading.Thread(target=lambda: replies.append(ask(broker, SLOW, 503)))
    asking.start()
    for count in range(1, 50):
        broker.publish("fleet", {"id": "t", "count": count})
        assert column(broker, "SELECT ?n { :t :count ?n }") == [str(count)]
    assert asking.is_alive()
    broker.stop()
    asking.join()
    assert "stopping" in replies[0].text


@pytest.mark.threads
def test_a_query_sees_one_state(serve):
    """Each batch and each update keeps a sum, so any other sum is of two states."""
    broker = serve(FLEET)
    numbers(broker, 30)
    sums, is_done = set(), threading.Event()

    def move(step):
        broker.publish("fleet", [{"id": f"t{n}", "v": step * (n % 2 * 2 - 1)} for n in range(40)])
        update(
            broker,
            f"DELETE WHERE {{ GRAPH :g {{ ?s ?p ?o }} }}; INSERT DATA {{ GRAPH :g {{ :a :v {step} . :b :v {-step} }} }}",
        )

    def watch():
        while not is_done.is_set():
            sums.add(
                tuple(
                    column(
                        broker,
                        "SELECT (SUM(?v) AS ?sum) (COUNT(*) AS ?n) { ?s :v ?v { ?a :n ?b . ?c :n ?d } }",
                    )
                )
            )

    move(0)
    watchers = [threading.Thread(target=watch) for _ in range(3)]
    for each in watchers:
        each.start()
    try:
        for step in range(1, 60):
            move(step)
    finally:
        is_done.set()
    for each in watchers:
        each.join()
    assert sums == {("0", str(42 * 900))}


def test_sparqlwrapper_works_unchanged(serve):
    client = SPARQLWrapper(f"{serve().url}/sparql")

    def call(text, kind=JSON):
        client.setQuery(text)
        client.setReturnFormat(kind)
        return client.queryAndConvert()

    client.setMethod(POST)
    call("INSERT DATA { <x:a> <x:p> 'é + 1' }")
    client.setRequestMethod(POSTDIRECTLY)
    call("INSERT DATA { <x:b> <x:p> 2 }")
    client.resetQuery()
    query = "SELECT ?o { <x:a> <x:p> ?o }"
    assert call(query)["results"]["bindings"] == [{"o": {"type": "literal", "value": "é + 1"}}]
    assert call(query, XML).getElementsByTagName("literal")[0].firstChild.data == "é + 1"
    assert (call(query, CSV).decode(), call(query, TSV).decode()) == (
        "o\r\né + 1\r\n",
        '?o\n"é + 1"\n',
    )
    assert call("ASK { ?s ?p 2 }")["boolean"] is True
    everything = "CONSTRUCT WHERE { ?s ?p ?o }"
    assert len(call(everything, XML)) == len(call(everything, JSONLD)) == 2
    assert len(rdflib.Graph().parse(data=call(everything, TURTLE))) == 2


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
def test_the_sparql_store_of_rdflib_works_unchanged(serve, method):
    url = f"{serve().url}/sparql"
    a, p, name = (rdflib.URIRef(f"urn:x:{each}") for each in "apg")
    graph = rdflib.Graph(SPARQLUpdateStore(url, url, method=method), identifier=name)
    for value in (1, 2, "two\nlines"):
        graph.add((a, p, rdflib.Literal(value)))
    graph.remove((a, p, rdflib.Literal(2)))
    graph.update("INSERT { ?s <urn:x:q> ?o } WHERE { ?s ?p ?o FILTER(isNumeric(?o)) }")
    assert len(graph) == 3
    assert {value.toPython() for value in graph.objects(a, p)} == {1, "two\nlines"}
    assert [
        row.o.toPython()
        for row in graph.query("SELECT ?o { ?s <urn:x:q> ?o }", initBindings={"s": a})
    ] == [1]
    dataset = rdflib.Dataset(SPARQLStore(url, method=method), default_union=True)
    assert name in {
        each.identifier for each in dataset.store.contexts() if hasattr(each, "identifier")
    } | set(dataset.store.contexts())
    assert len(list(dataset.triples((a, None, None)))) == 3


def test_load_adds_or_replaces_and_names_the_axioms_that_go_unused(tmp_path, serve):
    broker = serve()
    file = tmp_path / "o.ttl"
    owl, rdfs = "http://www.w3.org/2002/07/owl#", "http://www.w3.org/2000/01/rdf-schema#"
    file.write_text(
        f"<A> <{rdfs}subClassOf> [] . <p> a <{owl}SymmetricProperty>; <{rdfs}domain> <A>, <B> ."
    )
    done = broker.client("load", "--graph", "urn:o", file)
    assert done.out == "Added 4 triples, and removed 0.\n"
    assert done.err.endswith("do not use them: rdfs:domain (2), owl:SymmetricProperty (1)\n")
    assert (
        broker.client("load", "--graph", "urn:o", file).out == "Added 0 triples, and removed 0.\n"
    )
    file.write_text("<a> <b> 1 .")
    assert (
        broker.client("load", "--graph", "urn:o", "--replace", file).out
        == "Added 1 triple, and removed 4.\n"
    )
    (tmp_path / "bad.ttl").write_text("\n<a> <b> .")
    (tmp_path / "rows.csv").write_text("id,n\nx,1\n")
    assert (
        "bad.ttl:2:9:"
        in broker.client("load", tmp_path / "rows.csv", tmp_path / "bad.ttl", status=1).err
    )
    assert broker.metric("knowledge_triples") == 1
    broker.client("load", tmp_path / "rows.csv")
    assert column(broker, "SELECT ?n { [] :id 'x'; :n ?n }") == ["1"]


def test_a_document_is_held_to_its_own_limit(serve):
    broker = serve("limits: {body: 100, load: 1000}")
    broker.request("POST", "/knowledge?default", "<a> <b> 1 ." + " " * 989)
    assert "limits.load" in broker.request("POST", "/knowledge?default", " " * 1001, 413).text


def test_the_query_command_on_a_broker_and_on_files(tmp_path, serve):
    broker = serve()
    text = "<a> a <Van>; <n> 1 . <Van> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <Car> ."
    (tmp_path / "d.ttl").write_text(text)
    (tmp_path / "q.rq").write_text("SELECT ?n { ?s a :Car; :n ?n }")
    assert (
        broker.client("query", f"INSERT DATA {{ {text} }}").out
        == "Added 3 triples, and removed 0.\n"
    )
    for place in (["--url", broker.url], ["--data", tmp_path / "d.ttl"]):
        assert weir("query", *place, tmp_path / "q.rq").out == "?n\n"
        assert weir("query", *place, "--infer", "-f", tmp_path / "q.rq").out == "?n\n1\n"
        assert json.loads(weir("query", *place, "--output", "json", stdin="ASK {}").out)["boolean"]
        assert graphs.same(
            weir("query", *place, "DESCRIBE :a").out,
            "turtle",
            "<urn:weir:data:a> a <urn:weir:data:Van>; <urn:weir:data:n> 1 .",
            "turtle",
        )
        assert weir("query", *place, "ASK { ?s }", status=1).err.startswith("query:1:10: ")
        assert "no function <x:f>" in weir("query", *place, "ASK { FILTER <x:f>(1) }").err
        assert "is a table" in weir("query", *place, "--output", "turtle", "ASK {}", status=1).err
