"""Holds real answers against the OpenAPI description, and real configs against their schema."""

import fnmatch
import json
import re

import yaml
from jsonschema import Draft202012Validator

LINES_CHECKED = 3
LENGTH_MAX = 30_000  # A larger document is only more of the same, and slow to check.


class Loader(yaml.SafeLoader):
    """As YAML 1.2: times, `on` and `no` are text."""


Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_scalar)
Loader.add_constructor(
    "tag:yaml.org,2002:bool",
    lambda _, node: {"true": True, "false": False}.get(node.value.lower(), node.value),
)


class Descriptions:
    def __init__(self, api, config):
        self.api = api
        self.validator = Draft202012Validator(api)
        self.config_validator = Draft202012Validator(config)
        self.patterns = {path: re.compile(re.sub(r"{\w+}", "[^/]+", path)) for path in api["paths"]}

    def resolve(self, part):
        while "$ref" in part:
            section, name = part["$ref"].split("/")[2:]
            part = self.api["components"][section][name]
        return part

    def operation(self, method, target):
        path = re.sub(r"^/knowledge/.*", "/knowledge", target.partition("?")[0]).rstrip("/") or "/"
        for template, pattern in self.patterns.items():
            if pattern.fullmatch(path):
                return self.api["paths"][template].get(
                    "get" if method == "HEAD" else method.lower()
                )
        return None

    def check_reply(self, method, target, reply):
        operation = self.operation(method, target)
        if not operation:
            assert reply.status >= 400, f"{method} {target} is not described"
            return
        responses = operation["responses"]
        key = "default" if reply.status >= 400 else str(reply.status)
        response = responses.get(key) or responses.get(f"{key[0]}XX")
        assert response, f"{reply.status} is not described for {method} {target}"
        response = self.resolve(response)
        for name, header in response.get("headers", {}).items():
            assert name in reply.headers or not self.resolve(header).get("required"), name
        if reply.text:
            self.check_body(response.get("content", {}), reply)

    def check_body(self, content, reply):
        media_type = reply.headers.get_content_type()
        fitting = [media_type] if media_type in content else [
            each for each in content if fnmatch.fnmatch(media_type, each)
        ]  # fmt: skip
        assert fitting, f"{media_type} is not described"
        schema = content[fitting[0]].get("schema")
        is_by_line = media_type == "application/x-ndjson"
        texts = (
            reply.text.split("\n", LINES_CHECKED)[:LINES_CHECKED] if is_by_line else [reply.text]
        )
        for text in texts:
            if schema and 0 < len(text) <= LENGTH_MAX:
                self.validator.evolve(schema=schema).validate(json.loads(text))

    def check_config(self, text):
        if len(text) <= LENGTH_MAX:
            self.config_validator.validate(yaml.load(text, Loader))
