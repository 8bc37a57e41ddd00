package upgrade

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// adopt finds the objects that the release would have to take over from a hook, or from crds/.
func (u *upgrade) adopt(ctx context.Context) (err error) {
	for _, o := range u.second.objects {
		old, stored := u.held[o.ref], u.stored[o.ref]
		if old == nil || !o.fate.Owned || old.fate.Owned || reflect.DeepEqual(stamped(stored, o.fate), stored) {
			continue
		}
		err = errors.Join(err, u.report(ctx, judge.Fault{
			Kind: properties.UpgradeRejected, Cause: properties.CauseNotUpgradable,
			Message: fmt.Sprintf("%s refuses to take over the %s, which the first install made outside the release", u.Description.Installer.Name, o.Kind()),
			Advice:  "Give the object another name, or leave it where it was: in crds/, or a hook.",
		}.In(u.second.Rendering, o.Object, nameField), old, nameField))
	}
	return err
}

var nameField = path("metadata", "name")

var nodePort = regexp.MustCompile(`[nN]odePort"?: *[1-9]`)

func (o *object) claimsPort() bool {
	return o.Kind() == "Service" && nodePort.MatchString(o.Document.Text)
}

// previous returns the object that another is applied over, or nil.
func (u *upgrade) previous(o *object) *object {
	return lo.Ternary(o.fate.Recreated, nil, u.held[o.ref])
}

// changes names each change to an object. Within one version the server's answer goes
// by which fields change, so one that it has taken need not be sent again.
func (u *upgrade) changes(old, o *object) []string {
	return lo.Map(model.UnsortedDifferences(old.sent, o.sent), func(d model.Difference, _ int) string {
		change := fmt.Sprint(o.ref.kind, old.sent["immutable"], d.Field, d.HasOld, d.HasNew)
		return lo.Ternary(u.crossesVersions(), fmt.Sprint(change, d.Old, d.New), change)
	})
}

func (u *upgrade) isWorthSending(o *object) bool {
	old := u.previous(o)
	switch {
	case o.fate.Skipped, judge.IsDefinition(o.Object.Object):
		return false
	case old == nil:
		return o.claimsPort()
	case !u.exact && !u.Exhaustive && !u.crossesVersions() && freeKinds(u.Pass)[o.ref.kind]:
		return false
	}
	return u.exact || slices.ContainsFunc(u.changes(old, o), func(change string) bool {
		_, taken := check.State[memory](u.Pass).taken.Load(change)
		return !taken || u.Exhaustive || u.crossesVersions() && o.claimsPort()
	})
}

// freeKinds returns the target's custom kinds in which any field may change. Only a rule that reads oldSelf can forbid that.
func freeKinds(p *check.Pass) map[string]bool {
	kinds, _ := check.State[memo.Once[struct{}, map[string]bool]](p).Do(struct{}{}, func() (map[string]bool, error) {
		kinds := map[string]bool{}
		for _, o := range p.Defaults.Plain() {
			if judge.IsDefinition(o) {
				kinds[model.DefinedKind(o.Content)] = !strings.Contains(o.Document.Text, "oldSelf")
			}
		}
		return kinds, nil
	})
	return kinds
}

// apply really stores the objects that change, and applies their second state over them.
func (u *upgrade) apply(ctx context.Context) (err error) {
	sends := lo.Filter(u.second.objects, func(o *object, _ int) bool { return u.isWorthSending(o) })
	if len(sends) == 0 {
		return nil
	}
	sandbox, err := u.Judge.Sandbox(ctx)
	if err != nil {
		return err
	}
	defer func() { err = u.Judge.Guard().Error(errors.Join(err, sandbox.Close(ctx))) }()
	for _, old := range u.objects {
		// Objects meet only over node ports. One that vanishes holds its port until the new ones have come.
		if slices.ContainsFunc(sends, func(o *object) bool { return o.ref == old.ref || o.claimsPort() && old.claimsPort() }) {
			verdict, err := sandbox.Store(ctx, old.sent, properties.Apply)
			if err != nil {
				return err
			}
			if !verdict.Accepted() {
				u.refuse(old, verdict)
			}
		}
	}
	for _, o := range sends {
		if u.refused[o.ref] {
			continue
		}
		if err := u.send(ctx, sandbox, o); err != nil {
			return err
		}
	}
	return nil
}

func (u *upgrade) send(ctx context.Context, sandbox properties.Sandbox, o *object) error {
	if o.fate.Recreated {
		if err := sandbox.Delete(ctx, o.sent); err != nil {
			return err
		}
	}
	verdict, err := sandbox.Store(ctx, o.sent, properties.Apply)
	if err != nil {
		return err
	}
	old := u.previous(o)
	if verdict.Accepted() {
		if old != nil {
			for _, change := range u.changes(old, o) {
				check.State[memory](u.Pass).taken.Store(change, true)
			}
		}
		return nil
	}
	if own, err := u.installsAlone(ctx, o); err != nil || !own {
		u.unclear = true
		return err
	}
	for _, complaint := range verdict.Complaints {
		if complaint.Reason != properties.ReasonCluster {
			err = errors.Join(err, u.reject(ctx, old, o, complaint))
		}
	}
	return err
}

