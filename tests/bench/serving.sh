#!/bin/bash
# Requests a second, p99 latency and resident memory of clvitals beside node_exporter, on loopback.
# Needs wrk and prometheus-node-exporter. Usage: tests/bench/serving.sh [SECONDS]
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-5}
ours=http://127.0.0.1:18080
peer=http://127.0.0.1:19100

state=$(mktemp -d)
build/clvitals serve --state-dir "$state" --listen "${ours#http://}" 2>/dev/null &
our_pid=$!
prometheus-node-exporter --web.listen-address="${peer#http://}" --collector.disable-defaults \
    --collector.loadavg --web.disable-exporter-metrics 2>/dev/null &
peer_pid=$!
trap 'kill $our_pid $peer_pid; wait; rm -r "$state"' EXIT
for url in $ours/devices $peer/metrics; do
    curl -fs --retry 20 --retry-connrefused --retry-delay 1 -o /dev/null "$url"
done
curl -fsS -o /dev/null -X POST "$ours/bench?wait=120" # so that the page has its figures

load() { # label, URL, pid
    local report rate header="Accept-Encoding: ${coding:-identity}"
    report=$(wrk -t1 -c32 -d"${seconds}s" --latency -H "$header" "$2")
    if grep -E 'Non-2xx|Socket errors' <<<"$report"; then exit 1; fi
    rate=$(awk '/Requests\/sec/ {print int($2)}' <<<"$report")
    peer_rate=${peer_rate:-$rate}
    printf '%-32s %6d B %8d /s %5sx  p99 %-9s RSS %6d kB\n' "$1" \
        "$(curl -s -H "$header" "$2" | wc -c)" "$rate" \
        "$(awk "BEGIN {printf \"%.1f\", $rate / $peer_rate}")" \
        "$(awk '$1 == "99%" {print $2}' <<<"$report")" "$(awk '/VmRSS/ {print $2}' "/proc/$3/status")"
}

load 'node_exporter /metrics' $peer/metrics $peer_pid
load 'clvitals /devices' $ours/devices $our_pid
load 'clvitals /metrics' $ours/metrics $our_pid
coding=gzip load 'node_exporter /metrics, gzip' $peer/metrics $peer_pid
coding=gzip load 'clvitals /metrics, gzip' $ours/metrics $our_pid
curl -fsS -o /dev/null $ours/bench \
    -d "{\"workload\": \"fp32\", \"device\": \"cpu\", \"params\": {\"seconds\": $((2 * seconds + 5))}}"
sleep 1
load 'clvitals /devices, CPU job' $ours/devices $our_pid
load 'clvitals /metrics, CPU job' $ours/metrics $our_pid
curl -fsS "$ours/jobs?state=running" | grep -q '"running"'
