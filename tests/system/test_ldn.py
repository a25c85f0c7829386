"""Linked Data Notifications. The tests named `suite_…` make the checks of the LDN test suite."""

import json
import re

import pytest
import rdflib

import graphs
from harness import wait_for

LDP = "http://www.w3.org/ns/ldp#"
AS = "https://www.w3.org/ns/activitystreams#"
JSON_LD = "application/ld+json"
NOTE = {
    "@context": {"w": "urn:x:"},
    "@id": "",
    "@type": "w:Moved",
    "w:robot": {"@id": "urn:x:r1", "w:at": [1, 2]},
}
INBOX = "/streams/notes/inbox"
NOTES = "streams: {notes: {state: none}}\n"


def listed(broker, path=INBOX):
    reply = broker.request("GET", path, Accept=JSON_LD)
    assert reply.headers["Content-Type"] == JSON_LD
    graph = rdflib.Graph().parse(data=json.dumps(reply.json), format="json-ld")
    inbox = rdflib.URIRef(broker.url + path.split("?")[0])
    assert (inbox, rdflib.RDF.type, rdflib.URIRef(f"{LDP}BasicContainer")) in graph
    return {
        url.removeprefix(broker.url)
        for url in graph.objects(inbox, rdflib.URIRef(f"{LDP}contains"))
    }


def link(reply, relation):
    found = re.search(f'<([^>]*)>; rel="{relation}"', reply.headers["Link"])
    return found and found[1]


# ---- The receiver


@pytest.mark.parametrize("inbox", [INBOX, f"{INBOX}/"])
def test_suite_receiver_stores_lists_and_serves(serve, inbox):
    broker = serve(NOTES)
    assert listed(broker, inbox) == set()
    media_type = f'{JSON_LD}; profile="http://example.org/profile"; charset=utf-8'
    location = broker.request(
        "POST", inbox, NOTE, status=201, Content_Type=media_type, Slug="x.jsonld"
    ).headers["Location"]
    path = location.removeprefix(broker.url)
    assert listed(broker, inbox) == {path}
    for accept in [{"Accept": JSON_LD}, {"Accept": "*/*"}, {}]:
        reply = broker.request("GET", path, status=200, **accept)
        assert reply.headers["Content-Type"] == JSON_LD
        assert graphs.same(reply.text, "json-ld", json.dumps(NOTE | {"@id": location}), "json-ld")
    assert broker.read("notes")[0]["source"] == "ldn"


def test_suite_receiver_describes_itself_and_refuses_what_it_cannot_take(serve):
    broker = serve(NOTES + "subscriptions: {some: {from: notes}}")
    options = broker.request("OPTIONS", INBOX)
    assert (
        JSON_LD in options.headers["Accept-Post"].split(", ") and "POST" in options.headers["Allow"]
    )
    assert f'<{LDP}BasicContainer>; rel="type"' in broker.request("GET", INBOX).headers["Link"]
    for body in ['{"@id": ', {"@context": "https://example.org/unknown"}, {}]:
        refusal = broker.request("POST", INBOX, body, status=400, Content_Type=JSON_LD)
        assert link(refusal, f"{LDP}constrainedBy") == f"{broker.url}/streams/notes"
    assert link(broker.request("HEAD", "/streams/notes"), f"{LDP}inbox") == broker.url + INBOX
    broker.request("POST", "/streams/some/inbox", NOTE, status=409)
    broker.request("GET", f"{INBOX}/7", status=404)
    broker.request("POST", INBOX, NOTE, status=201, Idempotency_Key="k")
    assert len(listed(broker, "/streams/some/inbox")) == 1


@pytest.mark.parametrize("inbox", [INBOX, "/streams/notes/twins/a/inbox"])
def test_a_retry_under_one_key_is_one_notification(serve, inbox):
    broker = serve(NOTES)
    broker.request("POST", inbox, NOTE, status=201, Idempotency_Key="k")
    assert broker.request("POST", inbox, NOTE, status=202, Idempotency_Key="k").json["duplicates"]
    broker.request("POST", inbox, NOTE | {"@id": "#other"}, status=409, Idempotency_Key="k")


# ---- The sender


def sender(url, field="url", rest=""):
    return f'{NOTES}sinks: {{out: {{type: ldn, {field}: "{url}", from: notes}}}}\n{rest}'


