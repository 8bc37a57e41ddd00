package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A hearing puts the objects of one comparison before the server.
type hearing struct {
	comparison
	judge *Judge
	// proved holds the faults that the server has upheld, by field.
	proved map[string]Fault
}

// weigh keeps the faults that the server upholds, and adds those that only it sees.
func (j *Judge) weigh(ctx context.Context, c comparison, faults []Fault) ([]Fault, error) {
	h := hearing{comparison: c, judge: j, proved: map[string]Fault{}}
	faulty := map[objectID]bool{}
	for _, fault := range faults {
		faulty[fault.object] = true
	}
	if c.Skip != nil {
		faults = slices.DeleteFunc(faults, c.Skip)
	}
	if len(faults) > 0 && !c.known() {
		if legal, err := h.legal(ctx); err != nil || !legal {
			return nil, err
		}
	}
	var upheld []Fault
	for _, fault := range faults {
		fault, ok, err := h.uphold(ctx, fault)
		if err != nil {
			return nil, err
		}
		if ok {
			upheld = append(upheld, fault)
		}
	}
	if c.actual.Err != nil || !c.known() && !j.options.AskAlways {
		return upheld, nil
	}
	refused, err := h.refusals(ctx, faulty)
	return append(upheld, refused...), err
}

// legal reports whether every sink can hold the value.
func (h hearing) legal(ctx context.Context) (bool, error) {
	asked := map[string]bool{}
	all := *h.Trace
	all.focus = nil
	for _, marked := range all.objects() {
		if signature := h.signature(marked.id); !asked[signature] && h.validated(marked.id) {
			asked[signature] = true
			answer, err := h.ask(ctx, marked.id, h.intended(marked, h.Value))
			if err != nil {
				return false, err
			}
			if own, err := h.aboutValue(ctx, marked, answer.complaints); err != nil || own {
				return false, err
			}
		}
	}
	return true, nil
}

// aboutValue reports whether any complaint says that the value is illegal. One that the
// marker draws as well, word for word and in another field, asks for another input to go with it.
func (h hearing) aboutValue(ctx context.Context, marked Object, complaints []properties.Complaint) (bool, error) {
	if len(complaints) == 0 || slices.ContainsFunc(complaints, func(c properties.Complaint) bool { return c.Field == "" || h.concerns(marked.id, c) }) {
		return len(complaints) > 0, nil
	}
	control, err := h.ask(ctx, marked.id, marked.Content)
	return slices.ContainsFunc(complaints, func(c properties.Complaint) bool { return !slices.Contains(control.complaints, c) }), err
}

// signature is equal for objects of which the server would say the same.
func (h hearing) signature(id objectID) string { return h.signatureWith(id, "") }

// signatureWith lets a text, unless it is empty, stand for the object's name.
func (h hearing) signatureWith(id objectID, name string) string {
	var text strings.Builder
	for _, s := range h.sinksOf(id) {
		field := unindexed(s.field)
		if !strings.HasPrefix(field, "metadata.") || field == "metadata.name" {
			text.WriteString(id.kind)
		}
		value := lo.Ternary(field == "metadata.name" && name != "", name, Printed(s.marked))
		text.WriteString(field + "=" + value + "\n")
	}
	return text.String()
}

// An answer is a verdict, less what the server says of the scene anyway.
type answer struct {
	properties.Verdict
	complaints []properties.Complaint
}

func (h hearing) ask(ctx context.Context, id objectID, content map[string]any) (answer, error) {
	mode := h.judge.mode()
	verdict, err := h.judge.submit(ctx, h.actual, content, mode)
	old, existed := h.scene.object(id)
	if err != nil || verdict.Accepted() || !existed {
		return answer{verdict, ownComplaints(verdict)}, err
	}
	anyway, err := h.judge.submit(ctx, h.scene, old.Content, mode)
	// Quotes that are missing anyway end the request too, so both objects get them.
	for field := unquoted(old.Content, anyway); field != nil && err == nil; field = unquoted(old.Content, anyway) {
		was, _ := field.Get(old.Content)
		if is, _ := field.Get(content); !model.SameScalar(was, is) {
			break
		}
		old.Content, content = field.With(old.Content, Printed(was)).(map[string]any), field.With(content, Printed(was)).(map[string]any)
		if verdict, err = h.judge.submit(ctx, h.actual, content, mode); err == nil {
			anyway, err = h.judge.submit(ctx, h.scene, old.Content, mode)
		}
	}
	if err == nil && (anyway.Has(properties.ReasonUnknownField) || mode == properties.Apply && !anyway.Accepted()) {
		// An unknown field ends a strict request before any value is looked at, and more things end an apply.
		mode = properties.Warn
		if verdict, err = h.judge.submit(ctx, h.actual, content, mode); err == nil {
			anyway, err = h.judge.submit(ctx, h.scene, old.Content, mode)
		}
	}
	complaints := slices.DeleteFunc(ownComplaints(verdict), func(c properties.Complaint) bool {
		return slices.ContainsFunc(anyway.Complaints, func(old properties.Complaint) bool {
			return old.Reason == c.Reason && old.Field == c.Field && (ruleOf(old) == ruleOf(c) || !h.concerns(id, c))
		})
	})
	return answer{verdict, complaints}, err
}

