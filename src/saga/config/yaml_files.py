"""Reading and writing settings as YAML 1.2, within limits that no real file comes near."""

import io
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.resolver import VersionedResolver

from saga.errors import SagaError
from saga.files import reason

MAX_BYTES = 1_000_000
MAX_VALUES = 20_000
MAX_DEPTH = 20

_TAG = "tag:yaml.org,2002:"
# A leading zero, or an underscore that does not mark thousands, as in 0114 or 10_20.
_CODE = re.compile(r"^[-+]?0[\d_]|^[-+.]*_|_(?!\d{3}(?!\d))")
# Where YAML needs a space, text pasted from a page or a document may have no-break ones.
_SPACING = re.compile(r"(?:^|[:,-])[ \xa0]+", re.MULTILINE)


def read_yaml(path: str | Path) -> dict[str, Any]:
    yaml = YAML(typ="safe", pure=True)
    yaml.Resolver, yaml.Composer, yaml.Constructor = _Resolver, _Composer, _Constructor
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise SagaError(f"the file is larger than the limit of {MAX_BYTES:,} bytes")
        text = content.decode(json.detect_encoding(content))  # the same encodings as YAML's
        settings = yaml.load(_SPACING.sub(lambda gap: gap[0].replace("\xa0", " "), text))
    # The library lets built-in errors out, for a false tag or escape such as `!!int x`.
    except (OSError, YAMLError, ValueError, LookupError, OverflowError, AssertionError) as error:
        raise SagaError(f"{path}: cannot read the settings: {_cause(error)}") from None
    if not isinstance(settings, dict | None):
        raise SagaError(f"{path}: settings must be lines of the form 'key: value'")
    return settings or {}


def yaml_text(settings: Mapping[str, Any]) -> str:
    """Text that `read_yaml` reads back as `settings`, with the keys in their order."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.allow_unicode = r"\xa0" not in repr(settings)  # an escape keeps a no-break space
    yaml.dump(dict(settings), text)
    return text.getvalue()


def _cause(error: Exception) -> str:
    if isinstance(error, MarkedYAMLError) and error.problem_mark:
        words = ", ".join(filter(None, (error.context, error.problem)))
        advice = "; use spaces, not tabs" if r"'\t'" in words else ""
        return f"line {error.problem_mark.line + 1}: {words}{advice}"
    if isinstance(error, UnicodeDecodeError):
        return f"byte {error.start + 1:,} is not valid text; save the file as UTF-8"
    return reason(error).partition("\n")[0]


def _fault(problem: str, mark: Any) -> MarkedYAMLError:
    return MarkedYAMLError(problem=problem, problem_mark=mark)


class _Resolver(VersionedResolver):
    processing_version = (1, 2)  # even after a `%YAML 1.1`, which would make `NO` false


class _Composer(Composer):
    """Measures the file as it is read, with each alias at the size of what it stands for."""

    def __init__(self, loader: YAML | None = None) -> None:
        super().__init__(loader)
        self.warn_double_anchors = False
        self._values = self._characters = 0

    def compose_node(self, parent: Node | None, index: Any) -> Node:
        event = self.parser.peek_event()
        self._count(getattr(event, "value", ""), self.depth, event.start_mark)
        return super().compose_node(parent, index)

    def return_alias(self, a: Node) -> Node:
        if a.end_mark is None:
            raise _fault("an alias contains itself", a.start_mark)
        self._expand(a, self.depth)
        return a

    def compose_mapping_node(self, anchor: str | None) -> MappingNode:
        """The library's own check misses `2020` beside `"2020"`, and any repeat beside a `<<`."""
        node = super().compose_mapping_node(anchor)
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if not isinstance(key, ScalarNode):
                raise _fault("a key must be a name or a number", key.start_mark)
            if key.value in lines:
                raise _fault(
                    f"the key '{key.value}' repeats the one on line {lines[key.value]}; "
                    "join them into one",
                    key.start_mark,
                )
            lines[key.value] = key.start_mark.line + 1
        return node

    def _expand(self, node: Node, depth: int) -> None:
        if isinstance(node, ScalarNode):
            self._count(node.value, depth, node.start_mark)
            return
        self._count("", depth, node.start_mark)
        for entry in node.value:
            for child in entry if isinstance(node, MappingNode) else [entry]:
                self._expand(child, depth + 1)

    def _count(self, text: str, depth: int, mark: Any) -> None:
        self._values += 1
        self._characters += len(text)
        if depth > MAX_DEPTH:
            raise _fault(f"nested deeper than the limit of {MAX_DEPTH} levels", mark)
        if self._values > MAX_VALUES or self._characters > MAX_BYTES:
            raise _fault(
                f"past the limit of {MAX_VALUES:,} values or {MAX_BYTES:,} characters, "
                "counting every use of an alias",
                mark,
            )


class _Constructor(SafeConstructor):
    """Codes and dates stay as typed. A setting that takes a number reads one from text."""

    def construct_number(self, node: ScalarNode) -> int | float | str:
        if _CODE.search(text := self.construct_scalar(node)):
            return text
        whole = node.tag == f"{_TAG}int"
        return self.construct_yaml_int(node) if whole else self.construct_yaml_float(node)

    yaml_constructors = SafeConstructor.yaml_constructors | {
        f"{_TAG}int": construct_number,
        f"{_TAG}float": construct_number,
        f"{_TAG}timestamp": SafeConstructor.construct_yaml_str,
        f"{_TAG}value": SafeConstructor.construct_yaml_str,
    }
