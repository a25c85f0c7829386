"""What rules derive, and which rules are refused."""

import json

import pytest

from harness import weir

PREFIXES = """@prefix : <urn:weir:data:>. @prefix xsd: <http://www.w3.org/2001/XMLSchema#>.
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#>.""".replace("\n", " ")


def config(rules, settings="", top=""):
    return f"""{top}
streams: {{s: {{boundary: line}}}}
reasoners:
  r: {{from: s, by: none, inherit: false, text: {json.dumps(rules)}, {settings}}}
"""


@pytest.fixture
def derive(run):
    """The facts that follow from each line of Turtle, in Turtle."""

    def derive_facts(rules, *lines, settings="", top=""):
        events = [f"{PREFIXES} {line}" for line in lines]
        out = run(config(rules, settings, top), events, "--output", "turtle").out
        return [line.rpartition("> . ")[2].removesuffix(" .") for line in out.splitlines()]

    return derive_facts


@pytest.mark.parametrize(
    ("call", "a", "b", "result"),
    [
        ("sum(?a ?b ?c)", "0.1", "0.2", "0.3"),
        ("sum(?a ?b ?c)", "2.7", "1", "3.7"),
        ("sum(?a ?b ?c)", "1e0", "1", '"2.0E0"^^xsd:double'),
        ("sum(?a ?b ?c)", "'01'", "1", None),
        ("difference(?a, ?b, ?c)", "'5'^^xsd:int", "07", "-2"),
        ("product(?a ?b ?c)", "4294967296", "4294967296", '"18446744073709551616"^^xsd:integer'),
        ("quotient(?a ?b ?c)", "-7", "2", "-3"),
        ("quotient(?a ?b ?c)", "7.0", "2", "3.5"),
        ("quotient(?a ?b ?c)", "7", "0", None),
        ("addOne(?a ?c)", "4", "0", "5"),
        ("addOne(?c ?a)", "4", "0", "3"),
        ("min(?a ?b ?c)", "1.0", "1", "1.0"),
        ("max(?a ?b ?c)", "1.0", "1", "1"),
        ("max(?a ?b ?c)", "3", "2.5", "3"),
        ("greaterThan(?c 5) sum(?a ?b ?c)", "3", "4", "7"),
        ("strConcat(?a '-' ?b ?c)", "'x'", "1.50", '"x-1.50"'),
        ("uriConcat(:cell ?a '_' ?b ?c)", "4", "2", ":cell4_2"),
        ("uriConcat('x:' ?a ?c)", "'a b>'", "0", "<x:a%20b%3E>"),
        (r"regex(?a '\\w+-(\\d+)' ?c)", "'truck-17'", "0", '"17"'),
        (r"regex(?a '(\\d+)' ?c)", "'truck-17'", "0", None),
        ("regex(?a ?b ?c)", "'ab'", "'a(x)?b'", '""'),
        ("now(?c)", "0", "0", '"1970-01-01T00:00:00Z"^^xsd:dateTime'),
        ("countLiteralValues(?x :b ?c)", "0", "1, 1.0, 2, :n", "2"),
        ("listLength(?a ?c)", "(:p :q :r)", "0", "3"),
        ("listEntry(?a ?b ?c)", "(:p :q :r)", "1", ":q"),
        ("listEntry(?a ?b ?c)", "(:p)", "1", None),
    ],
)
def test_builtins_that_give_a_value(derive, call, a, b, result):
    facts = derive(f"[(?x :a ?a) (?x :b ?b) {call} -> (?x :c ?c)]", f":x :a {a}; :b {b} .")
    assert facts == ([f":x :c {result}"] if result else [])


