package engine

import (
	"cmp"
	"context"
	"strings"
	"time"

	"zklocks/internal/examiner"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/znode"
	"zklocks/model"
)

// Examiner judges the engine's tree, with what its profiler hears and what the backend has of the past.
func (e *Engine) Examiner() *examiner.Examiner { return e.examiner }

// NewExaminer implements Backend. It reads the data files if there are any, and else the recording.
func (l Live) NewExaminer(tree *model.Tree, heard func() *profile.Profiler) *examiner.Examiner {
	sources := examiner.Sources{Tree: tree, Heard: heard, Compare: l.Client.CompareQueues}
	switch {
	case l.Files.Dir != "":
		sources.Past = pastOfTree{Past{Source: l.Files, Summaries: l.Summaries}, tree}
	case len(l.Recorded.Sources) > 0:
		sources.Past, sources.PastUnasked = pastOfTree{Past{Source: l.Recorded, Summaries: l.Summaries}, tree}, true
	}
	return examiner.New(sources)
}

// NewExaminer implements Backend.
func (p Past) NewExaminer(tree *model.Tree, heard func() *profile.Profiler) *examiner.Examiner {
	return examiner.New(examiner.Sources{Tree: tree, Heard: heard, Past: pastOfTree{p, tree}})
}

// NewPatientExaminer is for a search, whose answer should not depend on how busy the machine is.
// nothingEarlier says that the source has nothing from before what is heard.
func (p Past) NewPatientExaminer(tree *model.Tree, heard func() *profile.Profiler, nothingEarlier bool) *examiner.Examiner {
	sources := examiner.Sources{Tree: tree, Heard: heard, Patient: true}
	if !nothingEarlier {
		sources.Past = pastOfTree{p, tree}
	}
	return examiner.New(sources)
}

// ExamineOnce implements Backend. It may ask the server again, and listen for a while.
func (l Live) ExamineOnce(ctx context.Context, tree *model.Tree, options findings.Options) (findings.Report, error) {
	e := l.NewExaminer(tree, nil)
	report, err := e.ExamineOnce(ctx, options, loaded{l, tree})
	if err == nil {
		e.CompareMembers(ctx, &report)
	}
	return report, err
}

// ExamineOnce implements Backend.
func (p Past) ExamineOnce(ctx context.Context, tree *model.Tree, options findings.Options) (findings.Report, error) {
	return p.NewExaminer(tree, nil).ExamineOnce(ctx, options, nil)
}

// pastOfTree implements examiner.Past.
type pastOfTree struct {
	backend Past
	tree    *model.Tree
}

// Replay reads the last hour in full. Of a longer time it reads only the last part, and skims the others.
func (p pastOfTree) Replay(
	ctx context.Context, since, until time.Time, options profile.Options,
) (profiler *profile.Profiler, begins time.Time, err error) {
	profiler, window := newProfiler(p.tree, options), past.Window{Since: since, Until: until}
	if until.Sub(since) > time.Hour {
		p.backend.Tree = p.tree.Options()
		if parts, err := p.backend.Parts(ctx, p.tree.Root(), window); err == nil && len(parts.All) > 1 {
			err = parts.Skim(ctx, options, func(part *SkimmedPart) error {
				if profiler, begins = part.Heard(), cmp.Or(begins, part.Coverage.Begins); !part.IsLast {
					return nil
				}
				err := part.HearUpTo(ctx, part.Profile.To)
				profiler = part.Heard()
				return err
			})
			return profiler, begins, err
		}
	}
	replay := Replay{events: p.backend.eventsOf(p.tree), window: window}
	coverage, err := replay.feed(ctx, profiler.Apply)
	return profiler, coverage.Begins, err
}

func (p pastOfTree) Census(ctx context.Context) model.Census {
	latest, err := p.backend.Source.Open(ctx, scopeOf(p.tree), time.Time{}, false)
	if err != nil {
		return model.Census{}
	}
	return latest.Census(p.tree)
}

func (p pastOfTree) OnLeadersClock() bool { return p.backend.Source.Describe().OnLeadersClock }

// loaded is the server from which Load filled a tree. It implements examiner.Server.
type loaded struct {
	server Live
	tree   *model.Tree
}

// Reread reads some paths into the tree again.
func (l loaded) Reread(ctx context.Context, paths []string) error {
	return l.server.Client.Scan(ctx, l.tree, paths...)
}

// AwaitHeartbeats returns once the tree knows of each session whether it is alive or silent, or cannot learn that.
func (l loaded) AwaitHeartbeats(ctx context.Context, sessions []znode.SessionID) {
	l.server.Client.AwaitHeartbeats(ctx, l.tree, sessions)
}

// mostListenedTo bounds the nodes that Listen reads a second time, as a watch begins with a scan.
const mostListenedTo = 20_000

// Listen returns after span, with what it saw of the holds of some locks and of others of their shapes.
// That is nothing if they are too many, or if the server cannot tell.
func (l loaded) Listen(ctx context.Context, locks []string, span time.Duration) profile.Holds {
	ctx, cancel := context.WithTimeout(ctx, span)
	defer func() {
		<-ctx.Done()
		cancel()
	}()
	root := directoryOfShapes(locks)
	small := model.Ask(l.tree, func(view model.View) bool {
		top := view.Find(root)
		return top != nil && top.Descendants() <= mostListenedTo
	})
	if !small || len(root) < len(l.tree.Root()) {
		return profile.Holds{}
	}
	// A watch lasts as long as its session.
	client, err := l.server.Client.Another(ctx)
	if err != nil {
		return profile.Holds{}
	}
	defer client.Close()
	listening := l.server
	listening.Client, listening.Profile = client, &profile.Options{}
	e := listening.Start(ctx, listening.NewTree(root))
	e.Go(listening.watch(e))
	<-ctx.Done()
	e.Stop()
	return e.Profiler().Holds()
}

// directoryOfShapes is the deepest path that has below it every lock with the shape of one of these.
func directoryOfShapes(locks []string) string {
	dir := locks[0]
	for _, lock := range locks {
		for dir != "/" && (znode.Shape(dir) != dir || !strings.HasPrefix(lock+"/", dir+"/")) {
			dir, _ = znode.Split(dir)
		}
	}
	return dir
}
