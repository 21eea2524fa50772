"""Whose each process is, to whom each card is allotted, and the labels that say so."""
import json
import os
import re
import shutil
import subprocess
import textwrap

from fake_opencl import one_gpu
from fake_sensors import MIB, sound_card, write_tree
from fake_tenants import Pod, TenantTest, cgroup_v1, cgroup_v2, gpu_id
from machine import ROOT, eventually
from prometheus import Prometheus

NAMELESS_UID = 4000000123
TENANT_LABELS = ("GPU_I_PROFILE", "GPU_I_ID", "container", "namespace", "pod", "hpc_job",
                 "slurm_job", "user")


def computing(*pids):
    return {"ComputeRunningProcesses_v3": [[pid, MIB] for pid in pids]}


def dcgm(daemon, name, gpu=0):
    """A card's series, as {the values of its tenant's and its instance's labels: value}."""
    found = {}
    for series, value in daemon.metrics().items():
        labels = dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', series))
        if series.startswith(f"DCGM_FI_{name}{{") and labels["gpu"] == str(gpu):
            pairs = [f"{key}={labels[key]}" for key in TENANT_LABELS if key in labels]
            found[" ".join(pairs)] = value
    return found


def mig_device(instance, profile, used_mib, compute=0, **more):
    return {"GpuInstanceId": instance, "ComputeInstanceId": compute,
            "Name": f"Fake NVIDIA GPU MIG {profile}",
            "UUID": f"MIG-00000000-0000-0000-0000-0000000000{instance}{compute}",
            "MemoryInfo_v2": [256 * MIB, 0, used_mib * MIB], **more}


