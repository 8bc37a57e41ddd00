package upgrade

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A step is an install of one version with some inputs, and an upgrade to the target with others.
type step struct {
	*check.Pass
	from          *version
	before, after pipelines.Values
	// exact takes no short cut, and demands that both states install whole.
	exact bool
	// locates traces each fault to its line in an earlier version too.
	locates bool
}

func (s step) crossesVersions() bool { return s.from != nil && s.from.revision != "" }

// A cluster is what an install leaves behind.
type cluster struct {
	first *state
	held  map[ref]*object
	// objects lists what is held, in order, and stored holds each as the server keeps it.
	objects []*object
	stored  map[ref]map[string]any
	// retired names the kinds that this server no longer has. Clusters that hold them still did.
	retired []string
	// refusal says why the install fails, if it does.
	refusal string
	// refused holds the objects that never got there, and so have no upgrade.
	refused map[ref]bool
}

func (c *cluster) refuse(o *object, verdict properties.Verdict) {
	c.refused[o.ref] = true
	// Without an installer, each object may go by itself.
	if c.refusal == "" && c.first.description.Installer.Name != "" {
		c.refusal = fmt.Sprintf("the server refuses the %s of %s: %s", o.Kind(), o.File, said(verdict.Complaints[0]))
	}
}

// install learns from dry runs what an install stores. Only what then changes needs a sandbox.
func (s step) install(ctx context.Context, v *version, values pipelines.Values) (*cluster, error) {
	return s.installAsking(ctx, v, values, everyObject)
}

func everyObject(*object) bool { return true }

// holdsState reports whether an upgrade reads back what the server has made of an object.
func holdsState(o *object) bool {
	return o.Kind() == "Secret" || o.Kind() == "Service" || len(o.claims()) > 0
}

// installAsking takes it that the objects which it does not ask about are stored as they are sent.
func (s step) installAsking(ctx context.Context, v *version, values pipelines.Values, asks func(*object) bool) (*cluster, error) {
	first, err := v.render(ctx, pipelines.Request{Values: values, Exact: s.exact})
	if err != nil {
		return nil, err
	}
	c := &cluster{first: first, held: map[ref]*object{}, stored: map[ref]map[string]any{}, refused: map[ref]bool{}}
	if failure := first.Failure(); failure != nil {
		c.refusal = failure.Error()
		return c, nil
	}
	for _, o := range first.objects {
		if o.fate.Skipped {
			continue
		}
		// A definition is huge, and no sandbox stores one.
		verdict := properties.Verdict{Stored: o.sent}
		if !judge.IsDefinition(o.Object.Object) && asks(o) {
			if verdict, err = s.Judge.DryRun(ctx, first.Rendering, o.Object); err != nil {
				return nil, err
			}
		}
		switch {
		case verdict.Has(properties.ReasonUnknownAPI), verdict.Has(properties.ReasonOptionalAPI):
			c.retired = append(c.retired, fmt.Sprintf("%s (%s)", o.Kind(), o.APIVersion()))
		case verdict.Has(properties.ReasonCluster):
		case !verdict.Accepted():
			c.refuse(o, verdict)
		case o.fate.Transient:
			delete(c.held, o.ref)
		case verdict.Unserved:
			c.held[o.ref], c.stored[o.ref] = o, stamped(o.sent, o.fate)
		default:
			c.held[o.ref], c.stored[o.ref] = o, stamped(verdict.Stored, o.fate)
		}
	}
	c.objects = slices.DeleteFunc(slices.Clone(first.objects), func(o *object) bool { return c.held[o.ref] != o })
	return c, nil
}

// stamped returns an object with what its installer adds.
func stamped(content map[string]any, fate pipelines.Fate) map[string]any {
	for field, added := range map[string]map[string]string{"labels": fate.Labels, "annotations": fate.Annotations} {
		if at := path("metadata", field); len(added) > 0 {
			own, _ := at.Get(content)
			entries, _ := own.(map[string]any)
			content = at.With(content, lo.Assign(entries, lo.MapValues(added, func(value, _ string) any { return value }))).(map[string]any)
		}
	}
	return content
}

func (c *cluster) history() *pipelines.History {
	history := &pipelines.History{Installs: 1, Luck: 1}
	for _, o := range c.objects {
		history.Stored = append(history.Stored, c.stored[o.ref])
	}
	return history
}

// An upgrade is a step whose first state is installed, and whose second is rendered.
type upgrade struct {
	step
	*cluster
	second *state
	faults []judge.Fault
	// unclear is true if the server refuses a changed object even as a new one.
	unclear bool
	// redrawn is the first state with other random values, once that is needed.
	redrawn *state
}

