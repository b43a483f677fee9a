package report

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"zklocks/internal/crash"
	"zklocks/internal/engine"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/search"
)

// FromPast searches a window and profiles it at the same time. Then it reads the attempts of its scenes.
func FromPast(ctx context.Context, backend engine.Past, root string, window past.Window, options findings.Options) (*Report, error) {
	backend.Tree.KeptOnly = true
	parts, err := backend.Parts(ctx, root, window)
	if err != nil {
		return nil, err
	}
	// The search and the profile make what this does not, and meet any problem themselves.
	if needsBoth, _ := search.GoesByOutlines(ctx, parts); needsBoth {
		_ = engine.Summarise(ctx, parts)
	}
	ctx, cancel := context.WithCancel(ctx)
	var profiling sync.WaitGroup
	defer profiling.Wait()
	defer cancel()
	var sum *engine.Sum
	var sumErr error
	profiling.Go(crash.Guard(ctx, func() { sum, sumErr = parts.Profile(ctx) }))

	result, err := search.InParts(ctx, backend, parts, options)
	if err != nil {
		return nil, err
	}
	findings.NewPrecedents(result.Searched()).AddToEpisodes(result.Episodes)
	r := &Report{Result: result, source: backend.Source.Describe().Name, conclusion: result.Headline()}
	r.rankIncidents()
	r.chooseScenes()
	drawErr := readScenes(ctx, parts, r.scenes)
	profiling.Wait()
	if engine.IsOnlyPolled(sumErr) { // the result says so
		return r, nil
	}
	if err := cmp.Or(sumErr, drawErr); err != nil {
		return nil, err
	}
	r.byShape, r.byHost = sum.Report(profile.ByShape), sum.Report(profile.ByHost)
	if r.window().length() > longestScene {
		r.trend = sum.TrendOf(trendPoints)
	}
	if len(r.scenes) == 0 {
		if err := r.readMostWaitedAt(ctx, parts); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// readMostWaitedAt looks at the whole of a short window, and at the busiest step of a long one.
func (r *Report) readMostWaitedAt(ctx context.Context, parts *engine.Parts) error {
	over, byShape := r.window(), r.byShape
	if len(r.trend.All) > 0 {
		busiest, waiting := busiestStep(&r.trend)
		if waiting == 0 {
			return nil
		}
		over = over.cut(busiest)
		profiler, err := readSpan(ctx, parts, over, profile.Options{By: []profile.Grouping{profile.ByShape}})
		if err != nil {
			return err
		}
		byShape = profiler.Report(profile.ByShape)
	}
	r.showMostWaitedAt(&byShape, over)
	return readScenes(ctx, parts, r.scenes)
}

func readSpan(ctx context.Context, parts *engine.Parts, over span, options profile.Options) (*profile.Profiler, error) {
	profiler := parts.NewProfiler(options)
	_, err := parts.Events(ctx, past.Window{Since: over.from, Until: over.to}, profiler.Apply)
	if engine.IsOnlyPolled(err) { // a part of a window may have no events, and so no lanes
		err = nil
	}
	return profiler, err
}

// readScenes draws the attempts of each. Scenes near each other share a reading, as to begin one may take a snapshot.
func readScenes(ctx context.Context, parts *engine.Parts, scenes []*scene) error {
	var readings errgroup.Group
	readings.SetLimit(2) // for the memory of those snapshots
	scenes = slices.SortedFunc(slices.Values(scenes), func(a, b *scene) int { return a.span.from.Compare(b.span.from) })
	for len(scenes) > 0 {
		near, over := nearFirst(scenes)
		scenes = scenes[len(near):]
		readings.Go(func() (err error) {
			crash.Guard(ctx, func() { err = readTogether(ctx, parts, near, over) })()
			return err
		})
	}
	return readings.Wait()
}

// nearFirst gives the scenes that follow closely on the first, and the span of them all. They are in the order of their starts.
func nearFirst(scenes []*scene) (near []*scene, over span) {
	over = scenes[0].span
	for i, s := range scenes {
		if s.span.from.Sub(over.to) >= excerpt {
			return scenes[:i], over
		}
		if s.span.to.After(over.to) {
			over.to = s.span.to
		}
	}
	return scenes, over
}

func readTogether(ctx context.Context, parts *engine.Parts, scenes []*scene, over span) error {
	profiler, err := readSpan(ctx, parts, over, profile.Options{
		Takes:    func(lock string) bool { return slices.ContainsFunc(scenes, func(s *scene) bool { return s.has(lock) }) },
		Observer: profile.Observer{Ended: func(a *profile.Attempt) { draw(scenes, a) }},
	})
	for _, attempt := range profiler.Open() {
		draw(scenes, &attempt)
	}
	return err
}
