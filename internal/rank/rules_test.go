package rank

import (
	"slices"
	"testing"

	. "github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func fault(kind properties.Kind, facts ...Fact) Fault { return Fault{kind, facts} }

const (
	rejected = properties.ServerRejected
	changed  = properties.TypeChanged
)

// sides holds, for each rule, a fault that it takes and a look-alike that ranks otherwise.
var sides = map[string][2]Fault{
	"our-content":          {fault(rejected, Content), fault(changed, Content)},
	"quoted-flag":          {fault(properties.ValueChanged, Switches, QuotedFlag), fault(properties.ValueChanged, Switches)},
	"two-ways":             {fault(properties.DuplicateKey, Content, TwoWays), fault(properties.DuplicateKey, Content)},
	"our-pod":              {fault(properties.PodRejected, Content), fault(properties.PodRejected, Switches)},
	"from-elsewhere":       {fault(properties.DanglingReference, Switches, MadeLater), fault(properties.DanglingReference, Switches)},
	"works-without":        {fault(properties.DanglingReference, Switches, Dispensable), fault(properties.DanglingReference, Switches)},
	"selected-on-purpose":  {fault(properties.SelectorOverlap, Switches, Gathered), fault(properties.SelectorOverlap, Switches)},
	"unknown-values":       {fault(rejected, Switches, Partial), fault(properties.ValueIgnored, Partial, WhateverTheValues)},
	"owners-agree":         {fault(properties.NameCollision, Switches, Agreed), fault(properties.NameCollision, Switches)},
	"one-install":          {fault(properties.NameCollision, Varied, SecondRelease, OneInstall), fault(properties.NameCollision, Varied, SecondRelease)},
	"second-namespace":     {fault(properties.NameCollision, Varied, SecondRelease, Namespace), fault(properties.NameCollision, Varied, Namespace)},
	"our-value":            {fault(changed, Ours), fault(changed)},
	"our-name":             {fault(properties.NameCollision, OwnText), fault(properties.NameCollision, Switches)},
	"our-guess":            {fault(changed, GuessedContent), fault(properties.ParseError, GuessedContent)},
	"made-up-default":      {fault(rejected, Switches, MadeUp), fault(rejected, Switches, PartMadeUp)},
	"claimed-api":          {fault(rejected, Switches, UnknownAPI, ClaimedAPIs), fault(rejected, Switches, ClaimedAPIs)},
	"clashing-features":    {fault(rejected, Switches, Combined), fault(properties.ParseError, Switches, Combined)},
	"users-object":         {fault(properties.WrongNamespace, Varied, UsersObject), fault(properties.WrongNamespace, Varied)},
	"own-override":         {fault(properties.WrongNamespace, Varied, OwnOverride), fault(properties.WrongNamespace, Varied)},
	"unlikely-value":       {fault(changed, Varied, Silent, Unlikely), fault(changed, Varied, Silent)},
	"guessed-domain":       {fault(changed, Varied, GuessedDomain), fault(changed, Varied)},
	"guessed-content":      {fault(properties.ParseError, GuessedContent), fault(properties.ParseError, Content)},
	"guessed-requirement":  {fault(rejected, Refused, Switches, Defaults, GuessedRequired), fault(rejected, Refused, Switches, GuessedRequired)},
	"part-made-up":         {fault(rejected, Switches, PartMadeUp), fault(rejected, Switches)},
	"program-sets":         {fault(changed, Varied, Namespace, ProgramSets), fault(changed, Varied, Namespace)},
	"other-cluster":        {fault(properties.ParseError, Switches, OtherCluster), fault(properties.ParseError, Switches)},
	"unheard":              {fault(changed, Varied, Unheard), fault(changed, Varied)},
	"unasked-value":        {fault(rejected, Switches, Defaults, Awaited), fault(rejected, Switches, Defaults)},
	"wants-more":           {fault(rejected, Switches, WantsMore), fault(rejected, Switches, Defaults, WantsMore)},
	"refused-choice":       {fault(rejected), fault(rejected, Varied)},
	"switched-off":         {fault(properties.NameDrift, Switches, Absent), fault(properties.NameDrift, Switches, Defaults, Absent)},
	"either-switch":        {fault(properties.ValueDropped, Varied, Silent, EitherSwitch), fault(properties.ValueDropped, Varied, Silent)},
	"warning":              {fault(rejected, Switches, Warned), fault(rejected, Switches)},
	"tolerated":            {fault(rejected, Switches, Silent, Tolerated), fault(rejected, Switches, Silent)},
	"printed-null":         {fault(properties.ValueChanged, Switches, PrintedNull), fault(properties.ValueChanged, Switches)},
	"programs-affair":      {fault(properties.ValueDropped, Varied, Silent, FlagLeftOut), fault(properties.ValueDropped, Varied, Silent)},
	"unknown-schema":       {fault(changed, Varied, UnknownSchema), fault(changed, Varied)},
	"rare-field":           {fault(properties.FieldPruned, Switches, RareField), fault(properties.FieldPruned, Switches)},
	"not-as-it-stands":     {fault(rejected, Switches, Placeholder), fault(rejected, Switches)},
	"alternatives":         {fault(properties.NameCollision, Switches, Alternatives), fault(properties.NameCollision, Switches)},
	"placed-on-purpose":    {fault(properties.DanglingReference, Varied, WiredByHand), fault(properties.DanglingReference, Varied, WiredByHand, Hardwired)},
	"panic":                {fault(properties.RenderError, Varied, Unlikely, Panics), fault(properties.RenderError, Varied, GuessedDomain, Panics)},
	"may-refuse":           {fault(properties.RenderError, Typed, MayRefuse), fault(properties.RenderError, Typed, Admitted)},
	"passed-on":            {fault(rejected, Typed, Content, PassedOn), fault(rejected, Typed, Content)},
	"other-uses":           {fault(properties.ValueIgnored, Varied, OtherUses), fault(properties.ValueIgnored, Varied)},
	"idle-write":           {fault(properties.EndlessWrite, Switches, IdleWrite), fault(properties.EndlessWrite, Switches)},
	"by-chance":            {fault(properties.UnstableOutput, Switches, ByChance), fault(properties.UnstableOutput, GuessedContent, ByChance)},
	"fuzzed":               {fault(changed, Varied, Ordinary, Unlikely, Fuzzed), fault(changed, Varied, Silent, Unlikely)},
	"frozen-by-nature":     {fault(properties.UpgradeRejected, Varied, Everyday, OnlyFrozen), fault(properties.UpgradeRejected, Varied, Everyday)},
	"real-cluster-differs": {fault(properties.UpgradeRejected, Switches, MayBeReplaced), fault(properties.UpgradeRejected, Switches)},
	"replaced-on-purpose":  {fault(properties.UpgradeLossy, Switches, Certificate, Rotated), fault(properties.UpgradeLossy, Switches, Certificate)},
	"major-step":           {fault(properties.UpgradeRejected, Switches, MajorStep), fault(properties.UpgradeRejected, Switches, MajorStep, Resized)},
	"no-data-lost":         {fault(properties.UpgradeLossy, Switches, Certificate), fault(properties.UpgradeLossy, Switches)},
	"everyday-change":      {fault(properties.UpgradeRejected, Varied, Everyday), fault(properties.UpgradeRejected, Varied)},
	"needless-value":       {fault(properties.ValueIgnored, Varied, Harmless), fault(properties.ValueIgnored, Varied)},
	"unread-on-purpose":    {fault(properties.ValueIgnored, Varied, SaidUnused), fault(properties.ValueIgnored, Varied)},
	"no-effect":            {fault(properties.ValueIgnored, Switches), fault(changed, Switches)},
	"doubled-key":          {fault(properties.DuplicateKey, Switches), fault(properties.ParseError, Switches)},
	"nothing-unusual":      {fault(changed, Switches), fault(changed, Content)},
	"given-value":          {fault(changed, Varied, Silent, Namespace), fault(changed, Varied, Ordinary)},
}

func TestEachRuleTakesItsFaultAndSparesItsLookAlike(t *testing.T) {
	for i, rule := range rules {
		pair, ok := sides[rule.Name]
		if !ok || rule.Why == "" {
			t.Errorf("%s lacks its test or its reason", rule.Name)
			continue
		}
		if got := Of(pair[0]); got.Name != rule.Name {
			t.Errorf("%s: its fault goes to %s", rule.Name, got.Name)
		}
		if got := Of(pair[1]); got.Then == rule.Then {
			t.Errorf("%s: %s ranks its look-alike the same", rule.Name, got.Name)
		}
		later := rules[i+1:]
		if next := slices.IndexFunc(later, func(r Rule) bool { return r.When(pair[0]) }); next >= 0 && later[next].Then == rule.Then {
			t.Errorf("%s changes nothing: %s would do the same", rule.Name, later[next].Name)
		}
	}
	if len(sides) != len(rules) {
		t.Errorf("%d tests for %d rules", len(sides), len(rules))
	}
}

func TestCeiling(t *testing.T) {
	if got := Ceiling(Set{Varied, Ordinary}); got != high {
		t.Errorf("a likely value can rank %q at most", got)
	}
	if got := Ceiling(Set{Varied, Namespace, Unlikely}); got != low {
		t.Errorf("an unlikely value can rank %q", got)
	}
}
