package envtest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Objects of these groups and resources are never stored: they would change the
// server, make it call out, or wait for a controller to delete them.
var (
	dryGroups = []string{
		"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "flowcontrol.apiserver.k8s.io",
	}
	dryResources = []string{"namespaces", "servicecidrs", "ipaddresses"}
)

func (p *plane) send(ctx context.Context, sub submission) (properties.Verdict, error) {
	// Apply has the name in its URL. A create says what is wrong with one that does not fit there.
	if sub.mode == properties.Apply && (sub.name() == "" || len(content.IsPathSegmentName(sub.name())) > 0) {
		sub.mode = properties.Strict
	}
	if slices.Contains(dryGroups, sub.resource.Group) || slices.Contains(dryResources, sub.resource.Resource) {
		sub.real = false
	}
	if sub.real || claimsOf(sub.object) != nil {
		unlock, err := p.lockWrites(ctx)
		if err != nil {
			return properties.Verdict{}, err
		}
		defer unlock()
	}
	if claimsOf(sub.object) != nil {
		if err := p.clearServices(ctx); err != nil {
			return properties.Verdict{}, err
		}
	}
	verdict, taken, err := p.create(ctx, sub)
	if err == nil && sub.mode == properties.Apply && verdict.Has(properties.ReasonUnknownField) {
		// Apply stops at the first unknown field that it happens to meet. A create names them all.
		sub.mode = properties.Strict
		if all, _, err := p.create(ctx, sub); err != nil || !all.Accepted() {
			return all, err
		}
	}
	if err != nil || !taken {
		return verdict, err
	}

	// The server validates before it looks for the name, so the object is valid.
	// A stand-in name shows how it is stored.
	standIn, _, err := digest(sub.name())
	if err != nil {
		return properties.Verdict{}, err
	}
	standIn = "n" + standIn[:12]
	renamed := sub
	renamed.object = with(sub.object, standIn, "metadata", "name")
	if verdict, taken, err = p.create(ctx, renamed); err != nil {
		return properties.Verdict{}, err
	}
	if taken || !verdict.Accepted() {
		// Some names follow from the content, as that of an APIService does.
		return properties.Verdict{Stored: runtime.DeepCopyJSON(sub.object)}, nil
	}
	replaceText(verdict.Stored, standIn, sub.name())
	return verdict, nil
}

// create also reports whether an object of that name is in the way.
func (p *plane) create(ctx context.Context, sub submission) (verdict properties.Verdict, taken bool, err error) {
	answer, err := p.do(ctx, sub.request(true))
	if err != nil {
		return verdict, false, err
	}
	// Apply updates an object that exists, and answers 200 for that.
	if answer.code == http.StatusConflict || answer.code == http.StatusOK {
		return verdict, true, nil
	}
	if answer.ok() && sub.real {
		if answer, err = p.store(ctx, sub); err != nil {
			return verdict, false, err
		}
	}
	verdict, err = verdictOf(answer, sub.object)
	return verdict, false, err
}

func verdictOf(answer response, sent map[string]any) (verdict properties.Verdict, err error) {
	verdict.Warnings = answer.warnings
	if !answer.ok() {
		verdict.Complaints, err = complaintsOf(answer, sent)
		return verdict, err
	}
	if err := kjson.Unmarshal(answer.body, &verdict.Stored); err != nil {
		return verdict, fmt.Errorf("reading the API server's answer: %w", err)
	}
	steady(verdict.Stored, sent)
	return verdict, nil
}

func (s submission) request(dryRun bool) request {
	r := request{method: http.MethodPost, path: s.collection(), query: url.Values{"fieldValidation": {"Strict"}}, body: s.object}
	switch s.mode {
	case properties.Strict:
	case properties.Warn:
		r.query.Set("fieldValidation", "Warn")
	case properties.Apply:
		r.method, r.path, r.contentType = http.MethodPatch, r.path+"/"+s.name(), string(types.ApplyPatchType)
		r.query.Set("fieldManager", "manifestfuzz")
		r.query.Set("force", "true")
		// An apply refuses unknown fields anyway. Strict would parse it again, only to look for doubled keys.
		r.query.Set("fieldValidation", "Ignore")
	}
	if dryRun {
		r.query.Set("dryRun", "All")
	}
	return r
}