@pytest.mark.parametrize(
    ("call", "a", "b", "holds"),
    [
        ("lessThan(?a ?b)", "1", "1.5", True),
        ("lessThan(?a ?b)", "'a'", "'b'", False),
        ("le(?a ?b)", "1", "1e0", True),
        ("ge(?a 0.1) le(?a 0.1)", "0.1", "0", True),
        (
            "greaterThan(?a ?b)",
            "'2026-01-01T03:00:00+02:00'^^xsd:dateTime",
            "'2026-01-01T00:30:00Z'",
            True,
        ),
        ("equal(?a ?b)", "01", "1.0", True),
        ("equal(?a true)", "true", "0", True),
        ("notEqual(?a ?b)", ":p", ":q", True),
        ("sum(?a 1 ?b)", "0.1e0", "1.1e0", True),
        ("isLiteral(?a) notLiteral(?b)", "1", ":p", True),
        ("isBNode(?a) notBNode(?b)", "[]", ":p", True),
        ("isBNode(?a)", ":p", "0", False),
        ("isDType(?a xsd:int) notDType(?b xsd:byte)", "5", "500", True),
        ("isDType(?a xsd:integer)", "'x'^^xsd:integer", "0", False),
        ("bound(?a ?b) unbound(?z)", "0", "0", True),
        ("bound(?a ?z)", "0", "0", False),
        ("noValue(?x :z)", "0", "0", True),
        ("noValue(?x :b 2)", "0", "2.0", False),
        ("noValue(?anyone :b ?a)", "1", "2", True),
        ("listContains(?a ?b) listNotContains(?a 3)", "(1 2)", "2.0", True),
        ("listEqual(?a ?b)", "(1 2)", "(2 1)", True),
        ("listNotEqual(?a ?b)", "(1 1)", "(1 2)", True),
        ("(?x :a 1)", "'01'^^xsd:long", "0", True),
        ("(?x :b ?a)", "1", "1.0", False),
    ],
)
def test_builtins_that_test(derive, call, a, b, holds):
    facts = derive(f"[(?x :a ?a) (?x :b ?b) {call} -> (?x rdf:type :Yes)]", f":x :a {a}; :b {b} .")
    assert facts == ([":x a :Yes"] if holds else [])


@pytest.mark.parametrize(
    "lines", [(":x :n 0.1e0 .", ":y :n 1.1e0 ."), (":y :n 1.1 .", ":x :n 0.1e0 .")]
)
def test_a_join_by_arithmetic_is_right_for_doubles(derive, lines):
    assert derive("[(?a :n ?i) (?b :n ?j) sum(?i 1 ?j) -> (?a :next ?b)]", *lines) == [
        ":x :next :y"
    ]


def test_a_join_by_arithmetic_is_a_look_up(derive):
    rules = "[(?a :n ?i) (?b :n ?j) sum(?i 1 ?j) -> (?a :next ?b)]"
    lines = [f":e{n} :n {n} ." for n in range(1000)]
    assert len(derive(rules, *lines, top="limits: {work: 50}")) == 999


def test_negation_is_not_worked_out_again_while_nothing_contradicts_it(run):
    rules = "[(?a :n ?i) noValue(?a :excused ?any) -> print('saw' ?i)]"
    lines = [f"{PREFIXES} :e{n} :n {n} ." for n in range(50)]
    assert run(config(rules), lines).err.count('"saw"') == 50


def test_lists_map_in_a_head(derive):
    rules = "[(?x :crew ?l) -> listMapAsSubject(?l :on ?x) listMapAsObject(?x :has ?l)]"
    assert derive(rules, ":x :crew (:p :q) .") == [":p :on :x", ":q :on :x", ":x :has :p, :q"]


def test_new_blank_nodes_are_one_for_each_match(derive):
    rules = """[(?x :a ?a) makeTemp(?t) -> (?t :of ?a)] [(?x :a ?a) -> (?loose :for ?a)]
               [(?x :a ?a) makeSkolem(?s ?a) -> (?s :p ?a)] [(?x :a ?a) makeSkolem(?s ?a) -> (?s :q ?a)]"""
    facts = derive(
        rules, ":x :a 1 .", ":x :a 1 .", ":x :a 2 .", settings="window: {size: 2, sliding: true}"
    )
    assert sorted(fact.split(" ", 1)[1] for fact in facts) == [
        ":for 1", ":for 2", ":of 1", ":of 2", ":p 1 ; :q 1", ":p 2 ; :q 2",
    ]  # fmt: skip


def test_functors_carry_values_and_are_not_published(derive):
    rules = """[(?x :a ?a) (?x :b ?b) -> (?x :pair pair(?a, ?b))]
               [(?x :pair pair(?a, ?b)) sum(?a ?b ?c) -> (?x :total ?c)]
               [(?x :pair ?f) isFunctor(?f) notFunctor(?x) -> (?x rdf:type :Paired)]
               [(?x :pair other(?a, ?b)) -> (?x rdf:type :Wrong)]"""
    assert derive(rules, ":x :a 1; :b 2 .") == [":x a :Paired ; :total 3"]


