package monitor

import (
	"context"
	"slices"
	"time"

	"zklocks/internal/engine"
	"zklocks/internal/pace"
	"zklocks/internal/past"
	"zklocks/internal/recording"
	"zklocks/internal/znode"
)

const (
	// findPartsEvery is how often the recording is asked for parts that were finished meanwhile.
	findPartsEvery = 10 * time.Minute
	// Summaries get one part in summaryShare of the processor time that the monitor uses, and summaryAdvance to start with.
	summaryShare   = 21
	summaryAdvance = 200 * time.Millisecond
)

// summariser writes the summaries of each finished part beside the recording, so that readers need not make them.
// It reports no failure: a reader makes what is missing, and meets any problem itself.
type summariser struct {
	roots []*summarisedRoot
	// summarise makes the summaries of some parts.
	summarise func(context.Context, *engine.Parts) error
	// cpu is the process's time, and spent how much of that passed during this work.
	cpu   func() time.Duration
	spent time.Duration
	// waiting has the newest part last. That goes first, as it is the likeliest to be asked for.
	waiting []waitingPart
}

type waitingPart struct {
	of     *summarisedRoot
	window past.Window
}

type summarisedRoot struct {
	root   string
	source engine.Past
	// foundUntil is the end of the last part that was found, or zero.
	foundUntil time.Time
}

func (o *Options) newSummariser(folder *recording.Folder) *summariser {
	s := &summariser{cpu: pace.ProcessCPU, summarise: engine.Summarise}
	ensemble := o.Client.Ensemble
	for _, root := range o.Roots {
		source := engine.Past{
			Source: recording.New(folder.String(), ensemble.Servers), Tree: o.Backend.Tree,
			Summaries: folder.Summaries(znode.ServerPath(ensemble.Chroot, root)),
		}
		source.Tree.Chroot = ensemble.Chroot
		s.roots = append(s.roots, &summarisedRoot{root: root, source: source})
	}
	return s
}

// run returns when ctx ends.
func (s *summariser) run(ctx context.Context) {
	for pause := time.Duration(0); sleep(ctx, pause); pause = findPartsEvery {
		s.work(ctx)
	}
}

// work finds the new parts, and sums up as many as its share of the processor allows.
func (s *summariser) work(ctx context.Context) {
	for first := true; (first || len(s.waiting) > 0) && ctx.Err() == nil; first = false {
		before := s.cpu()
		if s.spent > summaryAdvance+(before-s.spent)/summaryShare {
			return
		}
		if first {
			s.findParts(ctx)
		}
		if len(s.waiting) > 0 {
			s.sumUpNewest(ctx)
		}
		s.spent += s.cpu() - before
	}
}

func (s *summariser) findParts(ctx context.Context) {
	for _, root := range s.roots {
		for _, part := range root.finishedParts(ctx, past.Window{Since: root.foundUntil}).All {
			s.waiting, root.foundUntil = append(s.waiting, waitingPart{root, part.Window}), part.Until
		}
	}
	slices.SortStableFunc(s.waiting, func(a, b waitingPart) int { return a.window.Since.Compare(b.window.Since) })
}

// sumUpNewest lists the files again, as they may have been pruned while the part waited.
func (s *summariser) sumUpNewest(ctx context.Context) {
	last := len(s.waiting) - 1
	part := s.waiting[last]
	s.waiting = s.waiting[:last]
	around := past.Window{Since: part.window.Since.Add(-time.Millisecond), Until: part.window.Until.Add(time.Millisecond)}
	if parts := part.of.finishedParts(ctx, around); len(parts.All) > 0 {
		_ = s.summarise(ctx, parts)
	}
}

// finishedParts has those that lie inside a window, which may be none.
func (r *summarisedRoot) finishedParts(ctx context.Context, window past.Window) *engine.Parts {
	parts, err := r.source.Parts(ctx, r.root, window)
	if err != nil {
		return &engine.Parts{}
	}
	parts.All = slices.DeleteFunc(parts.All, func(part past.Part) bool { return part.Key == "" })
	return parts
}
