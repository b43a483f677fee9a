package engine

import (
	"cmp"
	"context"
	"errors"

	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/summary"
)

// stoppedEarly is the profile's Partial after an error.
const stoppedEarly = "the reading of the logs stopped before the end of the window"

// Sum is the profile of a window by shape and by host, and its trend.
type Sum struct {
	*profile.Sum
	// Coverage is set if the whole window was read.
	Coverage past.Coverage
}

// profiledPart is the profile's kind of summary.
type profiledPart struct {
	Profile  profile.Summary
	Coverage past.Coverage
}

// Profile sums up the window. Beside an error, the Sum has what was read by then, or is nil.
func (p *Parts) Profile(ctx context.Context) (*Sum, error) {
	// The first part is always read, as a summary lacks the attempts that nothing happened to.
	first := Replay{events: p.Events, tree: p.tree, window: p.All[0].Window}
	reader := profile.SummariseFirst(p.NewProfiler, p.All[0].Since, first.reachBack(ctx, nil))
	coverage, err := first.feed(ctx, reader.Apply)
	sum, coverages := reader.Sum(), []past.Coverage{coverage}
	if sum == nil {
		return nil, cmp.Or(err, errors.New("the source has no events in the window"))
	}
	if err == nil {
		err = summary.Each(ctx, p.Cache, p.All[1:], p.profileKind(), func(part past.Part, next *profiledPart) (err error) {
			if !sum.Follows(&next.Profile) {
				if next, err = p.summarise(ctx, part.Window, true); err != nil {
					return err
				}
			}
			coverages = append(coverages, next.Coverage)
			return sum.Add(&next.Profile)
		})
	}
	if err != nil {
		sum.Finish(stoppedEarly)
		return &Sum{Sum: sum}, err
	}
	sum.Finish("")
	return &Sum{sum, p.Join(coverages)}, nil
}

func (p *Parts) profileKind() summary.Kind[profiledPart] {
	return summary.Kind[profiledPart]{Name: "profile", Make: func(ctx context.Context, part past.Window) (*profiledPart, error) {
		return p.summarise(ctx, part, false)
	}}
}

func (p *Parts) summarise(ctx context.Context, part past.Window, everyEdge bool) (*profiledPart, error) {
	reader := profile.Summarise(p.NewProfiler(profile.Options{KeptOnly: true, AfterCut: p.cutBefore(part)}), everyEdge)
	coverage, err := p.Events(ctx, part, reader.Apply)
	if err != nil {
		return nil, err
	}
	return &profiledPart{*reader.Summary(), coverage}, nil
}
