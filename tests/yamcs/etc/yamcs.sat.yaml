services:
  - class: org.yamcs.archive.EventRecorder
  - class: org.yamcs.ProcessorCreatorService
    args: { name: realtime, type: realtime }
dataLinks:
  - name: downlink
    class: org.yamcs.tctm.TcpTmDataLink
    stream: tm_realtime
    host: 127.0.0.1
    port: @PACKETS@
    packetInputStreamClassName: org.yamcs.tctm.FixedPacketInputStream
    packetInputStreamArgs: { packetSize: 23 }
    packetPreprocessorClassName: org.yamcs.tctm.GenericPacketPreprocessor
    packetPreprocessorArgs: { timestampOffset: 0, seqCountOffset: 8 }
mdb:
  - { type: xtce, args: { file: etc/sat.xml } }
streamConfig:
  tm:
    - { name: tm_realtime, processor: realtime }
  event: [events_realtime]
