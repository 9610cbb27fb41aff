# The suite fills in what is between at signs.
services:
  - class: org.yamcs.http.HttpServer
    args:
      bindings:
        - { address: 127.0.0.1, port: @HTTP@ }
        - { address: 127.0.0.1, port: @HTTPS@, tlsCert: server.pem, tlsKey: server.key }
dataDir: data
instances: [sat]
secretKey: only-for-this-test
