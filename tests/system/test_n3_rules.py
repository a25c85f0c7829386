"""Rules in N3, on the same engine as Jena's."""

import json

import pytest

from harness import weir


def config(rules):
    reasoner = {"from": "s", "by": "none", "inherit": False, "text": rules}
    return json.dumps({"streams": {"s": {"boundary": "line"}}, "reasoners": {"r": reasoner}})


def results(run, rules, lines):
    text = run(config(rules), lines, "--output", "turtle").out
    return [line.rpartition("> . ")[2] for line in text.splitlines()]


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("(?a ?b 10) math:sum ?r", "19"),
        ("(?a ?b 0.5) math:product ?r", "7.0"),
        ("(?a ?b) math:difference ?r", "5"),
        ("(?a ?b) math:quotient ?r", "3.5"),
        ("(?a ?b) math:integerQuotient ?r", "3"),
        ("(?a ?b) math:remainder ?r", "1"),
        ('(-7 "2") math:remainder ?r', "1"),
        ('(-7 "2") math:integerQuotient ?r', "-4"),
        ('(?a "10") math:max ?r', "10"),
        ("(?a ?b) math:exponentiation ?r", "49"),
        ("(?a 9 ?b) math:max ?r", "9"),
        ("(?a 9 ?b) math:min ?r", "2"),
        ("?a math:negation ?r", "-7"),
        ("?a!math:negation math:absoluteValue ?r", "7"),
        ("((?a ?b)!math:quotient 1) math:sum [ math:floor ?r ]", "4"),
        ("2.5 math:ceiling ?r", "3"),
        ("2.5 math:rounded ?r", "3.0"),
        ("0 math:cos ?r", '"1.0E0"^^xsd:double'),
        ('(?s "-" ?a) string:concatenation ?r', '"Truck 17-7"'),
        ('(?s "([0-9]+)") string:scrape ?r', '"17"'),
        ('(?s "[0-9]" "#") string:replace ?r', '"Truck ##"'),
        ("?s string:length ?r", "8"),
        ("?x log:uri ?r", '"urn:weir:data:x"'),
        ('?r log:uri "urn:weir:data:y"', ":y"),
        ("?r log:equalTo ?a", "7"),
        ("(?a xsd:int) log:dtlit ?r", '"7"^^xsd:int'),
        ('(?s "en") log:langlit ?r', '"Truck 17"@en'),
        ("[] log:includes { ?x :b ?r }", "2"),
    ],
)
def test_builtins_that_give_a_value(run, body, value):
    rule = f"{{ {body} . ?x :a ?a; :b ?b; :s ?s }} => {{ ?x :r ?r }} ."
    assert results(run, rule, '<x> <a> 7; <b> 2; <s> "Truck 17" .') == [f":x :r {value} ."]


@pytest.mark.parametrize(
    ("test", "passes", "fails"),
    [
        ("math:lessThan 2", "1", "2"),
        ("math:greaterThan 2", "2.5", "2"),
        ("math:notLessThan 2", "2", "1"),
        ("math:notGreaterThan 2", "2", "3"),
        ("math:equalTo 2", "2.0", "3"),
        ("math:notEqualTo 2", "3", "2.0"),
        ('math:notEqualTo "2"', '"3"', '"2.0"'),
        ("log:equalTo 2", "2", "2.0"),
        ("log:notEqualTo 2", "2.0", "2"),
        ('string:contains "b"', '"abc"', '"B"'),
        ('string:containsIgnoringCase "b"', '"ABC"', '"a"'),
        ('string:startsWith "a"', '"ab"', '"ba"'),
        ('string:endsWith "a"', '"ba"', '"ab"'),
        ('string:equalIgnoringCase "a"', '"A"', '"b"'),
        ('string:notEqualIgnoringCase "a"', '"b"', '"A"'),
        ('string:lessThan "9"', '"10"', '"9"'),
        ('string:greaterThan "b"', '"c"', '"b"'),
        ('string:notLessThan "b"', '"b"', '"a"'),
        ('string:notGreaterThan "b"', '"b"', '"c"'),
        ('string:matches "b+$"', '"abb"', '"ba"'),
        ('string:notMatches "b+$"', '"ba"', '"abb"'),
    ],
)
def test_builtins_that_test(run, test, passes, fails):
    lines = [f"<yes> <v> {passes} .", f"<no> <v> {fails} ."]
    assert results(run, f"{{ ?x :v ?v . ?v {test} }} => {{ ?x a :Hit }} .", lines) == [
        ":yes a :Hit ."
    ]