TARGETS = {
    "header": ("", {"Content-Type": "text/html", "Link": f'<x>; title="a, <b>", <box/>; rel="other {LDP}inbox"'}, "<p>Hello"),
    "body": ("", {"Content-Type": JSON_LD}, json.dumps([{"@id": "other", f"{LDP}inbox": {"@id": "no/"}}, {"@id": "", f"{LDP}inbox": {"@id": "box/"}}])),
    "fragment": ("#me", {"Content-Type": "text/turtle", "Link": f'<no/>; rel="{LDP}inbox"'}, f"<> <{LDP}inbox> <no/> . <#me> <{LDP}inbox> <box/> ."),
}  # fmt: skip


@pytest.mark.parametrize("way", TARGETS)
def test_suite_sender_discovers_the_inbox_and_posts_json_ld(serve, receive, way):
    site = receive(answer=lambda _: 201)
    fragment, *site.pages["/target"] = TARGETS[way]
    broker = serve(sender(f"{site.url}/target{fragment}"))
    broker.publish(
        "notes", ["<urn:x:a> <urn:x:n> 1 .", "<urn:x:a> <urn:x:n> 2 ."], "?boundary=line"
    )
    broker.drained("out")
    assert [(request.method, request.path) for request in site.requests] == [
        ("GET", "/target"),
        ("POST", "/box/"),
        ("POST", "/box/"),
    ]
    assert site.posts[0].headers["Content-Type"] == JSON_LD
    assert graphs.same(site.posts[0].text, "json-ld", "<urn:x:a> <urn:x:n> 1 .", "turtle")


def test_a_sender_follows_an_inbox_that_moves_but_only_to_allowed_hosts(serve, receive):
    site, other = receive(answer=lambda request: 201 if request.path == "/new" else 410), receive()
    site.turtle("/target", "")
    broker = serve(sender(f"{site.url}/target"))
    broker.publish("notes", {"n": 1})
    wait_for(lambda: "names none" in broker.sink("out").get("problem", ""))
    for inbox, problem in [(other.url, "access.hosts"), ("/old", "410")]:
        site.turtle("/target", f"<> <{LDP}inbox> <{inbox}> .")
        wait_for(lambda problem=problem: problem in broker.sink("out")["problem"])
    site.turtle("/target", f"<> <{LDP}inbox> </new> .")
    assert broker.drained("out")["delivered"] == 1 and other.requests == []


@pytest.mark.parametrize(
    ("field", "path"), [("url", "/streams/notes"), ("url", INBOX), ("inbox", INBOX)]
)
def test_one_weir_notifies_another(serve, field, path):
    second = serve(NOTES)
    first = serve(sender(second.url + path, field))
    first.publish("notes", "<urn:x:a> <urn:x:n> 1 .")
    first.drained("out")
    assert second.read("notes")[0]["data"] == first.read("notes")[0]["data"]


# ---- The consumer


def consumer(url, more="", rest=""):
    return f'streams: {{got: {{}}}}\nsources: {{box: {{type: ldn, url: "{url}", into: got, poll: 50ms, {more}}}}}\n{rest}'


@pytest.mark.parametrize("form", ["compacted", "expanded"])
@pytest.mark.parametrize("way", ["header", "body"])
def test_suite_consumer_discovers_the_inbox_and_reads_its_listing(
    serve, receive, test_data, way, form
):
    site = receive()
    _, *site.pages["/target"] = TARGETS[way]
    listings = {
        "compacted": {"@context": "http://www.w3.org/ns/ldp", "@id": "", "contains": ["1", "2"]},
        "expanded": [
            {
                "@id": f"{site.url}/box/",
                f"{LDP}contains": [{"@id": f"{site.url}/box/{n}"} for n in (1, 2)],
            }
        ],
    }
    site.pages["/box/"] = ({"Content-Type": JSON_LD}, json.dumps(listings[form]))
    site.pages["/box/1"] = ({"Content-Type": JSON_LD}, json.dumps(NOTE))
    site.turtle("/box/2", "<urn:x:elsewhere> <urn:x:n> 2 .")
    broker = serve(
        consumer(
            f"{site.url}/target",
            rest=f'contexts: {{"http://www.w3.org/ns/ldp": {test_data}/contexts/ldp.jsonld}}',
        )
    )
    told = wait_for(lambda: len(found := broker.read("got")) == 2 and found)
    assert [(event["id"], event["key"]) for event in told] == [
        (f"{site.url}/box/1",) * 2,
        (f"{site.url}/box/2", "urn:x:elsewhere"),
    ]
    assert graphs.same(
        json.dumps(told[0]["data"]), "json-ld", json.dumps(NOTE | {"@id": told[0]["id"]}), "json-ld"
    )