class Processes(TenantTest):
    def identify(self, cgroups):
        """The entries of processes with these cgroups."""
        pids = range(100, 100 + len(cgroups))
        for pid, cgroup in zip(pids, cgroups):
            self.add_process(pid, cgroup=cgroup, uid=NAMELESS_UID)
        self.add_nvml(sound_card(1, **computing(*pids)))
        processes = self.reading(self.watch_tenants())["processes"]
        self.assertEqual([process["pid"] for process in processes], list(pids))
        return processes

    def test_pods_under_each_runtime_driver_and_cgroup_version(self):
        paths = {
            "containerd-systemd": "{systemd}/cri-containerd-{id}.scope",
            "containerd-or-docker-cgroupfs": "{cgroupfs}/{id}",
            "containerd-mixed": "/system.slice/containerd.service/{slice}:cri-containerd:{id}",
            "crio-systemd": "{systemd}/crio-{id}.scope",
            "crio-crun": "{systemd}/crio-{id}.scope/container",
            "crio-cgroupfs": "{cgroupfs}/crio-{id}",
            "docker-systemd": "{systemd}/docker-{id}.scope",
            "guaranteed": "/kubepods/pod{uid}/{id}",
            "seen-from-a-pod": "/../../{slice}/cri-containerd-{id}.scope",
            "seen-from-a-pod-cgroupfs": "/../../pod{uid}/{id}",
            "node-in-docker": "/docker/{other}/kubelet{cgroupfs}/{id}",
            "docker-in-pod": "{cgroupfs}/{id}/docker/{other}",
        }
        cases = [(Pod(f"{name}.{version.__name__[-2:]}", "ml-team", ("main", "log-shipper")),
                  path, version)
                 for name, path in paths.items() for version in (cgroup_v1, cgroup_v2)]
        cases += [(Pod("static", containers=("main", "b"), uid="0f" * 16),
                   paths["crio-systemd"], cgroup_v2),
                  (Pod("long" * 50, containers=("main", "b")), paths["crio-systemd"], cgroup_v1)]
        for pod, _, _ in cases:
            self.add_logs(pod)
        found = self.identify([version(path.format(id=pod.id(), other="e" * 64, **vars(pod)))
                               for pod, path, version in cases])
        for (pod, _, _), process in zip(cases, found):
            self.assertHas(process, kind="pod", tenant=f"{pod.namespace}/{pod.name}", pod=pod.name,
                           namespace=pod.namespace, pod_uid=pod.uid, container_name="main",
                           container=pod.id(), slurm_job=None)

    def test_a_name_that_the_logs_do_not_give_is_not_guessed(self):
        pods = [Pod("one"), Pod("two", containers=("main", "b")), Pod("no-logs")]
        for pod in pods[:2]:
            self.add_logs(pod, links=False)
        self.assertEqual(
            [(process["tenant"], process["container_name"])
             for process in self.identify([pod.cgroup() for pod in pods])],
            [("team/one", "main"), ("team/two", None), (pods[2].uid, None)])

    def test_jobs_containers_and_users(self):
        scope, box = "/system.slice/slurmstepd.scope", "ab" * 32
        write_tree(self.cgroups, {f"{scope[1:]}/sEKNKTV3WPV500/step_batch/slurm/cgroup.procs": 9})
        write_tree(self.dir, {"proc/9/cmdline": "slurmstepd: [80.batch]\0\0"})
        cases = {
            cgroup_v1("/slurm/uid_1000/job_77/step_0/task_0"): ("slurm_job", "77"),
            cgroup_v1("/slurm_n1/uid_1000/job_78/step_batch"): ("slurm_job", "78"),
            cgroup_v2(f"{scope}/job_79/step_extern/user/task_special"): ("slurm_job", "79"),
            cgroup_v2(f"{scope}/sEKNKTV3WPV500/step_0/user/task_0"): ("slurm_job", "80"),
            cgroup_v2(f"{scope}/sEKNKTV3WPV600/step_0/user"): ("slurm_job", "sEKNKTV3WPV600"),
            cgroup_v2(f"{scope}/system"): ("user", str(NAMELESS_UID)),
            cgroup_v2(f"/system.slice/docker-{box}.scope"): ("container", box[:12]),
            cgroup_v1(f"/docker/{box}"): ("container", box[:12]),
            cgroup_v2(f"/machine.slice/libpod-{box}.scope/container"): ("container", box[:12]),
            cgroup_v2("/user.slice/job_5/podcast.scope"): ("user", str(NAMELESS_UID)),
        }
        found = self.identify(cases)
        self.assertEqual([(entry["kind"], entry["tenant"]) for entry in found], [*cases.values()])
        self.assertEqual({(entry["uid"], entry["pod_uid"]) for entry in found},
                         {(NAMELESS_UID, None)})

    def test_a_process_that_is_exiting_stays_its_tenants(self):
        self.add_job_process(40, 77)
        fake = self.add_nvml(sound_card(1, **computing(40)))
        daemon = self.watch_tenants()
        self.assertHas(self.tenants(daemon, "77")["77"], user="root", uid=0)
        shutil.rmtree(self.dir / "proc/40")
        fake.set(cards=[sound_card(1, **computing(40, 41))])
        self.tenants(daemon, "77", "unknown")


