package datadir

import (
	"context"
	"fmt"
	"maps"
	"time"

	"zklocks/internal/past"
	"zklocks/internal/znode"
	"zklocks/model"
)

// Files is a server's snapshots and transaction logs. It is a past.Source, and beside a server it tells node types.
type Files struct {
	// Dir is empty if there are none, and LogDir if the logs are in Dir.
	Dir, LogDir string
}

func (f Files) options(scope past.Scope) Options {
	return Options{Dir: f.Dir, LogDir: f.LogDir, Root: scope.Root, Setup: scope.Setup}
}

// Describe implements past.Source. The files may be a copy, so they need not reach the present.
func (f Files) Describe() past.Description {
	return past.Description{
		Name:           "a server's transaction logs",
		Location:       f.Dir,
		OnLeadersClock: true,
		EndReason:      "the source ends there",
	}
}

// Extent implements past.Source.
func (f Files) Extent(ctx context.Context, scope past.Scope) (past.Extent, error) {
	a, err := openArchive(f.options(scope))
	if err != nil {
		return past.Extent{}, nameFlag(err)
	}
	extent, err := a.logs.extent(ctx)
	return extent, nameFlag(err)
}

// Nearest implements past.Source. Only Open can tell whether the files have a time.
func (Files) Nearest(_ past.Scope, at time.Time) (time.Time, error) { return at, nil }

// Open implements past.Source.
func (f Files) Open(ctx context.Context, scope past.Scope, at time.Time, movable bool) (past.Nodes, error) {
	options := f.options(scope)
	options.At, options.Steps = at, movable
	store, err := Open(ctx, options)
	if err != nil {
		return nil, nameFlag(err)
	}
	return storedNodes{store}, nil
}

// OpenLatest gives a Store that can follow the files as they grow.
func (f Files) OpenLatest(ctx context.Context, scope past.Scope) (*Store, error) {
	store, err := Open(ctx, f.options(scope))
	return store, nameFlag(err)
}

// Events implements past.Source.
func (f Files) Events(
	ctx context.Context, scope past.Scope, window past.Window, yield func(*znode.Event),
) (past.Coverage, error) {
	coverage, err := Events(ctx, f.options(scope), window, yield)
	return coverage, nameFlag(err)
}

// Divide implements past.Source.
func (f Files) Divide(ctx context.Context, scope past.Scope, window past.Window) (past.Division, error) {
	divided, err := divide(ctx, f.options(scope), window, hourly())
	return divided, nameFlag(err)
}

func nameFlag(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("--data-dir: %w", err)
}

// storedNodes is a Store as past.Nodes.
type storedNodes struct{ *Store }

func (s storedNodes) Moment() time.Time {
	_, at := s.AsOf()
	return at
}

func (storedNodes) Unrecorded() []model.Limit { return nil }

func (s storedNodes) Census(tree *model.Tree) model.Census {
	return model.Census{Gone: s.Ended(maps.Keys(tree.Owners())), Problem: "The data files do not say where a session connects from."}
}
