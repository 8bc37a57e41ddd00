package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// claims returns the names of the volume claims that an object is, or makes for its first pod.
func (o *object) claims() []string {
	switch o.Kind() {
	case "PersistentVolumeClaim":
		return []string{o.Name()}
	case "StatefulSet":
		return lo.Map(at[[]any](o.sent, "spec", "volumeClaimTemplates"), func(template any, _ int) string {
			return at[string](template, "metadata", "name") + "-" + o.Name() + "-0"
		})
	}
	return nil
}

// uses reports whether an object that stays is, makes or mounts a claim of another.
func (o *object) uses(owner *object) (uses bool) {
	if o.ref.namespace != owner.ref.namespace || judge.IsDefinition(o.Object.Object) {
		return false
	}
	claims := owner.claims()
	model.Walk(o.sent["spec"], func(field pipelines.Path, value any) {
		name, _ := value.(string)
		uses = uses || slices.Contains(claims, name) && strings.Contains(strings.ToLower(field.LastKey()), "claim")
	})
	return uses || lo.Some(o.claims(), claims)
}

// deletes reports whether the upgrade deletes an object, if only to make it anew.
func (u *upgrade) deletes(old *object) bool {
	same := lo.Filter(u.second.objects, func(o *object, _ int) bool { return o.ref == old.ref && !o.fate.Skipped })
	return slices.ContainsFunc(same, func(o *object) bool { return o.fate.Recreated || o.fate.Transient }) ||
		old.fate.Owned && !old.fate.Kept && !slices.ContainsFunc(same, func(o *object) bool { return o.fate.Owned })
}

// keepClaims finds the data that an upgrade deletes or leaves behind.
func (u *upgrade) keepClaims(ctx context.Context) (err error) {
	for _, old := range u.objects {
		next := u.second.find(old.ref)
		if judge.IsDefinition(old.Object.Object) && next != nil && u.deletes(old) {
			err = errors.Join(err, u.report(ctx, judge.Fault{
				Kind: properties.UpgradeLossy, Cause: properties.CauseAbandoned,
				Message: "the definition leaves the release, so the upgrade deletes it with all its resources",
				Advice:  "First publish a version that gives it the annotation helm.sh/resource-policy: keep.",
			}.In(u.second.Rendering, next.Object, nameField), old, nameField))
		}
		if len(old.claims()) == 0 {
			continue
		}
		// A claim that only hooks mount is their scratch space.
		lasts := func(o *object) bool { return o.fate.Phase == 0 && o.uses(old) }
		deleted := old.Kind() != "StatefulSet" && u.deletes(old)
		if slices.ContainsFunc(u.objects, lasts) && (deleted || next == nil && !slices.ContainsFunc(u.second.objects, lasts)) {
			err = errors.Join(err, u.abandon(ctx, old, deleted))
		}
	}
	return err
}

func (u *upgrade) abandon(ctx context.Context, old *object, deleted bool) error {
	fault := judge.Fault{
		Kind: properties.UpgradeLossy, Cause: properties.CauseAbandoned, Place: judge.Place{File: old.File, Object: old.Kind(), Field: "metadata.name"}, Field: nameField,
		Message: fmt.Sprintf("the upgrade %s the claim %s, with its data", lo.Ternary(deleted, "deletes", "leaves behind"), old.claims()[0]),
		Advice:  fmt.Sprintf("Keep the %s, under the name that it has.", old.Kind()), Want: old.Name(),
	}
	// An object of the same name comes first, then one of the same file.
	heirs := lo.Filter(u.second.objects, func(o *object, _ int) bool { return len(o.claims()) > 0 && (u.held[o.ref] == nil || o.ref == old.ref) })
	alike := lo.Filter(heirs, func(o *object, _ int) bool { return o.Kind() == old.Kind() })
	if heir := lo.FindOrElse(alike, lo.FirstOrEmpty(alike), func(o *object) bool { return o.File == old.File }); heir != nil {
		fault = fault.In(u.second.Rendering, heir.Object, nameField)
		fault.Got = heir.Name()
	}
	userStays := slices.ContainsFunc(u.objects, func(user *object) bool {
		return user.uses(old) && slices.ContainsFunc(u.second.objects, func(o *object) bool { return o.Name() == user.Name() && at[any](o.sent, "spec", "template") != nil })
	})
	fault.Evidence = fault.Evidence.If(len(heirs) == 0 && !userStays, evidence.Removed)
	return u.report(ctx, fault, old, nameField)
}
