package judge

import (
	"context"
	"errors"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge/typed"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// typedServer lets the typed stage stand in for a server. It knows types and
// field names, and nothing of validation or defaults.
type typedServer struct{ stage *pipelines.Typed }

func (typedServer) Version() string { return "" }

func (s typedServer) Define(context.Context, []map[string]any) (properties.Server, func(), error) {
	return s, func() {}, nil
}

func (typedServer) APIVersions(context.Context) ([]string, error) { return nil, nil }

func (typedServer) Sandbox(context.Context) (properties.Sandbox, error) {
	return nil, errors.New("only a real server stores objects")
}

func (s typedServer) Submit(_ context.Context, content map[string]any, mode properties.Mode) (properties.Verdict, error) {
	result := typed.Check(s.stage, pipelines.Object{Content: content})
	verdict := properties.Verdict{Unserved: !result.Known}
	for _, fault := range result.Faults {
		complaint := properties.Complaint{Reason: properties.ReasonWrongType, Field: fault.Field.String(), Message: fault.Message}
		if fault.Reason == typed.UnknownField {
			complaint.Reason = properties.ReasonUnknownField
		}
		if fault.Reason == typed.WrongType || fault.Reason == typed.UnknownField && mode != properties.Warn {
			verdict.Complaints = append(verdict.Complaints, complaint)
		}
	}
	if verdict.Accepted() {
		verdict.Stored = result.Canonical
	}
	return verdict, nil
}

// mismatches returns the fields that the user's decoder or converter reads
// otherwise than the API server's does.
func (j *Judge) mismatches(r, base *Rendering) []Fault {
	if j.options.Typed == nil {
		return nil
	}
	var faults []Fault
	for _, object := range r.ChangedFrom(base) {
		for _, fault := range typed.Check(j.options.Typed, object.Object).Faults {
			if fault.Reason == typed.Mismatch {
				faults = append(faults, Fault{
					Kind: properties.DecoderMismatch, Stage: pipelines.StageTyped, Cause: properties.CauseDecoder,
					Want: fault.Want, Got: fault.Got, Evidence: evidence.Set{}.If(fault.Got != nil, evidence.Silent), Message: fault.Message,
				}.In(r, object, fault.Field))
			}
		}
	}
	return faults
}
