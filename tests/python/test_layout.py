"""The house stands as docs/architecture.md draws it."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

from command import ROOT

SOURCES = [
    path
    for folder in ["base", "network", "harness", "scenarios", "runs", "audits", "plots", "src"]
    for path in (ROOT / folder).rglob("*.rs")
    if "src" in path.relative_to(ROOT).parts and path.name != "tests.rs"
]


def code(path):
    return re.sub(r"//.*|#\[cfg\(test\)\][\s\S]*", "", path.read_text())


def imports(path):
    """The files of its own crate that a file names."""
    root = next(up for up in path.parents if (up / "lib.rs").exists() or (up / "main.rs").exists())
    top = root / "main.rs" if (root / "main.rs").exists() else root / "lib.rs"
    own = [] if path == top else list(path.relative_to(root).with_suffix("").parts)
    text = code(path)
    text += "".join(f" self::{name};" for name in re.findall(r"\bmod (\w+);", text))
    for start, middle, names in re.findall(
        r"(?<!\$)\b(crate|super|self)::((?:\w+::)*)(\{[^}]*\}|\w+)", text
    ):
        base = {"crate": [], "super": own[:-1], "self": own}[start] + re.findall(r"\w+", middle)
        for name in re.findall(r"\w+", names):
            parts = [*base, name]
            while parts and not root.joinpath(*parts).with_suffix(".rs").exists():
                parts.pop()
            found = root.joinpath(*parts).with_suffix(".rs") if parts else top
            # Macros are exported from the top, wherever they are written.
            if found != path and name not in ("bail", "ensure"):
                yield found


def test_no_file_imports_itself_by_way_of_others():
    graph = {path: set(imports(path)) for path in SOURCES}
    assert ROOT / "harness/src/plan.rs" in graph[ROOT / "harness/src/organism.rs"]
    TopologicalSorter(graph).prepare()


def naming(pattern):
    found = [path for path in SOURCES if re.search(pattern, code(path), re.IGNORECASE)]
    return {path.relative_to(ROOT) for path in found}


def test_the_command_uses_only_the_library_and_only_it_prints_or_exits():
    command = Path("src/command")
    assert not [path for path in naming(r"\borganism_\w+::") if command in path.parents]
    loud = naming(r"println!|io::std(out|err)\(|\bexit\(")
    assert loud and all(command in path.parents for path in loud)


def test_the_cart_pole_is_named_only_by_itself_the_list_of_worlds_and_format_1():
    world = Path("harness/src/world")
    assert naming("cart.?pole") == {
        world / "cartpole.rs",
        world / "cartpole/grader.rs",
        world.with_suffix(".rs"),
        Path("runs/src/format1.rs"),
    }
