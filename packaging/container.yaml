# The container's own configuration. Mount yours over /etc/weir/weir.yaml.
state_dir: /var/lib/weir
pipelines:
  logs:
    format: syslog
    mode: shadow
    inputs:
      - from: udp://0.0.0.0:5514
      - from: tcp://0.0.0.0:5514
    outputs:
      - to: "-"
