"""weir describe. The harness also holds every answer and every served config against these."""

import json
import os
import re
import subprocess

import pytest
from jsonschema import Draft202012Validator, ValidationError
from openapi_spec_validator import validate

from harness import ENVIRONMENT, PATIENCE, ROOT, descriptions, weir
from routes import ROUTE_ROWS

COMMANDS = re.findall(r"^  ([\w-]+) ", weir("--help").out, re.MULTILINE)


def flags_of(command):
    return re.findall(r"^ +(?:-\w, )?(--[\w-]+)", weir(command, "--help").out, re.MULTILINE)


def test_both_descriptions_are_valid_and_served(serve):
    broker = serve()
    for topic, path, check in [
        ("api", "/openapi.json", validate),
        ("config", "/config.schema.json", Draft202012Validator.check_schema),
    ]:
        served = broker.request("GET", path).json
        assert served == json.loads(weir("describe", topic).out)
        check(served)


def test_the_described_routes_and_parameters_are_the_servers(serve):
    broker, api = serve(), descriptions().api
    described = {
        (method.upper(), re.sub(r"{\w+}", "*", path)): [
            *item.get("parameters", []),
            *item[method].get("parameters", []),
        ]
        for path, item in api["paths"].items()
        for method in item.keys() - {"parameters", "description"}
    }
    assert described.keys() == ROUTE_ROWS
    for (method, path), parameters in described.items():
        if path.split("/")[1] in ("", "console", "sparql", "knowledge"):
            continue  # These check their own.
        refusal = broker.request(method, f"{path.replace('*', 'x')}?zzzzzzzz=1", status=400)
        known = refusal.json["detail"].partition("here are: ")[2]
        parameters = map(descriptions().resolve, parameters)
        assert {each["name"] for each in parameters if each["in"] == "query"} == set(
            re.findall(r"\w+", known)
        ), path


def test_a_wrong_answer_would_be_noticed(serve):
    reply = serve().request("GET", "/healthz")
    for method, path in [("GET", "/status"), ("GET", "/metrics"), ("PUT", "/healthz")]:
        with pytest.raises((AssertionError, ValidationError)):
            descriptions().check_reply(method, path, reply)


def fields_of(schema, definitions):
    names = set(schema.get("properties", {}))
    for part in [*schema.get("allOf", []), *schema.get("anyOf", [])]:
        names |= fields_of(part, definitions)
    if "$ref" in schema:
        names |= fields_of(definitions[schema["$ref"].split("/")[-1]], definitions)
    return names


@pytest.mark.parametrize(
    ("place", "configs"),
    [
        ("", ["%s"]),
        ("retain", ["retain: %s"]),
        ("tls", ["tls: %s"]),
        ("access", ["access: %s"]),
        ("limits", ["limits: %s"]),
        ("cluster", ["cluster: %s"]),
        ("token", ["access: {tokens: {t: {secret: {env: A}, zzzzzzzz: 1}}}"]),
        ("knowledge_file", ["knowledge: [{file: a.csv, zzzzzzzz: 1}]"]),
        ("stream", ["streams: {s: %s}"]),
        ("stream.position", ["streams: {s: {position: %s}}"]),
        ("stream.dedupe", ["streams: {s: {dedupe: %s}}"]),
        ("mapping", ["streams: {s: {mapping: %s}}"]),
        ("subscription", ["subscriptions: {s: %s}"]),
        ("subscription.near", ["subscriptions: {s: {from: rejects, near: %s}}"]),
        ("subscription.clear", ["subscriptions: {s: {from: rejects, clear: %s}}"]),
        ("reasoner", ["reasoners: {r: %s}"]),
        ("reasoner.window", ["reasoners: {r: {from: rejects, window: %s}}"]),
        ("peer", ["peers: {p: %s}"]),
        ("source", [f"sources: {{s: {{type: {kind}, zzzzzzzz: 1}}}}" for kind in ["mqtt", "kafka", "trs", "ldn"]]),
        ("sink", [f"sinks: {{s: {{type: {kind}, zzzzzzzz: 1}}}}" for kind in ["mqtt", "kafka", "webhook", "ldn", "sparql"]]),
    ],
)  # fmt: skip
def test_the_schema_has_just_the_fields_that_weir_reads(tmp_path, place, configs):
    known = set()
    for config in (each.replace("%s", "{zzzzzzzz: 1}") for each in configs):
        (tmp_path / "w.yaml").write_text(config)
        refusal = weir("check", tmp_path / "w.yaml", status=2).err
        known |= set(re.findall(r"\w+", refusal.partition("here are: ")[2]))
        with pytest.raises(ValidationError):
            descriptions().check_config(config)
    schema = top = descriptions().config_validator.schema
    for name in filter(None, place.split(".")):
        schema = schema["properties"].get(name) or top["$defs"][name]
    assert fields_of(schema, top["$defs"]) == known


def test_the_examples_fit_the_schema():
    paths = [*ROOT.glob("examples/*/*.yaml"), *ROOT.glob("packaging/*.yaml")]
    assert len(paths) >= 10
    for path in paths:
        descriptions().check_config(path.read_text())
        weir("check", path)


def test_the_man_page_has_every_command_and_flag():
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"]
    done = subprocess.run(
        command, input=weir("describe", "man").out, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    sections = dict(
        re.findall(r"^   weir (\S+) \[OPTIONS\](.*?)Example:", done.stdout, re.M | re.S)
    )
    assert list(sections) == COMMANDS
    for name, text in sections.items():
        assert all(flag in text for flag in flags_of(name)), name


def test_bash_completes_commands_flags_and_choices():
    def complete(*words):
        script = f'{weir("describe", "bash").out}\nCOMP_WORDS=(weir "$@") COMP_CWORD=$#; _weir; echo "${{COMPREPLY[@]}}"'
        return subprocess.check_output(["bash", "-c", script, "bash", *words], text=True).split()

    assert complete("") == ["--help", "--version", *COMMANDS]
    assert complete("why") == ["why", "why-not"]
    assert complete("sub", "--") == ["--help", *flags_of("sub")]
    assert complete("sub", "") == ["add", "ls", "show", "rm"]
    assert complete("demo", "w") == ["warehouse"]
    assert complete("run", "") == []  # So bash offers files.


@pytest.mark.parametrize(
    ("typed", "completed"),
    [("weir backt", "weir backtest"), ("weir demo wa", "weir demo warehouse"), ("weir sub add x --dry", "weir sub add x --dry-run")],
)  # fmt: skip
def test_zsh_completes_them_too(tmp_path, typed, completed):
    (tmp_path / "_weir").write_text(weir("describe", "zsh").out)
    (tmp_path / ".zshrc").write_text(
        f"fpath=({tmp_path} $fpath); autoload compinit; compinit -u -D\n"
        'weir() { print -r -- "weir $*" > $ZDOTDIR/line; exit }\n'
    )
    keyboard, terminal = os.openpty()
    options = {"stdin": terminal, "stdout": terminal, "stderr": terminal, "start_new_session": True}
    environment = ENVIRONMENT | {"ZDOTDIR": str(tmp_path), "TERM": "xterm"}
    shell = subprocess.Popen(["zsh", "-d", "-i"], env=environment, **options)
    try:
        os.write(keyboard, f"{typed}\t\n".encode())
        shell.wait(PATIENCE)
    finally:
        shell.kill()
        os.close(keyboard)
        os.close(terminal)
    assert (tmp_path / "line").read_text() == f"{completed}\n"