class Labels(TenantTest):
    def test_two_pods_on_one_card_and_one_that_never_opens_its_own(self):
        first, second = Pod("train-0"), Pod("serve", "web")
        idle = Pod("notebook", containers=("init", "main"))
        for pod in (first, second, idle):
            self.start_pod(pod)
        self.allot((first, gpu_id(1) + "::0"), (second, gpu_id(1) + "::3"), (idle, gpu_id(2)))
        for pid, pod in [(40, first), (41, first), (42, second)]:
            self.add_process(pid, cgroup=pod.cgroup())
        shared = sound_card(1, **computing(40, 41, 42), UtilizationRates=[90, 0],
                            ProcessUtilization=[[40, 40], [41, 20], [42, 20]])
        fake = self.add_nvml(shared, sound_card(2), sound_card(3))
        daemon = self.watch_tenants("metrics.dcgm_names=on")
        tenants = self.tenants(daemon, "team/train-0", "web/serve")
        self.assertHas(tenants["team/train-0"], allotted=True, processes=2, memory_bytes=2 * MIB,
                       utilization_ratio=0.6, share_ratio=0.75)
        self.assertHas(self.tenants(daemon, "team/notebook", position=1)["team/notebook"],
                       container_name="main", processes=0, utilization_ratio=0, share_ratio=1)
        self.assertEqual([dcgm(daemon, "DEV_GPU_UTIL", gpu) for gpu in range(3)], [
            {"container=main namespace=team pod=train-0": 90,
             "container=main namespace=web pod=serve": 90},
            {"container=main namespace=team pod=notebook": 0}, {"": 0}])
        self.assertIn(f'clvitals_process_memory_bytes{{device="pci-0000-01-00-0",pid="42",'
                      f'name="app",container_id="{second.id()}",pod="serve",namespace="web",'
                      'container="main",user="root"}', daemon.metrics())

        fake.set(cards=[shared, sound_card(2, lost=True), sound_card(3)], xids=[[1, 79]])
        self.reading(daemon, lambda entry: entry["failure"] and entry["xid_last_code"], 1)
        self.assertEqual(dcgm(daemon, "DEV_XID_ERRORS", 1),
                         {"container=main namespace=team pod=notebook": 79})
        self.end_pod(idle)
        self.tenants(daemon, position=1)

    def test_job_files_as_people_write_them(self):
        self.add_process(40)
        self.add_job_process(41, 12)
        self.add_nvml(sound_card(1, **computing(40)), sound_card(2, **computing(41)), sound_card(3))
        write_tree(self.job_dir, {"0": "\ufeff 11.pbs \r\n\r\n", "1": "12\n13\n12", "1.bak": "9"})
        os.mkfifo(self.job_dir / "2")
        daemon = self.watch_tenants("metrics.dcgm_names=on")
        self.reading(daemon)
        self.assertEqual([set(dcgm(daemon, "DEV_GPU_TEMP", gpu)) for gpu in range(3)], [
            {"hpc_job=11.pbs slurm_job=11.pbs user=root"},
            {"hpc_job=12 slurm_job=12 user=root", "hpc_job=13 slurm_job=13"}, {""}])
        self.assertNotIn("tenants_unreadable", daemon.problems())
        shutil.rmtree(self.job_dir)
        self.tenants(daemon, "root")
        self.assertIn(str(self.job_dir),
                      eventually(lambda: daemon.problems().get("tenants_unreadable"))["message"])

    def test_mig_instances_have_series_and_tenants_of_their_own(self):
        pod = Pod("small")
        self.start_pod(pod)
        parts = [mig_device(1, "1c.3g.40gb", 100, gpm={1: 50}),
                 mig_device(7, "1g.10gb", 9, gpm={1: 50}),
                 mig_device(1, "2c.3g.40gb", 100, compute=1), mig_device(8, "1g.10gb+me", 5)]
        self.allot((pod, parts[1]["UUID"]))
        write_tree(self.job_dir, {"0.1": "77"})
        self.add_job_process(40, 77)
        self.add_nvml(sound_card(1, MigMode=1, mig=parts, errors={"UtilizationRates": 3},
                                 ComputeRunningProcesses_v3=[[40, MIB, 1]]))
        daemon = self.watch_tenants("metrics.dcgm_names=on")
        entry = self.reading(daemon, lambda entry: entry["divided_by"] == "utilization")
        self.assertEqual({tenant["tenant"]: (tenant["mig_instance"], tenant["share_ratio"])
                          for tenant in entry["tenants"]},
                         {"77": (1, 0.75), "team/small": (7, 0.25)})
        labels = ["GPU_I_PROFILE=3g.40gb GPU_I_ID=1 hpc_job=77 slurm_job=77 user=root",
                  "GPU_I_PROFILE=1g.10gb GPU_I_ID=7 container=main namespace=team pod=small",
                  "GPU_I_PROFILE=1g.10gb+me GPU_I_ID=8"]
        for name, values in [("DEV_FB_USED", [100, 9, 5]), ("DEV_POWER_USAGE", [71.5] * 3),
                             ("PROF_GR_ENGINE_ACTIVE", [0.5, 0.5]), ("DEV_GPU_UTIL", [])]:
            self.assertEqual(dcgm(daemon, name), dict(zip(labels, values)))

    def test_names_stay_text_and_show_only_when_asked_for(self):
        pod = Pod('a"b\\c\x1b[2J<i>\n} 1', "n%s")
        twins = [Pod("twin", uid=digit * 32) for digit in "12"]
        for each in (pod, *twins):
            self.add_logs(each, links=False)
        self.allot(*((each, gpu_id(1)) for each in (pod, *twins)))
        (self.job_dir / "0").write_bytes(b'7"\xff\x07{x}\n')
        self.add_nvml(sound_card(1))
        daemon = self.watch_tenants()
        self.tenants(daemon, 'n%s/a"b\\c [2J<i> } 1', '7"\ufffd {x}', "team/twin", "team/twin")
        self.assertPromtoolClean(daemon)
        daemon.stop()
        daemon = self.watch_tenants("metrics.dcgm_names=on")
        self.reading(daemon)
        self.assertEqual(len(dcgm(daemon, "DEV_FB_USED")), 3)
        daemon.stop()
        private = self.watch("metrics.dcgm_names=on", f"sensors.hpc_job_dir={self.job_dir}")
        for route in ("/sensors", "/metrics", "/usage"):
            self.assertNotRegex(private.request("GET", route).text, r"twin|\{x\}")
        self.assertIn("sensors.processes", private.problems()["tenants_unreadable"]["message"])


