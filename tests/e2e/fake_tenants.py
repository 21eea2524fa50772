"""The files that a kubelet and Slurm leave on a node."""
import hashlib
import json
import os
import uuid

from fake_sensors import SensorTest, write_tree

V1_CONTROLLERS = ["pids", "cpu,cpuacct", "blkio", "memory", "net_cls,net_prio", "devices", "cpuset",
                  "hugetlb", "freezer", "perf_event", "name=systemd"]


def cgroup_v2(path):
    return f"0::{path}"


def cgroup_v1(path):
    lines = [f"{number + 1}:{name}:{path}" for number, name in enumerate(V1_CONTROLLERS)]
    return "\n".join(["12:rdma:/", *reversed(lines), "0::/system.slice/containerd.service"])


def gpu_id(bus):
    return f"GPU-1234abcd-1234-abcd-1234-abcdef1234{bus:02x}"


class Pod:
    def __init__(self, name, namespace="team", containers=("main",), uid=None):
        self.name, self.namespace, self.containers = name, namespace, containers
        self.uid = uid or str(uuid.uuid5(uuid.NAMESPACE_DNS, name))
        self.slice = f"kubepods-burstable-pod{self.uid.replace('-', '_')}.slice"
        self.systemd = f"/kubepods.slice/kubepods-burstable.slice/{self.slice}"
        self.cgroupfs = f"/kubepods/besteffort/pod{self.uid}"

    def id(self, container="main"):
        return hashlib.sha256(f"{self.name}/{container}".encode()).hexdigest()

    def cgroup(self, container="main"):
        return cgroup_v2(f"{self.systemd}/cri-containerd-{self.id(container)}.scope")


class TenantTest(SensorTest):
    def setUp(self):
        super().setUp()
        self.checkpoint = self.dir / "checkpoint"
        self.cgroups = self.dir / "sys/fs/cgroup"
        self.job_dir = self.dir / "jobs"
        for name in ("jobs", "log/pods", "log/containers"):
            (self.dir / name).mkdir(parents=True)

    def command(self, name, *arguments):
        return super().command(name, f"--set=sensors.pod_logs_root={self.dir}/log/pods/",
                               f"--set=sensors.kubelet_checkpoint={self.checkpoint}", *arguments)

    def watch_tenants(self, *settings):
        return self.watch("sensors.processes=on", f"sensors.hpc_job_dir={self.job_dir}", *settings)

    def add_logs(self, pod, links=True):
        """Its containers start in their order."""
        for order, container in enumerate(pod.containers):
            directory = self.dir / f"log/pods/{pod.namespace}_{pod.name}_{pod.uid}" / container
            directory.mkdir(parents=True)
            os.utime(directory, (order + 1, order + 1))
            if links:
                name = f"{pod.name}_{pod.namespace}_{container}-{pod.id(container)}"
                (self.dir / f"log/containers/{name[:251]}.log").symlink_to(directory / "0.log")

    def start_pod(self, pod):
        self.add_logs(pod)
        (self.cgroups / pod.systemd[1:]).mkdir(parents=True)

    def end_pod(self, pod):
        (self.cgroups / pod.systemd[1:]).rmdir()

    def allot(self, *pairs):
        """Each is a pod, and the id of a device that its containers are given."""
        entries = [{"PodUID": pod.uid, "ContainerName": container, "ResourceName": "nvidia.com/gpu",
                    "DeviceIDs": {"-1": [device]}, "AllocResp": "CgA="}
                   for pod, device in pairs for container in pod.containers]
        write_tree(self.dir, {"checkpoint": json.dumps(
            {"Data": {"PodDeviceEntries": entries or None, "RegisteredDevices": {}},
             "Checksum": 1})})

    def add_job_process(self, pid, job, uid=0):
        self.add_process(pid, uid=uid, cgroup=cgroup_v2(
            f"/system.slice/slurmstepd.scope/job_{job}/step_0/user/task_0"))

    def tenants(self, daemon, *names, position=0):
        """Waits until a card has just these tenants, and returns them by name."""
        entry = self.reading(daemon, lambda entry: sorted(
            tenant["tenant"] for tenant in entry["tenants"] or ()) == sorted(names), position)
        return {tenant["tenant"]: tenant for tenant in entry["tenants"] or ()}
