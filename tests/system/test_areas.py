"""Positions, fences, and GeoSPARQL's functions."""

import itertools
import json
import random

import pytest

from harness import weir

START = 1_772_359_200
FLEET = "streams: {s: {key: id, time: t, position: {lat: lat, lon: lon}}}\n"


def ring(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def feature(name, points, /, **properties):
    return {
        "type": "Feature",
        "id": name,
        "properties": properties,
        "geometry": {"type": "Polygon", "coordinates": [points]},
    }


def collection(*features):
    return json.dumps({"type": "FeatureCollection", "features": features})


def wkt(points):
    return "POLYGON((" + ", ".join(f"{x} {y}" for x, y in points) + "))"


def fix(lon, lat, t=0, key="a"):
    return {"id": key, "lon": lon, "lat": lat, "t": START + t}


def changes(events):
    return [(event["change"], event["area"].split(":")[-1]) for event in events]


@pytest.fixture
def fenced(tmp_path):
    """A config with two depots that touch, both in a region that has no geometry of its own."""
    (tmp_path / "p.geojson").write_text(
        collection(
            feature(
                "A", ring(0, 0, 1, 1), name="Süd Depot", locatedIn="north", **{"class": "ColdStore"}
            ),
            feature("B", ring(1, 0, 2, 1), name="Other", locatedIn="north", **{"class": "Depot"}),
        )
    )
    (tmp_path / "o.ttl").write_text(
        "<ColdStore> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <Depot> ."
    )
    return lambda fields: (
        f"knowledge: [p.geojson, o.ttl]\n{FLEET}subscriptions:\n  x: {{from: s, {fields}}}\n"
    )


@pytest.mark.parametrize(
    ("area", "places"),
    [
        ("':A'", "A"),
        ("SÜD depot", "A"),
        ("Depot", "A B"),
        ("coldstore", "A"),
        ("north", "north north"),
        ("[Other, ':A']", "A B"),
    ],
)
def test_each_way_to_name_an_area(run, fenced, area, places):
    events = run(
        fenced(f"area: {area}"), [fix(0.5, 0.5), fix(1.5, 0.5, 1), fix(2.5, 0.5, 2)]
    ).events
    assert [event["area"].split(":")[-1] for event in events] == places.split()


def test_an_edge_is_in_both_places(run, fenced):
    (event,) = run(fenced("area: Depot"), [fix(1, 0.5)]).events
    assert event["areas"] == ["urn:weir:data:A", "urn:weir:data:B"]


def test_jitter_at_a_fence_gives_one_enter(run, fenced):
    ten_metres = 0.00009
    fixes = [fix(ten_metres * (1 if t % 2 == 0 or t > 30 else -1), 0.5, t) for t in range(60)]
    (event,) = run(fenced("area: ':A', for: 10s"), fixes).events
    assert (event["change"], event["time"]) == ("enter", "2026-03-01T10:00:40Z")


def test_the_exit_comes_before_the_enter(run, fenced):
    fixes = [fix(1.5, 0.5), fix(0.5, 0.5, 1), fix(1.5, 0.5, 2)]
    wanted = [("enter", "B"), ("exit", "B"), ("enter", "A"), ("exit", "A"), ("enter", "B")]
    assert changes(run(fenced("area: Depot, notify: changes"), fixes).events) == wanted
    apart = fenced("area: ':A', notify: changes") + "  y: {from: s, area: ':B', notify: changes}"
    assert changes(run(apart, fixes).events) == wanted


def test_a_fence_across_the_antimeridian(run):
    config = f"{FLEET}subscriptions: {{x: {{from: s, area: '{wkt(ring(170, -10, -178, 10))}'}}}}"
    longitudes = [176, -176, -179, 180, -180, 0, 169]
    events = run(config, [fix(lon, 0, t) for t, lon in enumerate(longitudes)]).events
    assert [event["data"]["lon"] for event in events] == [176, -179, 180, -180]


def test_a_wide_fence_on_a_plane_is_not_wrapped_and_floors_count(run, tmp_path):
    (tmp_path / "p.geojson").write_text(collection(feature("hall", ring(-100, 0, 100, 9), frame=2)))
    config = "knowledge: p.geojson\nstreams: {s: {key: id, position: {x: x, y: y, frame: f}}}\nsubscriptions: {x: {from: s, area: hall}}"
    moves = [{"id": f"{x} {f}", "x": x, "y": 1, "f": f} for x in (0, 150) for f in (1, 2.0)]
    assert [event["key"] for event in run(config, moves).events] == ["0 2.0"]


def is_inside(point, points):
    x, y = point
    edges = itertools.pairwise(points)
    return (
        sum(
            (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay)
            for (ax, ay), (bx, by) in edges
        )
        % 2
    )


def test_random_fences_equal_a_scan_and_sparql(serve):
    chance = random.Random(1)
    fences = {}
    for n in range(150):
        x, y, size = chance.uniform(0, 10), chance.uniform(40, 50), chance.choice([0.1, 1, 5])
        corners = [[x + chance.uniform(0, size), y + chance.uniform(0, size)] for _ in range(3)]
        fences[f"f{n}"] = [*corners, corners[0]]
    points = {f"p{n}": (chance.uniform(0, 12), chance.uniform(40, 52)) for n in range(60)}
    broker = serve(FLEET + "subscriptions: {x: {from: s, area: ':Depot', notify: changes}}")
    broker.publish("s", [fix(*point, key=key) for key, point in list(points.items())[:30]])
    features = collection(
        *(feature(name, each, **{"class": "Depot"}) for name, each in fences.items())
    )
    broker.request("POST", "/knowledge?default", features, Content_Type="application/geo+json")
    broker.publish("s", [fix(*point, key=key) for key, point in list(points.items())[30:]])
    wanted = {
        (key, f"urn:weir:data:{name}")
        for key, point in points.items()
        for name, each in fences.items()
        if is_inside(point, each)
    }
    assert len(wanted) > 20
    assert {(event["key"], event["area"]) for event in broker.read("x")} == wanted
    query = "SELECT * { ?t :id ?id; :lon ?x; :lat ?y . ?f geo:hasGeometry/geo:asWKT ?w FILTER geof:sfIntersects(weir:point(?x, ?y), ?w) }"
    rows = broker.request("POST", "/sparql", query, Content_Type="application/sparql-query").json[
        "results"
    ]["bindings"]
    assert {(row["id"]["value"], row["f"]["value"]) for row in rows} == wanted


def test_a_new_depot_has_only_the_keys_in_it_judged(serve, tmp_path, restart):
    broker = serve(
        "prefixes: {f: 'https://example.org/f#'}\n"
        + FLEET
        + "subscriptions: {x: {from: s, area: f:Depot, notify: changes}}"
    )
    assert "no place with a geometry" in broker.request("GET", "/subscriptions/x/plan").text
    (tmp_path / "a.geojson").write_text(
        collection(feature("f:A", ring(0, 0, 1, 1), **{"class": "f:Depot"}))
    )
    (tmp_path / "b.json").write_text(
        collection(feature("f:B", ring(5, 0, 6, 1), **{"class": "f:Depot"}))
    )
    broker.client("load", tmp_path / "a.geojson")
    broker.publish("s", [fix(n + 0.5, 0.5, key=f"k{n}") for n in range(20)])
    restart(broker)
    broker.client("load", tmp_path / "b.json")
    plan = broker.request("GET", "/subscriptions/x/plan").json
    assert (plan["places"], plan["rejudged"], plan["open"]) == (2, 1, 2)
    broker.client("query", "DELETE WHERE { f:A geo:hasGeometry ?g }")
    assert [(e["change"], e["key"], e["area"][-1]) for e in broker.read("x")] == [
        ("enter", "k0", "A"),
        ("enter", "k5", "B"),
        ("exit", "k0", "A"),
    ]


def test_geosparql_places_and_one_that_cannot_be_read(run, tmp_path):
    (tmp_path / "p.ttl").write_text(
        f"""PREFIX geo: <http://www.opengis.net/ont/geosparql#>
        <A> a <Depot>; geo:hasGeometry [ geo:asWKT "<http://www.opengis.net/def/crs/EPSG/0/4326> {wkt(ring(50, 10, 51, 11))}"^^geo:wktLiteral ] .
        <B> a <Depot>; geo:hasGeometry <g> . <g> geo:asWKT "POLYGON((0 0, 1 1))"^^geo:wktLiteral ."""
    )
    result = run(
        f"knowledge: p.ttl\n{FLEET}subscriptions: {{x: {{from: s, area: Depot}}}}",
        [fix(10.5, 50.5), fix(50.5, 10.5, 1)],
    )
    assert [event["data"]["lon"] for event in result.events] == [10.5]
    assert "<urn:weir:data:g> cannot be read" in result.err


@pytest.mark.parametrize(
    ("position", "reason"),
    [
        ({"lat": 116.4, "lon": 39.9}, "swapped"),
        ({"lat": 1, "lon": 181}, "longitude beyond 180"),
        ({"lat": "n/a", "lon": 0}, "`n/a`, which is not a number"),
        ({"lat": "", "lon": ""}, "not a number"),
        ({"lat": "NaN", "lon": 0}, "not a number"),
        ({"lat": 0}, "lacks its `lon`"),
        ({"lat": [0, 1], "lon": 0}, "2 values"),
        ({"lat": False, "lon": {"a": 1}}, "not a number"),
    ],
)
def test_a_bad_position_is_counted_explained_and_not_placed(serve, position, reason):
    broker = serve(
        f"{FLEET}subscriptions: {{x: {{from: s, area: '{wkt(ring(-89, -89, 89, 89))}'}}}}"
    )
    assert broker.publish("s", {"id": "a", **position})["accepted"] == 1
    broker.publish("s", {"id": "a", "temp": 3})
    assert broker.read("x") == []
    assert broker.metric("bad_positions_total", "s") == 1
    (reject,) = broker.read("rejects")
    assert reason in reject["data"]["reason"] and reject["key"] == "a"


def test_a_twin_stays_put_after_a_bad_position_and_leaves_on_null(run, fenced):
    fixes = [fix("0.5", "0.5"), fix(0.5, 99, 1), {"id": "a", "t": START + 2}, fix(None, None, 3)]
    events = run(fenced("area: Depot, notify: changes"), fixes, status=1).events
    assert [(event["change"], event["time"][-3:]) for event in events] == [
        ("enter", "00Z"),
        ("exit", "03Z"),
    ]


def test_positions_as_wkt(run):
    config = f"streams: {{s: {{key: id, position: {{wkt: at}}}}}}\nsubscriptions: {{x: {{from: s, area: '{wkt(ring(0, 0, 1, 1))}'}}}}"
    texts = [
        "point z (0.5 0.5 9)",
        "POINT(2 2)",
        "POINT EMPTY",
        "POINT(0.5, 0.5)",
        "LINESTRING(0 0, 1 1)",
    ]
    result = run(config, [{"id": n, "at": text} for n, text in enumerate(texts)], status=1)
    assert [event["key"] for event in result.events] == ["0"]
    assert "could not be used: 2" in result.err


@pytest.mark.parametrize(
    ("call", "value"),
    [
        ("sfWithin(?in, ?square)", "true"),
        ("sfWithin(?edge, ?square)", "false"),
        ("sfTouches(?edge, ?square)", "true"),
        ("sfContains(?square, ?in)", "true"),
        ("sfDisjoint(?out, ?square)", "true"),
        ("sfEquals(?square, 'POLYGON((2 2, 2 0, 0 0, 0 2, 2 2))')", "true"),
        ("sfCrosses('LINESTRING(1 1, 5 1)', ?square)", "true"),
        ("sfOverlaps('POLYGON((1 1, 3 1, 3 3, 1 1))', ?square)", "true"),
        ("sfIntersects('GEOMETRYCOLLECTION(MULTIPOINT(9 9, (1 1)))', ?square)", "true"),
        (
            "sfWithin('POINT(-179 0)', 'POLYGON((170 -9, -170 -9, -170 9, 170 9, 170 -9), (175 5, -175 5, -175 6, 175 5))')",
            "true",
        ),
        ("distance(?out, ?square, uom:degree) = 3", "true"),
        ("distance(?in, ?square, uom:metre) = 0", "true"),
        ("distance('POINT(0 0)', 'LINESTRING(1 -1, 1 1)', uom:kilometre) > 111.195", "true"),
        ("metricDistance('POINT(179.5 0)', 'POINT(-179.5 0)') > 111195", "true"),
        (
            "sfIntersects(weir:planePoint(0, 1), 'POLYGON((-100 0, 100 0, 100 9, -100 9, -100 0))')",
            "true",
        ),
        ("distance(weir:planePoint(4, 5), ?in) = 5", "true"),
        ("distance('POINT(0 100)', ?in, uom:metre)", ""),
    ],
)
def test_geosparql_functions(tmp_path, call, value):
    (tmp_path / "e.ttl").write_text("")
    values = f"VALUES (?in ?edge ?out ?square) {{ ('POINT(1 1)' 'POINT(2 1)' 'POINT(5 1)' '{wkt(ring(0, 0, 2, 2))}') }}"
    answer = weir(
        "query",
        "--data",
        tmp_path / "e.ttl",
        "--output",
        "csv",
        f"SELECT (geof:{call} AS ?v) {{ {values} }}",
    )
    assert answer.out.splitlines()[1].strip('"') == value


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("area: Othr", "did you mean `Other`"),
        ("area: 'POLYGON((0 0, 1 0, 1 1))'", "must end at its first"),
        ("area: 'POLYGON((170 0, 182 0, 182 9, 170 0))'", "from -180 to 180"),
        ("area: 'POINT(1 1)'", "encloses nothing"),
        ("area: 'POLYGON((170 0, -170 9, -170 0, 170 9, 170 0))'", "split it"),
        ("area: Depot, early: true", "cannot go with `area`"),
        ("if: \"geof:distance(at, 'POINT(1,1)', uom:metre) < 5\"", "two numbers"),
        ("if: \"geof:distance(at, 'POINT(1 1)', uom:mile) < 5\"", "the unit must be"),
    ],
)
def test_a_bad_area_is_refused_with_its_place(run, fenced, fields, message):
    error = run(fenced(fields), "", status=2).err
    assert error.startswith("weir.yaml:4:") and message in error


