"""CSV, JSON and XML as people save them, and what a mapping makes of a record."""

import gzip
import json

import pytest

import graphs
from harness import weir

CLEAN = "id,ts,temp,name,count\n007,2026-03-14T10:00:00Z,9.1,Café €,1200\nt2,2026-03-02T14:05:00Z,-1234.5,Other,3\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
RECORDS = [
    {"id": "007", "ts": "2026-03-14T10:00:00Z", "temp": 9.1, "name": "Café €", "count": 1200},
    {"id": "t2", "ts": "2026-03-02T14:05:00Z", "temp": -1234.5, "name": "Other", "count": 3},
]
XML = '<?xml version="1.0"{}?>\n<rdf:Description xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="x:"\n rdf:about="x:007"><name>Café €\nline</name></rdf:Description>\n'
CONFIG = "streams: {s: {key: id, time: ts}}"


def triples(text, *words):
    return weir("convert", "--output", "ntriples", *words, "-", stdin=text).out


def dated(first, second):
    return CLEAN.replace("2026-03-14T10:00:00Z", first).replace("2026-03-02T14:05:00Z", second)


def test_csv_gives_what_json_gives():
    assert triples(CLEAN) == triples(RECORDS)
    assert '<urn:weir:data:id> "007" .' in triples(CLEAN)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.rstrip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("\n", ",\n") + ",,,,,\n \n",
        CLEAN + CLEAN.partition("\n")[0],
        "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
        GERMAN,
        GERMAN.replace("1234", "1.234").replace("1200", "1.200"),
        GERMAN.replace("1234", "1\u00a0234").replace("1200", "1\u202f200"),
        CLEAN.replace("-1234.5", '"-1,234.5"').replace("1200", '"1,200"'),
        CLEAN.replace("-1234", "\u22121234").replace("9.1", "+9.1"),
        f"sep=;\n{GERMAN}",
        f"Fleet report\n{CLEAN}",
        f"Fleet report, March\n\n{CLEAN}",
        f"Fleet report, March 2026\n{CLEAN}",
        f"Fleet report, March 2026\n{GERMAN}",
        f"# exported by a logger, v2, on, a, day\n{CLEAN}",
        GERMAN.replace("9,1", "09,1").replace("007", '="007"'),
        f"Fleet report;;;;\n;;;;\n{GERMAN}",
        f"Exported by,weir\nOn,2026-03-15\n\n{CLEAN}",
        dated("14 Mar 2026 10:00 UTC", '"March 2, 2026 2:05 PM GMT"'),
        dated("14/03/2026 10:00:00Z", "02/03/2026 14:05Z"),
        dated("3/14/2026 10:00 AM UTC", "3/2/2026 2:05 PM UTC"),
        dated("14.03.2026 10:00Z", "2026/03/02 14:05Z"),
        dated("03.14.2026 10:00Z", "03.02.2026 14:05Z"),
    ],
)
def test_csv_as_people_save_it(serve, text):
    assert triples(text, "--format", "csv") == triples(CLEAN)
    broker = serve(CONFIG)
    broker.publish("s", text, Content_Type="text/csv")
    broker.client("pub", "s", "--format", "csv", "--batch", 1, stdin=text)
    assert [event["time"] for event in broker.read("s")] == [each["ts"] for each in RECORDS] * 2
    assert broker.values("s", "count") == [1200, 3] * 2


