package recording

import (
	"context"
	"errors"
	"fmt"
	"time"

	"zklocks/internal/past"
	"zklocks/internal/znode"
)

// Recording is what monitors and screens have recorded of an ensemble. It is a past.Source.
type Recording struct {
	Sources []Source
	// Servers, if any are named, choose among the ensembles that the sources have.
	Servers []string
}

// New reads a folder or a file. With none named, it reads the default folders of the servers.
func New(path string, servers []string) Recording {
	if path == "" {
		return Recording{DefaultSources(servers), servers}
	}
	return Recording{[]Source{Path(path)}, servers}
}

// Reader reads one part of the tree.
func (r Recording) Reader(scope past.Scope) Reader {
	return Reader{Sources: r.Sources, Root: scope.Root, Servers: r.Servers}
}

// Describe implements past.Source.
func (r Recording) Describe() past.Description {
	description := past.Description{
		Name:           "a recording",
		ReachesPresent: true,
		EndReason:      "the recording ends there: its monitor has stopped, is cut off or cannot write",
	}
	if len(r.Sources) > 0 {
		description.Location = r.Sources[0].String()
	}
	return description
}

// Extent implements past.Source.
func (r Recording) Extent(_ context.Context, scope past.Scope) (past.Extent, error) {
	return r.Reader(scope).Extent()
}

// Nearest implements past.Source.
func (r Recording) Nearest(scope past.Scope, at time.Time) (time.Time, error) {
	return r.Reader(scope).Nearest(at)
}

// Open implements past.Source.
func (r Recording) Open(_ context.Context, scope past.Scope, at time.Time, _ bool) (past.Nodes, error) {
	moment, err := r.Reader(scope).At(at)
	if err != nil {
		return nil, withAdvice(err)
	}
	return moment, nil
}

// Events implements past.Source.
func (r Recording) Events(
	ctx context.Context, scope past.Scope, window past.Window, yield func(*znode.Event),
) (past.Coverage, error) {
	coverage, err := r.Reader(scope).Events(ctx, window.Since, window.Until, yield)
	return coverage, withAdvice(err)
}

// Divide implements past.Source.
func (r Recording) Divide(ctx context.Context, scope past.Scope, window past.Window) (past.Division, error) {
	divided, err := r.Reader(scope).divide(ctx, window, time.Hour)
	return divided, withAdvice(err)
}

func withAdvice(err error) error {
	if errors.Is(err, ErrNoRecording) {
		return fmt.Errorf("%w; zklocks monitor makes one. "+
			"Name a recording with --recording, or the server's files with --data-dir", err)
	}
	return err
}
