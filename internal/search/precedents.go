package search

import (
	"context"
	"slices"
	"time"

	"zklocks/internal/crash"
	"zklocks/internal/engine"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/model"
)

// Widening gives ever wider windows around a moment, and last the whole. To search them in turn
// tells of the near past at once, and costs less than twice as much as the whole alone.
func Widening(whole past.Window, around time.Time) (windows []past.Window) {
	const day = 24 * time.Hour
	for _, reach := range []time.Duration{2 * time.Hour, day, 7 * day} {
		window := past.Window{Since: around.Add(-reach), Until: around.Add(reach)}
		if window.Since.Before(whole.Since) {
			window.Since = whole.Since
		}
		if window.Until.After(whole.Until) {
			window.Until = whole.Until
		}
		if length := window.Until.Sub(window.Since); length > 0 && length < whole.Until.Sub(whole.Since)/2 {
			windows = append(windows, window)
		}
	}
	return append(windows, whole)
}

// Searched is the result as findings.NewPrecedents takes it.
func (r *Result) Searched() findings.Searched {
	isPolled := slices.ContainsFunc(r.Coverage.Limits, func(limit model.Limit) bool { return limit.Kind == noEventsLimit })
	return findings.Searched{
		From: r.From, To: r.To, Gaps: r.Gaps, Episodes: r.Episodes,
		Partial: r.LeftOut > 0 || isPolled || r.Coverage.DoubtfulFiles,
	}
}

// Earlier searches back from a moment, for a command that has its answer and adds to it how often that happened before.
type Earlier struct {
	Backend engine.Past
	Root    string
	Options findings.Options
	// Patience is how long it may take. It then counts in as much of the past as it has searched.
	Patience time.Duration
}

// AddTo returns the findings of a moment, each with its Before.
func (e Earlier) AddTo(ctx context.Context, found []findings.Finding, moment time.Time) []findings.Finding {
	if !slices.ContainsFunc(found, func(f findings.Finding) bool { return f.MayRecur() }) {
		return found
	}
	earlier := e.search(ctx, moment)
	if earlier == nil {
		return found
	}
	return findings.NewPrecedents(earlier.Searched()).AddTo(found, moment)
}

// AddToWindow gives each episode its Before, from the window itself and the time before that.
func (e Earlier) AddToWindow(ctx context.Context, window *Result) {
	if !slices.ContainsFunc(window.Episodes, func(episode findings.Episode) bool { return episode.MayRecur() }) {
		return
	}
	searched := window.Searched()
	if !window.nothingEarlier {
		if earlier := e.search(ctx, window.From); earlier != nil {
			searched = join(earlier.Searched(), searched)
		}
	}
	findings.NewPrecedents(searched).AddToEpisodes(window.Episodes)
}

// search returns the widest result that it has in time, or nil. A source that cannot be read is one with no past.
func (e Earlier) search(ctx context.Context, until time.Time) (widest *Result) {
	ctx, cancel := context.WithTimeout(ctx, e.Patience)
	defer cancel()
	// Some steps of a search, such as loading a snapshot, are slow to stop. So nothing waits for it to end.
	results := make(chan *Result)
	go crash.Guard(ctx, func() {
		defer close(results)
		extent, err := e.Backend.Extent(ctx, e.Root)
		if err != nil || !extent.From.Before(until) {
			return
		}
		whole := past.Window{Since: extent.From, Until: until}
		if extent.To.Before(until) {
			whole.Until = extent.To
		}
		for _, window := range Widening(whole, whole.Until) {
			result, err := Window(ctx, e.Backend, e.Root, window, e.Options)
			if err != nil {
				return
			}
			select {
			case results <- result:
			case <-ctx.Done():
			}
		}
	})()
	for {
		select {
		case result, more := <-results:
			if !more {
				return widest
			}
			widest = result
		case <-ctx.Done():
			return widest
		}
	}
}

// join makes one search of two that follow each other. An episode that lasts from one into the other stays one.
func join(first, second findings.Searched) findings.Searched {
	early, late := slices.Clone(first.Episodes), slices.Clone(second.Episodes)
	for i := range early {
		cut := &early[i]
		if !cut.Closed.IsZero() {
			continue
		}
		rest := slices.IndexFunc(late, func(e findings.Episode) bool { return e.OpenedEarlier && e.ID() == cut.ID() })
		if rest < 0 {
			cut.Closed = first.To
			continue
		}
		cut.Closed, cut.Severity = late[rest].Closed, max(cut.Severity, late[rest].Severity)
		late = slices.Delete(late, rest, rest+1)
	}
	return findings.Searched{
		From: first.From, To: second.To, Gaps: slices.Concat(first.Gaps, second.Gaps), Episodes: slices.Concat(early, late),
		Partial: first.Partial || second.Partial,
	}
}