@pytest.mark.parametrize(
    ("text", "place", "cause", "words"),
    [
        ("id;n\na;1.200\n", "2:3", "`decimal`", ["--decimal", "comma"]),
        ('id,n\na,"1,200"\n', "2:3", "`decimal`", ["--decimal", "point"]),
        ("id,ts\na,01/02/2026\n", "2:3", "`dates`", ["--dates", "dmy"]),
        ("id,ts\na,46054.5\n", "2:3", "spreadsheet or epoch", ["--dates", "spreadsheet"]),
        ("a,1200\nb,1200\n", "1:3", "`columns`", ["--columns", "id,n"]),
        ("id,n\na,9,1\n", "2:5", "3 cells", None),
        ("id,n,m\na,9\n", "2:1", "cut short", None),
        ("id,n,n\na,1,2\n", "1:6", "two columns", None),
        ('id,n\na,"1\n', "2:3", "no closing quote", None),
        ("id,n\na,1\nb,(5)\n", "3:3", "cannot be sure", None),
        ("id,n\n,(°C)\na,1\n", "2:2", "row of units", None),
        ("id,n,name\na,1,x\nTotal,1,\n", "3:1", "totals", None),
        ("id,n\na,1\nTotal,1\n", "3:1", "totals", None),
        ("ts,n\nUTC,degC\n2026-01-01,3\n", "2:1", "row of units", None),
        ("Fleet report, March\nid,n\na,1\n", "2:4", "below a title", None),
        ("Device:,T17\nSerial:,123\n\nts,n\n2026-03-01,9\n", "4:1", "below a title", None),
        ("id,n\na,1\n\nid,m\na,55\n", "4:4", "second header", None),
        ("id\tn\tm\na\t1.200\t1,5\n", "2:3", "`decimal`", ["--decimal", "comma"]),
        ('id,n,m\na,"1,200","1,2"\n', "2:3", "`decimal`", ["--decimal", "point"]),
        ("id,,n\na,1,2\n", "2:3", "no name", None),
        ("id,n\na,Café\n".encode("cp1252"), "2:6", "--encoding windows-1252", ["--encoding", "cp1252"]),
    ],
)  # fmt: skip
def test_what_is_ambiguous_is_an_error_that_names_its_cause(run, text, place, cause, words):
    error = run(CONFIG, text, "--format", "csv", status=1).err
    assert f"<stdin>:{place}: " in error
    assert cause in error
    if words:
        event = run(CONFIG, text, "--format", "csv", *words).events[0]
        assert event["data"].get("n") in (1200, "Café") or event["time"].startswith("2026-02-01")


@pytest.mark.parametrize("text", ["007", "+358401234567", "10.100.200.123", "1.2.3", "040 123 456", "12:30", "NaN", "-"])  # fmt: skip
def test_what_only_looks_like_a_number_stays_text(text):
    assert f'"{text}" .' in triples(f"id;n\n{text};1,5\n")


@pytest.mark.parametrize("text", [CLEAN, json.dumps(RECORDS, ensure_ascii=False, indent=1), XML.format("")], ids=["csv", "json", "xml"])  # fmt: skip
def test_encodings_line_ends_and_gzip(serve, text):
    broker = serve()
    expected = triples(text)
    assert "Café €" in expected
    for encoding in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]:
        saved = text.replace("\n", "\r\n").encode(encoding)
        assert triples(saved) == triples(gzip.compress(saved)) == expected
        broker.publish("s", gzip.compress(saved), Content_Encoding="gzip")
    old = text.encode("cp1252")
    assert triples(old, "--encoding", "windows-1252") == expected
    assert "encoding" in broker.request("POST", "/streams/s/events", old, 400).text
    broker.publish("s", old, Content_Type='text/plain; charset="ISO-8859-1"')
    broker.request("PUT", "/streams/s", {"encoding": "windows-1252"})
    broker.publish("s", old)
    broker.client("pub", "s", stdin=old)
    assert sum("Café €" in str(event["data"]) for event in broker.read("s")) == 8


@pytest.mark.parametrize(
    ("times", "first"),
    [
        ("20260314 20260315", "2026-03-14T00:00:00Z"),
        ("202603141005", "2026-03-14T10:05:00Z"),
        ("20260314100507", "2026-03-14T10:05:07Z"),
        ("46054 60000", "1970-01-01T12:47:34Z"),
    ],
)
def test_a_column_of_numbers_shows_whether_they_are_dates(run, times, first):
    rows = ["id,ts", *(f"a,{time}" for time in times.split())]
    assert run(CONFIG, rows).events[0]["time"] == first


@pytest.mark.parametrize(
    ("text", "records"),
    [
        ('n,note\n1.200,"3,4"\n', '{"n": 1.200, "note": 3.4}'),
        ('ids\n"1,2"\n"1,2,3"\n', '{"ids": "1,2"} {"ids": "1,2,3"}'),
        ("id,n\n007,1\n12E45,1\n17,1\n", '{"id": "007", "n": 1} {"id": "12E45", "n": 1} {"id": 17, "n": 1}'),
        (",n\n0,1.5\n", '{"index": 0, "n": 1.5}'),
        ("id,n,m\n,NA,x\na,3,y\n", '{"n": "NA", "m": "x"} {"id": "a", "n": 3, "m": "y"}'),
        ("id,n\na,12 11 2026\n", '{"id": "a", "n": "12 11 2026"}'),
    ],
)  # fmt: skip
def test_a_column_is_judged_by_its_own_cells(text, records):
    assert triples(text, "--format", "csv") == triples(records)


