package choose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var (
	namespaceFields = fieldEnding("namespace namespaces namespaceSelector.matchNames kubernetes_io/metadata_name")
	// existingFields name an object that the user made, under any name that its kind allows.
	existingFields = fieldEnding(`secretName secretKeyRef.name secretRef.name secret.name imagePullSecrets.name
		configMapKeyRef.name configMapRef.name configMap.name claimName`)
	ownNameFields    = regexp.MustCompile(`^\.metadata\.name$`)
	labelNameFields  = fieldEnding("containers.name initContainers.name ports.name volumes.name volumeMounts.name targetPort")
	nameFields       = fieldEnding("serviceAccountName *ClassName schedulerName nodeName volumeName roleRef.name")
	quantityFields   = fieldEnding("limits.* requests.* hard.* sizeLimit capacity.storage")
	containerFields  = fieldEnding("containers.name")
	servedHostFields = fieldEnding("rules.host tls.hosts spec.hostnames spec.dnsNames listeners.hostname virtualhost.fqdn")
	imageFields      = fieldEnding("image")
	labelFields      = fieldEnding("labels.* matchLabels.* nodeSelector.* spec.selector.* matchExpressions.values")
	annotationFields = fieldEnding("annotations.*")
	argumentFields   = fieldEnding("args command")
	envValueFields   = fieldEnding("env.value")
	dataFields       = regexp.MustCompile(`^\.(data|stringData)\.[^.]*$`)
)

var quotedPasswords = properties.Passwords.WithCommon(lo.Reject(properties.Passwords.Common(), func(value any, _ int) bool { return model.IsNumber(value) })...)

// fieldDomains are the fields that settle the domain of an input which fills them.
var fieldDomains = []struct {
	fields *regexp.Regexp
	domain properties.Domain
}{
	{fieldEnding("secretKeyRef.key configMapKeyRef.key items.key env.name"), properties.Words},
	{fieldEnding("topologyKey tolerations.key matchExpressions.key"), properties.LabelKeys},
	{fieldEnding("hostIP"), properties.Addresses},
	{fieldEnding("clusterIP clusterIPs loadBalancerIP externalIPs hostAliases.ip nameservers"), assignedAddresses},
	{fieldEnding("loadBalancerSourceRanges ipBlock.cidr ipBlock.except"), properties.CIDRs},
	{fieldEnding("spec.schedule"), properties.CronLines},
	{fieldEnding("mountPath hostPath.path httpGet.path paths.path workingDir"), properties.Paths},
	{fieldEnding("limits.cpu requests.cpu"), cpuQuantities},
	{quantityFields, byteQuantities},
	{imageFields, properties.Images},
	{labelNameFields, properties.DNSLabels},
}

func chooseNamespace(e *evidence) choice {
	named := e.own.endsIn("namespace ns") && !e.own.has("selector label") || e.own.endsIn("name") && e.qualifier().endsIn("namespace")
	switch {
	case e.fills(namespaceFields) && (named || !e.own.endsIn("name fullname")):
		return certain(properties.Namespaces)
	case !named || !e.fits(properties.Namespaces) && !strings.Contains(e.text, ","):
		return choice{}
	case e.qualifier().endsIn("vault metric statsd cloudwatch datadog temporal bus hub consul nomad key cache xml image registry"):
		// These products have namespaces of their own.
		return guess(properties.Words)
	case e.own[len(e.own)-1] == "namespaces" && !e.item:
		// One namespace is a legal list of them.
		return likely(properties.Namespaces)
	}
	return certain(properties.Namespaces)
}

// chooseByField goes by the fields whose meaning Kubernetes fixes.
func chooseByField(e *evidence) choice {
	switch {
	case slices.ContainsFunc(e.sinks, Sink.takesBase64), e.own.endsIn("base64 b64"):
		return guess(properties.Words)
	case e.isNameOverride():
		return likely(properties.DNSLabels)
	case e.fills(existingFields) && !e.fills(ownNameFields) && !e.fills(containerFields):
		return certain(properties.Names)
	case slices.ContainsFunc(e.sinks, Sink.isImageTag) && !e.own.endsIn("digest sha"):
		if e.own.endsIn("tag") {
			return certain(properties.ImageTags)
		}
		return likely(lo.Ternary(e.own.endsIn("version"), versionTags, properties.ImageTags))
	case slices.ContainsFunc(e.sinks, Sink.isFile) && !e.hasScalarPurpose():
		return likely(e.files())
	case (e.fills(servedHostFields) || slices.ContainsFunc(e.sinks, Sink.isRoutedHost)) && e.fits(properties.IngressHosts):
		if e.own.endsIn("domain") || slices.ContainsFunc(e.sinks, func(s Sink) bool { return strings.HasSuffix(s.Before, "://") }) {
			// The program calls itself by this name, so it is no wildcard.
			return likely(properties.Hosts)
		}
		return likely(properties.IngressHosts)
	}
	for _, row := range fieldDomains {
		if e.fills(row.fields) && e.fits(row.domain) {
			return likely(row.domain)
		}
	}
	if e.fills(nameFields) || e.fills(ownNameFields) {
		return likely(properties.Names)
	}
	return choice{}
}

