package choose

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// describesSwitch matches a description that asks a question of yes or no.
var describesSwitch = regexp.MustCompile(`(?i)^\W*(whether|bool)\b|\btrue\W*(or|/|\|)\W*false\b|\b(if|set( it| this)? to) \W?true\b`)

// aboutAnother matches a condition on another input, as in "required if `tls.enabled` is set to true".
var aboutAnother = regexp.MustCompile("(?i)(\\w\\.\\w+`?|\\w`|enabled) (is )?set to")

func chooseSwitch(e *evidence) choice {
	if _, ok := e.sample.(bool); ok || e.Types == model.Boolean {
		return certain(properties.Booleans)
	}
	if slices.Contains([]string{"true", "false", "on", "off", "yes", "no"}, strings.ToLower(e.text)) {
		if e.isFreeItem() {
			return choice{}
		}
		return cmp.Or(chooseShown(e), guess(properties.Words))
	}
	named := e.own.endsIn("enabled enable disabled create debug insecure") ||
		len(e.own) > 1 && e.own.startsIn("enable disable use is skip automount") ||
		e.own.startsIn("host") && e.own.endsIn("network pid ipc user") || describesSwitch.MatchString(aboutAnother.ReplaceAllString(e.Doc, ""))
	// The items of enableFeatures are no switches.
	if e.sample == nil && named && !e.item {
		return likely(properties.Booleans)
	}
	// The text of useSecretName is a name, as its field tells.
	if e.sample == "" && named && !e.item && !e.fills(existingFields) && !e.fills(ownNameFields) {
		return likely(properties.Words.WithCommon("true"))
	}
	return choice{}
}

var (
	portFields    = fieldEnding("port containerPort hostPort nodePort port.number")
	percentFields = fieldEnding("maxUnavailable maxSurge minAvailable")
	replicaFields = fieldEnding("replicas minReplicas maxReplicas parallelism")
	userFields    = fieldEnding("runAsUser runAsGroup fsGroup supplementalGroups")
	zeroFields    = fieldEnding("*Seconds *Limit *AfterFinished priority weight partition")
	// priorityFields are those of a pod and a PriorityClass, which run into millions. A program's own priorities do not.
	priorityFields = regexp.MustCompile(`^\.value$|\.spec\.priority$`)
	periodFields   = fieldEnding("periodSeconds timeoutSeconds successThreshold failureThreshold progressDeadlineSeconds activeDeadlineSeconds averageUtilization completions")
)

// chooseNumber takes the inputs that are numbers, and those whose name says that they may be.
func chooseNumber(e *evidence) choice {
	c := chooseAnyNumber(e)
	if e.nearsMillion() {
		switch c.domain {
		case positiveCounts:
			c.domain = positiveSizes
		case properties.Counts:
			c.domain = properties.Sizes
		}
	}
	if zeroMentioned.MatchString(e.Doc) {
		switch c.domain {
		case positiveCounts:
			c.domain = properties.Counts
		case positiveSizes:
			c.domain = properties.Sizes
		}
	}
	return c
}

// zeroMentioned finds a description that gives zero a meaning.
var zeroMentioned = regexp.MustCompile(`(?i)(^|[\s"'(` + "`" + `])(0|zero)($|[\s"',;)` + "`" + `]|\.(\s|$))`)

func chooseAnyNumber(e *evidence) choice {
	number, isNumber := e.number()
	_, quoted := e.sample.(string)
	bare := isNumber && !quoted || e.Types != 0 && e.Types&model.String == 0
	isShare := shareAmount.MatchString(e.text) && e.fills(percentFields)
	if !bare && (e.isFreeItem() || !isNumber && !e.unset() && !isShare) {
		return choice{}
	}
	if d := e.numberByPurpose(); d.Name() != "" {
		return likely(d)
	}
	if !bare && (e.Uses&model.Counted == 0 || e.own.endsIn("version tag")) {
		return choice{}
	}
	switch {
	case e.own.endsIn("tag"):
		return certain(properties.ImageTags)
	case e.own.endsIn("version"):
		return guess(properties.Versions)
	case e.own.is("id") && e.Uses&model.Counted != 0 && !e.nearsMillion():
		// The template counts with it, so it is a place in a row.
		return guess(positiveCounts)
	case e.isIdentifier() && e.Types.Allows(""):
		return likely(e.identifiers())
	case e.own.endsIn(passwordWords):
		return likely(properties.Passwords)
	case number != float64(int64(number)) || e.Types == model.Float:
		return likely(properties.Floats)
	case number < 0:
		return likely(properties.Integers)
	case e.own.endsIn("mode code status year"):
		return guess(positiveCounts)
	case e.own.has(timeWords), number >= 1000 && e.own.endsIn("kb kib mb mib gb gib megabyte gigabyte"):
		return likely(positiveCounts)
	case e.nearsMillion(), e.own.endsIn("id"):
		return likely(positiveSizes)
	case number >= 1000, e.own.has("size length " + workerWords):
		return likely(positiveCounts)
	case e.own.has("max min limit"):
		return likely(properties.Counts)
	case number > 0 && !e.own.has("weight verbosity level index db database grace") && !zeroMentioned.MatchString(e.Doc) && !e.fills(zeroFields):
		// Nothing says that zero is legal for an amount of unknown purpose.
		return likely(properties.Integers.WithCommon(int64(1), int64(100)))
	}
	return likely(properties.Integers)
}

