#!/bin/sh
# Installs the committed tree in a minimal Debian 12 root, both ways, and uses it as an unprivileged
# user; the .deb runs under that root's own systemd. It needs root, debootstrap and systemd-nspawn.
# Usage: packages.sh [MINIMAL_ROOT], where the root is one that debootstrap has made already.
set -eu
source=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
minimal=${1:-$work/minimal}
[ -d "$minimal" ] || debootstrap --variant=minbase bookworm "$minimal" >/dev/null

inside() { # root, options of systemd-nspawn, command
    root=$1
    shift
    systemd-nspawn -q --register=no --keep-unit --console=pipe -D "$work/$root" "$@"
}

# shellcheck disable=SC2016 # for the shell inside
use='for _ in $(seq 100); do curl -sf localhost:8080/healthz >/dev/null && break; sleep 0.2; done
    curl -sf localhost:8080/devices | grep -m 1 pocl-cpu-0
    curl -sf "localhost:8080/bench?wait=120" -d "{\"workload\": \"gemm\"}" | grep "\"status\": \"ok\""'

echo "== make install, from a clone that is then deleted"
cp -a "$minimal" "$work/make"
git clone -q --bare "$source" "$work/make/srv/clvitals.git"
inside make sh -ec 'apt-get update -qq; apt-get install -y -qq --no-install-recommends make git
    git clone -q file:///srv/clvitals.git /srv/checkout; cd /srv/checkout
    make deps install; make deps deb; cp build/deb/clvitals_*.deb /srv; cd /; rm -r /srv/checkout
    useradd -m someone' >"$work/log" 2>&1 || { tail -n 30 "$work/log"; exit 1; }
inside make --private-network -u someone sh -ec "clvitals serve & $use; kill \$!; clvitals check"
lintian --fail-on error "$work"/make/srv/clvitals_*.deb

echo "== the .deb, under systemd"
cp -a "$minimal" "$work/deb"
cp "$work"/make/srv/clvitals_*.deb "$work/deb/srv/clvitals.deb"
inside deb sh -ec 'apt-get update -qq; apt-get install -y -qq systemd-sysv curl /srv/clvitals.deb
    useradd -m someone' >"$work/log" 2>&1 || { tail -n 30 "$work/log"; exit 1; }
printf '%s\n' "$use" >"$work/deb/srv/use.sh"
cat >"$work/deb/srv/try.sh" <<'END'
exec >/srv/outcome 2>&1
systemd-analyze verify --man=no clvitals.service clvitals.socket
systemd-analyze security clvitals.service | tail -n 1
runuser -u someone -- sh -e /srv/use.sh
runuser -u someone -- clvitals check
clvitals check
runuser -u someone -- clvitals clear --device all && exit 1
systemctl reload clvitals
clvitals jobs
[ -z "$(find /var/lib/clvitals ! -user clvitals)" ]
echo "a frozen daemon is replaced by the watchdog"
frozen=$(systemctl show -P MainPID clvitals)
kill -STOP "$frozen"
sleep 42
[ "$(systemctl show -P MainPID clvitals)" != "$frozen" ]
sh -e /srv/use.sh
echo "through the socket unit"
systemctl stop clvitals
systemctl start clvitals.socket
sh -e /srv/use.sh
dpkg --purge clvitals
[ ! -e /var/lib/clvitals ]
[ -z "$(curl -s localhost:8080/healthz)" ]
echo passed
END
printf '[Unit]\nAfter=multi-user.target\nSuccessAction=poweroff\nFailureAction=poweroff\n[Service]\nExecStart=/bin/sh -e /srv/try.sh\nRuntimeMaxSec=400\n' \
    >"$work/deb/etc/systemd/system/try.service"
inside deb --private-network -b systemd.wants=try.service >"$work/log" 2>&1 </dev/null || tail "$work/log"
cat "$work/deb/srv/outcome"
grep -qx passed "$work/deb/srv/outcome"