func (e *evidence) isNameOverride() bool {
	return e.all.endsIn("override") && e.own.endsIn("name fullname") && len(e.own) <= 2 &&
		(len(e.own) == 1 || e.own.startsIn("full")) || e.own.is("fullname")
}

// hasScalarPurpose reports whether the input is known to be one line, even alone in a file.
func (e *evidence) hasScalarPurpose() bool {
	if strings.Contains(e.text, "\n") {
		return false
	}
	// The items of a loop inside a file are its lines.
	isLine := !e.own.has("file script snippet") && (e.indexed || !e.own.has("config")) || !slices.ContainsFunc(e.sinks, func(s Sink) bool { return strings.TrimSpace(s.Before+s.After) == "" })
	namesFile := slices.ContainsFunc(e.sinks, func(s Sink) bool { return strings.Contains(s.Field.LastKey(), e.key) })
	return (e.item || e.isNewEntry() && !namesFile) && isLine ||
		e.own.endsIn(passwordWords+" token user username name id url uri host path port version")
}

// takesBase64 reports whether the user has to encode the value.
func (s Sink) takesBase64() bool {
	return s.Kind == "Secret" && !s.Encoded && !s.Key && strings.HasPrefix(s.keys(), ".data.")
}

var (
	routingKind = regexp.MustCompile(`Ingress|Gateway|VirtualService`)
	hostFields  = fieldEnding("spec.hosts spec.hostname servers.hosts")
)

// isRoutedHost reports whether the marker is a host by which requests are routed. Other kinds connect to their hosts.
func (s Sink) isRoutedHost() bool {
	return s.Whole && routingKind.MatchString(s.Kind) && hostFields.MatchString(s.keys())
}

func (s Sink) isImageTag() bool {
	return imageFields.MatchString(s.keys()) && strings.HasSuffix(s.Before, ":") && !strings.HasSuffix(s.Before, "sha256:") &&
		!strings.Contains(s.After, "/")
}

// fileKey matches a key such as app.conf or Corefile, after [Sink.keys] has replaced its dots.
var fileKey = regexp.MustCompile(`(?i)(_(conf|cfg|cnf|ini|ya?ml|json|toml|xml|properties|sh|py|js|lua|sql|txt|html|tmpl|hcl|pem|crt)|[a-z]file)$`)

// isFile reports whether the marker has whole lines of a ConfigMap's or a Secret's entry to itself.
func (s Sink) isFile() bool {
	if s.Key || !dataFields.MatchString(s.keys()) || !s.Block && !fileKey.MatchString(s.keys()) {
		return false
	}
	before := s.Before[strings.LastIndex(s.Before, "\n")+1:]
	after, _, _ := strings.Cut(s.After, "\n")
	alone := s.Whole || s.Block || s.Before != "" || s.After != ""
	return alone && strings.TrimSpace(before+after) == ""
}

// isFreeItem reports whether the input is an entry of a collection that takes anything.
func (e *evidence) isFreeItem() bool { return chooseItem(e).domain.Name() != "" }

