#!/bin/sh
# install_config.sh STARTER TARGET: installs the starter configuration, but never over another.
set -eu
[ -e "${DESTDIR:-}$2" ] || install -D -m 644 "$1" "${DESTDIR:-}$2"
