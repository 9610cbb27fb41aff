"""Scores each family of models, alone and frozen, on the SMAP and MSL channels in a folder.

python3 tests/benches/families.py target/release/adpc ../shared/data/smap_msl
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

FAMILIES = ["autoencoder", "pca", "ridge", "elm", "novelty", "knn", "kmeans", "mixture", "svm"]
COUNTS = ["hits", "misses", "false_alarms", "nominal_in_alarm_s", "nominal_s"]
POLICY = """channel value: number stale never
model m = {}(value, window: 32 samples)
model usual = range(m.score)
rule r {{ warning when m.score > usual.high + 0.25 * (usual.high - usual.low) + 1e-5 clear after 100 s }}
"""


def counts(adpc: str, policy: Path, data: Path, channel: str) -> dict[str, int]:
    """Fits a policy on one channel's training set, and scores it on the test set."""
    subprocess.run([adpc, "fit", policy, data / "train" / channel], check=True, capture_output=True)
    options: list[str | Path] = ["--labels", data / "labels.csv", "--format", "json"]
    scored = subprocess.run([adpc, "eval", policy, data / "test" / channel, *options], check=True, capture_output=True)
    found = json.loads(scored.stdout)["policy"]
    return {name: round(found[name]) for name in COUNTS}


def main(adpc: str, data: Path) -> None:
    for family in FAMILIES:
        total: Counter[str] = Counter()
        with tempfile.TemporaryDirectory() as folder:
            policy = Path(folder, "policy.adp")
            policy.write_text(POLICY.format(family))
            for path in sorted((data / "train").glob("*.csv")):
                total.update(counts(adpc, policy, data, path.name))
        f1 = 2 * total["hits"] / (2 * total["hits"] + total["misses"] + total["false_alarms"])
        print(f"{family:12} F1 {f1:.2f}, {total['nominal_in_alarm_s'] / total['nominal_s']:.0%} of nominal time")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
