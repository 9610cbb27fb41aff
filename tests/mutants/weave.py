"""Writes all of cargo-mutants' mutants into one copy of the source, each as another body of its function."""

import json
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Mutant:
    number: int
    name: str
    file: str
    function: int
    """The number of its function's first mutant."""
    around: tuple[int, int]
    """Where its function is in the file."""
    place: tuple[int, int]
    replacement: str


def listed(root: Path) -> tuple[list[Mutant], int]:
    """The mutants in functions, and how many others there are, since what is `const` cannot be switched."""
    command = ["cargo", "mutants", "--workspace", "--list", "--json"]
    found = json.loads(subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE).stdout)
    texts = {file: (root / file).read_text() for file in {it["file"] for it in found}}
    mutants: list[Mutant] = []
    functions: dict[tuple[str, tuple[int, int]], int] = {}
    for it in filter(lambda it: it["function"], found):
        text, number = texts[it["file"]], len(mutants)
        around = offsets(text, it["function"]["span"])
        if "const fn" in text[slice(*around)]:
            continue
        function = functions.setdefault((it["file"], around), number)
        place = offsets(text, it["span"])
        mutants.append(Mutant(number, it["name"], it["file"], function, around, place, it["replacement"]))
    return mutants, len(found) - len(mutants)


def offsets(text: str, span: dict[str, Any]) -> tuple[int, int]:
    lines = [0, *accumulate(map(len, text.splitlines(keepends=True)))]
    start, end = (lines[span[side]["line"] - 1] + span[side]["column"] - 1 for side in ("start", "end"))
    return start, end


def woven(text: str, mutants: list[Mutant]) -> str:
    """One file with its mutants. Each one's body is between comments with its number."""
    functions = defaultdict(list)
    for mutant in mutants:
        functions[mutant.around].append(mutant)
    for (start, end), own in sorted(functions.items(), reverse=True):
        # rustfmt ends a signature's last line with the brace.
        brace = text.index("{\n", text.index("fn ", start))
        arm = "{} => {},\n"
        if "-> impl Iterator" in text[start:brace]:
            arm = "{} => alloc::boxed::Box::new({}) as alloc::boxed::Box<dyn Iterator<Item = _>>,\n"
        arms = "".join(
            f"// <{it.number}\n"
            + arm.format(f"Some({it.number})", f"{text[brace : it.place[0]]}{it.replacement} {text[it.place[1] : end]}")
            + f"// {it.number}>\n"
            for it in own
        )
        body = f"""{{ #![allow(warnings, arithmetic_overflow, unconditional_panic)]
            extern crate alloc;
            static CALLS: core::sync::atomic::AtomicU64 = core::sync::atomic::AtomicU64::new(0);
            match adp_embedded::switch::chosen({own[0].function}, &CALLS) {{
            {arms}{arm.format("_", text[brace:end])}}}}}"""
        text = text[:brace] + body + text[end:]
    # Inlined, the bodies of a function and of those that it calls would multiply.
    return text.replace("inline(always)", "inline")


def write(path: Path, text: str) -> None:
    """Leaves a file that is the same alone, or cargo would compile it again."""
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def rejected(tree: Path) -> set[int]:
    """The mutants in which the compiler finds an error."""
    command = ["cargo", "check", "-p", "adp-program", "--message-format=json", "--keep-going"]
    checked = subprocess.run(command, cwd=tree, check=False, capture_output=True, text=True)
    messages = (json.loads(line).get("message", {}) for line in checked.stdout.splitlines())
    errors, numbers = [it for it in messages if it.get("level") == "error"], set()
    for span in (span for error in errors for span in error["spans"] if span["is_primary"]):
        while span["expansion"]:
            span = span["expansion"]["span"]
        before = (tree / span["file_name"]).read_bytes()[: span["byte_start"]].decode()
        numbers |= {int(mark[1:]) for mark in re.findall(r"// (<\d+|\d+>)\n", before)[-1:] if mark[0] == "<"}
    if checked.returncode != 0 and not numbers:
        raise SystemExit("".join(error["rendered"] for error in errors) + checked.stderr)
    return numbers


def weave(root: Path, tree: Path, mutants: list[Mutant]) -> list[Mutant]:
    """Makes `tree` a copy of `root` with those of the mutants that compile, and gives them."""
    library, files = "runtime-embedded/src/lib.rs", {mutant.file for mutant in mutants}
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    names = set(subprocess.check_output(command, cwd=root, text=True).splitlines()) - files - {library}
    copy = ["rsync", "--checksum", "--links", "--perms", "--files-from=-", str(root), str(tree)]
    subprocess.run(copy, input="\n".join(names), text=True, check=True)
    switch = '#[path = "../../tests/mutants/switch.rs"]\npub mod switch;\nextern crate self as adp_embedded;\n'
    write(tree / library, (root / library).read_text() + switch)
    while True:
        for file in files:
            (tree / file).parent.mkdir(parents=True, exist_ok=True)
            write(tree / file, woven((root / file).read_text(), [it for it in mutants if it.file == file]))
        if not (numbers := rejected(tree)):
            return mutants
        mutants = [it for it in mutants if it.number not in numbers]