// ownFaults leaves out what an upgrade to the same values would show too.
func (s step) ownFaults(ctx context.Context) (judge.Verdict, error) {
	verdict, err := s.take(ctx)
	if err != nil || len(verdict.Faults) == 0 || !s.crossesVersions() && reflect.DeepEqual(s.before, s.after) {
		return verdict, err
	}
	anyway, err := step{Pass: s.Pass, from: current(s.Pass), before: s.before, after: s.before}.take(ctx)
	verdict.Faults = judge.Without(verdict.Faults, anyway.Faults)
	for i := range verdict.Faults {
		if s.crossesVersions() {
			verdict.Faults[i].Subject = earlierSubject
		}
	}
	return verdict, err
}

// take returns all the faults of a step. A large case may have faults and a doubt.
func (s step) take(ctx context.Context) (verdict judge.Verdict, err error) {
	u := &upgrade{step: s}
	// An object that changes goes to the server anyway, and a fault is confirmed with all of them.
	asks := lo.Ternary(s.exact || s.Exhaustive || s.crossesVersions(), everyObject, holdsState)
	if u.cluster, err = s.installAsking(ctx, s.from, s.before, asks); err != nil {
		return verdict, err
	}
	if u.refusal != "" && (s.exact || u.first.Failure() != nil) {
		return judge.Verdict{Doubt: "the first install fails: " + u.refusal}, nil
	}
	if u.second, err = current(s.Pass).near(u.first).render(ctx, pipelines.Request{Values: s.after, History: u.history(), Exact: s.exact}); err != nil {
		return verdict, err
	}
	if u.second.Refused() {
		return judge.Verdict{Doubt: "the target refuses the upgrade: " + u.second.Err.Error()}, nil
	}
	if s.exact || u.second.Failure() != nil {
		if refusal, err := u.freshRefusal(ctx); err != nil || refusal != "" {
			return judge.Verdict{Doubt: "the second state does not install by itself: " + refusal}, err
		}
	}
	if u.second.Failure() != nil {
		return judge.Verdict{Judged: true, Faults: u.failures()}, nil
	}
	for _, examine := range []func(context.Context) error{u.adopt, u.apply, u.keepClaims, u.keepSecrets} {
		if err := examine(ctx); err != nil {
			return verdict, err
		}
	}
	if s.exact && u.refusal != "" {
		return judge.Verdict{Doubt: "the first install fails: " + u.refusal}, nil
	}
	verdict = judge.Verdict{Judged: true, Faults: u.faults}
	if u.unclear {
		verdict.Doubt = "the server refuses an object of the second state whatever came before"
	}
	return verdict, nil
}

// freshRefusal says why the second state would not install on an empty cluster, if it would not.
func (u *upgrade) freshRefusal(ctx context.Context) (string, error) {
	fresh, err := u.install(ctx, current(u.Pass), u.after)
	if err != nil {
		return "", err
	}
	return fresh.refusal, nil
}

// failures returns those of a second state that renders only as a first install.
func (u *upgrade) failures() []judge.Fault {
	faults := slices.DeleteFunc(u.Judge.Inspect(u.second.Rendering, nil), func(f judge.Fault) bool { return !f.StopsOutput() })
	for i, fault := range faults {
		faults[i].Kind, faults[i].Cause = properties.UpgradeRejected, properties.CauseNotUpgradable
		faults[i].Message = "the install renders, and the upgrade does not: " + fault.Message
		faults[i].Advice = "Render the template with an object for lookup to find: helm upgrade --dry-run=server."
	}
	return faults
}

// report notes a fault. old and field say where the first state has what it is about.
func (u *upgrade) report(ctx context.Context, fault judge.Fault, old *object, field pipelines.Path) (err error) {
	fault.Stage = pipelines.StageServer
	fault.Evidence = fault.Evidence.If(fault.Kind == properties.UpgradeLossy, evidence.Silent)
	if old != nil {
		fault.Was, err = u.earlierSite(ctx, old, field)
	}
	u.faults = append(u.faults, judge.Without([]judge.Fault{fault}, u.faults)...)
	return err
}

func (s step) earlierSite(ctx context.Context, old *object, field pipelines.Path) (*properties.Site, error) {
	if !s.locates || !s.crossesVersions() {
		return nil, nil
	}
	sites, _, err := s.from.judge.Sites(ctx, []judge.Fault{judge.Fault{}.In(old.in.Rendering, old.Object, field)})
	if err != nil {
		return nil, err
	}
	site := &properties.Site{File: sites[0].File, Line: sites[0].Line}
	// What was a secret then may be unknown to the target's guard.
	if old.Kind() != "Secret" {
		site.Source = s.from.judge.Guard().Text(s.Judge.Guard().Text(sites[0].Source))
	}
	return site, nil
}
