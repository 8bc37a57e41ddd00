# Legal content for well-known fields.
#
#   type   the field's type in schema.txt; the first entry for a type is its default
#   names  endings of names that mean this content wherever they stand
#   keys   endings that often mean it, but not always
#   one    the smallest useful content
#   more   what to add to it; for a list or an open map, "one" again by default
#
# $name, $NAME, $short, $volume, $port, $nodeport and $ip differ from one input to the next.

# Metadata
- {type: "{}string", names: labels annotations nodeSelector matchLabels selectorLabels, keys: selectorOverride, one: "{$name: $name-value}"}
- {type: "{}bytes", one: "{$name: c2V0dGluZw==}"}
- {type: "[]string", one: "[$name]"}
- {type: "[]string", names: finalizers, one: "[example.com/$name]"}
- {type: LabelSelector, names: namespaceSelector objectSelector podSelector labelSelector, keys: selector, one: "{matchLabels: {$name: $name-value}}", more: "{matchExpressions: [{key: $name, operator: Exists}]}"}
- {type: "[]LabelSelectorRequirement", names: matchExpressions, one: "[{key: $name, operator: In, values: [$name-value]}]"}
- {names: extraManifests extraObjects extraDeploy extraResources extraTemplates, keys: manifests objects, one: "[{apiVersion: v1, kind: ConfigMap, metadata: {name: $name}, data: {setting: $name-value}}]"}

# Containers
- {type: "[]Container", names: containers sidecars, one: "[{name: $name, image: registry.example/$name:v1}]"}
- {type: ResourceRequirements, names: resources, one: "{limits: {cpu: 900m, memory: 900Mi}}", more: "{requests: {cpu: 10m, memory: 16Mi}}"}
- {type: VolumeResourceRequirements, one: "{requests: {storage: 2Gi}}", more: "{limits: {storage: 4Gi}}"}
- {type: "{}quantity", keys: limits requests minAllowed maxAllowed, one: "{memory: 256Mi}", more: "{cpu: 250m}"}
- {type: "[]EnvVar", names: env envs envVars environmentVariables, one: "[{name: $NAME, value: $name-value}]"}
- {type: EnvVarSource, names: valueFrom, one: "{secretKeyRef: {name: $name, key: setting}}"}
- {type: SecretKeySelector, names: secretKeyRef, one: "{name: $name, key: setting}"}
- {type: ConfigMapKeySelector, names: configMapKeyRef, one: "{name: $name, key: setting}"}
- {type: "[]EnvFromSource", names: envFrom envsFrom, one: "[{configMapRef: {name: $name}}]", more: "[{secretRef: {name: $name}}]"}
- {type: "[]string", names: args arguments, keys: flags, one: "[--$name]"}
- {type: "[]string", names: command, one: "[/bin/$name]", more: "[$name]"}
- {type: "[]ContainerPort", names: containerPorts, one: "[{name: $short, containerPort: $port, protocol: TCP}]"}
- {type: "[]VolumeMount", names: volumeMounts, one: "[{name: $volume, mountPath: /mnt/$name}]"}
- {type: "[]ContainerResizePolicy", names: resizePolicy, one: "[{resourceName: cpu, restartPolicy: NotRequired}]", more: "[{resourceName: memory, restartPolicy: NotRequired}]"}
- {type: Probe, names: livenessProbe readinessProbe startupProbe, one: "{httpGet: {path: /$name, port: $port}}", more: "{periodSeconds: 15}"}
- {type: HTTPGetAction, names: httpGet, one: "{path: /$name, port: $port}", more: "{scheme: HTTP}"}
- {type: "[]HTTPHeader", names: httpHeaders, one: "[{name: $name, value: $name-value}]"}
- {type: Lifecycle, names: lifecycle lifecycleHooks, one: "{preStop: {exec: {command: [/bin/$name]}}}", more: "{postStart: {exec: {command: [/bin/$name]}}}"}
- {type: LifecycleHandler, names: preStop postStart, one: "{exec: {command: [/bin/$name]}}"}
# A bare securityContext may be a pod's or a container's, so it holds what both take.
- {type: SecurityContext, names: securityContext, one: "{runAsUser: 1234}", more: "{runAsGroup: 2345}"}
- {type: PodSecurityContext, names: podSecurityContext, one: "{runAsUser: 1234}", more: "{runAsGroup: 2345, fsGroup: 2345}"}
- {type: SecurityContext, names: containerSecurityContext, one: "{runAsUser: 1234}", more: "{readOnlyRootFilesystem: true}"}
- {type: Capabilities, keys: capabilities, one: "{drop: [NET_RAW]}", more: "{add: [NET_BIND_SERVICE]}"}
- {type: SeccompProfile, names: seccompProfile, one: "{type: RuntimeDefault}"}

