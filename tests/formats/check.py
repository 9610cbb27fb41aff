"""Files that pandas, PyArrow, Polars, NumPy and openpyxl write give the samples of the plain CSV file."""

import datetime
import decimal
import gzip
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

POLICY = """enum Mode { OFF, ON }
channel vbat: V
channel count: int
channel heater: bool
channel mode: Mode
"""
ROWS = 3000


class Reader:
    """Runs adpc in a folder."""

    def __init__(self, adpc: Path, folder: Path) -> None:
        self.adpc, self.folder = adpc, folder

    def run(self, name: str, policy: str, *options: str) -> subprocess.CompletedProcess[str]:
        (self.folder / "p.adp").write_text(policy)
        names = [line.split()[1].rstrip(":") for line in policy.splitlines() if line.startswith("channel")]
        command = [str(self.adpc), "trace", "p.adp", name, *(f"--signal={name}" for name in names), *options]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60, check=False)

    def rows(self, name: str, policy: str = POLICY, *options: str) -> list[str]:
        done = self.run(name, policy, *options)
        assert done.returncode == 0, f"{name}: {done.stderr}"
        return done.stdout.splitlines()[1:]


def frame() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "time": pd.date_range("2027-01-02 23:50", periods=ROWS, freq="250ms"),
            "Vbat (mV)": rng.uniform(3, 4200, ROWS).round(3),
            "count": pd.array(rng.integers(-(10**12), 10**12, ROWS), dtype="Int64"),
            "heater": rng.random(ROWS) < 0.5,
            "mode": rng.choice(["OFF", "ON"], ROWS),
        }
    )
    table.loc[rng.random(ROWS) < 0.1, ["Vbat (mV)", "count"]] = None
    return table


def check_tables(reader: Reader) -> None:
    table, at = frame(), reader.folder
    table.to_csv(at / "plain.csv", index=False)
    table.to_csv(at / "german.csv.gz", sep=";", decimal=",")
    unix = table.assign(time=table["time"].astype("datetime64[ms]").astype("int64"))
    unix.to_json(at / "unix.jsonl", orient="records", lines=True)
    table.to_excel(at / "sheet.xlsx", startrow=2, startcol=1)
    with pd.ExcelWriter(at / "notes.xlsx") as book:
        pd.DataFrame({"time": ["of export"]}).to_excel(book, sheet_name="Notes")
        table.to_excel(book, sheet_name="Data")
    for codec in ["snappy", "zstd", "gzip", "lz4", "brotli", "none"]:
        table.to_parquet(at / f"{codec}.parquet", compression=codec, row_group_size=700)
    zoned = table.assign(time=table["time"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    zoned.astype({"mode": "category"}).set_index("time").rename_axis(None).to_parquet(at / "index.parquet")
    pq.write_table(pa.Table.from_pandas(table), at / "spark.parquet", use_deprecated_int96_timestamps=True)
    pl.from_pandas(table).with_columns(extra=pl.lit([1, 2])).reverse().write_parquet(at / "polars.parquet")
    table.astype(object).melt("time").dropna().astype(str).to_parquet(at / "long.parquet")
    (at / "packed.parquet.gz").write_bytes(gzip.compress((at / "none.parquet").read_bytes()))

    expected = reader.rows("plain.csv")
    assert len(expected) == ROWS
    assert expected[1].startswith(f"2027-01-02T23:50:00.25Z,{decimal.Decimal(str(table.iloc[1, 1])) / 1000},")
    for path in sorted(at.iterdir()):
        assert path.name == "p.adp" or reader.rows(path.name) == expected, path.name


def check_types(reader: Reader) -> None:
    at, number, whole = reader.folder, "channel x: number\n", "channel x: int\n"
    for policy, column, expected in [
        (number, pa.array([decimal.Decimal("-1.10"), decimal.Decimal("3.30")]), ["-1.1", "3.3"]),
        (number, pa.array([0.5, float("nan")], pa.float32()), ["0.5", "NaN"]),
        (whole, pa.array([2**63 - 1, 2**63], pa.uint64()), [str(2**63 - 1), "NaN"]),
        (whole, pa.array([2**32 - 1, 0], pa.uint32()), [str(2**32 - 1), "0"]),
    ]:
        pq.write_table(pa.table({"time": [0.1, 0.2], "x": column}), at / "t.parquet")
        assert reader.rows("t.parquet", policy) == [f"0.1,{expected[0]}", f"0.2,{expected[1]}"], column.type

    values = np.array([[1, -2], [3, -4]])
    for array in [values.astype(">i2"), values.astype("<f4"), np.asfortranarray(values.astype("f8"))]:
        np.save(at / "t.npy", array)
        assert reader.rows("t.npy", 'channel x: number from "1"\n') == ["0,-2.0", "1,-4.0"], array.dtype
    np.save(at / "t.npy", np.array([("2027-01-02T10:00", 7)], dtype=[("time", "M8[m]"), ("x", "u1")]))
    assert reader.rows("t.npy", whole) == ["2027-01-02T10:00:00Z,7"]

    book = openpyxl.Workbook()
    first, second = book.active, book.create_sheet("Orbit 2")
    for sheet, share in [(first, 0.07), (second, 0.5)]:
        sheet.append(["date", "time", "x"])
        sheet.append([datetime.date(2027, 1, 2), datetime.time(10, 0, 1), share])
        sheet["C2"].number_format = "0%"
    book.save(at / "t.xlsx")
    assert "--sheet" in reader.run("t.xlsx", "channel x: %\n").stderr
    assert reader.rows("t.xlsx", "channel x: %\n", "--sheet=1") == ["2027-01-02T10:00:01Z,7.0"]
    assert reader.rows("t.xlsx", "channel x: %\n", "--sheet=orbit 2") == ["2027-01-02T10:00:01Z,50.0"]


def check_damage(reader: Reader) -> None:
    rng, table, at = random.Random(1), frame().head(20), reader.folder
    table.to_parquet(at / "s.parquet", compression=None, store_schema=False)
    table.to_excel(at / "s.xlsx")
    np.save(at / "s.npy", np.zeros(3, dtype=[("vbat", "f8"), ("count", "i8"), ("heater", "?"), ("mode", "u1")]))
    for name, tries in [("s.parquet", 400), ("s.xlsx", 60), ("s.npy", 100)]:
        whole = (at / name).read_bytes()
        for _ in range(tries):
            damaged = bytearray(whole[: rng.randrange(len(whole))] if rng.random() < 0.1 else whole)
            for _ in range(min(len(damaged), rng.randint(1, 3))):
                damaged[rng.randrange(len(damaged))] = rng.choice([0, 255, rng.randrange(256)])
            (at / "damaged").write_bytes(damaged)
            done = reader.run("damaged", POLICY)
            assert done.returncode in (0, 2) and "panicked" not in done.stderr, f"{name}: {done.stderr}"


def main() -> None:
    for check in [check_tables, check_types, check_damage]:
        with tempfile.TemporaryDirectory() as folder:
            check(Reader(Path(sys.argv[1]).resolve(), Path(folder)))
        print(f"{check.__name__}: passed")


if __name__ == "__main__":
    main()
