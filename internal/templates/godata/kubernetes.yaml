# Values of Kubernetes' own types that are legal wherever the type is used, whatever
# the fields beside them hold. So ExternalName, which needs a name, is no ServiceType here.
# The examples of one type can stand side by side in a list.

core.PullPolicy: [IfNotPresent, Always, Never]
core.Protocol: [TCP, UDP, SCTP]
core.ServiceType: [ClusterIP, NodePort, LoadBalancer]
core.ServiceAffinity: [None, ClientIP]
core.ServiceInternalTrafficPolicy: [Cluster, Local]
core.DNSPolicy: [ClusterFirst, Default, ClusterFirstWithHostNet]
core.URIScheme: [HTTP, HTTPS]
core.PersistentVolumeAccessMode: [ReadWriteOnce, ReadWriteMany, ReadOnlyMany]
core.PersistentVolumeMode: [Filesystem, Block]
core.PersistentVolumeReclaimPolicy: [Retain, Delete]
core.TaintEffect: [NoExecute, NoSchedule, PreferNoSchedule]
core.TerminationMessagePolicy: [File, FallbackToLogsOnError]
core.UnsatisfiableConstraintAction: [ScheduleAnyway, DoNotSchedule]
core.PodFSGroupChangePolicy: [OnRootMismatch, Always]
core.Capability: [NET_BIND_SERVICE, NET_RAW]
apps.PodManagementPolicyType: [OrderedReady, Parallel]
apps.PersistentVolumeClaimRetentionPolicyType: [Retain, Delete]
batch.ConcurrencyPolicy: [Allow, Forbid, Replace]
networking.PathType: [Prefix, Exact, ImplementationSpecific]
admissionregistration.FailurePolicyType: [Ignore, Fail]

core.ResourceList:
  - {cpu: 500m, memory: 1Gi}
  - {memory: 1Gi}
core.ResourceRequirements:
  - {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: "1", memory: 1Gi}}
  - {requests: {cpu: 100m}}
  - {limits: {cpu: "1"}}
  - {limits: {memory: 2Gi}}
  - {limits: {cpu: 50m, memory: 64Mi}}
core.VolumeResourceRequirements:
  - {requests: {storage: 1Gi}}
core.Toleration:
  - {key: dedicated, operator: Equal, value: shop, effect: NoSchedule}
  - {operator: Exists}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
core.EnvVar:
  - {name: EXAMPLE_MODE, value: fast}
  - {name: EXAMPLE_NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
  - {name: EXAMPLE_EMPTY}
core.EnvFromSource:
  - {configMapRef: {name: example-settings}}
  - {secretRef: {name: example-credentials}}
core.LocalObjectReference: [{name: example-one}, {name: example-two}]
core.SecretReference: [{name: example-credentials}]
core.SecretKeySelector: [{name: example-credentials, key: token}]
core.ConfigMapKeySelector: [{name: example-settings, key: settings}]
core.Affinity:
  - nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]
  - podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 50, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {team: shop}}}}
  - {}
core.NodeAffinity:
  - preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 50, preference: {matchExpressions: [{key: kubernetes.io/os, operator: Exists}]}}
  - {}
core.TopologySpreadConstraint:
  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {team: shop}}}
  - {maxSkew: 2, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}
core.SecurityContext:
  - {runAsNonRoot: true, runAsUser: 1000, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  - {}
core.PodSecurityContext:
  - {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000, seccompProfile: {type: RuntimeDefault}}
  - {}
core.Probe:
  - {httpGet: {path: /healthz, port: 8080}, periodSeconds: 20}
  - {exec: {command: ["true"]}}
core.Lifecycle: [{preStop: {exec: {command: [sleep, "5"]}}}]
core.Volume:
  - {name: example-scratch, emptyDir: {}}
  - {name: example-settings, configMap: {name: example-settings}}
core.EmptyDirVolumeSource: [{}, {medium: Memory, sizeLimit: 1Gi}]
core.Container:
  - {name: example-one, image: "example.com/helper:1.0"}
  - {name: example-two, image: "example.com/helper:1.0", args: [--verbose]}
core.ContainerPort:
  - {name: example-one, containerPort: 18081}
  - {name: example-two, containerPort: 18082, protocol: UDP}
core.ServicePort:
  - {name: example-one, port: 18081}
  - {name: example-two, port: 18082, protocol: UDP, targetPort: 18083}
core.HostAlias: [{ip: 192.0.2.10, hostnames: [db.example.com]}]
core.PodDNSConfig: [{options: [{name: ndots, value: "2"}]}, {}]
core.PersistentVolumeClaimSpec:
  - {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 2Gi}}}
apps.DeploymentStrategy:
  - {type: Recreate}
  - {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
apps.StatefulSetUpdateStrategy: [{type: OnDelete}, {type: RollingUpdate}]
apps.DaemonSetUpdateStrategy: [{type: OnDelete}, {type: RollingUpdate}]
networking.IngressTLS: [{hosts: [shop.example.com], secretName: example-tls}]
rbac.PolicyRule: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
meta.LabelSelector:
  - {matchLabels: {team: shop}}
  - {matchExpressions: [{key: team, operator: Exists}]}