def test_a_title_is_counted(serve):
    receipt = serve().publish("s", f"Report\n{CLEAN}", Content_Type="text/csv")
    assert (receipt["ignored"], receipt["first_ignored"]) == (1, "Report")


def test_xml_names_its_own_encoding():
    declared = XML.format(' encoding="windows-1252"').encode("cp1252")
    assert triples(declared) == triples(XML.format(' encoding="UTF-16"')) == triples(XML.format(""))


@pytest.mark.parametrize(
    ("text", "status", "reason"),
    [
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.xml">]><a xmlns="x:"><p>&e;</p></a>', 400, "fetches nothing"),
        ('<!DOCTYPE a SYSTEM "other.dtd"><a xmlns="x:"><p>&e;</p></a>', 400, "fetches nothing"),
        ('<!DOCTYPE a [<!ENTITY e0 "aaaaaaaaaa">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)) + ']><a xmlns="x:"><p>&e9;</p></a>', 413, "entities expand"),
        ('<a xmlns="x:">' + "<p><a>" * 100, 413, "limits.nesting"),
        ('<?xml version="1.0"?><reading><temp>9</temp></reading>', 400, "not RDF/XML"),
        ('<a xmlns="x:"><p>9</q></a>', 400, "mismatched tag"),
        ('<feed xmlns="http://www.w3.org/2005/Atom"><title>x</title></feed>', 400, "not take it for RDF/XML"),
        (f'<a xmlns="x:" xml:lang="{"a" * 100_000}"/>', 400, "not a language tag"),
        (f'<a xmlns="x:" xml:base="x:/{"a" * 100_000}/"/>', 400, "a base may have"),
        (f'<a xmlns="x:" xmlns:e="x:{"a" * 200_000}" ' + " ".join(f'e:a{n}=""' for n in range(20_000)) + "/>", 413, "namespaces"),
    ],
    ids=range(10),
)  # fmt: skip
def test_bad_xml(serve, text, status, reason):
    refusal = serve().request("POST", "/streams/s/events", text, status).json
    assert reason in refusal["detail"]
    assert refusal["line"] == 1


def test_gzip_is_bounded_and_must_be_whole(serve):
    broker = serve("limits: {body: 100KB}\n" + CONFIG)
    broker.request("POST", "/streams/s/events", gzip.compress(b" " * 50_000_000), 413)
    packed = gzip.compress(CLEAN.encode())
    assert "cut short" in broker.request("POST", "/streams/s/events", packed[:-5], 400).text
    broker.request("POST", "/streams/s/events", CLEAN, 400, Content_Encoding="gzip")
    assert broker.read("s") == []


@pytest.mark.parametrize("condition", ["temp > 8", "temp = 9.1", "temp * 2 > 18", "temp < top", "ABS(temp) > 9", "COALESCE(temp, 0) > 8", 'id = "007"', 'n = "17"'])  # fmt: skip
def test_numbers_in_quotes_match_as_numbers(run, condition):
    config = f"{CONFIG}\nsubscriptions: {{x: {{from: s, if: '{condition}'}}}}"
    clean = [{"id": "007", "temp": 9.1, "top": 10, "n": 17}, {"id": 7, "temp": 1, "top": 0, "n": 1}]
    quoted = [{name: str(value) for name, value in each.items()} for each in clean]
    for events in (clean, quoted):
        assert [event["key"] for event in run(config, events).events] == ["007"]


def test_rules_take_numbers_in_quotes_too(run):
    rule = "[(?a :n ?i) (?b :n ?j) sum(?i 1 ?j) lessThan(?i 10) -> (?b :after ?a)]"
    config = f"streams: {{s: {{key: id}}}}\nreasoners: {{r: {{from: s, by: none, text: '{rule}'}}}}"
    for spell in ([str, str, str], [int, str, int], [str, int, str]):
        for order in (1, -1):
            events = [{"id": f"k{n}", "n": spell[n - 9](n)} for n in (9, 10, 11)][::order]
            assert [each["data"]["@id"] for each in run(config, events).events] == ["urn:weir:data:k10"]  # fmt: skip


