package judge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// mode is the way in which the pipeline's installer sends an object.
func (j *Judge) mode() properties.Mode {
	if j.description.Installer.Applies {
		return properties.Apply
	}
	return properties.Strict
}

func (j *Judge) postponed(object Object) bool {
	postpones := j.description.Installer.Postpones
	return postpones != nil && postpones(object.Object)
}

// objections returns what the installer refuses or leaves out by itself.
func (j *Judge) objections(r *Rendering) []Fault {
	if j.description.Installer.Review == nil {
		return nil
	}
	reviewed, blanks := r.Plain(), []Object(nil)
	for _, file := range r.files {
		blanks = append(blanks, file.blanks...)
	}
	for _, blank := range blanks {
		reviewed = append(reviewed, blank.Object)
	}
	var faults []Fault
	for _, objection := range j.description.Installer.Review(reviewed) {
		var object Object
		if i := objection.Object; i < r.count {
			object = r.nth(i)
		} else {
			object = blanks[i-r.count]
		}
		got, _ := objection.Field.Get(object.Content)
		fault := Fault{
			Kind: properties.ServerRejected, Stage: pipelines.StageUnstructured, Cause: properties.CauseInstaller,
			Message:  objection.Message,
			Evidence: evidence.Set{evidence.NoDryRun, lo.Ternary(objection.Silent, evidence.Silent, evidence.Blocks)}.If(objection.Tolerated, evidence.Tolerated),
		}.In(r, object, objection.Field)
		if len(objection.Field) > 0 {
			fault.Got = got
		}
		faults = append(faults, Without([]Fault{fault}, faults)...)
	}
	return faults
}

// install really stores those of the objects that the dry run took, and returns
// the faults that only this shows.
func (j *Judge) install(ctx context.Context, r *Rendering, objects []Object) ([]Fault, error) {
	if j.options.Server == nil {
		return nil, nil
	}
	var taken []Object
	for _, object := range objects {
		if r.file(object.at).Generated || j.postponed(object) || !storageMayRefuse(object) {
			continue
		}
		verdict, err := j.server.Submit(ctx, r.addressed(object.Content), j.mode())
		if err != nil {
			return nil, fmt.Errorf("asking the API server: %w", j.Guard().Error(err))
		}
		if verdict.Accepted() && !verdict.Unserved {
			taken = append(taken, object)
		}
	}
	var faults []Fault
	// Without an installer, the files may be alternatives.
	for _, together := range lo.PartitionBy(taken, func(o Object) string { return lo.Ternary(j.description.Installer.Name == "", o.File, "") }) {
		refused, err := j.storeAll(ctx, r, together)
		if err != nil {
			return nil, fmt.Errorf("installing into the API server: %w", j.Guard().Error(err))
		}
		faults = append(faults, refused...)
	}
	return faults, nil
}

// roomySize is one that the store takes with ease, whatever the server adds of defaults and field owners.
const roomySize = 128 << 10

var claim = regexp.MustCompile(`[nN]odePort|clusterIP`)

// storageMayRefuse reports whether a first write can fail where its dry run has passed. Only the
// write takes a Service's ports and addresses, and meets the store's limit on size.
func storageMayRefuse(object Object) bool {
	switch {
	case object.id.kind == "Service" && claim.MatchString(object.Document.Text):
		return true
	case IsDefinition(object.Object):
		// No sandbox writes one.
		return false
	}
	// Aliases make an object larger than its text. Decoded content can be encoded.
	data, _ := json.Marshal(object.Content)
	return len(data) > roomySize
}

func (j *Judge) storeAll(ctx context.Context, r *Rendering, objects []Object) (faults []Fault, err error) {
	sandbox, err := j.server.Sandbox(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, sandbox.Close(ctx)) }()
	for _, object := range objects {
		content := r.addressed(object.Content)
		// A second object of one name is another fault, and no update of the first.
		if err := sandbox.Delete(ctx, content); err != nil {
			return nil, err
		}
		verdict, err := sandbox.Store(ctx, content, j.mode())
		if err != nil {
			return nil, err
		}
		for _, complaint := range ownComplaints(verdict) {
			fault := j.complaintFault(r, object, complaint)
			fault.Evidence = fault.Evidence.With(evidence.NoDryRun)
			faults = append(faults, fault)
		}
	}
	return faults, nil
}

var nodePort = regexp.MustCompile(`[nN]odePort"?: *[1-9]`)

// competing returns the Services that name a node port, if one of them has changed.
func competing(r *Rendering, changed []Object) []Object {
	names := func(o Object) bool { return o.id.kind == "Service" && nodePort.MatchString(o.Document.Text) }
	if !slices.ContainsFunc(changed, names) {
		return nil
	}
	return slices.DeleteFunc(r.Objects(), func(o Object) bool { return !names(o) })
}

// recordFaults asks the server to take the installer's own account of a rendering.
func (j *Judge) recordFaults(ctx context.Context, r *Rendering) ([]Fault, error) {
	installer := j.description.Installer
	if installer.Record == nil || j.options.Server == nil || r.Err != nil {
		return nil, nil
	}
	record, err := installer.Record(r.Request, r.Output)
	if err != nil || record.Content == nil {
		return nil, j.Guard().Error(err)
	}
	verdict, err := j.submit(ctx, r, record.Content, properties.Strict)
	if err != nil || verdict.Accepted() {
		return nil, err
	}
	return []Fault{{
		Kind: properties.ServerRejected, Stage: pipelines.StageServer, Cause: properties.CauseInstaller,
		Place: Place{File: record.File, Object: record.Kind()}, Server: "refused: " + verdict.Complaints[0].Message,
		Message:  fmt.Sprintf("the %s in which %s keeps the release is refused", record.Kind(), installer.Name),
		Evidence: evidence.Set{evidence.Blocks, evidence.NoDryRun},
	}}, nil
}
