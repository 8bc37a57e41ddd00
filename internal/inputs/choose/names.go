package choose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const (
	passwordWords = "password passwd pass passphrase pwd"
	// hostedWords name the hosted services that hand out numbers as user names.
	hostedWords = "remote cloud loki tempo mimir cortex"
	// enumWords end the names of inputs that take one of a few words, which we do not know.
	enumWords = "level format type mode policy strategy protocol scheme kind provider driver backend engine method " +
		"algorithm encoding operator effect action selector verbosity severity affinity preset"
)

var (
	byteAmount  = regexp.MustCompile(`^\d+(\.\d+)?[KMGT]i$`)
	shareAmount = regexp.MustCompile(`^\d+%$`)
	filePath    = regexp.MustCompile(`^\.{0,2}/\S*$`)
)

// chooseByLook takes the inputs whose default can be only one sort of thing.
func chooseByLook(e *evidence) choice {
	text := e.text
	switch {
	case strings.Contains(strings.TrimSpace(text), "\n"):
		if e.sinks != nil && !e.isInText() {
			// The lines are pasted into the manifest's own structure.
			return guess(properties.Files)
		}
		return likely(properties.Files)
	case text == "" || e.own.endsIn(passwordWords):
		return choice{}
	case properties.URLs.Legal(text):
		return likely(properties.URLs)
	case properties.CIDRs.Legal(text):
		return likely(properties.CIDRs)
	case text == "0.0.0.0" || text == "::", properties.Addresses.Legal(text) && e.isListening():
		return likely(properties.Addresses)
	case properties.Addresses.Legal(text) && !e.own.endsIn("host hostname server"):
		return likely(assignedAddresses)
	case properties.Endpoints.Legal(text) && !e.all.has("image registry repository"):
		if e.isListening() || strings.HasPrefix(text, ":") || strings.HasPrefix(text, "0.0.0.0:") {
			return likely(properties.Endpoints)
		}
		return likely(remoteEndpoints)
	case filePath.MatchString(text):
		return likely(properties.Paths)
	case properties.CronLines.Legal(text):
		return likely(properties.CronLines)
	case byteAmount.MatchString(text):
		return likely(byteQuantities)
	case shareAmount.MatchString(text):
		return likely(properties.Percentages.WithCommon("25%", "100%"))
	case properties.Durations.Legal(text) && text != "0" && !e.own.has("cpu size memory"):
		return likely(properties.Durations)
	case properties.Digests.Legal(text):
		return likely(properties.Digests)
	case properties.Digests.Legal("sha256:" + text):
		// Whatever its name, it takes a hash.
		return guess(properties.Words)
	}
	return choice{}
}

func (e *evidence) isListening() bool {
	return e.own.has("listen bind") || e.parent.has("listen bind") || e.own.startsIn("host") && e.own.endsIn("ip")
}

// isInText reports whether the input lands in a field that holds text of any shape.
func (e *evidence) isInText() bool {
	for _, sink := range e.sinks {
		if sink.Block || sink.Encoded || dataFields.MatchString(sink.keys()) {
			return true
		}
	}
	return e.fills(envValueFields)
}

func (e *evidence) isIdentifier() bool {
	if e.own.endsIn("id") {
		// A cloud gives the ids of its resources a prefix, and so they are no numbers.
		return !e.qualifier().has("election leader lease lock key trace parent span") && !e.all.has("vpc subnet ami snapshot volume zone")
	}
	return e.own.endsIn("account tenant build commit revision serial zip") && !e.own.has("service storage") ||
		e.own.endsIn("number center") && e.own.has("account build project serial phone cost")
}

// numberers are the providers whose ids are known to be numbers. Most others hand out UUIDs or hexadecimal text.
const numberers = "aws ecr eks github gitlab telegram discord newrelic relic"

// chosenName matches a sample that the author has made up, and that stands in for no provider's id.
var chosenName = regexp.MustCompile(`^[a-z]{2,12}$`)

// identifiers returns the ids that people give. Digits alone are common only where something
// speaks for them: the author, the provider, or that users pick the id, as they do a tenant's.
func (e *evidence) identifiers() properties.Domain {
	_, isNumber := e.number()
	thing := slices.Concat(e.qualifier(), e.own[len(e.own)-1:])
	byAuthor := isNumber || e.says("numeric", "number", "digit") || thing.has("number serial zip build center")
	byProvider := thing.has("account project app installation chat channel") && slices.Concat(e.all, splitWords(e.Doc)).has(numberers)
	byUser := e.own.endsIn("id") && (thing.has("tenant") || thing.has("account org organization") && chosenName.MatchString(e.text))
	if byAuthor || byProvider || byUser {
		return properties.Identifiers
	}
	return properties.Identifiers.WithCommon("shop-1")
}

