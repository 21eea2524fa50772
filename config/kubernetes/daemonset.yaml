# One daemon on each NVIDIA node. Build the image from ../container/Containerfile, push it, and put
# its name below. Then make the token, without which nothing in the cluster can start a job:
#
#   kubectl -n kube-system create secret generic clvitals --from-literal=token=$(openssl rand -hex 32)
#
# It asks for no nvidia.com/gpu, which would take a card away from real work. It shows the pods and
# processes on each card to whoever can connect; take out sensors.processes to hide them.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: clvitals
  namespace: kube-system
  labels: {app.kubernetes.io/name: clvitals}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: clvitals}
  template:
    metadata:
      labels: {app.kubernetes.io/name: clvitals}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
        kubectl.kubernetes.io/default-container: clvitals
    spec:
      runtimeClassName: nvidia
      nodeSelector: {nvidia.com/gpu.present: "true"}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 10
      # To see whose each process on a card is.
      hostPID: true
      # Only root and its group may list /var/log/pods, where the pods' names are.
      securityContext: {supplementalGroups: [0]}
      initContainers:
        - name: own-state
          image: clvitals:0.2.0
          command: [chown, "990", /var/lib/clvitals]
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL], add: [CHOWN]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/clvitals}
      containers:
        # Only root may read which cards the kubelet has allotted. This passes that on, so that the
        # daemon, which listens on the network, need not be root.
        - name: copy-checkpoint
          image: clvitals:0.2.0
          command:
            - sh
            - -c
            - |
              trap exit TERM
              cd /run/kubelet || exit
              source=/host/device-plugins/kubelet_internal_checkpoint
              while :; do
                cmp -s $source checkpoint || { install -m 644 $source new && mv new checkpoint; }
                sleep 2 >/dev/null 2>&1 & wait
              done
          resources:
            requests: {cpu: 1m, memory: 8Mi}
            limits: {memory: 64Mi}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: device-plugins, mountPath: /host/device-plugins, readOnly: true}
            - {name: checkpoint, mountPath: /run/kubelet}
        - name: clvitals
          image: clvitals:0.2.0
          args:
            - serve
            - --listen=0.0.0.0:8080
            - --set=http.token_file=/run/secrets/clvitals/token
            - --set=sensors.sysfs_root=/host/sys
            - --set=sensors.processes=on
            - --set=sensors.kubelet_checkpoint=/run/kubelet/checkpoint
            # Only a privileged container may open /dev/kmsg. Without it, Xids come from NVML alone.
            - --set=sensors.kernel_log=
          env:
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
          ports:
            - {name: http, containerPort: 8080}
          # Not /health: a faulty card is when this pod is needed most.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 2Gi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 990
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: state, mountPath: /var/lib/clvitals}
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: checkpoint, mountPath: /run/kubelet, readOnly: true}
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            - {name: container-logs, mountPath: /var/log/containers, readOnly: true}
            - {name: token, mountPath: /run/secrets/clvitals, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        # The host's, so that verdicts outlive the pod and a check on the host counts them.
        - {name: state, hostPath: {path: /var/lib/clvitals, type: DirectoryOrCreate}}
        # The host's, because the lock that keeps two benchmarks off one card is in it, and so are
        # the cgroups that tell which pods still run.
        - {name: sys, hostPath: {path: /sys, type: Directory}}
        - {name: device-plugins, hostPath: {path: /var/lib/kubelet/device-plugins, type: Directory}}
        - {name: checkpoint, emptyDir: {}}
        - {name: pod-logs, hostPath: {path: /var/log/pods, type: Directory}}
        - {name: container-logs, hostPath: {path: /var/log/containers, type: Directory}}
        - {name: token, secret: {secretName: clvitals}}
        - {name: tmp, emptyDir: {}}
