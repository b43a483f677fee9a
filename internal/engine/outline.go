package engine

import (
	"context"
	"slices"
	"time"

	"zklocks/internal/examiner"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/summary"
	"zklocks/internal/znode"
)

// Outline is the summary of a part for those who look for findings.
type Outline struct {
	Profile profile.Outline
	// Contention has the shapes that are contended, from each time at which they change.
	Contention []Contended
	Coverage   past.Coverage
	// Events counts those that changed a node.
	Events int64
}

// Contended is the shapes with contention from a time on.
type Contended struct {
	At     time.Time
	Shapes []string
}

// ContentionStep is the most time between two checks of an Outline for contention.
const ContentionStep = 30 * time.Second

func (p *Parts) outlines() summary.Kind[Outline] {
	return summary.Kind[Outline]{Name: "outline", Make: p.outline}
}

func (p *Parts) outline(ctx context.Context, part past.Window) (*Outline, error) {
	return p.outlineWith(ctx, part, p.newOutlineProfiler(part))
}

func (p *Parts) newOutlineProfiler(part past.Window) *profile.Profiler {
	options := examiner.ProfileOptions()
	options.Outline, options.KeptOnly, options.AfterCut = true, true, p.cutBefore(part)
	return p.NewProfiler(options)
}

func (p *Parts) outlineWith(ctx context.Context, part past.Window, profiler *profile.Profiler) (*Outline, error) {
	o := outliner{profiler: profiler}
	var err error
	if o.Coverage, err = inBatches(ctx, p.Events, part, o.follow); err != nil {
		return nil, err
	}
	o.Profile = *o.profiler.Outline()
	return &o.Outline, nil
}

// outliner makes an Outline.
type outliner struct {
	Outline
	profiler *profile.Profiler
	// began is the time of the first event, and nextCheck when to check for contention.
	began, nextCheck time.Time
	// contended is the answer of the last check, and lastEvent the time of the last change.
	contended []string
	lastEvent time.Time
	lastZxid  znode.Zxid
}

func (o *outliner) follow(events []znode.Event) (goOn bool) {
	from := 0
	for i := range events {
		e := &events[i]
		if e.Kind == znode.Created || e.Kind == znode.Deleted || e.Kind == znode.Tick {
			beginsTransaction := e.Zxid == 0 || e.Zxid != o.lastZxid
			if o.lastZxid = e.Zxid; beginsTransaction && e.Time.After(o.nextCheck) {
				o.profiler.Apply(events[from:i]...)
				from = i
				o.checkUpTo(e.Time)
			}
			if e.Kind != znode.Tick {
				o.Events, o.lastEvent = o.Events+1, e.Time
			}
		}
	}
	o.profiler.Apply(events[from:]...)
	return true
}

// checkUpTo checks more often at first, as a short window may be all that there is.
func (o *outliner) checkUpTo(limit time.Time) {
	if o.began.IsZero() {
		o.began, o.nextCheck = limit, limit
	}
	window := examiner.ProfileOptions().Window
	for o.nextCheck.Before(limit) {
		isIdle := len(o.contended) == 0 && o.nextCheck.Sub(o.lastEvent) > window
		if isIdle || !o.profiler.Totals().Following {
			o.nextCheck = limit
			break
		}
		if shapes := findings.ContendedShapes(o.profiler.RoughReport(o.nextCheck)); !slices.Equal(shapes, o.contended) {
			o.contended, o.Contention = shapes, append(o.Contention, Contended{o.nextCheck, shapes})
		}
		o.nextCheck = o.nextCheck.Add(min(max(time.Second, o.nextCheck.Sub(o.began)/5), ContentionStep))
	}
}
