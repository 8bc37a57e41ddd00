#!/usr/bin/env python3
"""Tries the shipped namespaces on two Python functions that write a manifest.

    manifestfuzz corpus export | python3 check_namespaces.py

It needs PyYAML. It fails if the quoted function loses a namespace, or if the
bare one loses none.
"""

import json
import sys

import yaml


def bare(namespace):
    return f"metadata:\n  namespace: {namespace}\n"


def quoted(namespace):
    return f"metadata:\n  namespace: {json.dumps(namespace)}\n"


def losses(render, corpus):
    for cause in corpus["causes"]:
        for entry in cause["values"]:
            if entry["domain"] == "namespace":
                got = yaml.safe_load(render(entry["value"]))["metadata"]["namespace"]
                if got != entry["value"]:
                    yield f"{render.__name__}: {entry['value']!r} arrives as {got!r} ({cause['name']})"


def main():
    corpus = json.load(sys.stdin)
    if corpus["version"] != 1:
        sys.exit(f"this script reads version 1, not {corpus['version']}")
    from_bare, from_quoted = list(losses(bare, corpus)), list(losses(quoted, corpus))
    print("\n".join(from_bare + from_quoted))
    return 1 if from_quoted or not from_bare else 0


if __name__ == "__main__":
    sys.exit(main())