func chooseImagePart(e *evidence) choice {
	ofImage := e.all.has("image")
	switch own := e.own; {
	case own.endsIn("tag") && (ofImage || own.is("tag") && !e.item && e.sinks == nil):
		return certain(properties.ImageTags)
	case own.endsIn("digest"):
		return likely(properties.Digests)
	case own.endsIn("sha") && ofImage:
		return guess(properties.Words)
	case own.endsIn("registry"), own.endsIn("repository repo") && ofImage, own.endsIn("name") && e.qualifier().endsIn("image"):
		return likely(properties.Repositories)
	case own.endsIn("image"):
		return likely(properties.Images)
	case own.endsIn("version") && !own.has("api tls ssl min max protocol http ip schema"), e.Uses&model.Versioned != 0:
		return likely(properties.Versions)
	case own.endsIn(enumWords):
		return guess(properties.Words)
	}
	return choice{}
}

func chooseSecret(e *evidence) choice {
	own := e.own
	stored := e.fills(dataFields) || e.fills(envValueFields)
	switch {
	case own.has("existing") || own.endsIn("key") && own.has(passwordWords+" user username token") || e.parent.endsIn("keys"):
		// These say where a secret is kept.
		return choice{}
	case own.endsIn(passwordWords), own.endsIn("secret") && own.has("shared") && !e.says("name", "key"):
		return likely(properties.Passwords)
	case stored && e.unset() && !e.says("base64", "path", "name") && (e.isPrivateKey() || own.endsIn("json") && len(own) > 1):
		return likely(e.files())
	case own.endsIn("secret") && (stored || own.has("client shared cookie jwt signing session")),
		own.endsIn("token"), own.endsIn("key") && (own.has("api license access") || stored && own.has("secret encryption")):
		// A machine makes these, mostly from letters and digits.
		return likely(properties.Passwords.WithCommon("dGVhcG90+a2V0/dGxl=="))
	case e.isIdentifier() && !e.isChatChannel():
		return likely(e.identifiers())
	case own.endsIn("user username author") && e.all.has("git commit"):
		if own.has("commit author") {
			return likely(properties.Text)
		}
		return likely(properties.Identifiers.WithCommon("release-bot"))
	case own.endsIn("user username login"), own.endsIn("name") && len(own) > 1 && e.qualifier().endsIn("user"):
		if _, isNumber := e.number(); isNumber || e.unset() && e.all.has(hostedWords) {
			return likely(properties.Identifiers.WithCommon("482913", int64(482913)))
		}
		return likely(properties.Identifiers.WithCommon("shop_app"))
	}
	return choice{}
}

func chooseObjectName(e *evidence) choice {
	own, about := e.own, e.qualifier()
	isStore := func(w nameWords) bool {
		return w.endsIn("secret configmap claim pvc") || w.endsIn("map") && w.has("config")
	}
	switch {
	case own.endsIn("name") && about.endsIn("release"):
		return certain(properties.ReleaseNames)
	case own.has("existing") && isStore(own), own.endsIn("name") && isStore(about) && e.all.has("existing"):
		return certain(properties.Names)
	case isStore(own), own.endsIn("name") && (isStore(about) || about.endsIn("class account issuer scheduler")),
		own.endsIn("class"), own.endsIn("account") && own.has("service"):
		return likely(properties.Names)
	case own.endsIn("name") && about.endsIn("port container volume service"):
		return likely(properties.DNSLabels)
	case own.endsIn("prefix") && own.has("name"):
		return likely(properties.NamePrefixes)
	case own.endsIn("suffix") && own.has("name"):
		return likely(properties.NameSuffixes)
	case own.endsIn("value") && len(own) > 1 && about.endsIn("label"):
		return likely(properties.LabelValues)
	case own.endsIn("key") && about.endsIn("label topology annotation"):
		return likely(properties.LabelKeys)
	}
	return choice{}
}

