#!/bin/sh
# In slurm.conf:  Epilog=/etc/slurm/clvitals-epilog.sh
#
# Prints what the job used of this node's cards, and logs it, since Slurm drops an epilog's output.
# It needs the daemon, with sensors.processes on. An epilog that fails drains the node, so this one
# never does.
PATH=/usr/local/bin:/usr/bin:/bin # an epilog gets none
hpc_job_dir= # the same as sensors.hpc_job_dir, if that is set

[ -n "$SLURM_JOB_ID" ] || exit 0
if [ -n "$hpc_job_dir" ]; then
    for index in $(echo "$SLURM_JOB_GPUS" | tr , ' '); do
        flock "$hpc_job_dir" sed -i "/^$SLURM_JOB_ID\$/d" "$hpc_job_dir/$index"
    done
fi

if usage=$(clvitals usage --job "$SLURM_JOB_ID" --wait 3s 2>&1); then
    priority=info
else
    priority=err
fi
printf '%s\n' "$usage"
logger -t clvitals -p "daemon.$priority" -- "job $SLURM_JOB_ID: $usage"
exit 0