const (
	timeWords   = "timeout interval period duration delay ttl retention age deadline backoff frequency resync wait second minute hour day"
	workerWords = "worker thread concurrent concurrency parallelism"
)

// number returns the sample as a number, if it is one or spells one in the usual way.
func (e *evidence) number() (float64, bool) {
	switch sample := e.sample.(type) {
	case int64:
		return float64(sample), true
	case float64:
		return sample, true
	}
	f, err := strconv.ParseFloat(e.text, 64)
	return f, err == nil && strconv.FormatFloat(f, 'f', -1, 64) == e.text && properties.Floats.Legal(f)
}

// nearsMillion reports whether the author's sample speaks for a million. People stay within ten times of it.
func (e *evidence) nearsMillion() bool {
	number, _ := e.number()
	return number >= 100_000
}

// numberByPurpose knows the names and fields that are numbers whatever their default.
func (e *evidence) numberByPurpose() properties.Domain {
	number, isNumber := e.number()
	own := e.own
	switch {
	case own.endsIn("port"), own.has("port socket") && number >= 1024 && number <= 65535, own.endsIn("number") && e.qualifier().endsIn("port"),
		e.parent.endsIn("port") && !e.item && (isNumber || e.parent.has("node container")) && !own.has("name protocol weight"),
		isNumber && e.fills(portFields):
		return properties.Ports
	case own.endsIn("unavailable surge available") && own.startsIn("max min"), e.fills(percentFields):
		return properties.Percentages
	case own.endsIn("cpu"):
		return cpuQuantities
	case e.fills(quantityFields) && isNumber:
		return properties.Quantities
	case own.endsIn("ratio probability fraction"), own.endsIn("rate") && own.has("sample sampling") && number <= 1:
		if number > 1 {
			return properties.Floats
		}
		return properties.Ratios
	case number != float64(int64(number)):
		return properties.Domain{}
	case own.endsIn("replica shard"), own.endsIn("count") && e.qualifier().endsIn("replica shard"), e.fills(replicaFields):
		if own.has("max min shard") {
			return replicaCounts.Between(1, 100)
		}
		return replicaCounts
	case own.endsIn("uid gid") && isNumber, own.startsIn("run fs supplemental") && own.endsIn("user group"), e.fills(userFields):
		return properties.Sizes
	case e.fills(periodFields), own.endsIn("percentage percent utilization threshold qps burst "+workerWords) && (isNumber || len(own) > 1 && own[len(own)-1] != "worker"):
		return positiveCounts
	case own.endsIn("microsecond nanosecond byte"):
		return positiveSizes
	case own.endsIn("second ms milli millisecond"):
		switch {
		case own.has("retention age expiry expiration lifetime validity"):
			return positiveSizes
		case own.has("grace delay ready ttl toleration"):
			return properties.Counts
		}
		return positiveCounts
	case own.has("item sample series entries record row event message msg object document token file key line byte") &&
		(own.startsIn("max") || own.endsIn("limit")) && (isNumber || !own.has("size age")) && !own.has(timeWords):
		return properties.Sizes
	case isNumber && own.has("buffer cache capacity quota body payload") && own.endsIn("size capacity quota limit length") && number >= 100,
		isNumber && (own.endsIn("priority") && (number >= 1000 || e.fills(priorityFields)) || own.is("value") && e.parent.has("priority")):
		return positiveSizes
	case own.endsIn("count retries tries attempt"), isNumber && own.has("retry retries") && !own.has(timeWords), own.has("per") && own.startsIn("max"), own.endsIn("limit") && own.has("history backoff retry"):
		return properties.Counts
	case e.unset() && e.Uses&(model.Printed|model.Serialized|model.Ranged|model.Keyed) == model.Printed && e.asksHowMany():
		return lo.Ternary(e.says("in bytes"), positiveSizes, positiveCounts)
	}
	return properties.Domain{}
}

var (
	describesNumber = regexp.MustCompile(`(?i)^\W*(int(eger)?\)|(the )?((max|min)(imum)? )?number of\b|how many\b)`)
	describesUnit   = regexp.MustCompile(`(?i)\bin (milli)?seconds\b`)
)

// asksHowMany reports whether the name or the description of an input without a default tells of a plain number.
func (e *evidence) asksHowMany() bool {
	own := e.own
	return !e.item && (describesNumber.MatchString(e.Doc) || own.has(timeWords) && describesUnit.MatchString(e.Doc) || e.says("in bytes") ||
		len(own) > 1 && (own.startsIn("num") || own.startsIn("max min") && model.IsPlural(e.key)))
}
