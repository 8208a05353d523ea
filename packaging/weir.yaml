# weir's configuration. `man weir.yaml` describes it, and `weir check -c FILE` checks it.
#
# 1. Put your collector's address under `outputs`.
# 2. systemctl enable --now weir
# 3. Point your senders here, and watch: weir top, or http://127.0.0.1:9465/
# 4. When you trust the verdicts, change `mode` to enforce, and: systemctl reload weir

state_dir: /var/lib/weir    # the spool and the learned baselines
admin: 127.0.0.1:9465       # the dashboard, /metrics and /healthz

pipelines:
  logs:
    format: syslog
    # shadow forwards everything, and reports what enforce would hold back.
    mode: shadow
    inputs:
      - from: udp://0.0.0.0:514
      - from: tcp://0.0.0.0:514
    outputs:
      - to: tcp://siem.example.net:514
    # What is held back, and what waits while the collector is down, is kept up to this size.
    spool: {max_size: 10GiB}

    ## weir learns each source's normal rate, so no limit needs setting. These are hard ceilings
    ## on top of that, which `weir tune` fits to your recorded traffic.
    # quota: {rate: 500, burst: 2500}      # for each source
    # budget: {rate: 20000, burst: 50000}  # for all together
    # sources:
    #   - match: "fw-edge-*"
    #     group: fw-edge                   # a failover pair counts as one source
    #     quota: {rate: 5000}

  ## SNMP traps, in front of a fault manager.
  # traps:
  #   format: snmp
  #   mode: shadow
  #   inputs:
  #     - from: udp://0.0.0.0:162
  #   outputs:
  #     - to: udp://nms.example.net:162

  ## NetFlow, IPFIX and sFlow, in front of a flow collector.
  # flows:
  #   format: flow
  #   mode: shadow
  #   inputs:
  #     - from: udp://0.0.0.0:2055
  #   outputs:
  #     - to: udp://collector.example.net:2055
