#!/bin/sh
# In slurm.conf:  HealthCheckProgram=/etc/slurm/clvitals-health-check.sh
#                 HealthCheckInterval=600
#                 HealthCheckNodeState=IDLE,CYCLE
#
# Slurm ignores this program's exit status, so it drains the node itself. Resuming it is left to
# whoever has seen to the card. Slurm ends it after 60 s.
PATH=/usr/local/bin:/usr/bin:/bin
faults=/var/lib/clvitals/history.faults

output=$(clvitals check 2>&1)
status=$?
verdict=$(printf '%s\n' "$output" | grep -E '^(healthy|degraded|faulty): ')
if [ -z "$verdict" ]; then
    logger -s -t clvitals -p daemon.err -- "THE GPUS WERE NOT CHECKED (exit $status): $output"
    # This file's first line needs neither the program nor its settings.
    verdict=$(head -n 1 "$faults" 2>/dev/null)
fi
[ "${verdict%%:*}" = faulty ] || exit 0
scontrol update NodeName="${SLURMD_NODENAME:-$(hostname -s)}" State=DRAIN Reason="clvitals: $verdict"
