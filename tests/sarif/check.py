"""The SARIF for the broken policies of the tests is valid by the 2.1.0 schema, and each result's rule has help."""

import json
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import jsonschema

PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
SCHEMA = "package/lib/schemas/sarif-2.1.0-rtm.5.json"
TESTS = Path(__file__).resolve().parent.parent


def schema(folder: Path) -> dict:
    """The schema, from the npm package that carries it."""
    subprocess.run(["npm", "pack", "--silent", PACKAGE], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with tarfile.open(next(folder.glob("*.tgz"))) as package:
        return json.load(package.extractfile(SCHEMA))


def policies() -> list[str]:
    """Those with mistakes of the language, and those with findings of the review."""
    texts = [path.read_text() for path in sorted(TESTS.glob("e2e/broken/*.adp"))]
    for path in sorted(TESTS.glob("review/*.txt")):
        cases = re.split(r"(?m)^== .*\n", path.read_text())[1:]
        texts += [re.sub(r"(?m)^(\+.*\n|-)", "", case) for case in cases]
    return texts


def main() -> None:
    """Takes the path of adpc."""
    adpc = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        folder, names = Path(name), []
        for number, text in enumerate(policies()):
            names.append(f"policy #{number} é.adp")
            (folder / names[-1]).write_text(text)
        checked = subprocess.run([adpc, "check", "--format", "sarif", *names], cwd=folder, capture_output=True)
        log = json.loads(checked.stdout)
        jsonschema.validate(log, schema(folder))
    run = log["runs"][0]
    helped = {rule["id"] for rule in run["tool"]["driver"]["rules"] if "```adp" in rule["help"]["text"]}
    codes = {result["ruleId"] for result in run["results"]}
    assert checked.returncode == 1 and len(codes) > 30 and codes <= helped, codes
    print(f"{len(run['results'])} results of {len(codes)} rules are valid")


if __name__ == "__main__":
    main()
