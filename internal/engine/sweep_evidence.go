package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"zklocks/internal/past"
	"zklocks/internal/planner"
	"zklocks/internal/recording"
	"zklocks/internal/text"
	"zklocks/internal/znode"
)

// recordedEvidence notes that an engine has told its tree what the recording saw in each shape.
type recordedEvidence struct {
	mu   sync.Mutex
	read bool
	// problems are about the parts that could not be read.
	problems []string
}

func (r *recordedEvidence) warnings() (warnings []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, problem := range r.problems {
		warnings = append(warnings, "This plan lacks what the recording may have seen: "+text.Safe(problem)+".")
	}
	return warnings
}

// learnFromRecording reads all of the recording, once: a single queue item of last week keeps its shape from a sweep.
// It reports whether it read anything.
func (l Live) learnFromRecording(ctx context.Context, e *Engine, request SweepRequest) (learned bool, err error) {
	evidence := &e.recordedEvidence
	evidence.mu.Lock()
	defer evidence.mu.Unlock()
	if evidence.read || len(l.Recorded.Sources) == 0 {
		return false, nil
	}
	defer request.pause("reading the recording", 0)()
	chroot := l.Client.Ensemble().Chroot
	reader := l.Recorded.Reader(scopeOf(e.tree))
	evidence.problems, err = reader.EachKindOfNode(ctx, func(path string, owner znode.SessionID) {
		e.tree.ObserveEarlierNode(znode.ClientPath(chroot, path), owner)
	})
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	evidence.read = true
	if err != nil && !errors.Is(err, recording.ErrNoRecording) && !errors.Is(err, recording.ErrOtherPaths) {
		evidence.problems = []string{err.Error()}
	}
	return err == nil, nil
}

// withExisting reads the directories of --keep-if-in. One that cannot be read is an error, as it would keep nothing.
func (e *Engine) withExisting(ctx context.Context, options planner.SweepOptions) (planner.SweepOptions, error) {
	options.Existing = map[string]bool{}
	for _, dir := range options.KeepIfIn {
		names, err := e.backend.childNames(ctx, dir)
		if err != nil {
			return options, fmt.Errorf("--keep-if-in: cannot list %s: %w; "+
				"name the directory that has a child for each object that still exists", dir, err)
		}
		for _, name := range names {
			options.Existing[name] = true
		}
	}
	return options, nil
}

func (l Live) childNames(ctx context.Context, dir string) ([]string, error) {
	return l.Client.ChildNames(ctx, dir, math.MaxInt)
}

func (p Past) childNames(ctx context.Context, dir string) ([]string, error) {
	onServer := znode.ServerPath(p.Tree.Chroot, dir)
	nodes, err := p.Source.Open(ctx, past.Scope{Root: onServer}, p.At, false)
	if err != nil {
		return nil, err
	}
	if u, _ := nodes.Read(onServer); u.Answer != znode.Present {
		return nil, errors.New("it is not in the data files")
	}
	var names []string
	nodes.Walk(func(parent, name string, _ znode.Stat, _ []byte) {
		if parent == onServer {
			names = append(names, name)
		}
	})
	return names, nil
}
