package placement

import (
	"regexp"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A rule says where one kind of reference is written. Its paths have dots
// between keys, and * for every item of a list.
type rule struct {
	// holders are the kinds that hold the reference, with spaces between them.
	holders string
	// at leads to the mapping that the other paths start from.
	at string
	// kind is the target's kind, unless the field at kindAt says otherwise.
	kind, kindAt string
	// The target is given by its name, by "namespace/name", or by its labels.
	name, qualified, selector string
	// namespace leads to the target's namespace, where that can be another than the holder's.
	namespace string
	// port leads to a port that the target must have.
	port string
	// usualPort is asked for where port leads nowhere. It may be nil.
	usualPort any
	// key leads to a key that the target's data must have.
	key string
	// own marks a container's reference to its own ports.
	own bool
	// loose is true where the holder works without the target, or has it made.
	loose bool
	// needlessWith is a field of the holder that, if it is filled, does the target's job.
	needlessWith string
}

const ownBundle = "webhooks.*.clientConfig.caBundle"

const (
	// pods stands for every kind with a pod template; at then starts from the pod's spec.
	pods = "Pod"
	// everyKind stands for any holder.
	everyKind = "*"

	bindings = "RoleBinding ClusterRoleBinding"
	webhooks = "MutatingWebhookConfiguration ValidatingWebhookConfiguration"
	routes   = "HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute"
	crd      = "CustomResourceDefinition"
)

var rules = []rule{
	{holders: pods, kind: "ServiceAccount", name: "serviceAccountName"},
	{holders: pods, kind: "ServiceAccount", name: "serviceAccount"},
	{holders: pods, kind: "PriorityClass", name: "priorityClassName"},
	{holders: pods, at: "imagePullSecrets.*", kind: "Secret", name: "name", loose: true},
	{holders: pods, at: "volumes.*.secret", kind: "Secret", name: "secretName", key: "items.*.key"},
	{holders: pods, at: "volumes.*.configMap", kind: "ConfigMap", name: "name", key: "items.*.key"},
	{holders: pods, at: "volumes.*.persistentVolumeClaim", kind: "PersistentVolumeClaim", name: "claimName"},
	{holders: pods, at: "volumes.*.projected.sources.*.secret", kind: "Secret", name: "name", key: "items.*.key"},
	{holders: pods, at: "volumes.*.projected.sources.*.configMap", kind: "ConfigMap", name: "name", key: "items.*.key"},
	{holders: pods, at: "containers.*.env.*.valueFrom.secretKeyRef", kind: "Secret", name: "name", key: "key"},
	{holders: pods, at: "containers.*.env.*.valueFrom.configMapKeyRef", kind: "ConfigMap", name: "name", key: "key"},
	{holders: pods, at: "containers.*.envFrom.*.secretRef", kind: "Secret", name: "name"},
	{holders: pods, at: "containers.*.envFrom.*.configMapRef", kind: "ConfigMap", name: "name"},
	{holders: pods, at: "initContainers.*.env.*.valueFrom.secretKeyRef", kind: "Secret", name: "name", key: "key"},
	{holders: pods, at: "initContainers.*.env.*.valueFrom.configMapKeyRef", kind: "ConfigMap", name: "name", key: "key"},
	{holders: pods, at: "initContainers.*.envFrom.*.secretRef", kind: "Secret", name: "name"},
	{holders: pods, at: "initContainers.*.envFrom.*.configMapRef", kind: "ConfigMap", name: "name"},
	{holders: pods, at: "containers.*", own: true, port: "livenessProbe.*.port"},
	{holders: pods, at: "containers.*", own: true, port: "readinessProbe.*.port"},
	{holders: pods, at: "containers.*", own: true, port: "startupProbe.*.port"},
	{holders: pods, at: "containers.*", own: true, port: "lifecycle.*.httpGet.port"},
	{holders: pods, at: "initContainers.*", own: true, port: "livenessProbe.*.port"},
	{holders: pods, at: "initContainers.*", own: true, port: "readinessProbe.*.port"},
	{holders: pods, at: "initContainers.*", own: true, port: "startupProbe.*.port"},
	{holders: "ServiceAccount", at: "imagePullSecrets.*", kind: "Secret", name: "name", loose: true},
	{holders: "StatefulSet", at: "spec", kind: "Service", name: "serviceName", loose: true},

	{holders: bindings, at: "roleRef", kindAt: "kind", name: "name"},
	{holders: bindings, at: "subjects.*", kindAt: "kind", name: "name", namespace: "namespace"},

	{holders: "Service", at: "spec", kind: pods, selector: "selector", port: "ports.*.targetPort"},
	{holders: "PodDisruptionBudget", at: "spec", kind: pods, selector: "selector.matchLabels"},
	{holders: "NetworkPolicy", at: "spec", kind: pods, selector: "podSelector.matchLabels"},
	{holders: "ServiceMonitor", at: "spec", kind: "Service", selector: "selector.matchLabels", namespace: "namespaceSelector", port: "endpoints.*.port"},
	{holders: "ServiceMonitor", at: "spec.endpoints.*.basicAuth.*", kind: "Secret", name: "name", key: "key"},
	{holders: "ServiceMonitor", at: "spec.endpoints.*.bearerTokenSecret", kind: "Secret", name: "name", key: "key"},
	{holders: "PodMonitor", at: "spec", kind: pods, selector: "selector.matchLabels", namespace: "namespaceSelector", port: "podMetricsEndpoints.*.port"},

	{holders: "Ingress", at: "spec.tls.*", kind: "Secret", name: "secretName", loose: true},
	{holders: "Ingress", at: "spec.defaultBackend.service", kind: "Service", name: "name", port: "port.*"},
	{holders: "Ingress", at: "spec.rules.*.http.paths.*.backend.service", kind: "Service", name: "name", port: "port.*"},
	{holders: routes, at: "spec.rules.*.backendRefs.*", kind: "Service", kindAt: "kind", name: "name", namespace: "namespace", port: "port"},
	{holders: routes, at: "spec.parentRefs.*", kind: "Gateway", kindAt: "kind", name: "name", namespace: "namespace"},
	{holders: "Gateway", at: "spec.listeners.*.tls.certificateRefs.*", kind: "Secret", kindAt: "kind", name: "name", namespace: "namespace", loose: true},
	{holders: "Route", at: "spec.to", kind: "Service", name: "name"},

	{holders: "ValidatingAdmissionPolicyBinding", at: "spec", kind: "ValidatingAdmissionPolicy", name: "policyName"},
	{holders: webhooks, at: "webhooks.*.clientConfig.service", kind: "Service", name: "name", namespace: "namespace", port: "port", usualPort: int64(443)},
	{holders: "APIService", at: "spec.service", kind: "Service", name: "name", namespace: "namespace", port: "port", usualPort: int64(443)},
	{holders: crd, at: "spec.conversion.webhook.clientConfig.service", kind: "Service", name: "name", namespace: "namespace", port: "port", usualPort: int64(443)},

	{holders: "HorizontalPodAutoscaler ScaledObject", at: "spec.scaleTargetRef", kind: "Deployment", kindAt: "kind", name: "name"},
	{holders: "VerticalPodAutoscaler", at: "spec.targetRef", kindAt: "kind", name: "name"},

	{holders: "Certificate", at: "spec.issuerRef", kind: "Issuer", kindAt: "kind", name: "name"},
	{holders: "Issuer", at: "spec.ca", kind: "Secret", name: "secretName"},
	{holders: everyKind, at: "metadata.annotations", kind: "Certificate", qualified: "cert-manager.io/inject-ca-from", needlessWith: ownBundle},
	{holders: everyKind, at: "metadata.annotations", kind: "Secret", qualified: "cert-manager.io/inject-ca-from-secret", needlessWith: ownBundle},
}

// rulesOf returns the rules for a user's own kinds.
func rulesOf(references []properties.Reference) []rule {
	return lo.Map(references, func(r properties.Reference, _ int) rule {
		return rule{holders: r.From, at: r.At, kind: r.To, name: r.Name, selector: r.Selector, namespace: r.Namespace, port: r.Port, key: r.Key}
	})
}

// A textRule finds references inside any text field.
type textRule struct {
	kind string
	// hint is in the lower case of every text that matters, and spares the others the pattern.
	hint string
	// pattern has the groups name and namespace.
	pattern *regexp.Regexp
	// argument limits the rule to a container's command and args.
	argument bool
}

const (
	namePattern      = `(?P<name>[a-z0-9][-a-z0-9]*)`
	namespacePattern = `(?P<namespace>[a-z0-9][-a-z0-9]*)`
)

var textRules = []textRule{
	{kind: "Service", hint: ".svc", pattern: regexp.MustCompile(namePattern + `\.` + namespacePattern + `\.svc\b`)},
	{kind: "ServiceAccount", hint: "system:serviceaccount:", pattern: regexp.MustCompile(`system:serviceaccount:` + namespacePattern + `:` + namePattern)},
	// The flag must speak of a service, since an image is written the same way.
	{kind: "Service", hint: "service", argument: true, pattern: regexp.MustCompile(`(?i:service)[-\w]*[= ]` + namespacePattern + `/` + namePattern + `(?:$|[\s,])`)},
}

// secretMakers gives the field that names the Secret which a controller makes for a kind.
var secretMakers = map[string]string{
	"Certificate":    "spec.secretName",
	"ExternalSecret": "spec.target.name",
	"SealedSecret":   "metadata.name",
}

// podTemplates are the places where a kind can keep a pod template.
var podTemplates = []string{"spec.template", "spec.jobTemplate.spec.template"}

var (
	// passing kinds run to their end, so they do not show where an application lives.
	passing   = setOf("Pod Job CronJob")
	workloads = setOf("Deployment StatefulSet DaemonSet ReplicaSet Rollout")
	// builtIns are in every cluster, besides all that starts with "system:".
	builtIns = setOf(`ClusterRole/cluster-admin ClusterRole/admin ClusterRole/edit ClusterRole/view Role/extension-apiserver-authentication-reader
		ServiceAccount/default ConfigMap/kube-root-ca.crt PriorityClass/system-cluster-critical PriorityClass/system-node-critical`)
	// addedLabels are those that Kubernetes' controllers put on pods.
	addedLabels = setOf(`statefulset.kubernetes.io/pod-name apps.kubernetes.io/pod-index controller-revision-hash pod-template-hash
		job-name batch.kubernetes.io/job-name`)
	// inert custom kinds have no references in the table, and nothing is made from them.
	inert = setOf("PrometheusRule Issuer ClusterIssuer ServiceMonitor PodMonitor CiliumNetworkPolicy SecurityContextConstraints")
	// communal kinds are shared by all releases, and a second one is installed without them.
	communal = setOf("CustomResourceDefinition Namespace")
	// freelyNamed kinds work under any name, as long as the references to them follow.
	freelyNamed = setOf(`Deployment StatefulSet DaemonSet Job CronJob Pod Service ServiceAccount Role RoleBinding ClusterRole ClusterRoleBinding
		PodDisruptionBudget HorizontalPodAutoscaler VerticalPodAutoscaler Ingress NetworkPolicy PersistentVolumeClaim PodSecurityPolicy
		ServiceMonitor PodMonitor PrometheusRule Certificate Issuer HTTPRoute`)
	// systemNamespaces hold objects that Kubernetes itself looks for there.
	systemNamespaces = setOf("kube-system kube-public kube-node-lease")
	// clusterKinds adds well-known custom kinds to the built-in ones.
	clusterKinds = setOf(`APIService CertificateSigningRequest CSIDriver CSINode CustomResourceDefinition DeviceClass
		FlowSchema IngressClass IPAddress MutatingAdmissionPolicy MutatingAdmissionPolicyBinding
		MutatingWebhookConfiguration Namespace Node PersistentVolume PodSecurityPolicy PriorityClass
		PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass ValidatingAdmissionPolicy
		ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass
		CiliumClusterwideNetworkPolicy GatewayClass SecurityContextConstraints VolumeSnapshotClass`)
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
