"""A reader for YAML. It works from events, so that an alias is one node however much it stands for."""

from collections.abc import Iterator

import yaml

from pytest_investigate.repository.data.nodes import Node

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STRING = "tag:yaml.org,2002:str"
_RESOLVER = yaml.resolver.Resolver()


def read_yaml(text: str) -> Node:
    """Several documents are read as a list. Raises ValueError for what is not YAML."""
    events = yaml.parse(text, _LOADER)
    try:
        documents = [_node(next(events), events, {}) for each in events if isinstance(each, yaml.DocumentStartEvent)]
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None
    documents = [each for each in documents if each.scalar != ""]
    return documents[0] if len(documents) == 1 else Node(0, 0, is_list=True, children=documents)


def _node(event: yaml.Event, events: Iterator[yaml.Event], anchors: dict[str, str]) -> Node:
    assert isinstance(event, yaml.NodeEvent)
    assert event.start_mark
    node = Node(event.start_mark.line + 1, _last_line(event), position=event.start_mark.index)
    if isinstance(event, yaml.AliasEvent):
        node.scalar = "*" + anchors.get(event.anchor or "", "")
        return node
    if isinstance(event, yaml.ScalarEvent):
        tag = event.tag or _RESOLVER.resolve(yaml.ScalarNode, event.value, event.implicit)  # type: ignore[no-untyped-call]
        node.scalar = '"' + event.value if tag == _STRING else (event.tag or "") + event.value
    else:
        assert isinstance(event, yaml.CollectionStartEvent)
        _fill(node, event, events, anchors)
    if event.anchor:
        anchors[event.anchor] = node.content
    return node


def _fill(node: Node, event: yaml.CollectionStartEvent, events: Iterator[yaml.Event], anchors: dict[str, str]) -> None:
    node.is_list, node.tag = isinstance(event, yaml.SequenceStartEvent), event.tag or ""
    while not isinstance(following := next(events), yaml.CollectionEndEvent):
        child = _node(following, events, anchors)
        if not node.is_list:
            key, child = child, _node(next(events), events, anchors)
            child.key = key.content if key.scalar is None else key.scalar.removeprefix('"')
            child.start, child.position = key.start, key.position
        node.children.append(child)
        node.end = child.end
    if event.flow_style:
        node.end = _last_line(following)


def _last_line(event: yaml.Event) -> int:
    assert event.start_mark
    assert event.end_mark
    return int(max(event.start_mark.line + 1, event.end_mark.line + bool(event.end_mark.column)))
