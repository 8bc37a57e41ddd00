package envtest

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

var (
	undecodable  = regexp.MustCompile(`(?s)^.* in version "[^"]*" cannot be handled as a \S+: (.*)`)
	unknownField = regexp.MustCompile(`unknown field ("(?:[^"\\]|\\.)*")`)
	goField      = regexp.MustCompile(`Go struct field [^ .]*\.(\S+) of type`)
	applyFailure = regexp.MustCompile(`(?s)^failed to create typed patch object \(.*?Kind=\w+\): (?:errors:\n)?(.*)`)
	applyDecode  = regexp.MustCompile(`(?s)^failed to convert (?:new|merged) object .*?to proper version: (.*)`)
	tooLarge     = regexp.MustCompile(`request is too large|message larger than max`)
	// A schema's formats fail with the same cause as its types.
	schemaType = regexp.MustCompile(`must be of type (string|integer|number|boolean|object|array)\b`)
	// These follow from the ranges that the cluster was set up with, or from what it holds.
	clusterBound = regexp.MustCompile(`failed to allocate|not configured (on|for) |is not in the valid range|already allocated|could not retrieve namespace|label on the containing namespace`)
	randomUID    = regexp.MustCompile(`(controller-uid\W+)[0-9a-f-]{36}`)
)

// complaintsOf reads the refusal of an object. It fails on an answer that is not about it.
func complaintsOf(answer response, object map[string]any) ([]properties.Complaint, error) {
	var status metav1.Status
	if json.Unmarshal(answer.body, &status) != nil {
		return nil, answer.unexpected()
	}
	var complaints []properties.Complaint
	message := status.Message
	switch {
	case answer.code == http.StatusUnprocessableEntity && status.Details != nil && len(status.Details.Causes) > 0:
		complaints = validationComplaints(status.Details.Causes)
	case applyFailure.MatchString(message):
		complaints = applyComplaints(applyFailure.FindStringSubmatch(message)[1], object)
	case applyDecode.MatchString(message):
		complaints = decodeComplaints(applyDecode.FindStringSubmatch(message)[1])
	case undecodable.MatchString(message):
		complaints = decodeComplaints(undecodable.FindStringSubmatch(message)[1])
	case strings.Contains(message, "strict decoding error"), strings.Contains(message, "cannot unmarshal"):
		complaints = decodeComplaints(message)
	case answer.code == http.StatusForbidden, clusterBound.MatchString(message):
		complaints = []properties.Complaint{{Reason: properties.ReasonCluster, Message: message}}
	case answer.code == http.StatusBadRequest, answer.code == http.StatusUnprocessableEntity,
		answer.code == http.StatusRequestEntityTooLarge, tooLarge.MatchString(message):
		complaints = []properties.Complaint{{Reason: properties.ReasonInvalid, Message: message}}
	default:
		return nil, answer.unexpected()
	}
	return sorted(complaints), nil
}

func validationComplaints(causes []metav1.StatusCause) []properties.Complaint {
	var complaints []properties.Complaint
	for _, cause := range causes {
		if len(causes) > 1 && strings.Contains(cause.Message, "some validation rules were not checked") {
			continue
		}
		reason := properties.ReasonInvalid
		switch {
		case cause.Type == metav1.CauseTypeFieldValueRequired:
			reason = properties.ReasonMissing
		case cause.Type == metav1.CauseTypeFieldValueDuplicate:
			reason = properties.ReasonDuplicate
		case cause.Type == metav1.CauseTypeTypeInvalid && schemaType.MatchString(cause.Message):
			reason = properties.ReasonWrongType
		case clusterBound.MatchString(cause.Message):
			reason = properties.ReasonCluster
		}
		if cause.Field == "<nil>" {
			cause.Field = ""
		}
		complaints = append(complaints, properties.Complaint{
			Reason: reason, Field: cause.Field, Message: randomUID.ReplaceAllString(cause.Message, "${1}UID"),
		})
	}
	return complaints
}

func decodeComplaints(message string) []properties.Complaint {
	var complaints []properties.Complaint
	for _, match := range unknownField.FindAllStringSubmatch(message, -1) {
		field, _ := strconv.Unquote(match[1])
		complaints = append(complaints, properties.Complaint{Reason: properties.ReasonUnknownField, Field: field, Message: match[0]})
	}
	if len(complaints) > 0 {
		return complaints
	}
	complaint := properties.Complaint{Reason: properties.ReasonWrongType, Message: strings.TrimPrefix(message, "json: ")}
	if match := goField.FindStringSubmatch(message); match != nil {
		// The decoder also names the Go structs that are embedded on the way.
		steps := slices.DeleteFunc(strings.Split(match[1], "."), func(step string) bool {
			return step == "" || unicode.IsUpper(rune(step[0]))
		})
		complaint.Field = strings.Join(steps, ".")
	}
	return []properties.Complaint{complaint}
}