class Allotments(TenantTest):
    def test_each_device_plugins_ids_and_each_layout_of_cgroups(self):
        self.add_nvml(sound_card(1), sound_card(2))
        self.add_process(1)
        self.add_pci("0000:03:00.0", "0x1002", "amdgpu", {"gpu_busy_percent": 0})
        self.add_pci("0000:04:00.0", "0x8086", "i915", {"drm/card1/gt_act_freq_mhz": 900})
        ids = {"google": "nvidia8/vgpu1", "amd": "0000:03:00.0", "intel": "card1-0",
               "other-minor": "nvidia77", "other-card": "card11-0", "nic": "0000:09:00.1",
               "ended": gpu_id(1)}
        pods = [Pod(name) for name in ids]
        for pod in pods:
            self.add_logs(pod)
        self.allot(*zip(pods, ids.values()))
        daemon = self.watch_tenants()

        def tenants():
            return {entry["device"][9:11]: [tenant["pod"] for tenant in entry["tenants"]]
                    for entry in daemon.get("/sensors")["sensors"] if entry["tenants"]}
        running = {"02": ["google"], "03": ["amd"], "04": ["intel"]}
        for layout in ("{systemd}", "memory{cgroupfs}", "kubepods/pod{uid}",
                       "kubelet.slice/kubelet-kubepods.slice/kubelet-{slice}"):
            eventually(lambda: tenants() == {"01": ["ended"], **running})  # by their logs
            for pod in pods[:-1]:
                (self.cgroups / layout.format(**vars(pod)).lstrip("/")).mkdir(parents=True)
            eventually(lambda: tenants() == running)
            shutil.rmtree(self.cgroups)

    def test_the_guard_leaves_a_pods_card_alone_until_the_pod_ends(self):
        pod = Pod("private-name")
        self.start_pod(pod)
        self.add_driver(one_gpu())
        self.add_nvml(sound_card(1))
        daemon = self.serve("sensors.interval=1h")
        self.assertStatus(daemon.bench("pi", n=1000), "ok")
        self.allot((pod, gpu_id(1)))
        result = daemon.bench("pi", n=1000)
        self.assertStatus(result, "device_busy")
        self.assertIn("allotted to a pod", result["message"])
        self.assertNotIn(pod.name, json.dumps(result))
        self.assertEqual(self.clvitals("bench", "pi", "n=1000", "--force").returncode, 0)
        self.end_pod(pod)
        self.assertStatus(daemon.bench("pi", n=1000), "ok")

    def test_a_scheduled_check_makes_way_for_a_pod(self):
        pod = Pod("late")
        self.start_pod(pod)
        self.add_driver({**one_gpu(), "hang": "clCreateContext"})
        fake = self.add_nvml(sound_card(1))
        daemon = self.watch("bench.schedule=1s")
        eventually(lambda: daemon.children("engine"))
        fake.set(cards=[sound_card(1, **computing(40))])  # our own engine
        job, = daemon.get("/jobs")["jobs"]
        self.assertEqual(daemon.get(f"/jobs/{job['id']}?wait=0.3")["results"], [])
        self.allot((pod, gpu_id(1)))
        self.assertEqual({result["status"] for result in daemon.finish(job["id"])["results"]},
                         {"interrupted"})

    def test_a_checkpoint_that_cannot_be_read_is_no_proof_of_an_idle_card(self):
        self.add_driver(one_gpu())
        self.add_nvml(sound_card(1))
        daemon = self.watch()

        def trouble():
            return daemon.problems().get("tenants_unreadable", {}).get("message", "")
        many = [{"PodUID": "a", "DeviceIDs": [str(number) for number in range(1025)]}]
        for content, words in [
                ('{"Data": {"Pod', "JSON"), ('{"Data": {}}', "PodDeviceEntries"),
                ('{"Data": {"PodDeviceEntries": [{"DeviceIDs": {"0": [5]}}]}}', "lacks"),
                (json.dumps({"Data": {"PodDeviceEntries": many}}), "1024"),
                (" " * 5 * MIB, "4 MiB")]:
            write_tree(self.dir, {"checkpoint": content})
            eventually(lambda: words in trouble())
        result = daemon.bench("pi", n=1000, seconds=60)
        self.assertStatus(result, "device_busy")
        self.assertIn("checkpoint", result["message"])
        self.assertStatus(daemon.bench("pi", n=1000), "ok")
        self.allot()
        eventually(lambda: not trouble())


