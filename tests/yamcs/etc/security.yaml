enabled: true
authModules:
  - class: org.yamcs.security.YamlAuthModule