// ruleOf returns a complaint without the block that it quotes, which follows every input that shows there.
func ruleOf(c properties.Complaint) string {
	if end := strings.LastIndex(c.Message, "}: "); end >= 0 {
		return c.Message[end:]
	}
	return c.Message
}

func (h hearing) concerns(id objectID, complaint properties.Complaint) bool {
	_, ok := h.sinkAt(id, complaint)
	return ok
}

// asValidated spells a field as validation does, which leaves out a pod template's metadata.
func asValidated(field pipelines.Path) string {
	return strings.ReplaceAll(unindexed(field), "template.metadata.", "template.")
}

// sinkAt returns the sink that a complaint is about.
func (h hearing) sinkAt(id objectID, complaint properties.Complaint) (sink, bool) {
	field := asValidated(fieldPath(complaint.Field))
	var found []sink
	for _, s := range h.sinksOf(id) {
		if at := asValidated(s.field); field != "" && (at == field || strings.HasPrefix(at, field+".")) {
			found = append(found, s)
		}
	}
	if len(found) == 0 {
		return sink{}, false
	}
	// The server names a map, and not the key whose value it refuses.
	quoted := slices.IndexFunc(found, func(s sink) bool {
		return strings.Contains(complaint.Message, shown(s.predict(h.marker, h.Value)))
	})
	return found[max(quoted, 0)], true
}

// uphold asks whether the server takes the intended object, and either refuses
// the actual one or stores something else.
func (h hearing) uphold(ctx context.Context, fault Fault) (Fault, bool, error) {
	marked, atSink := h.marked.object(fault.object)
	if !atSink || fault.part == "" {
		return fault, true, nil
	}
	// Metadata is the same for every kind, and hundreds of objects may share the fault.
	if earlier, ok := h.proved[fault.Place.Field]; ok && earlier.Kind == fault.Kind && model.SameScalar(earlier.Got, fault.Got) {
		fault.Server, fault.Evidence = earlier.Server, earlier.Evidence
		return fault, true, nil
	}
	content := h.intended(marked, h.Value)
	if fault.Kind == properties.TypeChanged {
		content = fault.Field.With(content, fault.Want).(map[string]any)
	}
	intended, err := h.ask(ctx, marked.id, content)
	if err != nil || len(intended.complaints) > 0 {
		return fault, false, err
	}
	object, exists := h.actual.object(fault.object)
	if !exists || fault.heard == offline || fault.Kind == properties.ParseError {
		return fault, true, nil
	}
	if !model.IsScalar(fault.Got) || fault.Kind != properties.StructureChanged && fault.heard != ifDefaulted {
		// Each site is heard alone, or one refusal would uphold them all.
		got, _ := fault.Field.Get(object.Content)
		object.Content = fault.Field.With(content, got).(map[string]any)
	}
	actual, err := h.ask(ctx, marked.id, object.Content)
	if err != nil {
		return fault, false, err
	}
	inMetadata := strings.HasPrefix(fault.Place.Field, "metadata.")
	fault, ok := h.decide(fault, intended, actual, inMetadata)
	if ok && inMetadata && !fault.Evidence.Has(evidence.Unheard) {
		h.proved[fault.Place.Field] = fault
	}
	return fault, ok, nil
}

func (h hearing) decide(fault Fault, intended, actual answer, inMetadata bool) (Fault, bool) {
	switch {
	case len(actual.complaints) > 0:
		fault.Server = "refused: " + complaintAbout(fault.Field, actual.complaints).Message
		return fault, fault.heard != ifDefaulted
	case intended.Unserved && (!inMetadata || intended.Stored == nil):
		return h.decideAlone(fault)
	case fault.heard == ifRefused:
		return fault, false
	case intended.Stored == nil || actual.Stored == nil:
		// The server mends no text but that of a quantity.
		_, isText := fault.Got.(string)
		isGarbled := isText && fault.Kind == properties.ValueChanged && !quantityField.MatchString(fault.Place.Field)
		fault.Evidence = fault.Evidence.If(!isGarbled, evidence.Unheard)
		return fault, fault.heard != ifDefaulted
	}
	stored, _ := fault.Field.Get(actual.Stored)
	differs := len(model.Differences(intended.Stored, actual.Stored)) > 0
	if fault.heard == ifDefaulted {
		stored, differs = defaulted(fault, intended.Verdict, actual.Verdict)
		fault.Got = stored
	}
	fault.Evidence, fault.Server = fault.Evidence.With(evidence.Silent), "accepted, and stored something else"
	if stored != nil && model.IsScalar(stored) {
		fault.Server = "accepted, and stored " + shown(stored)
	}
	return fault, differs
}

