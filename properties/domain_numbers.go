package properties

import (
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
)

// exactWhole is the limit up to which a float64 holds every whole number.
const exactWhole = 1 << 53

// markerNumbers are small, since templates loop over counts and weights end at 100.
var markerNumbers = valueList(37, 59, 83, 71)

// The domains of numbers, switches and amounts.
var (
	// Integers are all of int64.
	Integers = Domain{&domain{
		name: "integer", whole: &wholeRange{math.MinInt64, math.MaxInt64},
		common:   valueList(0, 1, 100),
		rare:     valueList(-1, 1000000, math.MaxInt32, int64(math.MaxInt32+1), int64(exactWhole+1), int64(math.MaxInt64), int64(math.MinInt64)),
		harmless: markerNumbers,
	}}

	// Counts are replicas, retries and small limits. Zero is common.
	Counts = Domain{&domain{
		name: "count", whole: &wholeRange{0, math.MaxInt32},
		common:   valueList(0, 1, 3),
		rare:     valueList(1000, 1000000, math.MaxInt32),
		harmless: markerNumbers, usual: wholeUpTo(100),
	}}

	// Sizes are numbers that often reach a million: bytes, items, user ids, milliseconds.
	Sizes = Domain{&domain{
		name: "size", whole: &wholeRange{0, math.MaxInt64},
		common:   valueList(1000000, 0, 10485760),
		rare:     valueList(math.MaxInt32, int64(math.MaxInt32+1), int64(exactWhole+1)),
		harmless: valueList(4217, 6829, 7351, 5903), usual: wholeUpTo(math.MaxInt32 - 1),
	}}

	// Floats are finite numbers, whole or not.
	Floats = Domain{&domain{
		name: "float", whole: &wholeRange{-exactWhole, exactWhole}, fraction: func(float64) bool { return true },
		common:   valueList(0.5, 2, 1.25),
		rare:     valueList(0, -1.5, 0.00001, 1000000.5, 3.14159265358979),
		harmless: valueList(3.7, 5.9),
	}}

	// Ratios run from 0 to 1, as a sampling rate does.
	Ratios = Domain{&domain{
		name: "ratio", whole: &wholeRange{0, 1}, fraction: func(f float64) bool { return 0 <= f && f <= 1 },
		common:   valueList(0, 1, 0.25),
		rare:     valueList(0.00001, 0.123456789012),
		harmless: valueList(0.37, 0.59),
	}}

	// Booleans are false and true.
	Booleans = Domain{&domain{name: "boolean", closed: true, common: valueList(false, true), harmless: valueList(true, false)}}

	// Quantities are amounts of CPU, memory or storage.
	Quantities = Domain{&domain{
		name: "quantity", text: isQuantity, whole: &wholeRange{0, exactWhole},
		fraction: func(f float64) bool { return 0.001 <= f && f <= exactWhole },
		common:   valueList("500m", "1Gi", 1, 0.5),
		rare:     valueList("1.5Gi", "1e3", 1073741824),
		harmless: valueList("37Mi", "59Mi"),
	}}

	// Percentages are a count or a share of pods, as in maxUnavailable.
	Percentages = Domain{&domain{
		name: "int-or-percent", whole: &wholeRange{0, 10000},
		text: func(s string) bool {
			return len(validation.IsValidPercent(s)) == 0 && (len(s) <= len("99%") || s == "100%")
		},
		common:   valueList("25%", 0, 1, 2, "100%"),
		rare:     valueList("0%", 1000),
		harmless: valueList(37, 59, "37%", "59%"),
	}}

	// Durations are spans of time as Go or Prometheus writes them.
	Durations = Domain{&domain{
		name: "duration", text: isDuration,
		common:   valueList("30s", "5m", "1h30m"),
		rare:     valueList("0", "0s", "1.5h", "15d"),
		harmless: valueList("37s", "59s"),
	}}

	// CronLines are the schedules of a CronJob.
	CronLines = Domain{&domain{
		name: "cron", text: isCronLine,
		common:   valueList("*/5 * * * *", "@daily", "0 3 * * 1-5"),
		rare:     valueList("0,30 * * * *", "@every 90m", "? ? * * SUN"),
		harmless: valueList("37 4 * * *", "59 7 * * *"),
	}}
)

func wholeUpTo(limit int64) func(any) bool {
	return func(value any) bool {
		n, ok := value.(int64)
		return ok && n <= limit
	}
}

// hugeExponent guards ParseQuantity, whose time grows with the exponent.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

func isQuantity(s string) bool {
	if s == "" || len(s) > 24 || !strings.Contains(digitRunes, s[:1]) || hugeExponent.MatchString(s) {
		return false
	}
	_, err := resource.ParseQuantity(s)
	return err == nil
}

var calendarDuration = regexp.MustCompile(`^\d{1,4}[dwy]$`)

func isDuration(s string) bool {
	d, err := time.ParseDuration(s)
	return err == nil && d >= 0 || calendarDuration.MatchString(s)
}

func isCronLine(s string) bool {
	// A CronJob refuses a time zone in its schedule, and the parser panics on a bare one.
	if strings.Contains(s, "TZ") || !isLine(s) {
		return false
	}
	_, err := cron.ParseStandard(s)
	return err == nil
}