def test_syntax_that_jena_allows(derive):
    rules = """# a comment
    // another
    @prefix w: <urn:weir:data:>.
    -> (w:limit w:is 5).
    bare: (?x w:a ?a), (w:limit <urn:weir:data:is> ?l), lessThan(?a, ?l) -> (?x w:is "it's \\"low\\"") .
    [ (?x :a ?a) -> (?x urn:weir:data:seen 'true'^^xsd:boolean) ]"""
    assert derive(rules, ":x :a 1 .") == [':x :is "it\'s \\"low\\"" ; :seen true']


def test_negation_does_not_depend_on_the_order_of_rules(derive):
    free = "[(?x :v ?v) noValue(?x rdf:type :Slow) -> (?x rdf:type :Free)]"
    slow = "[(?x :v ?v) lessThan(?v 5) -> (?x rdf:type :Slow)]"
    for rules in (free + slow, slow + free):
        assert derive(rules, ":a :v 1 .", ":b :v 9 .") == [":a a :Slow", ":b a :Free"]


def test_rdfs_with_knowledge_and_negation(derive, tmp_path):
    (tmp_path / "schema.ttl").write_text(f"""{PREFIXES}
        :Reefer rdfs:subClassOf :Truck . :Truck rdfs:subClassOf :Vehicle .
        :coreTemp rdfs:subPropertyOf :temp . :carries rdfs:domain :Truck; rdfs:range :Cargo .""")
    rules = "@include <RDFS>. [(?x rdf:type :Vehicle) noValue(?x :temp) -> (?x rdf:type :Mute)]"
    facts = derive(
        rules, ":a a :Reefer; :coreTemp 3 .", ":b :carries :fish .", top="knowledge: [schema.ttl]"
    )
    assert facts == [
        ":a a :Truck, :Vehicle ; :temp 3",
        ":b a :Mute, :Truck, :Vehicle",
        ":fish a :Cargo",
    ]


def test_a_cycle_through_negation_by_way_of_rdfs_is_reported(run):
    rules = "@include <RDFS>. [(?x :v ?v) noValue(?x rdf:type :Known) -> (?x rdf:type :New)]"
    result = run(config(rules), f"{PREFIXES} :a :v 1 . :New rdfs:subClassOf :Known .", status=1)
    assert result.out == ""
    assert "contradicts a noValue" in result.err


@pytest.mark.parametrize(
    "rules",
    [
        "[up: (?x :n ?n) sum(?n 1 ?m) -> (?x :n ?m)]",
        "[up: (?x :n ?n) makeTemp(?y) -> (?y :n ?n)]",
        "[up: (?x :n ?n) strConcat(?n ?n ?m) -> (?x :n ?m)]",
        "[up: (?x :n ?n) regex('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!b' '(a*)*b') -> (?x :m ?n)]",
    ],
)
def test_rules_that_run_away_are_reported_and_the_broker_goes_on(serve, restart, rules):
    broker = serve(config(rules + " [(?x :ok ?v) -> (?x rdf:type :Fine)]"))
    assert broker.publish("s", {"n": 1, "ok": 1}, Idempotency_Key="cause")["accepted"] == 1
    broker.publish("s", {"ok": 2})
    assert broker.metric("overruns_total", "r") == 1
    restart(broker)
    [reject] = broker.read("rejects")
    assert (reject["cause"], reject["data"]["reasoner"], reject["data"]["rule"]) == (
        "cause",
        "r",
        "up",
    )
    assert "work budget" in reject["data"]["reason"]
    assert [event["data"]["@type"] for event in broker.read("r")] == ["Fine"]


def test_reports_of_overruns_do_not_feed_themselves(run):
    rules = "[(?x ?p ?o) strConcat(?o ?o ?m) -> (?x :n ?m)]"
    both = config(rules).replace("from: s", "from: [s, rejects]")
    assert len(run(both, {"n": "x"}, "--print", "rejects", status=1).events) == 1


def test_a_window_has_a_limit(run):
    rules = "[(?x :n ?n) -> (?x :m ?n)]"
    result = run(
        config(rules, "window: all", "limits: {window_facts: 10}"),
        [{"n": n} for n in range(8)],
        status=1,
    )
    assert [event["data"]["m"] for event in result.events] == [0, 1, 2, 3, 4, 6, 7]
    assert "<stdin>:6:1: in `r`: a window passed 10 facts" in result.err