# Pods
- {type: "[]Volume", names: volumes, one: "[{name: $name, emptyDir: {}}]", more: "[{name: $name, configMap: {name: $name}}]"}
- {type: EmptyDirVolumeSource, names: emptyDir, one: "{sizeLimit: 64Mi}", more: "{medium: Memory}"}
- {type: "[]KeyToPath", keys: items, one: "[{key: $name, path: $name}]"}
- {type: "[]Toleration", names: tolerations, one: "[{key: $name, operator: Equal, value: $name-value, effect: NoSchedule}]"}
- type: Affinity
  names: affinity
  one: "{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: $name, operator: Exists}]}]}}}"
  more: "{podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: $name}]}}"
- {type: NodeAffinity, names: nodeAffinity, one: "{requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: $name, operator: Exists}]}]}}"}
- {type: PodAffinity, keys: podAffinity, one: "{requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: $name}]}"}
- {type: PodAntiAffinity, keys: podAntiAffinity, one: "{requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: $name}]}"}
- {type: "[]NodeSelectorRequirement", one: "[{key: $name, operator: In, values: [$name-value]}]"}
- {type: "[]TopologySpreadConstraint", names: topologySpreadConstraints, one: "[{maxSkew: 1, topologyKey: $name, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {$name: $name-value}}}]"}
- {type: "[]LocalObjectReference", names: pullSecrets, one: "[{name: $name}]"}
- {type: "[]ObjectReference", one: "[{name: $name}]"}
- {type: PodDNSConfig, names: dnsConfig, one: "{nameservers: [$ip]}", more: "{searches: [$name.example.com]}"}
- {type: "[]PodDNSConfigOption", one: "[{name: $name}]"}
- {type: "[]HostAlias", names: hostAliases, one: "[{ip: $ip, hostnames: [$name.example.com]}]"}
- {type: "[]PodReadinessGate", names: readinessGates, one: "[{conditionType: example.com/$name}]"}
- {type: "[]PodSchedulingGate", names: schedulingGates, one: "[{name: $name}]"}
- {type: "[]Sysctl", names: sysctls, one: "[{name: net.ipv4.tcp_syncookies, value: '1'}]", more: "[{name: kernel.shm_rmid_forced, value: '1'}]"}
- {type: "[]string", names: nameservers externalIPs clusterIPs, one: "[$ip]"}
- {type: "[]int", names: supplementalGroups, one: "[$port]"}

# Workloads
- {type: apps.DeploymentStrategy, names: updateStrategy deploymentStrategy, keys: strategy, one: "{type: RollingUpdate}", more: "{rollingUpdate: {maxUnavailable: 1}}"}
- {type: apps.DaemonSetUpdateStrategy, one: "{type: RollingUpdate}", more: "{rollingUpdate: {maxUnavailable: 1}}"}
- {type: apps.StatefulSetUpdateStrategy, one: "{type: RollingUpdate}", more: "{rollingUpdate: {partition: 1}}"}
- {type: apps.RollingUpdateDeployment, keys: rollingUpdate, one: "{maxUnavailable: 1}", more: "{maxSurge: 1}"}
- {type: apps.RollingUpdateDaemonSet, one: "{maxUnavailable: 1}"}
- {type: apps.StatefulSetPersistentVolumeClaimRetentionPolicy, names: persistentVolumeClaimRetentionPolicy, one: "{whenDeleted: Retain}", more: "{whenScaled: Retain}"}
- {type: "[]PersistentVolumeClaim", names: volumeClaimTemplates, one: "[{metadata: {name: $name}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]"}
- {type: "[]string", names: accessModes, one: "[ReadWriteOnce]", more: "[ReadOnlyMany]"}
- {type: "[]string", names: mountOptions, one: "[noatime]", more: "[nodev]"}
- {type: TypedLocalObjectReference, keys: dataSource, one: "{kind: PersistentVolumeClaim, name: $name}"}
- {type: policy.PodDisruptionBudgetSpec, keys: podDisruptionBudget pdb, one: "{maxUnavailable: 1}"}
- type: "[]autoscaling.MetricSpec"
  keys: metrics
  one: "[{type: Pods, pods: {metric: {name: $name}, target: {type: AverageValue, averageValue: 500m}}}]"