func chooseLocation(e *evidence) choice {
	own := e.own
	switch {
	case own.endsIn("url uri"), own.endsIn("endpoint proxy webhook") && e.says("url", "http"):
		return likely(properties.URLs)
	case own.endsIn("cidr subnet"), own.endsIn("range") && own.has("source ip"):
		return likely(properties.CIDRs)
	case own.endsIn("ip address addr host") && e.isListening():
		return likely(properties.Addresses)
	case own.endsIn("ip"):
		return likely(assignedAddresses)
	case own.endsIn("host hostname") && e.sinks == nil && e.all.has("ingress route httproute"):
		return likely(properties.IngressHosts)
	case own.endsIn("host hostname domain fqdn") && !e.isKeyList(), own.endsIn("name") && e.qualifier().endsIn("host domain dns") && len(own) > 1:
		return likely(properties.Hosts)
	case own.endsIn("path dir directory folder"), own.endsIn("file filename") && !strings.Contains(e.text, " ") && !e.isInBlock() && !e.says("content"):
		return likely(properties.Paths)
	case own.endsIn("schedule cron"):
		return likely(properties.CronLines)
	case own.endsIn("timeout interval period duration ttl retention delay age"):
		return likely(properties.Durations)
	case own.endsIn("cpu"):
		return likely(cpuQuantities)
	case own.endsIn("memory storage"), own.endsIn("size") && e.all.has("persistence storage volume pvc disk"):
		return likely(byteQuantities)
	}
	return choice{}
}

// isInBlock reports whether the template treats the input as lines of text.
func (e *evidence) isInBlock() bool {
	return e.Uses&model.Indented != 0 && (e.sinks == nil || e.isInText())
}

func chooseProse(e *evidence) choice {
	own := e.own
	switch {
	case own.endsIn("subject") && e.all.has("cert certificate tls x509 jwt oidc token nats"):
		return guess(properties.Words)
	case own.endsIn("note description title subject message comment summary banner greeting motd text reason caption slogan"),
		own.endsIn("name") && own.has("display friendly author sender company organization site"):
		return likely(properties.Text)
	case own.endsIn("command cmd") && strings.Contains(e.text, " "):
		return likely(properties.Text.WithCommon(`echo "status: ready"`))
	case own.endsIn("color colour"):
		return likely(properties.Words.WithCommon("#1a73e8"))
	case e.isChatChannel():
		return likely(properties.Words.WithCommon("#alerts"))
	case own.has("country") && own.endsIn("country code"):
		return likely(properties.Words.WithCommon("NO"))
	case own.endsIn("origin") && e.all.has("cors allow allowed"):
		return likely(properties.Words.WithCommon("*"))
	case own.endsIn("regex regexp"):
		return likely(properties.Words.WithCommon(`[a-z]+\.example\.com`, ".*"))
	case len(e.sinks) > 0 && lo.EveryBy(e.sinks, Sink.isFlagValue):
		// A flag takes the path of a file, whatever the description says of its content.
		return choice{}
	case own.endsIn("file config configuration conf content") && (strings.Contains(e.text, " ") || e.isInBlock()),
		own.endsIn("script snippet") && !e.item, e.isKeyList(), e.says("multi-line", "multiline", "contents of"),
		own.endsIn("cert certificate crt pem ca key bundle") && (e.isInBlock() || e.says("pem")) && !e.says("base64", "path"),
		own.endsIn("cert certificate crt pem") && e.unset() && e.fills(dataFields) && !e.says("base64", "path", "name"):
		return likely(e.files())
	}
	return choice{}
}

// isChatChannel reports whether the input takes a channel's name, which starts with #, and not only its id.
func (e *evidence) isChatChannel() bool {
	return e.own.has("channel") && slices.Concat(e.all, splitWords(e.Doc)).has("slack irc") && (e.own.endsIn("channel name") && !e.says(" id") || e.says("#"))
}

// isFlagValue reports whether the marker ends an argument such as --cert=.
func (s Sink) isFlagValue() bool {
	return argumentFields.MatchString(s.keys()) && !s.Block && strings.HasPrefix(s.Before, "-") && s.After == ""
}

// isKeyList reports whether the input is the content of one of SSH's files, which have a key on each line.
func (e *evidence) isKeyList() bool {
	return !e.item && !e.says("name", "path") && (e.own.has("known") && e.own.endsIn("host") || e.own.has("authorized") && e.own.endsIn("key"))
}

func (e *evidence) isPrivateKey() bool {
	return e.own.endsIn("key") && e.qualifier().has("private ssh gpg pgp rsa tls cert certificate")
}

// files returns the texts of several lines that people give, in the format that the name tells.
func (e *evidence) files() properties.Domain {
	switch {
	case e.own.endsIn("cert certificate crt pem ca") || e.isPrivateKey():
		return pemFiles
	case e.own.endsIn("json"):
		return jsonFiles
	}
	return properties.Files
}