@pytest.mark.parametrize(
    ("rule", "column", "words"),
    [
        ("[back: (?a :p ?b) <- (?b :q ?a)]", 19, "rule `back`: backward rules"),
        ("[r: (?a :p ?b) -> [(?a :q ?b) <- (?a :r ?b)]]", 19, "rule `r`: a backward rule"),
        ("[tidy: (?a :p ?b) -> remove(0)]", 22, "rule `tidy`: `remove` is not supported"),
        ("[(?a :p ?b) -> drop(0)]", 16, "`drop` is not supported"),
        ("-> tableAll().", 4, "`tableAll` is not supported"),
        ("[(?a :p ?b) lesThan(?b 1) -> (?a :q 1)]", 13, "did you mean `lessThan`?"),
        ("[(?a :p ?b) sum(?b 1) -> (?a :q 1)]", 13, "sum cannot take 2 arguments"),
        ("[(?a :p ?b) lessThan(?c 1) -> (?a :q 1)]", 13, "needs a value for ?c"),
        ("[(?a :p ?b) regex(?b '(') -> (?a :q 1)]", 13, "bad regular expression"),
        ("[(?a u:p ?b) -> (?a :q 1)]", 6, "the prefix `u:` is not declared"),
        ("[(?a :p) -> (?a :q 1)]", 2, "needs three terms"),
        ("[(?a :p 'x'^^xsd:int) -> (?a :q 1)]", 9, "not a valid"),
        ("[own: (?a :p ?b) noValue(?a :q) -> (?a :q 1)]", 18, "rule `own`: noValue looks at"),
        ("[(?t a :Truck) -> (?t :q 1)]", 6, "rules have no `a` for rdf:type"),
        ("[(?t :p ?v) " + "ge(?v 0) " * 64 + "-> (?t :q ?new)]", 1, "may have 64 builtin calls"),
        ("@include <OWL>.", 10, "@include <OWL> is not supported"),
    ],
)
def test_what_is_not_supported_is_refused_by_name_and_line(tmp_path, rule, column, words):
    (tmp_path / "my.rules").write_text(f"[(?a :x ?b) -> (?a :y ?b)]\n\n{rule}\n")
    (tmp_path / "weir.yaml").write_text(
        "streams: {s: }\nreasoners: {r: {from: s, rules: my.rules}}"
    )
    for checked in ("weir.yaml", "my.rules"):
        refusal = weir("check", checked, status=2, cwd=tmp_path).err
        assert refusal.startswith(f"my.rules:3:{column}: ")
        assert words in refusal


@pytest.mark.parametrize(
    "link", ["@include <RDFS>.", "[(?c rdfs:subClassOf ?d) (?x ?p ?c) -> (?x ?p ?d)]"]
)
def test_an_order_that_only_the_schema_shows_is_found(derive, link):
    fine = "[(?x :t ?t) noValue(?x rdf:type :Alarm) -> (?x rdf:type :Fine)]"
    unacked = "[(?x :t ?t) noValue(?x :ack) -> (?x rdf:type :Unacked)]"
    lines = [":a :t 1 . :Unacked rdfs:subClassOf :Alarm .", ":b :t 1; :ack 1 ."]
    for rules in (fine + unacked, unacked + fine):
        assert derive(link + rules, *lines) == [":a a :Alarm, :Unacked", ":b a :Fine"]


def test_a_field_in_every_message_is_not_joined_with_the_whole_window(derive):
    rules = "[(?x :temp ?t) (?x :limit ?l) greaterThan(?t ?l) -> (?x :over ?t)]"
    lines = [f":x :limit 8; :temp {n} ." for n in range(1000)]
    window = "window: {size: 500, sliding: true}"
    assert len(derive(rules, *lines, settings=window, top="limits: {work: 50}")) == 991


def test_a_double_elsewhere_leaves_a_join_by_arithmetic_a_look_up(derive):
    rules = "[(?a :n ?i) (?b :n ?j) sum(?i 1 ?j) -> (?a :next ?b)] [(?a :drift ?d) -> (?a :d ?d)]"
    lines = [":e :drift 1e-5 .", *(f":e{n} :n {n} ." for n in range(200))]
    assert len(derive(rules, *lines, top="limits: {work: 50}")) == 200
