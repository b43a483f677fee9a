package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/summary"
	"zklocks/internal/znode"
	"zklocks/model"
)

// Parts is a window of the past in pieces that can each be read, and summed up, alone. It is safe for concurrent use.
type Parts struct {
	// All has at least one. The first begins and the last ends as the window does, so those times may be zero.
	All    []past.Part
	Cache  *summary.Cache
	Window past.Window
	// Listed is when the source's files were. The parts have no more than those had then.
	Listed time.Time

	division past.Division
	tree     *model.Tree
}

// Parts cuts up what the source has of root in a window.
func (p Past) Parts(ctx context.Context, root string, window past.Window) (*Parts, error) {
	tree, listed := p.NewTree(root), time.Now()
	division, err := p.Source.Divide(ctx, scopeOf(tree), window)
	if err != nil {
		return nil, err
	}
	parts := &Parts{All: slices.Clone(division.Parts()), Window: window, Listed: listed, division: division, tree: tree}
	parts.Cache = p.Summaries.LookingFirstIn(division.SummaryFolders())
	p.completeKeys(root, parts.All)
	return parts, nil
}

// Root is the path that they are of.
func (p *Parts) Root() string { return p.tree.Root() }

// releaseMargin is far more than a journal's time and that of the deletion may differ by.
const releaseMargin = time.Hour

// completeKeys adds what a profiler of the parts goes by besides their events.
func (p Past) completeKeys(root string, parts []past.Part) {
	setup := fmt.Sprintf("%s %q %q %q %q", summary.Build(), root, p.Tree.Chroot, p.Tree.AssumeLock, p.Tree.AssumeElection)
	var releases []znode.Release
	if p.Tree.Releases != nil && len(parts) > 2 {
		releases = p.Tree.Releases(parts[1].Since.Add(-releaseMargin))
	}
	for i := range parts {
		part := &parts[i]
		if part.Key == "" {
			continue
		}
		part.Key += " " + setup
		for _, r := range releases {
			if r.Time.After(part.Since.Add(-releaseMargin)) && r.Time.Before(part.Until.Add(releaseMargin)) {
				part.Key += fmt.Sprintf(" %q %s %d %q", r.Path, r.Czxid, r.Time.UnixMicro(), r.Operator)
			}
		}
	}
}

// Events gives the stream of a part, or of any other window, with the tree's paths. The slice is valid
// until yield returns. The Coverage is for Join: it has no notice but those of files with problems.
func (p *Parts) Events(ctx context.Context, part past.Window, yield func(...znode.Event)) (past.Coverage, error) {
	coverage, err := p.division.Events(ctx, part, withoutChroot(p.tree, yield))
	if len(coverage.Notices) > 0 {
		summary.DoNotKeep(ctx)
	}
	return coverage, err
}

// Join takes the Coverage of each of All, in order, and gives that of one reading of the window.
func (p *Parts) Join(coverages []past.Coverage) past.Coverage { return p.division.Join(coverages) }

// Begins is that of past.Division.
func (p *Parts) Begins() time.Time { return p.division.Begins() }

// ReplayedPerSecond is that of past.Division.
func (p *Parts) ReplayedPerSecond(ctx context.Context) (float64, error) {
	return p.division.ReplayedPerSecond(ctx)
}

// cutBefore is the Options.AfterCut of a part.
func (p *Parts) cutBefore(part past.Window) time.Duration {
	all := p.division.Parts() // All may be only some of them
	if part.Since.Equal(all[0].Since) {
		return 0
	}
	return all[1].Since.Sub(all[0].Until)
}

// Summarise has the cache keep both the outline and the profile of All. One reading gives both for far less than two cost.
func Summarise(ctx context.Context, p *Parts) error {
	return summary.KeepBoth(ctx, p.Cache, p.All, p.outlines(), p.profileKind(), p.outlineAndProfile)
}

func (p *Parts) outlineAndProfile(ctx context.Context, part past.Window) (*Outline, *profiledPart, error) {
	profiler := p.newOutlineProfiler(part)
	reader := profile.Summarise(profiler, false)
	outline, err := p.outlineWith(ctx, part, profiler)
	if err != nil {
		return nil, nil, err
	}
	return outline, &profiledPart{*reader.Summary(), outline.Coverage}, nil
}

// NewProfiler returns one for Events. One whose results go into a summary must be KeptOnly.
func (p *Parts) NewProfiler(options profile.Options) *profile.Profiler {
	return newProfiler(p.tree, options)
}