// store creates the object, reads it back and deletes it.
func (p *plane) store(ctx context.Context, sub submission) (response, error) {
	answer, err := p.do(ctx, sub.request(false))
	if err != nil || !answer.ok() {
		return answer, err
	}
	read, err := p.do(ctx, request{method: http.MethodGet, path: sub.collection() + "/" + sub.name()})
	if err == nil && !read.ok() {
		err = read.unexpected()
	}
	answer.body = read.body
	return answer, errors.Join(err, p.remove(ctx, sub))
}

func (p *plane) remove(ctx context.Context, sub submission) (err error) {
	path := sub.collection() + "/" + sub.name()
	if len(at[[]any](sub.object, "metadata", "finalizers")) > 0 {
		err = p.patch(ctx, path, map[string]any{"metadata": map[string]any{"finalizers": nil}})
	}
	return errors.Join(err, p.expect(ctx, sub.deletion(), nil))
}

func (s submission) deletion() request {
	// The other policies leave a finalizer for a controller that does not run.
	options := map[string]any{"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
	return request{method: http.MethodDelete, path: s.collection() + "/" + s.name(), body: options}
}

func (p *plane) patch(ctx context.Context, path string, patch map[string]any) error {
	return p.expect(ctx, request{method: http.MethodPatch, path: path, contentType: string(types.MergePatchType), body: patch}, nil)
}

// lockWrites lets one real create run at a time, among all the processes that
// share the server, since names, addresses and ports would collide. A dry run that
// claims an address or a port waits too.
func (p *plane) lockWrites(ctx context.Context) (unlock func(), err error) {
	p.writing.Lock()
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	lock := flock.New(filepath.Join(p.dir, "writing"))
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		p.writing.Unlock()
		return nil, fmt.Errorf("waiting for a turn at the API server: %w", err)
	}
	return func() {
		_ = lock.Close()
		p.writing.Unlock()
	}, nil
}

// steady removes from a stored object what differs from one request to the next.
func steady(stored, sent map[string]any) {
	metadata := at[map[string]any](stored, "metadata")
	if uid := at[string](metadata, "uid"); uid != "" {
		replaceText(stored, uid, "") // A Job has it in its labels and selector too.
	}
	for _, key := range []string{"resourceVersion", "creationTimestamp", "managedFields"} {
		delete(metadata, key)
	}
	status := at[map[string]any](stored, "status")
	switch strings.TrimPrefix(at[string](sent, "apiVersion")+"/"+at[string](sent, "kind"), "v1/") {
	case "PersistentVolume":
		delete(status, "lastPhaseTransitionTime")
	case "apiregistration.k8s.io/v1/APIService":
		delete(status, "conditions")
	case "Service":
		dropAllocations(at[map[string]any](stored, "spec"), at[map[string]any](sent, "spec"))
	}
}

func dropAllocations(stored, sent map[string]any) {
	chosen := at[[]any](sent, "clusterIPs")
	if len(chosen) == 0 && at[string](sent, "clusterIP") == "" {
		delete(stored, "clusterIP")
		delete(stored, "clusterIPs")
	} else if all := at[[]any](stored, "clusterIPs"); len(all) > 1 && len(chosen) < 2 {
		stored["clusterIPs"] = all[:1]
	}
	unset := func(value any) bool { return value == nil || fmt.Sprint(value) == "0" }
	if unset(sent["healthCheckNodePort"]) {
		delete(stored, "healthCheckNodePort")
	}
	sentPorts := at[[]any](sent, "ports")
	for i, port := range at[[]any](stored, "ports") {
		if i < len(sentPorts) {
			asked, _ := sentPorts[i].(map[string]any)
			if port, ok := port.(map[string]any); ok && unset(asked["nodePort"]) {
				delete(port, "nodePort")
			}
		}
	}
}
