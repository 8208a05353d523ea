"""rsyslog and syslog-ng, tuned for throughput on one core."""

import sysconfig

from bench.rig import PEERS, Bench, Program

_ARCH = sysconfig.get_config_var("MULTIARCH")
_RSYSLOG_TLS = 'streamDriver.name="ossl" streamDriver.mode="1" streamDriver.authMode="anon"'


def rsyslog(bench: Bench, source: str, parse_json: bool = False, flooder: str = "",
            limit: int = 0) -> Program:
    """With TLS, it finds its certificate in the bench's directory. It has no limit for each
    source, so it is told the flooder's name."""
    forward = (f'action(type="omfwd" target="127.0.0.1" port="{bench.port_out}" protocol="tcp" '
               'template="raw" %s)')
    actions = forward % ""
    if flooder:
        limited = forward % f'ratelimit.interval="1" ratelimit.burst="{limit}"'
        actions = f'if $hostname == "{flooder}" then {{ {limited} }} else {{ {actions} }}'
    if parse_json:
        actions = f'action(type="mmjsonparse" cookie="" useRawMsg="on") {actions}'
    module, options = {"udp": ("imudp", 'batchSize="128"'), "tcp": ("imptcp", ""),
                       "tls": ("imtcp", _RSYSLOG_TLS)}[source]
    certificate = (f'defaultNetstreamDriverCertFile="{bench.directory}/cert.pem" '
                   f'defaultNetstreamDriverKeyFile="{bench.directory}/key.pem"')
    config = bench.directory / "rsyslog.conf"
    config.write_text(f"""
        global(net.enableDNS="off" workDirectory="{bench.directory}" maxMessageSize="64k"
               {certificate if source == "tls" else ""})
        module(load="{module}" {options})
        module(load="mmjsonparse")
        template(name="raw" type="string" string="%rawmsg%\\n")
        ruleset(name="relay" queue.type="FixedArray" queue.size="100000"
                queue.dequeueBatchSize="1024") {{ {actions} }}
        input(type="{module}" address="127.0.0.1" port="{bench.port_in}" ruleset="relay"
              {'rcvbufSize="16m"' if source == "udp" else ""})
    """)
    modules = PEERS / "lib" / _ARCH / "rsyslog"
    return Program([PEERS / "sbin/rsyslogd", "-n", "-iNONE", "-M", modules, "-f", config],
                   {"LD_PRELOAD": "libjemalloc.so.2"} if parse_json else {})


def syslog_ng(bench: Bench, source: str, parse_json: bool = False, limit: int = 0) -> Program:
    flags = "no-parse" if parse_json else "syslog-protocol, store-raw-message"
    config = bench.directory / "syslog-ng.conf"
    config.write_text(f"""@version: 3.38
        options {{ threaded(no); use-dns(no); dns-cache(no); keep-hostname(yes); stats-freq(0); }};
        log {{
            source {{ network(ip("127.0.0.1") port({bench.port_in}) transport("{source}")
                              flags({flags}) log-fetch-limit(1000) log-iw-size(100000)
                              {"so-rcvbuf(16777216)" if source == "udp" else ""}); }};
            {'parser { json-parser(prefix(".json.")); };' if parse_json else ""}
            {f'filter {{ rate-limit(template("$HOST") rate({limit})); }};' if limit else ""}
            destination {{ network("127.0.0.1" port({bench.port_out}) flush-lines(1000)
                                   template("{"$MSG" if parse_json else "$RAWMSG"}\\n")); }};
            flags(flow-control);
        }};
    """)
    libraries = PEERS / "lib/syslog-ng"
    return Program([PEERS / "sbin/syslog-ng", "-F", "--no-caps", "--module-path",
                    libraries / "3.38", "-f", config, "-R", bench.directory / "persist", "-p",
                    bench.directory / "pid", "-c", bench.directory / "control"],
                   {"LD_LIBRARY_PATH": str(libraries)})