// chooseItem takes the entries of collections whose purpose is up to the user.
func chooseItem(e *evidence) choice {
	holder := e.parent
	if e.item {
		holder = e.own
	}
	// In a list of pairs, only the value is free.
	if e.inItem && !e.own.is("value replacement") {
		return choice{}
	}
	ofEnv := holder.endsIn("env environment") || holder.has("env environment") && holder.endsIn("var variable")
	switch {
	case holder.endsIn("annotation label") && e.indexed && !e.fills(labelFields),
		holder.endsIn("annotation label selector") && e.own.is("key") && slices.ContainsFunc(e.sinks, func(s Sink) bool { return s.Key }):
		return likely(properties.LabelKeys)
	case holder.endsIn("annotation") && e.text != "" && len(e.sinks) > 0 && !slices.ContainsFunc(e.sinks, Sink.inAnnotations):
		// The map has something to do with annotations, and the author's sample shows what.
		return choice{}
	case holder.endsIn("annotation") && e.named && len(e.sinks) > 0 &&
		(!slices.ContainsFunc(e.sinks, func(s Sink) bool { return s.Whole }) || !lo.EveryBy(e.sinks, Sink.inAnnotations)):
		// The template builds something from this one entry, and so knows what it holds.
		return choice{}
	case holder.endsIn("annotation"):
		return likely(properties.Annotations)
	case holder.endsIn("label selector") && e.named && !e.inItem && e.own.endsIn("name app component"):
		// The author has chosen a key that holds a program's name.
		return likely(plainLabels)
	case holder.endsIn("label relabel"), holder.endsIn("selector") && (holder.has("node") || e.fills(labelFields)):
		return likely(properties.LabelValues)
	case e.inItem && e.fills(envValueFields):
		return likely(properties.EnvValues)
	case ofEnv && (e.item || e.inItem || !e.named && (e.Default == nil || e.key == strings.ToUpper(e.key))):
		return likely(properties.EnvValues)
	case e.item && holder.endsIn("arg argument flag"), e.indexed && holder.endsIn("command cmd") && !strings.HasSuffix(e.Name, "[0]"):
		return likely(properties.Arguments)
	case !e.named && slices.ContainsFunc(e.sinks, func(s Sink) bool {
		return strings.HasSuffix(s.Before, e.key+"=") && (holder.endsIn("arg argument flag") || len(holder) > 0 && argumentFields.MatchString(s.keys()))
	}):
		// The entry is a flag or a tag of the user's choice, with its value.
		return likely(properties.Arguments.WithCommon("kind: Pod", "build #2"))
	case e.item && holder.endsIn("command cmd"):
		return likely(plainArguments)
	}
	return choice{}
}

// isNewEntry reports whether the input is an entry that a user adds to a map: the
// author has not named it, or the template copies its key.
func (e *evidence) isNewEntry() bool {
	isCopied := e.Default == nil && len(e.Keys) == 0 && slices.ContainsFunc(e.sinks, func(s Sink) bool { return s.Field.LastKey() == e.key })
	return !e.indexed && (e.item || len(e.parent) > 0 && (isCopied || !e.named && !e.inItem && e.Uses&model.Printed != 0))
}

// isSetting reports whether the template copies an entry into a line of a file, as key = value.
func (e *evidence) isSetting(s Sink) bool {
	before := strings.TrimRight(s.Before, " ")
	return s.Block && dataFields.MatchString(s.keys()) && strings.HasSuffix(before, "=") && strings.HasSuffix(strings.TrimRight(before, "= "), e.key)
}

func (e *evidence) looksLikeAnotherType() bool {
	_, isNumber := e.number()
	return isNumber || e.text == "true" || e.text == "false"
}

// chooseByPlace takes what is left, by the sort of field that it lands in.
func chooseByPlace(e *evidence) choice {
	switch {
	case slices.ContainsFunc(e.sinks, func(s Sink) bool { return s.Key && labelFields.MatchString(s.keys()) }):
		return likely(properties.LabelKeys)
	case e.fills(labelFields):
		if e.looksLikeAnotherType() || e.isNewEntry() {
			return likely(properties.LabelValues)
		}
		return likely(plainLabels)
	case e.isNewEntry() && e.fills(annotationFields):
		return likely(properties.Annotations)
	case e.isNewEntry() && e.fills(dataFields) && lo.Ternary(e.item, e.own, e.parent).endsIn("script file snippet template"):
		return likely(properties.Files)
	case e.isNewEntry() && e.fills(dataFields) && slices.ContainsFunc(e.sinks, func(s Sink) bool { return s.Kind == "Secret" }):
		// A Secret holds files too, and nobody gives a bare number for one.
		return likely(lo.Ternary(e.all.has(passwordWords+" secret credential env user auth"), properties.Passwords, quotedPasswords))
	case e.isNewEntry() && (e.fills(dataFields) || e.fills(envValueFields)):
		return likely(properties.EnvValues)
	case e.isNewEntry() && slices.ContainsFunc(e.sinks, e.isSetting):
		return likely(settings)
	case e.item && e.fills(argumentFields):
		return likely(properties.Arguments)
	case e.looksLikeAnotherType() && e.Types.Allows(int64(0)):
		return likely(properties.Integers.WithCommon(int64(2)))
	case slices.ContainsFunc(e.sinks, func(s Sink) bool { return ownNameFields.MatchString(s.keys()) }), e.own.endsIn("name") && e.fits(properties.DNSLabels):
		return likely(properties.DNSLabels)
	case prosePattern.MatchString(e.text), e.says("free text", "free-form text", "any text", "human-readable"):
		return likely(properties.Text)
	}
	return choice{}
}

var prosePattern = regexp.MustCompile(`^\pL+( [\pL\d][\pL\d,.'!?]*)+$`)