def test_each_notification_is_taken_once_across_pages_and_restarts(serve, receive, restart):
    site = receive()
    site.turtle("/box", f"<> <{LDP}contains> </1>, </gone> .", Link='</more>; rel="next"')
    site.turtle("/more", f"<> <{LDP}contains> </2> .", Link='</box>; rel="next"')
    for n in (1, 2, 3):
        site.turtle(f"/{n}", f"<urn:x:a> <urn:weir:data:n> {n} .")
    broker = serve(consumer(f"{site.url}/box").replace("got: {}", "got: {dedupe: none}"))
    wait_for(lambda: broker.values("got") == [1, 2])
    restart(broker)
    site.turtle("/more", f"<> <{LDP}contains> </2>, </3> .")
    wait_for(lambda: 3 in broker.values("got"))
    assert (broker.values("got"), broker.values("rejects", "url")) == (
        [1, 2, 3],
        [f"{site.url}/gone"],
    )


@pytest.mark.bulk
def test_a_consumer_reads_back_through_a_long_inbox(serve):
    first = serve(NOTES)
    first.publish("notes", [{"n": n} for n in range(10300)])
    earlier = link(first.request("GET", INBOX), "prev").removeprefix(first.url)
    assert len(listed(first) | listed(first, earlier)) == 10300
    second = serve(consumer(first.url + INBOX))
    wait_for(lambda: second.source("box")["messages"] == 10300)
    first.publish("notes", {"n": 10300})
    wait_for(lambda: second.source("box")["messages"] > 10300)
    assert second.values("got") == list(range(10301))


@pytest.mark.parametrize(
    ("fetch", "predicate"), [("true", f"{AS}object"), ("<urn:x:see>", "urn:x:see")]
)
def test_a_resource_that_is_only_linked_is_fetched(serve, receive, fetch, predicate):
    site = receive()
    site.turtle("/box", f"<> <{LDP}contains> </1>, </2> .")
    site.turtle("/1", f"<> <{predicate}> </r1>; <urn:x:by> [ <urn:x:name> 'a' ] .")
    site.turtle("/2", f"<> <{predicate}> </r2> . </r2> <urn:weir:data:temp> 3 .")
    site.pages["/r1"] = 503
    broker = serve(
        consumer(
            f"{site.url}/box", f"fetch: {fetch}", "subscriptions: {warm: {from: got, if: temp > 8}}"
        )
    )
    wait_for(lambda: "cannot fetch" in broker.source("box").get("problem", ""))
    site.turtle("/r1", "<> <urn:weir:data:temp> 9; <urn:x:in> [ <urn:x:name> 'b' ] .")
    wait_for(lambda: len(broker.read("got")) == 2)
    (warm,) = broker.read("warm")
    whole = f"@base <{site.url}/> . <1> <{predicate}> <r1>; <urn:x:by> [ <urn:x:name> 'a' ] . <r1> <urn:weir:data:temp> 9; <urn:x:in> [ <urn:x:name> 'b' ] ."
    assert warm["key"] == f"{site.url}/r1" and graphs.same(
        json.dumps(warm["data"]), "json-ld", whole, "turtle"
    )
    assert "/r2" not in [request.path for request in site.requests]


def test_a_notification_that_is_withheld_does_not_block_the_rest(serve, receive):
    site = receive()
    site.turtle("/in/", "<> <http://www.w3.org/ns/ldp#contains> <1>, <2> .")
    site.pages["/in/1"] = 403
    site.turtle("/in/2", "<> <urn:x:n> 2 .")
    broker = serve(
        f'streams: {{s: {{}}}}\nsources: {{x: {{type: ldn, inbox: "{site.url}/in/", into: s}}}}'
    )
    assert [event["id"] for event in wait_for(lambda: broker.read("s"))] == [f"{site.url}/in/2"]
    assert len(broker.read("rejects")) == 1


def test_no_two_data_folders_give_a_notification_one_address(serve):
    replies = [
        serve("streams: {s: {}}").request("POST", "/streams/s/inbox", {"n": 1}) for _ in "ab"
    ]
    assert len({reply.headers["Location"].rpartition("/")[2] for reply in replies}) == 2