class Samples(TenantTest):
    def test_the_daemonsets_copy_of_the_checkpoint_feeds_the_dashboards_panels(self):
        pods = [Pod("busy"), Pod("idle")]
        for pod in pods:
            self.start_pod(pod)
        self.allot(*zip(pods, map(gpu_id, (1, 2))))
        (self.dir / "kubelet").mkdir()
        self.checkpoint.rename(self.dir / "kubelet/kubelet_internal_checkpoint")
        manifest = (ROOT / "config/kubernetes/daemonset.yaml").read_text()
        script = textwrap.dedent(re.search(r"- \|\n((?: {14}.*\n)+)", manifest)[1])
        copier = subprocess.Popen(["sh", "-c", script.replace("/run/kubelet", str(self.dir))
                                   .replace("/host/device-plugins", f"{self.dir}/kubelet")])
        self.addCleanup(copier.wait)
        self.addCleanup(copier.terminate)
        self.assertIn("sensors.kubelet_checkpoint=/run/kubelet/checkpoint\n", manifest)
        self.add_nvml(sound_card(1, UtilizationRates=[80, 0]), sound_card(2))
        daemon = self.watch_tenants()
        self.tenants(daemon, "team/idle", position=1)
        self.assertEqual(self.checkpoint.stat().st_mode & 0o777, 0o644)

        prometheus = Prometheus(self, [daemon])
        row, = [panel for panel in json.loads((ROOT / "config/grafana/dashboard.json").read_text())
                ["panels"] if panel.get("collapsed")]
        eventually(lambda: prometheus.query("clvitals_tenant_share_ratio"))
        self.assertEqual(
            {panel["title"]: {series["metric"]["tenant"]: float(series["value"][1])
                              for series in prometheus.query(panel["targets"][0]["expr"])}
             for panel in row["panels"]},
            {"Who has each card": {"team/busy": 0.8, "team/idle": 0},
             "Cards held with no work in the last 15 minutes": {"team/idle": 1},
             "Power by tenant": {"team/busy": 71.5, "team/idle": 71.5},
             "Utilisation by tenant": {"team/busy": 0.8, "team/idle": 0},
             "Memory by tenant": {"team/busy": 0, "team/idle": 0}})