def test_facts_blank_nodes_negation_and_backward_arrows(run):
    rules = """
        :fridge :limit [ :max 8 ] .
        { ?x a :Warm } <= { ?x :kind [ :limit [ :max ?max ] ]; :temp ?t . ?t math:greaterThan ?max } .
        { ?x a :Warm . ?scope log:notIncludes { ?x :excused ?why } } => { ?x :alarm [] } .
    """
    lines = [f"<{name}> <kind> <fridge>; <temp> {rest} ." for name, rest in [("a", "7"), ("b", "9; <excused> 1"), ("c", "9")]]  # fmt: skip
    excused, alarmed = results(run, rules, lines)
    assert excused == ":b a :Warm ."
    assert alarmed.startswith(":c ")
    assert ":alarm _:" in alarmed


@pytest.mark.parametrize(
    ("rules", "place", "reason"),
    [
        ("{ ?x :v ?v . ?v math:lesThan 2 } => { ?x a :A } .", "1:17", "did you mean `math:lessThan`"),
        ("{ ?x :v ?v . ?v math:sum ?w } => { ?x a :A } .", "1:17", "must be a list"),
        ("{ ?x :v ?v . ?w math:lessThan 2 } => { ?x a :A } .", "1:17", "needs a value for ?w"),
        ("{ ?x :v ?v } => { ?y a :A } .", "1:22", "?y has no value"),
        ("{ (1 2) log:equalTo (1 2) } => { :x a :A } .", "1:9", "not a list"),
        ("{ ?x <https://www.w3.org/2000/10/swap/math#lessThan> 2 } => { ?x a :A } .", "1:6", "does not have the builtin"),
        ("{ ?x :v 1 . [] log:notIncludes { ?k :v ?k } } => { ?x a :A } .", "1:16", "only once"),
        ("{ ?x :v ?v } => false .", "1:14", "a rule is"),
        ("{ ?x :v ?v } => { ?v math:lessThan 2 } .", "1:22", "belongs before"),
        ("{ ?x :says { ?a :b ?c } } => { ?x a :A } .", "1:6", "a formula can stand only"),
        ('{ ?x :v ?v . ?v string:matches "(" } => { ?x a :A } .', "1:17", "regular expression"),
        ("{ ?x :v 1 . [] log:notIncludes { ?x a :A } } => { ?x a :A } .", "1:16", "own results"),
        ("{ ?x :v ?v }\n=> { ?x a :A }", "2:15", "expected `.`"),
    ],
)  # fmt: skip
def test_bad_rules(tmp_path, rules, place, reason):
    (tmp_path / "rules.n3").write_text(rules)
    error = weir("check", "rules.n3", cwd=tmp_path, status=2).err
    assert error.startswith(f"rules.n3:{place}: ")
    assert reason in error


def test_a_quantifier_ends_with_its_formula_and_facts_may_stand_alone(run):
    rules = [
        "{ @forSome :x . ?s :y :x } => { ?s :b 1 } . { ?s :x 2 } => { ?s :wrong 1 } .",
        ":f :n 8 .",
    ]
    assert results(run, rules, "<a> <x> 7; <y> 2 .") == [":a :b 1 ."]


def test_rules_are_not_data(serve):
    reply = serve().request("POST", "/streams/s/events", "{ ?a :p 1 } => { ?a :q 2 } .", 415, Content_Type="text/n3")  # fmt: skip
    assert "cannot hold a" in reply.text
