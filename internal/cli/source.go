package cli

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"zklocks/internal/config"
	"zklocks/internal/engine"
	"zklocks/internal/findings"
	"zklocks/internal/text"
	"zklocks/internal/when"
	"zklocks/model"
)

// source is where a namespace comes from: a server, its data files, both, or a recording.
type source struct {
	*program
	engine.Backend
}

// open gives the source of a command that reads one tree.
func (p *program) open(ctx context.Context) (*source, error) {
	chosen, isPast, err := p.chooseSource(need{})
	if err != nil || isPast {
		return &source{p, chosen}, err
	}
	client, err := p.connect(ctx)
	return &source{p, p.live(client)}, err
}

// oneShotGC trades memory for time: nearly all that a command allocates is the
// tree, which the collector would go over again and again for nothing.
const oneShotGC = 200

// load reads a namespace once, with its sessions, and prints what is to be said about it.
func (s *source) load(ctx context.Context, root string) (*model.Tree, error) {
	debug.SetGCPercent(oneShotGC)
	tree := s.NewTree(root)
	if err := s.read(ctx, tree); err != nil {
		return nil, err
	}
	if s.settings.MustExist && !tree.Summary().Exists && !s.hadElections(ctx, tree) {
		return nil, errors.New(s.ExplainMissing(ctx, root) +
			". If it comes and goes, as a container does, give --must-exist=false")
	}
	proved, err := s.proveTypes(ctx, tree) // after the scan, so that a snapshot has every node of that
	if proved && !s.settings.FetchSnapshot {
		err = s.read(ctx, tree) // canaries take minutes, in which locks change hands
	}
	if err != nil {
		return nil, err
	}
	s.printNotices(tree)
	return tree, nil
}

func (s *source) read(ctx context.Context, tree *model.Tree) error {
	if _, isLive := s.Backend.(engine.Live); isLive {
		defer s.showScan(tree)()
	}
	return s.Load(ctx, tree)
}

// hadElections reports that a missing PATH is no typing mistake, but went with the last candidate
// of an election. That is a finding, unless the operator asked for --must-exist.
func (s *source) hadElections(ctx context.Context, tree *model.Tree) bool {
	return s.settings.Origin("must-exist") == config.Default && s.NewExaminer(tree, nil).Vacancies(ctx) > 0
}

func (p *program) printNotices(tree *model.Tree) {
	summary := tree.Summary()
	if summary.Phase == model.Offline {
		p.notice("offline, as of " + when.Format(summary.AsOf))
	}
	if summary.Problem != "" {
		p.notice(summary.Problem)
	}
	for _, notice := range summary.Notices {
		p.notice(notice)
	}
	if !summary.Exists {
		p.notice(summary.Root + " does not exist. That is normal for a container with no locks in it. " +
			"Run zklocks without PATH to find the lock namespaces.")
	}
}

// noticeUnrecorded says what a recording lacks of the tree.
func (p *program) noticeUnrecorded(tree *model.Tree) {
	for _, limit := range tree.Status().Unrecorded {
		p.notice(limit.Text)
	}
}

// showScan counts nodes on a terminal, if the scan lasts.
func (p *program) showScan(tree *model.Tree) (stop func()) {
	return p.showProgress(func() string { return "Scanning: " + text.Count(tree.Summary().Nodes, "node") })
}

func (p *program) findingOptions() findings.Options {
	spell := p.commandSpeller("protect", "assume-lock", "assume-election")
	return findings.Options{
		LongHeld: time.Duration(p.settings.LongHeld), Ignore: model.Globs(p.settings.Ignore),
		Command: func(words ...string) string {
			if words[0] != "sweep" {
				return spell(words)
			}
			return p.commandLine(words, "protect", "assume-lock", "assume-election", "min-idle", "data-dir", "data-log-dir")
		},
	}
}