def test_an_area_needs_positions_and_a_name_of_one_place(serve):
    broker = serve("streams: {plain: {}, s: {position: {x: x, y: y}}}")
    broker.request(
        "POST",
        "/knowledge?default",
        collection(*(feature(n, ring(0, 0, 1, 1), name="Dock") for n in "ab")),
    )
    assert (
        "needs positions"
        in broker.request(
            "PUT",
            "/subscriptions/x",
            {"from": "plain", "area": "POLYGON((0 0,1 0,1 1,0 0))"},
            status=400,
        ).text
    )
    assert (
        "a name of both"
        in broker.request("PUT", "/subscriptions/x", {"from": "s", "area": "dock"}, status=400).text
    )


def test_bad_geojson_is_refused_with_its_place(tmp_path):
    (tmp_path / "p.geojson").write_text(
        '{"type": "Feature",\n "geometry": {"type": "Polygon", "coordinates": [[0, 0]]}}'
    )
    assert weir("query", "--data", "p.geojson", "ASK {}", status=1, cwd=tmp_path).err.startswith(
        "p.geojson:2:51:"
    )


def test_text_in_place_of_a_position_and_a_path_that_finds_nothing(run):
    config = "streams: {s: {key: id, position: {lat: gps.lat, lon: gps.lon}}}\n"
    config += f"subscriptions: {{x: {{from: s, notify: changes, area: '{wkt(ring(0, 0, 2, 2))}'}}}}"
    fixes = [
        {"id": "a", "gps": {"lat": 1, "lon": 1}},
        {"id": "a", "gps": "no fix"},
        {"id": "b", "gps": {"latitude": 1}},
    ]
    result = run(config, fixes, status=1)
    assert [event["change"] for event in result.events] == ["enter"]
    assert "it is `no fix`" in result.err and "`position` found nothing: 1" in result.err


def test_a_place_that_is_not_in_degrees_gives_a_warning(run, tmp_path):
    (tmp_path / "p.geojson").write_text(collection(feature("A", ring(1e6, 6e6, 2e6, 7e6))))
    config = f"knowledge: p.geojson\n{FLEET}subscriptions: {{x: {{from: s, area: A}}}}"
    assert "<urn:weir:data:A> is not" in run(config, "").err
