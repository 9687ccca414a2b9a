#!/bin/bash
# Starts the proxy of the `cluster` profile, after telling it what differs between Docker's and podman's networks.
set -euo pipefail

name_server=$(awk '$1 == "nameserver" && $2 !~ /:/ { print $2; exit }' /etc/resolv.conf)
# A connection from the host, such as a TLS proxy's, comes from the gateway. The kernel lists that in hex, backwards.
hex=$(awk '$2 == "00000000" { print $3; exit }' /proc/net/route)
gateway=$(printf '%d.%d.%d.%d' "0x${hex:6:2}" "0x${hex:4:2}" "0x${hex:2:2}" "0x${hex:0:2}")

cat >/etc/nginx/conf.d/00-network.conf <<CONF
resolver $name_server valid=5s ipv6=off;
set_real_ip_from ${TRUSTED_PROXY:-$gateway};
CONF
exec nginx -g 'daemon off;'