- {type: autoscaling.HorizontalPodAutoscalerBehavior, keys: behavior, one: "{scaleDown: {stabilizationWindowSeconds: 120}}", more: "{scaleUp: {stabilizationWindowSeconds: 60}}"}

# Networks
- {type: "[]ServicePort", names: servicePorts, keys: ports, one: "[{name: $short, port: $port, targetPort: $port, protocol: TCP}]"}
- {type: "[]string", names: sourceRanges cidrs, one: "[$ip/32]"}
- {type: "[]string", names: ipFamilies, one: "[IPv4]", more: "[]"}
- {type: SessionAffinityConfig, names: sessionAffinityConfig, one: "{clientIP: {timeoutSeconds: 600}}"}
- {type: "[]string", names: hostnames dnsNames, keys: hosts domains searches, one: "[$name.example.com]"}
- {type: "[]networking.IngressTLS", keys: tls, one: "[{secretName: $name, hosts: [$name.example.com]}]"}
- {type: "[]networking.HTTPIngressPath", keys: extraPaths, one: "[{path: /$name, pathType: Prefix, backend: {service: {name: $name, port: {number: $port}}}}]"}
- {type: "[]networking.IngressRule", one: "[{host: $name.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: $name, port: {number: $port}}}}]}}]"}
- {type: networking.IngressBackend, keys: backend, one: "{service: {name: $name, port: {number: $port}}}"}
- {type: "[]networking.NetworkPolicyIngressRule", keys: ingress, one: "[{ports: [{port: $port, protocol: TCP}]}]"}
- {type: "[]networking.NetworkPolicyEgressRule", keys: egress, one: "[{ports: [{port: $port, protocol: TCP}]}]"}
- {type: "[]networking.NetworkPolicyPeer", keys: from to peers, one: "[{podSelector: {matchLabels: {$name: $name-value}}}]"}
- {type: "[]networking.NetworkPolicyPort", one: "[{port: $port, protocol: TCP}]"}
- {type: "[]string", names: policyTypes, one: "[Ingress]", more: "[Egress]"}

# Access and admission
- {type: "[]rbac.PolicyRule", keys: rules, one: "[{apiGroups: [example.com], resources: [$name], verbs: [get]}]"}
- {type: "[]rbac.Subject", keys: subjects, one: "[{kind: ServiceAccount, name: $name, namespace: default}]"}
- {type: "[]string", names: verbs, one: "[get]", more: "[list]"}
- {type: "[]admissionregistration.MatchCondition", names: matchConditions, one: "[{name: $name, expression: 'has(object.metadata)'}]"}

# Custom resources that many charts render
- {names: relabelings relabelConfigs, one: "[{action: replace, targetLabel: $NAME, replacement: $name-value}]"}
- {names: targetLabels, one: "[$name]"}
- {names: matchNames namespaces, one: "[$name]"}
- {names: tlsConfig, one: "{serverName: $name.example.com}", more: "{insecureSkipVerify: true}"}
- {names: basicAuth, one: "{username: {name: $name, key: username}}", more: "{password: {name: $name, key: password}}"}
- {names: bearerTokenSecret, one: "{name: $name, key: token}"}
- {keys: authorization, one: "{credentials: {name: $name, key: token}}", more: "{type: Bearer}"}
- {keys: params, one: "{$name: [$name-value]}"}
- {keys: groups, one: "[{name: $name, rules: [{alert: $NAME, expr: up == 0}]}]"}
- {keys: filters, one: "[{type: RequestHeaderModifier, requestHeaderModifier: {remove: [$name]}}]", more: "[{type: ResponseHeaderModifier, responseHeaderModifier: {remove: [$name]}}]"}
- {keys: matches, one: "[{path: {type: PathPrefix, value: /$name}}]"}
- {keys: middlewares, one: "[{name: $name}]"}
- {names: parentRefs, one: "[{name: $name}]"}
- {names: backendRefs, one: "[{name: $name, port: $port}]"}
- {names: issuerRef, one: "{name: $name, kind: Issuer}"}
- {names: controlledResources, one: "[cpu]", more: "[memory]"}

