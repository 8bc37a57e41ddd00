package placement

import (
	"regexp"
	"strings"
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
}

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
	{holders: pods, at: "imagePullSecrets.*", kind: "Secret", name: "name"},
	{holders: pods, at: "volumes.*.secret", kind: "Secret", name: "secretName"},
	{holders: pods, at: "volumes.*.configMap", kind: "ConfigMap", name: "name"},
	{holders: pods, at: "volumes.*.persistentVolumeClaim", kind: "PersistentVolumeClaim", name: "claimName"},
	{holders: pods, at: "volumes.*.projected.sources.*.secret", kind: "Secret", name: "name"},
	{holders: pods, at: "volumes.*.projected.sources.*.configMap", kind: "ConfigMap", name: "name"},
	{holders: pods, at: "containers.*.env.*.valueFrom.secretKeyRef", kind: "Secret", name: "name"},
	{holders: pods, at: "containers.*.env.*.valueFrom.configMapKeyRef", kind: "ConfigMap", name: "name"},
	{holders: pods, at: "containers.*.envFrom.*.secretRef", kind: "Secret", name: "name"},
	{holders: pods, at: "containers.*.envFrom.*.configMapRef", kind: "ConfigMap", name: "name"},
	{holders: pods, at: "initContainers.*.env.*.valueFrom.secretKeyRef", kind: "Secret", name: "name"},
	{holders: pods, at: "initContainers.*.env.*.valueFrom.configMapKeyRef", kind: "ConfigMap", name: "name"},
	{holders: pods, at: "initContainers.*.envFrom.*.secretRef", kind: "Secret", name: "name"},
	{holders: pods, at: "initContainers.*.envFrom.*.configMapRef", kind: "ConfigMap", name: "name"},
	{holders: "ServiceAccount", at: "imagePullSecrets.*", kind: "Secret", name: "name"},
	{holders: "StatefulSet", at: "spec", kind: "Service", name: "serviceName"},

	{holders: bindings, at: "roleRef", kindAt: "kind", name: "name"},
	{holders: bindings, at: "subjects.*", kindAt: "kind", name: "name", namespace: "namespace"},

	{holders: "Service", at: "spec", kind: pods, selector: "selector", port: "ports.*.targetPort"},
	{holders: "PodDisruptionBudget", at: "spec", kind: pods, selector: "selector.matchLabels"},
	{holders: "NetworkPolicy", at: "spec", kind: pods, selector: "podSelector.matchLabels"},
	{holders: "ServiceMonitor", at: "spec", kind: "Service", selector: "selector.matchLabels", namespace: "namespaceSelector", port: "endpoints.*.port"},
	{holders: "PodMonitor", at: "spec", kind: pods, selector: "selector.matchLabels", namespace: "namespaceSelector", port: "podMetricsEndpoints.*.port"},

	{holders: "Ingress", at: "spec.tls.*", kind: "Secret", name: "secretName"},
	{holders: "Ingress", at: "spec.defaultBackend.service", kind: "Service", name: "name", port: "port.*"},
	{holders: "Ingress", at: "spec.rules.*.http.paths.*.backend.service", kind: "Service", name: "name", port: "port.*"},
	{holders: routes, at: "spec.rules.*.backendRefs.*", kind: "Service", kindAt: "kind", name: "name", namespace: "namespace", port: "port"},
	{holders: routes, at: "spec.parentRefs.*", kind: "Gateway", kindAt: "kind", name: "name", namespace: "namespace"},

	{holders: webhooks, at: "webhooks.*.clientConfig.service", kind: "Service", name: "name", namespace: "namespace", port: "port"},
	{holders: "APIService", at: "spec.service", kind: "Service", name: "name", namespace: "namespace", port: "port"},
	{holders: crd, at: "spec.conversion.webhook.clientConfig.service", kind: "Service", name: "name", namespace: "namespace", port: "port"},

	{holders: "HorizontalPodAutoscaler ScaledObject", at: "spec.scaleTargetRef", kind: "Deployment", kindAt: "kind", name: "name"},
	{holders: "VerticalPodAutoscaler", at: "spec.targetRef", kindAt: "kind", name: "name"},

	{holders: "Certificate", at: "spec.issuerRef", kind: "Issuer", kindAt: "kind", name: "name"},
	{holders: "Issuer", at: "spec.ca", kind: "Secret", name: "secretName"},
	{holders: everyKind, at: "metadata.annotations", kind: "Certificate", qualified: "cert-manager.io/inject-ca-from"},
	{holders: everyKind, at: "metadata.annotations", kind: "Secret", qualified: "cert-manager.io/inject-ca-from-secret"},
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
	passing = setOf("Pod Job CronJob")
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
