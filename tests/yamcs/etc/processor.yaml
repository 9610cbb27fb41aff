realtime:
  services:
    - class: org.yamcs.StreamTmPacketProvider
  config:
    subscribeAll: true
    tmProcessor: { expirationTolerance: 1.0 }