# Scalars
- {type: string, one: $name}
- {type: bytes, one: c2V0dGluZw==}
- {type: int, names: replicas replicaCount revisionHistoryLimit backoffLimit failureThreshold parallelism sampleLimit targetLimit labelLimit lengthLimit, keys: limit count weight priority retries workers burst qps, one: "3"}
- {type: int, names: successThreshold, one: "1"}
- {type: int, names: seconds secondsAfterFinished, one: "20"}
- {type: int, names: progressDeadlineSeconds expirationSeconds, one: "900"}
- {type: int, names: percentage averageUtilization, one: "70"}
- {type: int, names: runAsUser runAsGroup fsGroup, keys: uid gid, one: "1234"}
- {type: int, names: defaultMode, one: "420"}
- {type: int, names: containerPort hostPort, keys: port number, one: $port}
- {type: int, names: nodePort, one: $nodeport}
- {type: intstr, names: minAvailable maxUnavailable maxSurge, one: "1"}
- {type: intstr, names: targetPort, one: $port}
- {type: bool, names: enabled enable create hostNetwork hostPID hostIPC hostUsers readOnly automountServiceAccountToken enableServiceLinks shareProcessNamespace honorLabels honorTimestamps insecureSkipVerify runAsNonRoot readOnlyRootFilesystem publishNotReadyAddresses allocateLoadBalancerNodePorts, keys: optional, one: "true"}
- {type: quantity, names: memory sizeLimit, keys: size storage, one: 256Mi}
- {type: quantity, names: cpu, one: 250m}
- {type: string, names: pullPolicy, one: Always}
- {type: string, names: dnsPolicy, one: ClusterFirstWithHostNet}
- {type: string, names: restartPolicy, one: Always}
- {type: string, names: externalTrafficPolicy internalTrafficPolicy, one: Local}
- {type: string, names: ipFamilyPolicy, one: PreferDualStack}
- {type: string, names: sessionAffinity, one: ClientIP}
- {type: string, names: trafficDistribution, one: PreferClose}
- {type: string, names: strategyType, one: RollingUpdate}
- {type: string, names: hostPathType, one: DirectoryOrCreate}
- {type: string, names: serviceType specType, one: NodePort}
- {type: string, names: clusterIP, one: None}
- {type: string, names: loadBalancerIP hostIP, keys: ip, one: $ip}
- {type: string, names: loadBalancerClass, one: example.com/$name}
- {type: string, names: unhealthyPodEvictionPolicy, one: AlwaysAllow}
- {type: string, names: podManagementPolicy, one: Parallel}
- {type: string, names: concurrencyPolicy, one: Forbid}
- {type: string, names: failurePolicy, one: Ignore}
- {type: string, names: reinvocationPolicy, one: IfNeeded}
- {type: string, names: terminationMessagePolicy, one: FallbackToLogsOnError}
- {type: string, names: fsGroupChangePolicy, one: OnRootMismatch}
- {type: string, names: mountPropagation, one: HostToContainer}
- {type: string, names: pathType, one: Prefix}
- {type: string, names: accessMode, one: ReadWriteOnce}
- {type: string, names: volumeMode, one: Filesystem}
- {type: string, names: whenUnsatisfiable, one: ScheduleAnyway}
- {type: string, names: medium, one: Memory}
- {type: string, names: effect, one: NoSchedule}
- {type: string, keys: operator, one: In}
- {type: string, keys: protocol, one: TCP}
- {type: string, keys: scheme, one: HTTPS}
- {type: string, names: mountPath hostPath, keys: path paths, one: /$name}
- {type: string, names: subPath, one: $name}
- {type: string, names: portName, one: $short}
- {type: string, names: host hostname, one: $name.example.com}
- {type: string, names: interval scrapeTimeout, one: 25s}
