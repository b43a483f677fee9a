package cli

import (
	"context"

	"zklocks/internal/engine"
	"zklocks/internal/profile"
)

// measured is a window that was read, in one go or in parts.
type measured interface {
	Report(profile.Grouping) profile.Report
	Totals() profile.Totals
}

// readPast gives places only for comparing. With errPartlyRead, it gives what was read.
func (p *profiling) readPast(
	ctx context.Context, root string, by []profile.Grouping, comparing bool,
) (measured, *profile.Places, error) {
	if p.by.Summed() && p.settings.Match.Match == nil {
		parts, err := p.past.Parts(ctx, root, p.window())
		if err != nil {
			return nil, nil, err
		}
		if len(parts.All) > 1 {
			return p.sumUp(ctx, parts)
		}
	}
	options, places := profile.Options{By: by}, profile.NewPlaces(p.since.Time)
	if comparing {
		options.Observer.Ended = places.Add
	}
	profiler, err := p.replay(ctx, root, options, false)
	if profiler == nil {
		return nil, nil, err
	}
	if comparing {
		for _, open := range profiler.Open() {
			places.Add(&open)
		}
	}
	return profiler, places, err
}

func (p *profiling) sumUp(ctx context.Context, parts *engine.Parts) (measured, *profile.Places, error) {
	defer tuneCollector(ctx)()
	ctx, stop := p.showParts(ctx)
	sum, err := parts.Profile(ctx)
	stop()
	if sum != nil && err != nil && ctx.Err() != nil {
		return sum, sum.Places(), errPartlyRead
	}
	if err != nil {
		return nil, nil, err
	}
	for _, notice := range sum.Coverage.Notices {
		p.notice(notice)
	}
	return sum, sum.Places(), nil
}
