package past

import (
	"context"
	"slices"
	"time"

	"zklocks/internal/znode"
)

// Part is a piece of a Window that can be read, and summed up, on its own. Each part begins one step of the source's
// clock after the one before it ends, and each event is in one of them. Where two meet, no gap lies across.
type Part struct {
	Window
	// Key changes whenever the part's events could. It is "" for a part that is not worth keeping a summary of:
	// the first and the last, which change with the window and as files come and go, and any that is not on disk.
	Key string
}

// Division is a Window in parts, with the files as they were listed once. It is safe for concurrent use.
type Division interface {
	// Parts has at least one. The first begins and the last ends as the window does.
	Parts() []Part
	// Events is that of the Source, for a part or any other window. Its Notices are only those of files with problems.
	Events(ctx context.Context, window Window, yield func(*znode.Event)) (Coverage, error)
	// Join takes the Coverage of each part, in order, and gives that of one reading of the whole window.
	Join(parts []Coverage) Coverage
	// Begins is the first moment of the source, not of the window.
	Begins() time.Time
	// ReplayedPerSecond is about how many transactions must be read to move Nodes through a second of the window.
	// It is zero for a source whose Nodes can leap over what they pass.
	ReplayedPerSecond(ctx context.Context) (float64, error)
	// SummaryFolders are where the writer of the files may have left summaries of the parts.
	SummaryFolders() []string
}

// Cut is the place between two parts: the last instant of one, and the first of the next.
type Cut struct{ Until, Since time.Time }

// Split cuts a window up. The cuts are inside it, in order. key is asked for the part between cuts i and i+1.
func (w Window) Split(cuts []Cut, key func(i int) string) []Part {
	parts := make([]Part, len(cuts)+1)
	parts[0].Since, parts[len(cuts)].Until = w.Since, w.Until
	for i, cut := range cuts {
		parts[i].Until, parts[i+1].Since = cut.Until, cut.Since
		if i+1 < len(cuts) {
			parts[i+1].Key = key(i)
		}
	}
	return parts
}

// Has reports that the window has time on both sides of a cut.
func (w Window) Has(cut Cut) bool {
	return !cut.Until.Before(w.Since) && (w.Until.IsZero() || !w.Until.Before(cut.Since))
}

// Together is the Coverage of parts that follow each other, with each notice once.
func Together(parts []Coverage) (all Coverage) {
	for i, part := range parts {
		if i == 0 {
			all.Played.Since = part.Played.Since
		}
		all.Played.Until = part.Played.Until
		all.Twice = append(all.Twice, part.Twice...)
		for _, notice := range part.Notices {
			if !slices.Contains(all.Notices, notice) {
				all.Notices = append(all.Notices, notice)
			}
		}
	}
	return all
}
