package properties

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

const (
	digitRunes = "0123456789"
	lowerRunes = "abcdefghijklmnopqrstuvwxyz" + digitRunes
	mixedRunes = "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + lowerRunes

	// longestRelease is Helm's limit. Importing it would link Helm into every user.
	longestRelease = 53

	branchName   = "checkout-service-preview-feature-new-payment-form-eu1"
	longestLabel = branchName + "-canary-02"
)

// markerWords are short enough for a port's name.
var markerWords = valueList("zqvexa", "xkwomb", "jvuqiz", "qzohkw")

// The domains of Kubernetes' names and metadata.
var (
	// Namespaces are DNS labels. Every one of them counts as common.
	Namespaces = Domain{&domain{
		name: "namespace", text: validBy(content.IsDNS1123Label),
		alphabet: lowerRunes + "-", longest: content.DNS1123LabelMaxLength,
		common:   valueList("111", "no", "null", "1e3", "0123", "team-a", longestLabel),
		rare:     valueList("0x1f", "2024-01-01", "y"),
		harmless: markerWords, usual: anyValue,
	}}

	// ReleaseNames are the names that Helm accepts for a release.
	ReleaseNames = Domain{&domain{
		name:     "release-name",
		text:     func(s string) bool { return len(s) <= longestRelease && isSubdomain(s) },
		alphabet: lowerRunes + "-.", longest: longestRelease,
		common:   valueList("shop-2.1", "payments-platform-staging-eu-west", branchName),
		rare:     valueList("111", "no", "1shop"),
		harmless: markerWords,
	}}

	// Names are DNS subdomains, as for Secrets, service accounts and classes.
	Names = Domain{&domain{
		name: "name", text: isSubdomain,
		alphabet: lowerRunes + "-.", longest: content.DNS1123SubdomainMaxLength,
		common:   valueList("shop-credentials", "example.com-tls"),
		rare:     valueList("111", "no", "null", strings.Repeat(longestLabel+".", 3)+branchName+"-preview"),
		harmless: markerWords,
	}}

	// ResourceNames are the names of custom resources, from which operators build those of their children.
	ResourceNames = Domain{&domain{
		name: "resource-name", text: isSubdomain,
		alphabet: lowerRunes + "-.", longest: content.DNS1123SubdomainMaxLength,
		common:   valueList("shop-eu1", branchName, longestLabel),
		rare:     valueList("shop-2.1", "1shop", "111", "no", strings.Repeat(longestLabel+".", 3)+branchName+"-preview"),
		harmless: markerWords,
	}}

	// DNSLabels name containers, ports and volumes, and override a chart's name.
	DNSLabels = Domain{&domain{
		name: "dns-label", text: validBy(content.IsDNS1123Label),
		alphabet: lowerRunes + "-", longest: content.DNS1123LabelMaxLength,
		common:   valueList("other", "shop-api2"),
		rare:     valueList("111", "no", "null", "1web", longestLabel),
		harmless: markerWords,
	}}

	// NamePrefixes go before the name of an object.
	NamePrefixes = Domain{&domain{
		name:     "name-prefix",
		text:     func(s string) bool { return s != "" && len(s) <= 30 && isSubdomain(s+"a") },
		alphabet: lowerRunes + "-", longest: 30,
		common:   valueList("dev-", "team-a-"),
		rare:     valueList("1-", "v1.2-", "111", "payments-platform-staging-eu1-"),
		harmless: valueList("zqvexa-", "xkwomb-"),
	}}

	// NameSuffixes go after the name of an object.
	NameSuffixes = Domain{&domain{
		name:     "name-suffix",
		text:     func(s string) bool { return s != "" && len(s) <= 30 && isSubdomain("a"+s) },
		alphabet: lowerRunes + "-", longest: 30,
		common:   valueList("-v2", "-001", "-canary"),
		rare:     valueList("2", "-1.2", "-payments-platform-staging-eu1"),
		harmless: valueList("-zqvexa", "-xkwomb"),
	}}

	// LabelKeys are the keys of labels and annotations.
	LabelKeys = Domain{&domain{
		name: "label-key", text: validBy(content.IsLabelKey),
		alphabet: mixedRunes + "-_./", longest: 63,
		common:   valueList("team", "example.com/cost-center", "Build_ID"),
		rare:     valueList("on", "0123", "1.10", "null", "example.com/"+longestLabel),
		harmless: markerWords,
	}}

	// LabelValues are the values of labels and selectors.
	LabelValues = Domain{&domain{
		name: "label-value", text: validBy(content.IsLabelValue),
		alphabet: mixedRunes + "-_.", longest: content.LabelValueMaxLength,
		common:   valueList("12", "true", "1.10", "Team_A"),
		rare:     valueList("no", "null", "0123", "1e3", longestLabel),
		harmless: markerWords,
	}}

	// Annotations are the values of annotations.
	Annotations = Domain{&domain{
		name: "annotation", text: isLines, alphabet: lineRunes + "\n", longest: 300,
		common:   valueList("true", "9090", `{"level":"debug"}`, "*", "owner: night shift", "deny all;\nreturn 403;"),
		rare:     valueList("null", "see ticket #42", "it's", `a\b`, " padded "),
		harmless: markerWords,
	}}
)

func validBy(problems func(string) []string) func(string) bool {
	return func(s string) bool { return len(problems(s)) == 0 }
}

func isSubdomain(s string) bool { return len(content.IsDNS1123Subdomain(s)) == 0 }
