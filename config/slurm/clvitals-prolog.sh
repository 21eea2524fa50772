#!/bin/sh
# In slurm.conf:  Prolog=/etc/slurm/clvitals-prolog.sh
#
# A prolog that fails drains the node and requeues the job, so this one fails only if the job would
# meet a fault. It tests the job's own cards. One that another job is using cannot be tested, and
# lets the job start; what is already held against it still counts.
PATH=/usr/local/bin:/usr/bin:/bin # a prolog gets none
faults=/var/lib/clvitals/history.faults
hpc_job_dir= # the same as sensors.hpc_job_dir, if that is set
# Slurm numbers the cards as gres.conf lists them, which with AutoDetect=nvml is nvidia-smi's order.
# If it lists File=/dev/nvidia[0-7] instead, set this to nvidia, so that 3 means /dev/nvidia3.
numbering=

prefixed() { echo "$SLURM_JOB_GPUS" | sed "s/[0-9][0-9]*/$1&/g"; }
cards=$(prefixed "$numbering")
case $CUDA_VISIBLE_DEVICES in
*GPU-* | *MIG-*) cards=$CUDA_VISIBLE_DEVICES ;;
esac
# These would number the cards anew.
unset CUDA_VISIBLE_DEVICES GPU_DEVICE_ORDINAL ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES \
    ZE_AFFINITY_MASK

output=$(clvitals check ${cards:+--device "$cards,machine"} 2>&1)
status=$?
verdict=$(printf '%s\n' "$output" | grep -E '^(healthy|degraded|faulty|unknown): ')
case $verdict in
healthy:*) ;;
degraded:* | faulty:* | unknown:*": device_busy in "*) logger -t clvitals -p daemon.warning -- "$output" ;;
*) logger -s -t clvitals -p daemon.err -- "THE GPUS WERE NOT CHECKED (exit $status): $output" ;;
esac

# This file's first line needs neither the program nor its settings.
stored=$(head -n 1 "$faults" 2>/dev/null | grep '^faulty: ')
case $verdict in
faulty:*) reason=$verdict keeps_job_off=yes ;;
healthy:* | degraded:*)
    # A stored fault is on another job's card, unless the numbering above is the wrong one.
    reason=$stored keeps_job_off=
    [ -z "$stored" ] || clvitals status --device "$(prefixed nvidia)" >/dev/null 2>&1 ||
        [ $? != 1 ] || keeps_job_off=yes
    ;;
*) reason=$stored keeps_job_off=$stored ;;
esac
[ -z "$reason" ] || scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN Reason="clvitals: $reason"
[ -z "$keeps_job_off" ] || exit 1

if [ -n "$hpc_job_dir" ]; then
    for index in $(echo "$SLURM_JOB_GPUS" | tr , ' '); do
        echo "$SLURM_JOB_ID" | flock "$hpc_job_dir" tee -a "$hpc_job_dir/$index" >/dev/null
    done
fi
exit 0
