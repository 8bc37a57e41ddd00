// Package references checks that the objects of a rendering find each other.
package references

import (
	"context"
	"regexp"
	"slices"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/judge/placement"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// Check follows every reference, and tells a slip from an object that comes from elsewhere.
var Check = &check.Check{
	Name:    "references",
	Doc:     "With the defaults and each feature, every reference to one of the target's own objects, ports or keys resolves.",
	Kinds:   check.Kinds(properties.DanglingReference),
	Inspect: inspect,
}

func inspect(ctx context.Context, p *check.Pass, scene check.Scene) ([]judge.Fault, error) {
	if scene.Failure() != nil || !p.Judge.Rewires(scene.Rendering, scene.Base) {
		return nil, nil
	}
	s := &inspection{Pass: p, known: check.State[knowledge](p), scene: scene, content: p.Content(scene.Request.Values)}
	var faults []judge.Fault
	for _, gap := range placement.Wire(p.Judge.Placed(scene.Rendering)).Gaps() {
		if s.given(gap) {
			continue
		}
		slips, err := s.slips(ctx, gap)
		if err != nil {
			return nil, err
		}
		faults = append(faults, scene.Rendering.Faults(slips...)...)
	}
	return faults, nil
}

// An inspection is the work on one scene.
type inspection struct {
	*check.Pass
	known   *knowledge
	scene   check.Scene
	content pipelines.Values
	// bare is the scene without our content, once it is needed.
	bare *placement.Wiring
}

// given reports whether the user, or we in their place, chose what the reference says.
func (s *inspection) given(gap placement.Gap) bool {
	if slices.ContainsFunc(gap.Sought, func(sought any) bool { return check.Holds(s.content, sought) }) ||
		check.HoldsObject(s.content, gap.ObjectKind) {
		return true
	}
	return gap.Miss <= placement.Near && s.known.isDefault(s.Pass, gap.Name)
}

// slips returns the faults that a gap stands for, which is none for an object from elsewhere.
func (s *inspection) slips(ctx context.Context, gap placement.Gap) ([]placement.Fault, error) {
	earlier := []placement.Wiring{s.known.defaults(s.Pass)}
	if len(s.Content(s.Own(s.scene.Request.Values))) > 0 {
		bare, err := s.withoutContent(ctx)
		if err != nil {
			return nil, err
		}
		if earlier = append(earlier, bare); !gap.NearIsIn(bare) {
			gap.Miss = placement.Absent // Our content has shaped the other end.
			if gap.Subject != gap.Target {
				return nil, nil
			}
		}
	}
	if gap.Miss <= placement.Near && slices.ContainsFunc(earlier, gap.ClosesIn) {
		return s.removed(gap, earlier), nil
	}
	offers, err := s.known.offers(ctx, s.Pass)
	if err != nil {
		return nil, err
	}
	bySwitch := gap.ClosesIn(offers.bySwitch)
	made := bySwitch || gap.ClosesIn(offers.byContent)
	fault := gap.Fault
	fault.Evidence = fault.Evidence.If(s.inPieces(gap), evidence.Incomplete)
	switch {
	case gap.Miss > placement.Near:
		// A key may wait for a value that the user has yet to give, and a port for its own switch.
		waits := gap.Miss != placement.OtherKind && made && (!bySwitch || gap.Spare() || gap.Miss == placement.NoPort && s.addsHolder(gap))
		fault.Evidence = fault.Evidence.If(waits, evidence.Companion)
		return []placement.Fault{fault}, nil
	case made:
		unmade := gap.Unmade()
		unmade.Evidence = unmade.Evidence.If(len(s.Own(s.scene.Request.Values)) > 0 || !bySwitch || gap.Target == "Secret", evidence.Companion)
		return []placement.Fault{unmade}, nil
	case s.replays():
		// A replay explores nothing. Its entry says which of the two it was saved for.
		unmade := gap.Unmade()
		unmade.Evidence = unmade.Evidence.With(evidence.Companion)
		return lo.Ternary(gap.Miss == placement.Near, []placement.Fault{fault, unmade}, []placement.Fault{unmade}), nil
	case gap.Miss == placement.Near:
		fault.Evidence = fault.Evidence.If(gap.Name != "" && !gap.NearIsIn(earlier[0]) && s.makesNone(), evidence.SwitchedOff)
		return []placement.Fault{fault}, nil
	}
	return nil, nil
}

// addsHolder reports whether the scene's own inputs only turn things on, the holder of a gap among them.
func (s *inspection) addsHolder(gap placement.Gap) bool {
	holder := s.scene.Objects()[gap.Object]
	return !slices.Contains(lo.Values(s.Own(s.scene.Request.Values)), false) &&
		!slices.ContainsFunc(s.Defaults.Objects(), func(o judge.Object) bool { return o.File == holder.File })
}

// makesNone reports whether the scene switches off the making of an object, which its user then brings.
func (s *inspection) makesNone() bool {
	return slices.ContainsFunc(lo.Entries(s.Own(s.scene.Request.Values)), func(e lo.Entry[string, any]) bool {
		return e.Value == false && bringsOwn.MatchString(e.Key)
	})
}

func (s *inspection) replays() bool {
	return !s.AsGiven && s.Scenes == nil && len(s.Description.Branches) > 0
}

// bringsOwn matches the inputs with which users say that they bring an object themselves.
var bringsOwn = regexp.MustCompile(`(?i)create|existing|external|manage|install|generate`)

// saysExists matches the switches with which users say that the object is there already.
var saysExists = regexp.MustCompile(`(?i)existing`)

// removed returns the fault of a reference whose target an input has taken away.
func (s *inspection) removed(gap placement.Gap, earlier []placement.Wiring) []placement.Fault {
	fault, own := gap.Unmade(), s.Own(s.scene.Request.Values)
	switch {
	case gap.Miss == placement.Near && gap.Name == "" && len(s.Content(own)) == 0 && !gap.NearIsIn(earlier[0]):
		// A switch has changed the target's labels.
		fault = gap.Fault
	case lo.SomeBy(own.Names(), func(name string) bool { return own[name] == true && saysExists.MatchString(name) }):
		return nil
	case slices.ContainsFunc(earlier, gap.LeftBehind) && !slices.ContainsFunc(earlier, gap.Renamed):
	case len(s.Content(own)) > 0, slices.ContainsFunc(own.Names(), bringsOwn.MatchString):
		return nil
	case slices.ContainsFunc(earlier, gap.Renamed):
	default:
		// Without its claim a pod never starts, and to turn persistence off is to want none.
		fault.Evidence = fault.Evidence.If(gap.Target != "PersistentVolumeClaim", evidence.SwitchedOff)
	}
	return []placement.Fault{fault}
}

// inPieces reports whether the two ends may never be installed together as they stand.
func (s *inspection) inPieces(gap placement.Gap) bool {
	leeway := s.Description.Installer.Leeway
	if gap.Other == nil || leeway&(pipelines.Samples|pipelines.Completed) == 0 {
		return false
	}
	objects := s.scene.Objects()
	return leeway&pipelines.Completed != 0 || objects[gap.Object].File != objects[gap.Other.Object].File
}

func (s *inspection) withoutContent(ctx context.Context) (placement.Wiring, error) {
	if s.bare == nil {
		wiring, err := wire(ctx, s.Pass, s.Bare(s.scene.Request.Values))
		if err != nil {
			return wiring, err
		}
		s.bare = &wiring
	}
	return *s.bare, nil
}
