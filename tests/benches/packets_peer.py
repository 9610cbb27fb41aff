"""The limits workload as space packets, and ccsdspy's decoding of them.

Usage: packets_peer.py CHANNELS FOLDER. Writes packets.bin and packets.xml from the folder's columns, and prints as JSON
the seconds that ccsdspy takes to decode them and the number of events in what it decodes. Only the decoding is timed.
"""

import json
import logging
import sys
import time
from pathlib import Path

import ccsdspy  # type: ignore[import-untyped]
import numpy as np
from peers import Floats, numpy_limits, read_columns

APID = 100
HEADER = {"VERSION": 3, "TYPE": 1, "SEC_HDR_FLG": 1, "PKT_APID": 11, "SEQ_FLGS": 2, "SEQ_CTR": 14, "PKT_LEN": 16}
TIME = {"DAY": 16, "MSEC": 32}


def database(channels: int) -> str:
    def entries(names: list[str]) -> str:
        return "<EntryList>" + "".join(f'<ParameterRefEntry parameterRef="{n}"/>' for n in names) + "</EntryList>"

    integers, floats = HEADER | TIME, [f"c{c}" for c in range(channels)]
    types = "".join(
        f'<IntegerParameterType name="{name}"><IntegerDataEncoding sizeInBits="{bits}"/></IntegerParameterType>'
        for name, bits in integers.items()
    )
    typed = {name: name for name in integers} | dict.fromkeys(floats, "F32")
    parameters = "".join(f'<Parameter name="{name}" parameterTypeRef="{of}"/>' for name, of in typed.items())
    return f"""<SpaceSystem name="Bench"><TelemetryMetaData>
        <ParameterTypeSet>{types}<FloatParameterType name="F32"><FloatDataEncoding/></FloatParameterType>
        </ParameterTypeSet><ParameterSet>{parameters}</ParameterSet><ContainerSet>
        <SequenceContainer name="Header" abstract="true">{entries(list(integers))}</SequenceContainer>
        <SequenceContainer name="Data">{entries(floats)}<BaseContainer containerRef="Header"><RestrictionCriteria>
        <Comparison parameterRef="PKT_APID" value="{APID}"/></RestrictionCriteria></BaseContainer></SequenceContainer>
        </ContainerSet></TelemetryMetaData></SpaceSystem>"""


def capture(columns: Floats) -> bytes:
    channels, frames = columns.shape
    words = [(name, ">u2") for name in ("id", "sequence", "length", "day")]
    packets = np.zeros(frames, np.dtype([*words, ("msec", ">u4"), ("values", ">f4", (channels,))]))
    packets["id"], packets["length"] = 0x800 | APID, packets.itemsize - 7
    packets["sequence"] = 0xC000 | np.arange(frames) % 0x4000
    packets["day"], packets["msec"] = np.divmod(100 * np.arange(frames), 86_400_000)
    packets["values"] = columns.T
    return packets.tobytes()


def main() -> None:
    channels, folder = int(sys.argv[1]), Path(sys.argv[2])
    (folder / "packets.xml").write_text(database(channels))
    (folder / "packets.bin").write_bytes(capture(read_columns(folder, channels)))

    logging.disable()
    fields = [ccsdspy.PacketField(name, "uint", bits) for name, bits in TIME.items()]
    layout = ccsdspy.FixedLength(fields + [ccsdspy.PacketField(f"c{c}", "float", 32) for c in range(channels)])
    times = []
    for _ in range(3):
        start = time.perf_counter()
        decoded = layout.load(str(folder / "packets.bin"))
        times.append(time.perf_counter() - start)
    events = numpy_limits(np.array([decoded[f"c{c}"] for c in range(channels)], np.float64))
    print(json.dumps({"seconds": min(times), "events": events}))


if __name__ == "__main__":
    main()