// decideAlone rules on a field whose schema nobody knows.
func (h hearing) decideAlone(fault Fault) (Fault, bool) {
	if fault.heard == ifRefused || fault.heard == ifDefaulted {
		return fault, false
	}
	// These may be written as numbers wherever they go.
	numeric := []string{properties.Quantities.Name(), properties.Percentages.Name(), properties.Ports.Name()}
	if model.IsNumber(fault.Got) && fault.Kind == properties.TypeChanged && slices.Contains(numeric, h.Domain.Name()) {
		return fault, false
	}
	// The unknown schema may well ask for a full version, or a UUID.
	formal := slices.Contains([]string{properties.Versions.Name(), properties.Identifiers.Name()}, h.Domain.Name())
	fault.Evidence = fault.Evidence.If(formal && fault.Kind == properties.TypeChanged, evidence.UnknownSchema).
		If(fault.Kind == properties.ValueChanged || fault.Kind == properties.ValueDropped, evidence.Silent)
	return fault, true
}

// refusals sends the objects that agree with the prediction. Only the server
// sees that a name which is built from a legal value is not legal itself.
func (h hearing) refusals(ctx context.Context, faulty map[objectID]bool) ([]Fault, error) {
	var faults []Fault
	accepted, alike := map[string]bool{}, map[string]int{}
	for _, marked := range h.objects() {
		object, exists := h.actual.object(marked.id)
		signature, form := h.signature(marked.id), h.signatureWith(marked.id, formOfName(object.Name()))
		shortCut := accepted[signature] || alike[form] >= crowdSample || !h.validated(marked.id) || h.onlyNamespaces(marked.id)
		if !exists || faulty[marked.id] || h.actual.isBroken(marked.File) || shortCut && !h.judge.options.AskAlways {
			continue
		}
		answer, err := h.ask(ctx, marked.id, object.Content)
		if err != nil {
			return nil, err
		}
		if accepted[signature] = len(answer.complaints) == 0; accepted[signature] {
			alike[form]++
		}
		for _, complaint := range answer.complaints {
			s, atSink := h.sinkAt(marked.id, complaint)
			if !h.known() || h.usersOwn(s, atSink) {
				return nil, nil
			}
			fault := Fault{
				Kind: properties.ServerRejected, Stage: h.judge.lastStage(), Cause: properties.CauseInvalid,
				Reason: complaint.Reason, Server: "refused: " + complaint.Message,
				Message: fmt.Sprintf("%s is legal, but the %s that is built from it is refused", shown(h.Value), marked.Kind()),
			}
			if !atSink {
				s = h.sinksOf(marked.id)[0]
			}
			s = h.copiedFrom(s, object, complaint)
			fault = h.at(fault, s)
			fault.Want = nil
			fault.Got, _ = s.field.Get(object.Content)
			if field := fieldPath(complaint.Field); !atSink && len(field) > 0 && !strings.Contains(complaint.Message, fmt.Sprintf("%q", fault.Got)) {
				// The server means a field in which the marker did not show.
				fault = fault.In(h.actual, object, field)
				fault.Got, fault.part = nil, ""
			}
			if h.actual.file(object.at).Generated || h.Skip != nil && h.Skip(fault) {
				continue
			}
			faults = append(faults, Without([]Fault{fault}, faults)...)
		}
	}
	return faults, nil
}

// copiedFrom returns the sink that holds the refused text, if s does not. The
// server copies a Job's name into a label, and then complains of the label.
func (h hearing) copiedFrom(s sink, actual Object, complaint properties.Complaint) sink {
	for _, other := range append([]sink{s}, h.sinksOf(s.object)...) {
		if got, _ := other.field.Get(actual.Content); strings.Contains(complaint.Message, fmt.Sprintf("%q", got)) {
			return other
		}
	}
	return s
}

// usersOwn reports whether a refusal is about the value as the user gave it,
// which shows that the input's domain is narrower than its name suggests.
func (h hearing) usersOwn(s sink, atSink bool) bool {
	if h.Certainty == choose.Declared {
		return false
	}
	if !atSink {
		return true
	}
	elsewhere := slices.ContainsFunc(h.sinks, func(other sink) bool { return unindexed(other.field) != unindexed(s.field) })
	isImage := s.field.LastKey() == "image"
	return isImage || s.whole(h.marker) && (!elsewhere || unindexed(s.field) == "metadata.name")
}

func (h hearing) onlyNamespaces(id objectID) bool {
	return h.Domain.Name() == properties.Namespaces.Name() && !slices.ContainsFunc(h.sinksOf(id), func(s sink) bool {
		return !s.whole(h.marker) || s.field.LastKey() != "namespace"
	})
}

// fieldPath reads a field as the server writes it, as far as it can.
func fieldPath(field string) pipelines.Path {
	if path, err := pipelines.ParsePath(field); err == nil {
		return path
	}
	// The server leaves a map key in brackets without quotes.
	if open := strings.LastIndexByte(field, '['); open > 0 {
		key, _, _ := strings.Cut(field[open+1:], "]")
		return fieldPath(field[:open]).Key(key)
	}
	return nil
}

// complaintAbout picks the complaint whose field is nearest to this one.
func complaintAbout(field pipelines.Path, complaints []properties.Complaint) properties.Complaint {
	return slices.MaxFunc(complaints, func(a, b properties.Complaint) int {
		return shared(fieldPath(a.Field), field) - shared(fieldPath(b.Field), field)
	})
}