def test_rows_merge_into_their_twin(serve, restart):
    broker = serve(CONFIG)
    broker.publish("s", "id,a,b\nt1,1,2\nt1,,3\n")
    restart(broker)
    broker.publish("s", "t1,4", "?columns=id,c")
    twin = broker.request("GET", "/streams/s/twins/t1", Accept="application/ld+json").json
    assert (twin["a"], twin["b"], twin["c"]) == (1, 3, 4)


def test_a_file_of_rows_is_read_a_row_at_a_time(run):
    rows = ["id,note", 'a,"two\nlines"', "b,1,2", *(f"t{n},x" for n in range(50))]
    result = run("limits: {body: 100, events: 5}\n" + CONFIG, rows, status=1)
    assert result.err.startswith("<stdin>:4:5: ")
    assert len(result.events) == 51


def test_pub_reports_the_line_of_a_bad_row(serve):
    broker = serve(CONFIG)
    rows = ["Title", "", "id,ts", "a,1", "b,2", "c,never"]
    error = broker.client("pub", "s", "--batch", 2, stdin=rows, status=1).err
    assert error.startswith("<stdin>:6:3: stopped, having sent all before line 6")


# ---- Mappings

MAPPED = """
prefixes: {f: "x:f#", truck: "x:truck/", depot: "x:depot/"}
streams:
  s:
    time: f:at
    mapping:
      subject: "truck:{topic.2}"
      type: f:Truck
      properties:
        f:temp: "{temp_c}"
        f:at: {value: "{ts}", type: xsd:dateTime}
        f:home: {iri: "depot:{home}"}
        f:label: ["{a.b} of {{{home}}}", {value: "{name}", lang: en}]
        f:tag: {iri: "{tags}"}
        f:absent: "{none}"
"""


def test_a_mapping_takes_values_as_data(run):
    record = {"temp_c": 9.1, "ts": 1767225600, "home": "a> . <b/#", "a": {"b": '"1"', "c": 2}}
    record |= {"tags": ["urn:a", "b c"], "name": "N", "other": "007"}
    expected = """
        <x:truck/t%201> a <x:f#Truck>; <x:f#temp> 9.1; <x:f#home> <x:depot/a%3E%20.%20%3Cb%2F%23>;
            <x:f#at> "2026-01-01T00:00:00Z"^^<http://www.w3.org/2001/XMLSchema#dateTime>;
            <x:f#label> '"1" of {a> . <b/#}', "N"@en; <x:f#tag> <urn:a>, <b%20c>;
            <a> [ <c> 2 ]; <other> "007" ."""
    made = run(MAPPED, record, "--topic", "site/t 1", "--output", "ntriples").out
    assert graphs.fingerprint(made) == graphs.fingerprint(triples(expected))
    (event,) = run(MAPPED, record, "--topic", "site/t1").events
    assert (event["key"], event["time"], event["data"]) == ("x:truck/t1", "2026-01-01T00:00:00Z", record)  # fmt: skip


@pytest.mark.parametrize(
    ("pattern", "cell", "term"),
    [
        ("{iri: 'x:{v}'}", "+49", "<x:%2B49>"),
        ("{iri: 'x:{v}'}", "1.2.2026", "<x:1.2.2026>"),
        ("{value: '{v}', type: xsd:string}", "TRUE", '"TRUE"'),
        ("'No. {v}'", "1,10", '"No. 1,10"'),
        ("{value: '{v}', type: xsd:decimal}", "09,5", '"9.5"^^'),
        ("{value: '{v}', type: xsd:decimal}", "1e-7", '"0.0000001"^^'),
        ("{value: '{v}', type: xsd:int}", "12,0", '"12"^^'),
        ("{value: '{v}', type: xsd:dateTime}", "20260314", '"2026-03-14T00:00:00Z"^^'),
        ("{value: '{v}', type: xsd:date}", "14 Mar 2026", '"2026-03-14"^^'),
    ],
)
def test_a_mapping_says_what_a_cell_is(run, pattern, cell, term):
    config = f"streams: {{s: {{format: csv, mapping: {{properties: {{p: {pattern}}}}}}}}}"
    assert (
        f"<urn:weir:data:p> {term}" in run(config, f"id;v\na;{cell}\n", "--output", "ntriples").out
    )


def test_a_mapping_works_on_rows_and_null_removes(serve, restart):
    broker = serve(MAPPED)
    restart(broker)
    broker.publish("s", "temp_c;home\n9,5;north\n", "?topic=site/t1")
    broker.publish("s", {"temp_c": None}, "?topic=site/t1")
    twin = broker.request("GET", "/streams/s/twins/x%3Atruck%2Ft1").text
    assert "depot:north" in twin
    assert "9.5" not in twin
    assert "9.5" in str(broker.read("s")[0]["data"])