// installsAlone reports whether an empty cluster takes an object, as a first install renders it.
func (u *upgrade) installsAlone(ctx context.Context, o *object) (_ bool, err error) {
	fresh, err := current(u.Pass).render(ctx, pipelines.Request{Values: u.after})
	if err != nil {
		return false, err
	}
	sandbox, err := u.Judge.Sandbox(ctx)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, sandbox.Close(ctx)) }()
	for _, other := range fresh.objects {
		if other.ref != o.ref && other.claimsPort() && o.claimsPort() && !other.fate.Skipped {
			if _, err := sandbox.Store(ctx, other.sent, properties.Apply); err != nil {
				return false, err
			}
		}
	}
	verdict, err := sandbox.Store(ctx, lo.CoalesceOrEmpty(fresh.find(o.ref), o).sent, properties.Apply)
	return verdict.Accepted(), err
}

func (u *upgrade) reject(ctx context.Context, old, o *object, complaint properties.Complaint) error {
	fault := judge.Fault{
		Kind: properties.UpgradeRejected, Cause: properties.CauseNotUpgradable, Server: "refused: " + said(complaint), Reason: complaint.Reason,
		Message: fmt.Sprintf("the %s installs, and cannot be upgraded to", o.Kind()),
		Advice:  "Keep this field the same from one install to the next.",
	}
	field, _ := pipelines.ParsePath(complaint.Field)
	if old != nil {
		refused := lo.Filter(model.Differences(old.sent, o.sent), func(d model.Difference, _ int) bool { return isAbout(complaint, d.Field) })
		if len(refused) > 0 {
			field = refused[0].Field
			fault.Message = fmt.Sprintf("the upgrade changes the %s's %s, and the server refuses that", o.Kind(), field.Field())
			if o.Kind() != "Secret" {
				fault.Want, fault.Got = refused[0].Old, refused[0].New
			}
		}
		grows := o.Kind() == "PersistentVolumeClaim" && lo.EveryBy(refused, func(d model.Difference) bool { return d.Field.HasPrefix(path("spec", "resources")) })
		fault.Evidence = fault.Evidence.If(grows, evidence.Resized).If(u.mayBeReplaced(old, o), evidence.MayBeReplaced).
			If(!o.runsOnce() && u.changesOnly(len(refused)), evidence.OnlyFrozen)
	}
	if o.runsOnce() {
		fault.Advice = fmt.Sprintf("A %s cannot be changed. Have it deleted before each upgrade, as a hook is, or give it a new name each time.", o.Kind())
	}
	return u.report(ctx, fault.In(u.second.Rendering, o.Object, field), old, field)
}

// changesOnly reports whether a user has changed an input, and that changes just so many fields.
func (u *upgrade) changesOnly(fields int) bool {
	versions := u.Description.Installer.Versions
	return !reflect.DeepEqual(u.before.Without(versions...), u.after.Without(versions...)) &&
		fields == lo.SumBy(u.second.objects, func(o *object) int {
			return len(model.UnsortedDifferences(lo.CoalesceOrEmpty(u.held[o.ref], o).sent, o.sent))
		})
}

// runsOnce reports whether nearly all of an object is immutable, so that no one field is at fault.
func (o *object) runsOnce() bool { return o.ref.kind == "Job.batch" || o.ref.kind == "Pod." }

// isAbout reports whether a complaint may be about a field. One about a whole spec lists the fields that may change.
func isAbout(complaint properties.Complaint, field pipelines.Path) bool {
	named, _, _ := strings.Cut(complaint.Field, "[")
	if !strings.HasPrefix(field.Field(), named) && !strings.HasPrefix(named, field.Field()) {
		return false
	}
	if named != "spec" || len(field) < 2 {
		return true
	}
	key, _ := field[1].Key()
	return !strings.Contains(complaint.Message, "'"+key+"'")
}

// mayBeReplaced reports whether something that no sandbox has would delete the old object first.
func (u *upgrade) mayBeReplaced(old, o *object) bool {
	annotations := at[map[string]any](o.sent, "metadata", "annotations")
	return at[any](old.sent, "spec", "ttlSecondsAfterFinished") != nil ||
		annotations["kustomize.toolkit.fluxcd.io/force"] != nil ||
		u.Description.Installer.Fate == nil && annotations["argocd.argoproj.io/hook"] != nil ||
		strings.Contains(judge.Printed(annotations["argocd.argoproj.io/sync-options"]), "Force=true") ||
		slices.ContainsFunc(u.second.objects, func(hook *object) bool {
			text := strings.ToLower(hook.Document.Text)
			return hook.fate.Phase < 0 && !hook.fate.Skipped && hook.runsOnce() && deletes.MatchString(text) && strings.Contains(text, strings.ToLower(o.Kind()))
		})
}

var deletes = regexp.MustCompile(`[^-]\bdelete\b[^-]`)

// said returns a complaint without the refused value, which may be a whole pod template.
func said(complaint properties.Complaint) string {
	message := complaint.Message
	if end := strings.LastIndex(message, "}: "); strings.HasPrefix(message, "Invalid value: ") && end >= 0 {
		message = message[end+len("}: "):]
	}
	return strings.TrimPrefix(complaint.Field+": "+message, ": ")
}
