package judge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// unsetIsNotZero lists the fields that the server leaves unset, although unset
// then acts otherwise than false or 0 does.
var unsetIsNotZero = []string{
	"allowPrivilegeEscalation", "automountServiceAccountToken", "enableServiceLinks", "hostUsers",
	"runAsGroup", "runAsUser", "ttlSecondsAfterFinished",
}

// droppedFault finds a false or 0 that the pipeline takes for "not set".
func (c comparison) droppedFault(s sink, marked, actual Object) (Fault, bool) {
	if s.encoded {
		return Fault{}, false
	}
	want, _ := s.field.Get(c.intended(marked, c.Value))
	got, present := s.field.Get(actual.Content)
	fault := Fault{Kind: properties.ValueDropped, Stage: pipelines.StageRender, Cause: properties.CauseZeroAsUnset, Want: want}
	if present && c.sameShape(s, marked, actual) {
		fault.Got = got
		if c.leavesBareFlag(s, got) {
			fault.Message = fmt.Sprintf("false is taken for unset, and the bare %s that arrives turns the flag on", got)
			return fault, true
		}
		instead := got
		if strings.Contains(Printed(got), "\n") {
			_, line := c.changedLine(Printed(want), Printed(got))
			instead = strings.TrimSpace(line)
		}
		fault.Message = fmt.Sprintf("%s is taken for unset, and %s arrives instead", shown(c.Value), shown(instead))
		return fault, c.replaced(s, got)
	}
	fault.Message = fmt.Sprintf("%s is taken for unset and left out, so a default takes effect", shown(c.Value))
	if !s.whole(c.marker) || slices.Contains([]string{"value", "args", "command"}, s.field.LastKey()) {
		// Only the program knows what its flag defaults to. A switch that leaves
		// its flag out is the usual idiom, and so is 0 for "no setting", but a
		// share of zero is a setting, unless the author shows it as the program's own.
		isShare := c.Domain.Name() == properties.Ratios.Name() && !slices.ContainsFunc(c.Input.Examples, IsZero)
		fault.heard, fault.Evidence = offline, evidence.Set{evidence.Silent}.If(!isShare, evidence.FlagLeftOut)
		return fault, model.IsNumber(c.Value) && (isShare || c.Input.Default != nil && !IsZero(c.Input.Default))
	}
	// If the block around the field went too, the zero is a switch for that block.
	_, hasParent := s.field[:len(s.field)-1].Get(actual.Content)
	fault.heard = ifDefaulted
	return fault, hasParent && !present
}

// sameShape reports whether the lists that lead to a sink kept their length,
// so that its path still leads to the same item.
func (c comparison) sameShape(s sink, marked, actual Object) bool {
	for i, step := range s.field {
		if _, ok := step.Index(); ok {
			was, _ := s.field[:i].Get(marked.Content)
			is, _ := s.field[:i].Get(actual.Content)
			old, _ := was.([]any)
			new, _ := is.([]any)
			if len(old) != len(new) {
				return false
			}
		}
	}
	return true
}

// leavesBareFlag reports whether a false has left --flag of --flag=value.
func (c comparison) leavesBareFlag(s sink, got any) bool {
	flag := Printed(got)
	return c.Value == false && strings.HasPrefix(flag, "-") && s.marked == flag+"="+Printed(c.marker)
}

// replaced reports whether the sink holds true for false, or another number for 0.
func (c comparison) replaced(s sink, got any) bool {
	before, after, _ := strings.Cut(Printed(s.marked), Printed(c.marker))
	middle, starts := strings.CutPrefix(Printed(got), before)
	middle, ends := strings.CutSuffix(middle, after)
	if !starts || !ends {
		return false
	}
	if c.Value == false {
		return middle == "true"
	}
	number, err := strconv.ParseFloat(middle, 64)
	return err == nil && number != 0
}

// defaulted reports whether something else takes effect for a zero that was left out.
func defaulted(fault Fault, intended, actual properties.Verdict) (stored any, ok bool) {
	if _, kept := fault.Field.Get(intended.Stored); !kept {
		return nil, false
	}
	stored, has := fault.Field.Get(actual.Stored)
	if has {
		return stored, !IsZero(stored)
	}
	return nil, slices.Contains(unsetIsNotZero, fault.Field.LastKey())
}
