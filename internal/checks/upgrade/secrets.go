package upgrade

import (
	"context"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// secrets returns what a Secret holds, decoded. Any other object, and nil, holds nothing.
func (o *object) secrets() map[string]string {
	if o == nil || o.ref.kind != "Secret." {
		return nil
	}
	if o.held != nil {
		return o.held
	}
	all := map[string]string{}
	for key, value := range at[map[string]any](o.sent, "data") {
		// What does not decode is the server's to refuse.
		decoded, _ := base64.StdEncoding.DecodeString(judge.Printed(value))
		all[key] = string(decoded)
	}
	for key, value := range at[map[string]any](o.sent, "stringData") {
		all[key] = judge.Printed(value)
	}
	o.held = all
	return all
}

func (o *object) secretField(key string) pipelines.Path {
	return path(lo.Ternary(at[any](o.sent, "stringData", key) != nil, "stringData", "data"), key)
}

var credential = regexp.MustCompile(`(?i)(pass(word|wd)?|token|secret.?key|encryption.?key)$`)

// keepSecrets finds the secrets that an upgrade replaces, though nobody asked it to.
func (u *upgrade) keepSecrets(ctx context.Context) error {
	for _, old := range u.objects {
		held := old.secrets()
		for _, key := range slices.Sorted(maps.Keys(held)) {
			heir := u.heirOf(old, key)
			if heir == nil || held[key] == "" || heir.secrets()[key] == held[key] {
				continue
			}
			generated, err := u.wasGenerated(ctx, old, key)
			if err != nil {
				return err
			}
			if !generated && (!u.crossesVersions() || !credential.MatchString(key)) {
				continue
			}
			isCertificate := strings.Contains(held[key], "-----BEGIN ")
			fault := judge.Fault{
				Kind: properties.UpgradeLossy, Cause: properties.CauseRegenerated,
				Message:  "the upgrade replaces the " + lo.Ternary(generated, "generated ", "") + key + " that the first install stored",
				Advice:   "Keep what is stored: in a chart, read the Secret with lookup, and generate a value only if that finds none.",
				Evidence: evidence.Set{}.If(isCertificate, evidence.Certificate).If(isCertificate && u.rotates(), evidence.Rotated),
			}
			if err := u.report(ctx, fault.In(u.second.Rendering, heir.Object, heir.secretField(key)), old, old.secretField(key)); err != nil {
				return err
			}
		}
	}
	return nil
}

// heirOf returns the Secret that the upgrade sends with a key of an old one: that of the same name, or else a new one.
func (u *upgrade) heirOf(old *object, key string) *object {
	has := func(o *object) bool { return o.secrets()[key] != "" && !o.fate.Skipped && !o.fate.Transient }
	if same := u.second.find(old.ref); same != nil {
		return lo.Ternary(has(same), same, nil)
	}
	heirs := lo.Filter(u.second.objects, func(o *object, _ int) bool { return has(o) && u.first.find(o.ref) == nil })
	return lo.FindOrElse(heirs, lo.FirstOrEmpty(heirs), func(o *object) bool { return o.secrets()[key] == old.secrets()[key] })
}

// wasGenerated reports whether the first install would have stored another value with other luck.
func (u *upgrade) wasGenerated(ctx context.Context, old *object, key string) (_ bool, err error) {
	if u.redrawn == nil {
		if u.redrawn, err = u.from.render(ctx, pipelines.Request{Values: u.before, History: &pipelines.History{Luck: 2}, Exact: u.exact}); err != nil {
			return false, err
		}
	}
	other, has := u.redrawn.find(old.ref).secrets()[key]
	return has && other != old.secrets()[key], nil
}

// rotates reports whether the upgrade also renews the server's trust in a certificate, and restarts pods.
func (u *upgrade) rotates() bool {
	var trusts, restarts bool
	for _, o := range u.second.objects {
		if old := u.held[o.ref]; old != nil && !o.fate.Skipped {
			for _, d := range model.UnsortedDifferences(old.sent, o.sent) {
				trusts = trusts || d.Field.LastKey() == "caBundle"
				restarts = restarts || d.Field.HasPrefix(path("spec", "template"))
			}
		}
	}
	return trusts && restarts
}

var renewal = regexp.MustCompile(`(?i)(recreate|regenerate|rotat|renew|keep|reuse|preserve|retain|lookup)[^.]*(\.enabled)?$`)

// askedFor tells whether a secret is replaced because a switch for just that says so.
func askedFor(ctx context.Context, p *check.Pass, c check.Case, fault judge.Fault, _ properties.Site) (evidence.Set, error) {
	if fault.Cause != properties.CauseRegenerated {
		return nil, nil
	}
	values := c.Request().Values
	for _, input := range p.Inputs.Listed() {
		on, isSwitch := lo.ValueOr(values, input.Name, input.Default).(bool)
		if !isSwitch || !renewal.MatchString(input.Name) {
			continue
		}
		verdict, err := run(ctx, p, check.Case{Case: judge.Case{Needs: values.With(input.Name, !on)}, Before: c.Before})
		if err != nil || verdict.Judged && len(judge.Without([]judge.Fault{fault}, verdict.Faults)) > 0 {
			return evidence.Set{evidence.Rotated}, err
		}
	}
	return nil, nil
}