@pytest.mark.parametrize(
    ("record", "words", "reason"),
    [
        ({"ts": "soon"}, ["--topic", "a/b"], "1:8: the mapping makes `soon`"),
        ({"home": ["a"]}, ["--topic", "a/b"], "1:10: the mapping needs a single value"),
        ({"temp_c": 1}, [], "1:1: the mapping's `subject` needs {topic.2}"),
    ],
)
def test_a_record_that_does_not_suit_its_mapping(run, record, words, reason):
    assert reason in run(MAPPED, record, *words, status=1).err


@pytest.mark.parametrize(
    ("mapping", "reason"),
    [
        ("{properties: {p: {temp}}}", "put a pattern in quotes"),
        ("{properties: {p: '{temp'}}", "braces go round"),
        ("{properties: {q:p: '{a}'}}", "`q:` is not declared"),
        ("{properties: {p: {iri: a, type: b}}}", "{value, type}"),
        ("{subjet: a}", "did you mean `subject`"),
    ],
)
def test_a_bad_mapping(run, mapping, reason):
    assert reason in run(f"streams: {{s: {{mapping: {mapping}}}}}", "", status=2).err


def test_knowledge_in_any_format(run, tmp_path):
    (tmp_path / "fleet.csv").write_text("id;kind\n007;Reefer\n")
    (tmp_path / "kinds.json").write_text('[{"id": "Reefer", "of": "Truck"}]')
    (tmp_path / "more.jsonld").write_text('{"@id": "Truck", "http://www.w3.org/2000/01/rdf-schema#subClassOf": {"@id": "Vehicle"}}')  # fmt: skip
    config = f"""
knowledge:
  - {{file: fleet.csv, mapping: {{subject: "{{id}}", type: "{{kind}}"}}}}
  - {{file: kinds.json, key: id, mapping: {{properties: {{rdfs:subClassOf: {{iri: "{{of}}"}}}}}}}}
  - more.jsonld
{CONFIG}
subscriptions: {{x: {{from: s, type: Vehicle}}}}
"""
    assert [event["key"] for event in run(config, [{"id": "007"}, {"id": 7}]).events] == ["007"]


# ---- CloudEvents


def test_cloudevents_attributes(serve, restart):
    broker = serve()
    headers = {"ce_specversion": "1.0", "ce_id": "A%201", "ce_type": "reading", "CE_Subject": "t1"}
    headers |= {"ce_time": "2026-03-01T10:00:00Z", "Content_Type": "application/json"}
    receipts = [
        broker.publish("s", {"n": 1}, ce_source=each, **headers) for each in ("/a", "/a", "/b")
    ]
    assert [receipt["duplicates"] for receipt in receipts] == [0, 1, 0]
    restart(broker)
    event = broker.read("s")[0]
    assert [event[name] for name in ("id", "time", "key", "source")] == ["A 1", headers["ce_time"], "t1", "/a"]  # fmt: skip
    assert event["attributes"]["type"] == "reading"
    broker.request("POST", "/streams/s/events", {"n": 2}, 409, ce_source="/a", **headers)
    assert "ce-source" in broker.request("POST", "/streams/s/events", {"n": 2}, 400, **headers).text


@pytest.mark.parametrize("field", ["温度", "größe_é", "xɏé", "ޔé", "é" * 200])
def test_a_field_in_any_script_survives_rdfxml(field):
    record = json.dumps({"id": "a", field: 1})
    text = weir("convert", "--output", "rdfxml", "-", stdin=record).out
    assert field in triples(text)


def test_rdfxml_refuses_a_name_that_parsers_would_refuse():
    done = weir("convert", "--output", "rdfxml", "-", stdin='{"xɏ": 1}', status=1)
    assert "does not end in an XML name" in done.err


def test_xml_without_the_rdf_namespace_is_read_when_it_is_said_to_be_rdf(serve):
    text = '<Book xmlns="x:"><title>Hats</title></Book>'
    broker = serve()
    broker.publish("s", text, status=400, Content_Type="application/xml")
    broker.client("pub", "s", stdin=text, status=1)
    assert broker.publish("s", text, Content_Type="application/rdf+xml")["accepted"] == 1
