#!/usr/bin/env python3
"""Tries the shipped namespaces on three Python functions that write a manifest.

    manifestfuzz corpus export | python3 check_namespaces.py

It needs PyYAML. It fails if the quoted function loses a namespace, or if the
bare one keeps any that Kubernetes loses. PyYAML's own emitter loses some too:
it leaves 0o17, 1e3 and y without quotes, since its own reader takes them for text.
"""

import json
import re
import sys
from collections.abc import Callable

import yaml

Scalar = str | int | float | bool | None


class KubernetesLoader(yaml.BaseLoader):
    """Reads a scalar without quotes as Kubernetes does, which yaml.safe_load does not."""

    def construct_scalar(self, node: yaml.ScalarNode) -> Scalar:
        return node.value if node.style else plain(node.value)


WORDS = {None: "~ null", True: "y yes on true", False: "n no off false"}


def plain(text: str) -> Scalar:
    for value, words in WORDS.items():
        if any(text in (word, word.title(), word.upper()) for word in words.split()):
            return value
    number = text.replace("_", "") if re.match(r"[-+.\d]", text) else ""
    if re.fullmatch(r"[-+]?0[0-7]+", number):
        return int(number, 8)
    if re.fullmatch(r"[-+]?(0x[\da-f]+|0o[0-7]+|0b[01]+|0|[1-9]\d*)", number, re.I):
        return int(number, 0)
    if re.fullmatch(r"[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?", number, re.I) and abs(float(number)) != float("inf"):
        return float(number)
    return text or None


def bare(namespace: str) -> str:
    return f"metadata:\n  namespace: {namespace}\n"


def dumped(namespace: str) -> str:
    return yaml.safe_dump({"metadata": {"namespace": namespace}})


def quoted(namespace: str) -> str:
    return f"metadata:\n  namespace: {json.dumps(namespace)}\n"


def losses(render: Callable[[str], str], namespaces: list[str]) -> list[str]:
    lost = []
    for namespace in namespaces:
        got = yaml.load(render(namespace), KubernetesLoader)["metadata"]["namespace"]
        if got != namespace:
            print(f"{render.__name__}: {namespace!r} arrives as {got!r}")
            lost.append(namespace)
    return lost


def main() -> int:
    corpus = json.load(sys.stdin)
    if corpus["version"] != 1:
        sys.exit(f"this script reads version 1, not {corpus['version']}")
    namespaces = [
        entry["value"]
        for cause in corpus["causes"]
        for entry in cause["values"]
        if entry["domain"] == "namespace" and cause["pattern"] == "bare"
    ]
    losses(dumped, namespaces)
    return 1 if losses(quoted, namespaces) or losses(bare, namespaces) != namespaces else 0


if __name__ == "__main__":
    sys.exit(main())
